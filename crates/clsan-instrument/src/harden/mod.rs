//! What a hardened twin needs beyond the ordinary one, for a kernel whose author is not trusted.
//!
//! The ordinary twin believes the front end, and leaves what it does not understand to the driver.
//! Here the text must first pass a screen that admits only what is known to be harmless. The twin
//! then tests every address as the driver computed it, so that a slip in a constant or a type
//! cannot open a way out. `emit/harden.rs` writes those parts.

mod builtins;
mod constructs;
mod homes;
mod printf;
mod shapes;
mod words;

use clsan_analysis::Reach;
use clsan_lang::{FunctionId, Program, Space, TokenRange};

pub(crate) use self::homes::{is_all_zeros, needing_homes, opaque_divisors};
pub(crate) use self::shapes::Shapes;
pub(crate) use self::words::undefinitions;
use crate::Refusal;

/// The most private memory that a work-item may declare. On a CPU it is on a thread's stack, and
/// a large enough array reaches past the guard page into other memory.
const PRIVATE_BYTES: u64 = 256 << 10;

type Verdict = Result<(), Refusal>;

fn refuse(program: &Program, tokens: TokenRange, reason: impl Into<String>) -> Verdict {
    Err(Refusal { reason: reason.into(), span: program.tokens.span(tokens) })
}

fn name_of(program: &Program, function: FunctionId) -> TokenRange {
    let function = &program[function];
    let index = function.definition.as_ref().map_or(0, |definition| definition.declaration);
    TokenRange::single(function.declarations[index].name_token)
}

/// Judges only what the twin keeps, so a function that no kernel of it reaches may hold anything.
pub(crate) fn screen(program: &Program, reach: &Reach, shapes: &Shapes) -> Verdict {
    for &kernel in &reach.kernels {
        let name = name_of(program, kernel);
        if program.units.len() > 1 {
            let reason = "the program is linked from units, whose declarations may disagree";
            return refuse(program, name, reason);
        }
        if let bytes @ PRIVATE_BYTES.. = private_bytes(program, reach, kernel).saturating_sub(1) {
            let reason = format!(
                "the kernel has {} bytes of private memory, and the limit is {PRIVATE_BYTES}",
                bytes + 1
            );
            return refuse(program, name, reason);
        }
    }
    words::screen(program, reach)?;
    constructs::screen(program, reach, shapes)
}

/// An estimate for one work-item: the variables and the values of records, in the kernel and in all
/// the twin's called functions, whose homes every kernel holds.
pub(crate) fn private_bytes(program: &Program, reach: &Reach, kernel: FunctionId) -> u64 {
    let own = reach.functions.iter().filter(|&id| *id == kernel || reach.called.contains(id));
    let bytes = |definition: &clsan_lang::Definition| {
        let variables = definition.parameters.iter().copied();
        let variables = variables.chain(program.variables_in(definition.body));
        let variables = variables.map(|id| program[id].ty).filter(|ty| ty.space == Space::Private);
        let values = program.exprs_in(definition.body).map(|expr| &program[expr]);
        let values =
            values.filter(|expr| !expr.is_lvalue && shapes::is_aggregate(program, expr.ty));
        let room = |ty| {
            let size = program.types.size_of(ty).unwrap_or(0);
            size.max(program.types.align_of(ty))
        };
        let aligned = program.variables_in(definition.body).filter_map(|id| program[id].aligned);
        variables.chain(values.map(|expr| expr.ty)).map(room).chain(aligned).collect::<Vec<_>>()
    };
    own.filter_map(|&id| program[id].definition.as_ref())
        .flat_map(bytes)
        .fold(0, u64::saturating_add)
}
