//! Which uses of `&` and `|` may be filling a word of memory bit by bit. That takes both, on the same
//! object: `|=` alone on memory that nothing has cleared is a fault.

use std::hash::BuildHasher;

use clsan_lang::{ExprId, ExprKind, FunctionId, Program, VariableId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::flow::{Flow, Operator, flow};
use crate::{Object, Origins, Reach, places};

/// What an operation masks.
struct Word {
    /// The written objects that its bits may have been loaded from.
    homes: Vec<Object>,
    /// For an update in place, its function and a hash of its target as written.
    place: Option<(FunctionId, u64)>,
}

#[derive(Default)]
pub struct Masking {
    /// Each with its function, and whether it clears bits as opposed to setting them.
    operations: FxHashMap<ExprId, (FunctionId, bool)>,
    selections: FxHashSet<ExprId>,
    /// The values that each variable is given, and each function returns.
    given: FxHashMap<Carrier, FxHashSet<ExprId>>,
    /// The operations whose result goes straight back to their first operand's place.
    updates: FxHashMap<ExprId, ExprId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Carrier {
    Variable(VariableId),
    Result(FunctionId),
}

type Homes = FxHashMap<Carrier, FxHashSet<Object>>;

fn spelling_hash(program: &Program, expr: ExprId) -> u64 {
    let tokens = program[program.without_parens(expr)].tokens;
    FxBuildHasher
        .hash_one(Vec::from_iter((tokens.start..tokens.end).map(|it| program.tokens.spelling(it))))
}

fn without_conversions(program: &Program, expr: ExprId) -> ExprId {
    match program[expr].kind {
        ExprKind::Paren(inner) | ExprKind::Convert { operand: inner, .. } => {
            without_conversions(program, inner)
        }
        _ => expr,
    }
}

/// The operation in `target = target op other`.
fn spelt_out_update(program: &Program, target: ExprId, value: ExprId) -> Option<ExprId> {
    let operation = without_conversions(program, value);
    let ExprKind::Binary(_, left, right) = program[operation].kind else { return None };
    let is_target = |&operand: &ExprId| {
        matches!(program[without_conversions(program, operand)].kind,
            ExprKind::Load(place) if spelling_hash(program, place) == spelling_hash(program, target))
    };
    [left, right].iter().any(is_target).then_some(operation)
}

struct Tracer<'a> {
    program: &'a Program,
    origins: &'a Origins,
    written: FxHashSet<Object>,
    homes: Homes,
}

impl Tracer<'_> {
    /// Follows the operators that leave a bit where it is, since others end a filling.
    fn homes_of(&self, expr: ExprId) -> FxHashSet<Object> {
        let (program, mut homes, mut left) = (self.program, FxHashSet::default(), vec![expr]);
        while let Some(expr) = left.pop() {
            let flow = flow(program, expr);
            let carrier = match flow {
                Flow::Memory(subject) | Flow::Updated { target: subject, .. } => {
                    let objects =
                        self.origins.candidates(&self.origins.of_subject(program, subject));
                    homes.extend(objects.into_iter().filter(|it| self.written.contains(it)));
                    places::enclosing_variable(program, subject).map(Carrier::Variable)
                }
                Flow::Result(function) => Some(Carrier::Result(function)),
                _ => None,
            };
            homes.extend(carrier.and_then(|it| self.homes.get(&it)).into_iter().flatten());
            if !matches!(
                flow,
                Flow::Computed(Operator::Shift(_) | Operator::Rotate | Operator::Product, _)
            ) {
                left.extend(flow.sources());
            }
        }
        homes
    }
}

impl Masking {
    /// For a value that may be unset.
    pub fn note_given(&mut self, carrier: Carrier, value: ExprId) {
        self.given.entry(carrier).or_default().insert(value);
    }

    /// For an expression whose value may be unset.
    pub fn note(&mut self, program: &Program, function: FunctionId, expr: ExprId, flow: &Flow) {
        if let ExprKind::Assign { op, target, value } = program[expr].kind {
            let update =
                op.map_or_else(|| spelt_out_update(program, target, value), |_| Some(expr));
            self.updates.extend(update.map(|update| (update, target)));
            if let Some(variable) = places::enclosing_variable(program, target) {
                self.note_given(Carrier::Variable(variable), value);
            }
        }
        let (&Flow::Computed(operator, _) | &Flow::Updated { operator, .. }) = flow else { return };
        match operator {
            Operator::And | Operator::Or => {
                _ = self.operations.insert(expr, (function, operator == Operator::And))
            }
            Operator::BitSelect => _ = self.selections.insert(expr),
            _ => {}
        }
    }

    fn tracer<'a>(&self, program: &'a Program, reach: &Reach, origins: &'a Origins) -> Tracer<'a> {
        let is_memory = |object: &Object| !matches!(*object, Object::Variable(id) if reach.is_register(program, id));
        let stores = reach.accesses(program).filter(|it| it.mode.writes());
        let written = stores.flat_map(|store| origins.candidates(&store.origin(program, origins)));
        let written = written.filter(is_memory).collect();
        let mut tracer = Tracer { program, origins, written, homes: Homes::default() };
        // Mostly in the order of the source, so that few rounds are needed.
        let mut given = Vec::from_iter(
            self.given
                .iter()
                .flat_map(|(&carrier, values)| values.iter().map(move |&it| (it, carrier))),
        );
        given.sort_by_key(|&(value, _)| value);
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &(value, carrier) in &given {
                for home in tracer.homes_of(value) {
                    has_grown |= tracer.homes.entry(carrier).or_default().insert(home);
                }
            }
        }
        tracer
    }

    pub fn fills(self, program: &Program, reach: &Reach, origins: &Origins) -> FxHashSet<ExprId> {
        if self.operations.is_empty() {
            return self.selections;
        }
        let tracer = self.tracer(program, reach, origins);
        let words = Vec::from_iter(self.operations.iter().map(|(&expr, &(function, clears))| {
            let target = self.updates.get(&expr).filter(|&&it| !is_register(program, reach, it));
            let place = target.map(|&target| (function, spelling_hash(program, target)));
            (expr, clears, Word { homes: Vec::from_iter(tracer.homes_of(expr)), place })
        }));
        let (mut at_place, mut anywhere) = (FxHashSet::default(), FxHashSet::default());
        for (_, clears, word) in &words {
            at_place.extend(word.homes.iter().map(|&home| (home, word.place, *clears)));
            anywhere.extend(word.homes.iter().map(|&home| (home, *clears)));
        }
        let fills = words.iter().filter(|&&(_, clears, Word { ref homes, place })| {
            homes.iter().any(|&home| match place {
                Some(_) => [place, None].iter().any(|&it| at_place.contains(&(home, it, !clears))),
                None => anywhere.contains(&(home, !clears)),
            })
        });
        fills.map(|&(expr, ..)| expr).chain(self.selections.iter().copied()).collect()
    }
}

fn is_register(program: &Program, reach: &Reach, place: ExprId) -> bool {
    places::enclosing_variable(program, place).is_some_and(|id| reach.is_register(program, id))
}
