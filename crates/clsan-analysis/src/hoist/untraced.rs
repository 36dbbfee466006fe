//! Loops that first run without the tests of the `float` check.
//!
//! An infinity or a NaN matters only as long as some value holds it. So if a loop changes nothing but
//! private variables, and leaves them finite, no test in it would have had anything to tell. Otherwise
//! the variables are put back, and it runs again with its tests.

use clsan_lang::{ExprId, Kind, Node, Program, StmtId, StmtKind, Type, VariableId};
use rustc_hash::FxHashMap;

use super::survey::{Surveyor, repeated_parts};
use super::{Facts, NODES_PER_TWIN};
use crate::Reach;
use crate::numeric::promises_finite;
use crate::unset::Unset;

/// Of the variables that are saved.
const MOST_BYTES: u64 = 1024;

/// For each such loop, the variables that it changes and that outlive it. None is inside another.
pub type UntracedLoops = FxHashMap<StmtId, Vec<VariableId>>;

/// Of an array, what is no array in it. Any other type is its own.
pub fn innermost_element(program: &Program, ty: Type) -> Type {
    match program.types.kind(ty) {
        Kind::Array(element, _) => innermost_element(program, element),
        _ => ty,
    }
}

pub fn untraced_loops(facts: Facts, unset: &Unset) -> UntracedLoops {
    let (surveyor, chosen, weight) = (Surveyor::new(facts), UntracedLoops::default(), 0);
    let mut chooser = Chooser { facts, unset, surveyor, chosen, weight };
    if !unset.numerics.formulas.is_empty() {
        facts.reach.bodies(facts.program).for_each(|body| chooser.choose(body));
    }
    chooser.chosen
}

struct Chooser<'a> {
    facts: Facts<'a>,
    unset: &'a Unset,
    surveyor: Surveyor<'a>,
    chosen: UntracedLoops,
    weight: usize,
}

impl Chooser<'_> {
    fn choose(&mut self, stmt: StmtId) {
        if let Some(changed) = self.changed_if_fit(stmt) {
            self.chosen.insert(stmt, changed);
            return;
        }
        self.facts.program.each_child(stmt, |child| {
            if let Node::Stmt(child) = child {
                self.choose(child);
            }
        });
    }

    fn changed_if_fit(&mut self, stmt: StmtId) -> Option<Vec<VariableId>> {
        let (program, unset) = (self.facts.program, self.unset);
        let StmtKind::Loop(parts) = &program[stmt].kind else { return None };
        let survey =
            self.surveyor.of_loop(parts).filter(|it| !it.has_outer_effects && !it.returns)?;
        let mut changed = Vec::from_iter(survey.stored.difference(&survey.declared).copied());
        changed.sort();
        let bytes = changed.iter().map(|&id| self.bytes_to_save(id)).sum::<Option<u64>>()?;

        let nodes = repeated_parts(parts).flat_map(|part| program.descendants(part));
        let mut exprs = Vec::from_iter(nodes.filter_map(|node| match node {
            Node::Expr(expr) => Some(expr),
            Node::Stmt(_) => None,
        }));
        let callees = Vec::from_iter(exprs.iter().filter_map(|&expr| program.callee_of(expr)));
        exprs.extend(Reach::of(program, &callees).exprs(program));
        let needs_its_marks = |expr: &ExprId| {
            unset.lasting.contains(expr)
                || unset.numerics.hazards.contains_key(expr)
                || promises_finite(program, program[*expr].tokens)
        };
        let is_fit = bytes <= MOST_BYTES
            && self.weight + survey.weight <= NODES_PER_TWIN
            && exprs.iter().any(|expr| unset.numerics.formulas.contains_key(expr))
            && !exprs.iter().any(needs_its_marks);
        self.weight += if is_fit { survey.weight } else { 0 };
        is_fit.then_some(changed)
    }

    /// `None` if it cannot be saved, or if its value does not tell whether it needs marks.
    fn bytes_to_save(&self, id: VariableId) -> Option<u64> {
        let (program, ty) = (self.facts.program, self.facts.program[id].ty);
        let is_fit = match program.types.shape(innermost_element(program, ty)) {
            Some((scalar, _)) => scalar.is_float() || !self.unset.follows(id),
            None => {
                program.types.pointee(ty).is_some_and(|it| program.types.size_of(it).is_some())
                    && self.facts.reach.is_register(program, id)
                    && !self.unset.follows(id)
            }
        };
        program.types.size_of(ty).filter(|_| is_fit)
    }
}
