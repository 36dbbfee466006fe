//! The screen for calls of builtins. A check takes its size from the pointer's type, but given a
//! pointer of the wrong type, clang only warns, and picks an overload by the other arguments.

use clsan_lang::builtins::Effect;
use clsan_lang::{ExprId, Kind, Program, Scalar};

use super::constructs::points_to_event;
use super::printf;

pub(super) fn fault(
    program: &Program,
    call: ExprId,
    name: &str,
    effect: Effect,
    arguments: &[ExprId],
) -> Option<String> {
    let pointee = |index: usize| {
        let pointee = program.types.pointee(program[*arguments.get(index)?].ty)?;
        Some(program.types.kind(pointee))
    };
    let shape = |expr: ExprId| program.types.shape(program[expr].ty);
    let last = pointee(arguments.len().saturating_sub(1));
    let fits = match effect {
        _ if name == "printf" => return printf::fault(program, arguments),
        // These read another work-item's registers, which no check sees.
        _ if name.contains("sub_group_") && !name.starts_with("get_")
            || name.contains("broadcast") =>
        {
            return Some(format!("clsan cannot check which work-items `{name}` reads from"));
        }
        Effect::Pure if name.starts_with("as_") => {
            let has_three = |expr| shape(expr).is_some_and(|(_, lanes)| lanes == 3);
            return (has_three(arguments[0]) && !has_three(call))
                .then(|| "this shows the fourth lane of a three-lane vector".into());
        }
        Effect::Pure | Effect::Collective | Effect::SpaceCast => true,
        Effect::ReadImage | Effect::WriteImage => true,
        Effect::Impure if name.ends_with("_fence") || name == "prefetch" => true,
        Effect::VectorLoad(access) | Effect::VectorStore(access) => {
            !access.converts_half
                || matches!(last, Some(Kind::Scalar(scalar)) if scalar.size() == 2)
        }
        Effect::SecondResult => {
            let values = arguments[..arguments.len() - 1].iter().map(|&value| shape(value));
            let (scalar, lanes) =
                values.flatten().max_by_key(|&(_, lanes)| lanes).unwrap_or((Scalar::Int, 0));
            let is_exponent = matches!(name, "frexp" | "lgamma_r" | "remquo");
            match last {
                Some(Kind::Scalar(own)) if lanes == 1 => {
                    if is_exponent {
                        own == Scalar::Int
                    } else {
                        own.is_float()
                    }
                }
                Some(Kind::Vector(own, count)) => {
                    count == lanes && own == if is_exponent { Scalar::Int } else { scalar }
                }
                _ => false,
            }
        }
        Effect::Touches(touches) if name.starts_with("atom") => {
            let operands = arguments.iter().filter_map(|&argument| shape(argument));
            let widest = operands.map(|(scalar, _)| scalar.size()).max().unwrap_or(0);
            atomic_target(name, pointee(0)).is_some_and(|scalar| {
                let has_own_overload = !scalar.is_float() && matches!(scalar.size(), 4 | 8);
                (has_own_overload || scalar.size() >= widest.max(4))
                    && (touches.list().len() == 1 || pointee(1) == Some(Kind::Scalar(scalar)))
            })
        }
        Effect::AsyncCopy(_) if arguments.len() <= 5 => {
            matches!(pointee(0), Some(Kind::Scalar(_) | Kind::Vector(..)))
                && pointee(0) == pointee(1)
                && pointee(0) != Some(Kind::Scalar(Scalar::Bool))
        }
        Effect::WaitEvents => points_to_event(program, program[arguments[1]].ty),
        _ => return Some(format!("clsan cannot check all that `{name}` does")),
    };
    (!fits).then(|| format!("this `{name}` is given a pointer of the wrong type"))
}

/// The atomics of OpenCL C 1 work on plain numbers, and the newer ones on atomic types.
fn atomic_target(name: &str, pointee: Option<Kind>) -> Option<Scalar> {
    let old = ["add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor"];
    let is_old = name.split_once('_').is_some_and(|(_, operation)| old.contains(&operation));
    match pointee? {
        Kind::Scalar(scalar) if is_old => Some(scalar),
        Kind::Atomic(scalar, _) if !is_old => Some(scalar),
        _ => None,
    }
}
