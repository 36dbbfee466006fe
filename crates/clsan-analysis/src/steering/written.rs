//! Which of its arguments a kernel may write through, in any launch.

use clsan_lang::{ExprKind, Kind, Program, StmtKind, VariableId};
use rustc_hash::FxHashSet;

use crate::{Object, Origins, Reach};

/// One for each parameter. Every image counts as written.
pub fn written_arguments(program: &Program, reach: &Reach, origins: &Origins) -> Vec<bool> {
    let written = written_objects(program, reach, origins);
    let is_written = |&id: &VariableId| {
        matches!(program.types.kind(program[id].ty), Kind::Image(_))
            || written.as_ref().is_none_or(|all| all.contains(&Object::Argument(id)))
    };
    program.parameters_of(reach.kernels[0]).iter().map(is_written).collect()
}

/// `None` if it may be any.
fn written_objects(
    program: &Program,
    reach: &Reach,
    origins: &Origins,
) -> Option<FxHashSet<Object>> {
    let mut statements = reach.bodies(program).flat_map(|body| program.stmts_in(body));
    if statements.any(|stmt| matches!(program[stmt].kind, StmtKind::Asm { .. }))
        || reach.exprs(program).any(|expr| matches!(program[expr].kind, ExprKind::Block(_)))
    {
        return None;
    }
    let mut written = FxHashSet::default();
    for access in reach.accesses(program).filter(|access| access.mode.writes()) {
        let origin = Some(access.origin(program, origins)).filter(|origin| !origin.is_opaque)?;
        written.extend(origins.candidates(&origin));
    }
    Some(written)
}
