//! The ways in which one expression touches memory, for the checks that keep a shadow of it.

use clsan_lang::builtins::{Mode, Operation};
use clsan_lang::{Callee, ExprId, ExprKind, Kind, Program, Space, Type};

use crate::printf::printed_strings;
use crate::{Origin, Origins, places};

/// No shadow cell stands for more bytes than this.
const COARSEST_GRAIN: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Plain,
    Atomic,
    /// An atomic whose scope may leave out some of the work-items that share its memory.
    NarrowAtomic,
    AsyncCopy,
    /// Code that clsan cannot see into is given the pointer.
    Unseen,
}

impl Manner {
    pub fn of_atomic(program: &Program, call: ExprId, pointer: ExprId) -> Self {
        let space = program.pointee_of(pointer).map_or(Space::Unqualified, |ty| ty.space);
        match program.explicit_ordering(call) {
            Some((_, Some(scope))) if !program.is_wide_scope(scope, space) => Self::NarrowAtomic,
            _ => Self::Atomic,
        }
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::NarrowAtomic)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The place just as the tree has it, or the call.
    pub site: ExprId,
    /// The place without its lanes, or the pointer that the call is given.
    pub subject: ExprId,
    pub mode: Mode,
    pub manner: Manner,
    pub space: Space,
    /// A power of two that divides the address and the size of whatever is touched.
    pub grain: u64,
}

impl Access {
    pub fn origin(&self, program: &Program, origins: &Origins) -> Origin {
        origins.of_subject(program, self.subject)
    }

    /// Whether another work-item may be able to reach the same memory.
    pub fn may_be_shared(&self, program: &Program) -> bool {
        let is_named = program[self.subject].is_lvalue
            && places::named_variable(program, self.subject).is_some();
        match self.space {
            _ if self.manner == Manner::Unseen => false,
            Space::Private => false,
            // An argument may be the same buffer as one that is written.
            Space::Constant | Space::Unqualified => !is_named,
            Space::Global | Space::Local => true,
        }
    }
}

/// The bytes of a value that hold something: all but the last lane of a three-lane vector.
pub fn used_size(program: &Program, ty: Type) -> Option<u64> {
    match program.types.kind(ty) {
        Kind::Vector(scalar, lanes) => Some(scalar.size() * u64::from(lanes)),
        _ => program.types.size_of(ty),
    }
}

fn grain(size: Option<u64>, alignment: u64) -> u64 {
    1 << (size.unwrap_or(1) | alignment | COARSEST_GRAIN).trailing_zeros()
}

fn of_place(program: &Program, site: ExprId, mode: Mode) -> Access {
    let subject = places::without_lanes(program, site);
    let (ty, has_lanes) = (program[subject].ty, subject != program.without_parens(site));
    let size = match program.types.shape(ty) {
        Some((scalar, _)) if has_lanes => Some(scalar.size()),
        _ => used_size(program, ty),
    };
    let grain = grain(size, places::required_alignment(program, subject));
    Access { site, subject, mode, manner: Manner::Plain, space: ty.space, grain }
}

/// What `expr` itself touches, apart from its operands.
pub fn accesses(program: &Program, expr: ExprId) -> impl DoubleEndedIterator<Item = Access> {
    let own = places::accessed(program, expr).map(|(place, mode)| of_place(program, place, mode));
    let mut of_call = Vec::new();
    each_access_of_call(program, expr, |access| of_call.push(access));
    own.into_iter().chain(of_call)
}

fn each_access_of_call(program: &Program, expr: ExprId, mut visit: impl FnMut(Access)) {
    let ExprKind::Call { callee, ref arguments } = program[expr].kind else { return };
    let mut through = |index: usize, mode, manner| {
        let Some(&subject) = arguments.get(index) else { return };
        if let Some(ty) = program.pointee_of(subject) {
            let is_text = matches!(program.builtin_call(expr), Some((Operation::Printf, _)));
            let grain = if is_text {
                1
            } else {
                grain(program.types.size_of(ty), program.types.align_of(ty))
            };
            visit(Access { site: expr, subject, mode, manner, space: ty.space, grain });
        }
    };
    let operation = match callee {
        Callee::Builtin(_, builtin) => builtin.operation,
        Callee::Function(id) if program[id].definition.is_some() => return,
        _ => return (0..arguments.len()).for_each(|at| through(at, Mode::Write, Manner::Unseen)),
    };
    let last = arguments.len().saturating_sub(1);
    match operation {
        Operation::VectorLoad(_) => through(last, Mode::Read, Manner::Plain),
        Operation::VectorStore(_) | Operation::SecondResult { .. } => {
            through(last, Mode::Write, Manner::Plain)
        }
        Operation::Atomic(_) | Operation::Touches(_) => {
            operation.touches().iter().for_each(|touch| {
                let is_atomic = touch.argument == Some(0) && operation.is_atomic();
                let manner = match is_atomic {
                    true => Manner::of_atomic(program, expr, arguments[0]),
                    false => Manner::Plain,
                };
                through(touch.argument.unwrap_or(last), touch.mode, manner);
            })
        }
        Operation::AsyncCopy(shape) => {
            through(0, Mode::Write, Manner::AsyncCopy);
            through(shape.source(), Mode::Read, Manner::AsyncCopy);
        }
        Operation::Printf => printed_strings(program, arguments)
            .iter()
            .for_each(|it| through(it.index, Mode::Read, Manner::Plain)),
        // A sub-group does these as one, so no single work-item is the writer.
        Operation::SubGroupBlock(Mode::Write, _) => through(0, Mode::Write, Manner::Unseen),
        _ => {}
    }
}
