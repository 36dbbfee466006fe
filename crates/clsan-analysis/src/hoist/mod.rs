//! Loops that get a second, fast version, and what must hold for that one to run.
//!
//! An access whose range is known as the loop starts is tested there, once. In a loop that changes
//! only variables, the other accesses are *guessed* to be inside: their index is clamped, and if
//! that ever changed it, the variables are put back and the checked version runs.
//!
//! So the fast version reports nothing in their place, and every fault is met where it happens.

mod addresses;
mod counters;
mod planner;
mod survey;
mod terms;
mod untraced;

use clsan_lang::{ExprId, Node, Program, StmtId, StmtKind, VariableId};
use rustc_hash::FxHashMap;

pub use self::addresses::{Range, Root};
use self::planner::{Planner, Strategy};
use self::survey::Surveyor;
pub use self::terms::{Operation, Term, TermId};
pub use self::untraced::{UntracedLoops, innermost_element, untraced_loops};
use crate::{Origins, Reach, Runaway, Sites};

// A second version costs compile time. These count nodes of the tree, with those of callees.
const LARGEST_LOOP: usize = 1000;
const NODES_PER_SAVED_CHECK: usize = 150;
const NODES_PER_TWIN: usize = 4000;

/// What the fast version of one loop relies on. Its test comes after the loop's initializer.
#[derive(Default)]
pub struct Hoist {
    /// Each refers only to earlier ones. All that a range or `rounds` refers to must be valid.
    pub terms: Vec<Term>,
    /// Each must be allowed throughout.
    pub ranges: Vec<Range>,
    pub guesses: Vec<Guess>,
    /// The accesses that need no check in the fast version.
    pub covered: Vec<ExprId>,
    /// A limit in memory, which is read once. The fast version must use that value.
    pub limit: Option<ExprId>,
    /// The variables to put back after a wrong guess.
    pub changed: Vec<VariableId>,
    /// No access of the fast version can be contained, so unless one has been, no loop runs away.
    pub drops_limits: bool,
    /// The loop might not end after a wrong guess, unless it looks for one on each round.
    pub must_watch_guesses: bool,
    /// A counter whose few values spare it that.
    pub rounds: Option<TermId>,
}

/// An index that is expected to be small enough to keep some ranges allowed when added to them.
pub struct Guess {
    pub index: ExprId,
    pub stride: u64,
    /// Indices into [`Hoist::ranges`].
    pub ranges: Vec<usize>,
}

impl Hoist {
    /// The variables that the test reads, perhaps before the program would have.
    pub fn inputs(&self) -> impl Iterator<Item = VariableId> {
        self.terms.iter().filter_map(|&term| match term {
            Term::Variable(id) => Some(id),
            _ => None,
        })
    }

    /// In halves of a check: a guess still costs something on each round.
    fn gain(&self) -> usize {
        2 * self.covered.len() - self.guesses.len() + usize::from(self.drops_limits)
    }
}

/// What is known of a twin before its loops are looked at.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub program: &'a Program,
    pub reach: &'a Reach,
    pub origins: &'a Origins,
    pub proved: &'a Sites,
    /// The loops that have a limit.
    pub runaways: &'a FxHashMap<StmtId, Runaway>,
}

/// No chosen loop is inside another, so no text is more than doubled.
pub fn hoists(facts: Facts) -> FxHashMap<StmtId, Hoist> {
    let (mut surveyor, mut chosen) = (Surveyor::new(facts), Vec::new());
    for body in facts.reach.bodies(facts.program) {
        choose(facts, &mut surveyor, body, &mut chosen);
    }
    chosen.sort_by_key(|choice| choice.weight / choice.hoist.gain());
    let mut total = 0;
    let affordable = chosen.into_iter().take_while(|choice| {
        total += choice.weight;
        total <= NODES_PER_TWIN
    });
    affordable.map(|choice| (choice.stmt, choice.hoist)).collect()
}

struct Choice {
    stmt: StmtId,
    weight: usize,
    hoist: Hoist,
}

fn choose(facts: Facts, surveyor: &mut Surveyor, stmt: StmtId, chosen: &mut Vec<Choice>) {
    let (program, first_inner) = (facts.program, chosen.len());
    program.each_child(stmt, |child| {
        if let Node::Stmt(child) = child {
            choose(facts, surveyor, child, chosen);
        }
    });
    let StmtKind::Loop(parts) = &program[stmt].kind else { return };
    if parts.condition.is_some_and(|condition| program.constant(condition) == Some(0)) {
        return;
    }
    let Some(survey) = surveyor.of_loop(parts) else { return };
    let plan = |strategy| Planner::new(facts, &survey, strategy).plan(stmt, parts);
    let Some(hoist) = plan(Strategy::Guess).or_else(|| plan(Strategy::RangesOnly)) else { return };
    let is_as_good = |inner: &Choice| {
        let guessed = |hoist: &Hoist, index| hoist.guesses.iter().any(|guess| guess.index == index);
        let inside = program[inner.stmt].tokens;
        let mut guesses = hoist.guesses.iter().map(|guess| guess.index);
        inner.hoist.covered.iter().all(|access| hoist.covered.contains(access))
            && (hoist.drops_limits || !inner.hoist.drops_limits)
            && guesses.all(|index| {
                !inside.contains(program[index].tokens) || guessed(&inner.hoist, index)
            })
    };
    let pays = 2 * survey.weight <= NODES_PER_SAVED_CHECK * hoist.gain();
    if pays && chosen[first_inner..].iter().all(is_as_good) {
        chosen.truncate(first_inner);
        chosen.push(Choice { stmt, weight: survey.weight, hoist });
    }
}
