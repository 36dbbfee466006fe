//! The places that need a check unless a launch is proved safe there.

use clsan_lang::builtins::{Effect, Extent, SamplerBits, Touch};
use clsan_lang::{Callee, ExprId, ExprKind, Kind, Program, StmtId, StmtKind, TokenRange};
use rustc_hash::FxHashSet;

use crate::uniform::doubtful_gatherings;
use crate::{Gathering, Reach, places, runaway_loops};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Site {
    /// The place of a load, a store or an update, just as the tree has it; or a call of a builtin.
    /// It is safe if it is inside its object and its member, aligned, and allowed by the flags.
    Access(ExprId),
    /// A loop or a backward `goto` that a contained load could keep from ending.
    Loop(StmtId),
    /// A call that a whole group must make, with the same arguments.
    Gathering(ExprId),
    /// An async copy, which must be waited for.
    Copy(ExprId),
}

pub type Sites = FxHashSet<Site>;

impl Site {
    pub fn tokens(self, program: &Program) -> TokenRange {
        match self {
            Self::Access(expr) | Self::Gathering(expr) | Self::Copy(expr) => program[expr].tokens,
            Self::Loop(stmt) => program[stmt].tokens,
        }
    }
}

/// All the sites of the reached functions, sorted.
pub fn sites(program: &Program, reach: &Reach) -> Vec<Site> {
    let bodies = reach.functions.iter().filter_map(|&id| program[id].definition.as_ref());
    let accesses = bodies
        .flat_map(|definition| program.exprs_in(definition.body))
        .filter_map(|expr| access_in(program, expr));
    let loops = runaway_loops(program, reach).into_keys();
    let mut all: Vec<_> = accesses.map(Site::Access).chain(loops.map(Site::Loop)).collect();
    all.extend(group_sites(program, reach));
    all.sort();
    all
}

/// The gatherings and the copies among the sites.
pub fn group_sites(program: &Program, reach: &Reach) -> Vec<Site> {
    let bodies = reach.functions.iter().filter_map(|&id| program[id].definition.as_ref());
    let is_copy =
        |&expr: &ExprId| matches!(Gathering::of(program, expr), Some((Gathering::Copy, _)));
    let copies = bodies.flat_map(|definition| program.exprs_in(definition.body)).filter(is_copy);
    let gatherings = doubtful_gatherings(program, reach).into_iter().map(Site::Gathering);
    gatherings.chain(copies.map(Site::Copy)).collect()
}

pub(crate) fn access_in(program: &Program, expr: ExprId) -> Option<ExprId> {
    let place = match program[expr].kind {
        ExprKind::Load(place)
        | ExprKind::Assign { target: place, .. }
        | ExprKind::Step { target: place, .. } => place,
        ExprKind::LaneAt { .. } if !program[expr].is_lvalue => expr,
        ExprKind::Call { callee: Callee::Builtin(_, builtin), ref arguments } => {
            return may_fault(program, builtin.effect, arguments).then_some(expr);
        }
        _ => return None,
    };
    (!places::is_certainly_inside(program, place)).then_some(place)
}

/// Whether a call of a builtin touches memory that the source alone does not show to be there.
pub fn may_fault(program: &Program, effect: Effect, arguments: &[ExprId]) -> bool {
    match (effect, arguments) {
        (Effect::Pure | Effect::Impure | Effect::Collective | Effect::SpaceCast, _) => false,
        (Effect::SubGroupBlock(..), &[first, ..]) => {
            !matches!(program.kind_of(first), Kind::Image(_))
        }
        (Effect::SecondResult, &[.., last]) => !places::points_inside(program, last, 1),
        (Effect::WaitEvents, &[count, list]) => !program
            .constant(count)
            .is_some_and(|count| places::points_inside(program, list, count)),
        (Effect::Touches([Touch { argument: Some(0), extent: Extent::Elements(1), .. }]), _) => {
            !places::points_inside(program, arguments[0], 1)
        }
        // Every addressing mode but `CLK_ADDRESS_NONE` defines what lies outside.
        (Effect::ReadImage, &[_, sampler, _, ..]) => {
            program.constant(sampler).is_none_or(|bits| bits as u32 & SamplerBits::ADDRESSING == 0)
        }
        _ => true,
    }
}

/// Whether an `asm` statement may touch memory in a way that no check sees.
pub fn is_unseen_access(program: &Program, stmt: StmtId) -> bool {
    let StmtKind::Asm { outputs, inputs } = &program[stmt].kind else { return false };
    inputs.iter().any(|&input| matches!(program.kind_of(input), Kind::Pointer(_)))
        || outputs.iter().any(|&output| !places::is_certainly_inside(program, output))
}
