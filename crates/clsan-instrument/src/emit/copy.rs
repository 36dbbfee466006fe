//! Async copies. The whole group must make the call, so a faulty one is made by hand, as far as
//! it is inside its objects, and the driver is asked to copy nothing.

use clsan_lang::builtins::{CopyShape, Mode};
use clsan_lang::{ExprId, Space};

use super::builtin::Call;
use super::{Emitter, sequence};
use crate::runtime;

impl Emitter<'_> {
    pub(super) fn async_copy(&mut self, call: Call, shape: CopyShape) -> Option<String> {
        let is_typed = matches!(shape, CopyShape::Dense | CopyShape::Strided);
        let (source, count) = match shape {
            CopyShape::Dense | CopyShape::Strided => (1, 2),
            CopyShape::Lines | CopyShape::Planes => (2, 6),
        };
        let (to, from) = (call.arguments[0], call.arguments[source]);
        let element = self.pointee_of(to).filter(|_| self.pointee_of(from).is_some())?;
        let (size, alignment) = match is_typed {
            true => {
                (Some(self.program.types.size_of(element)?), self.program.types.align_of(element))
            }
            false => (None, 1),
        };

        let (mut steps, mut texts, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        let (&event, operands) = call.arguments.split_last()?;
        for &operand in operands {
            if operand == to || operand == from {
                let traced = self.evaluated_pointer(operand, &mut steps);
                texts.push(traced.value);
                bounds.push(traced.bounds);
            } else {
                texts.push(self.evaluated(operand, "__clsan_size", &mut steps));
            }
        }
        let [block, to_side, from_side] =
            layout(shape, &texts, size.unwrap_or(1), self.pointee_space(to));
        let (helper, checks) = self.copying_function(call, [to, from], size, alignment);
        let allowed = format!(
            "{helper}({}, {}, (__clsan_block){{{block}}}, (__clsan_side){{{to_side}}}, (__clsan_side){{{from_side}}}, {}, {checks}, __clsan)",
            texts[0],
            texts[source],
            bounds.join(", "),
        );
        texts[count] = format!("{allowed} ? {} : 0", texts[count]);
        texts.push(self.value(event));
        Some(sequence(steps, format!("{}({})", call.name, texts.join(", "))))
    }

    /// Returns its name, and the first checks of the destination and the source.
    fn copying_function(
        &mut self,
        call: Call,
        pointers: [ExprId; 2],
        size: Option<u64>,
        alignment: u64,
    ) -> (String, String) {
        self.helpers.include(runtime::COPY);
        self.helpers.include("#define __clsan_settled(at, size, bounds, state) (bounds)");
        let (mut text, mut checks) = (runtime::COPY_CALL.to_owned(), Vec::new());
        for (pointer, (side, mode)) in
            pointers.into_iter().zip([("to", Mode::Write), ("from", Mode::Read)])
        {
            let guard = self.guard_argument(call, pointer, mode, size, alignment);
            let values = [
                ("qualifier ", guard.space.prefix()),
                ("space", guard.space.name()),
                ("settle", guard.settle.as_deref().unwrap_or("__clsan_settled")),
                ("admit", &guard.admit),
                ("alignment", &guard.alignment.to_string()),
            ];
            for (name, value) in values {
                text = runtime::fill(&text, &[(&format!("{side}_{name}"), value)]);
            }
            checks.push(guard.check.to_string());
        }
        (self.helpers.define("copy", text), checks.join(", "))
    }
}

/// The fields of the `__clsan_block` and of the two `__clsan_side`s, from the call's arguments.
fn layout(shape: CopyShape, arguments: &[String], size: u64, destination: Space) -> [String; 3] {
    // In the untyped forms, argument 4 is the size of an element.
    let bytes = |index: usize| format!("__clsan_times({}, {})", arguments[index], arguments[4]);
    let start = |index: usize| format!("{} * {}", arguments[index], arguments[4]);
    let dense = format!("0, {size}, 0");
    let elements = || format!("1, {}, {size}, {size}", arguments[2]);
    match shape {
        CopyShape::Dense => [elements(), dense.clone(), dense],
        CopyShape::Strided => {
            let strided = format!("0, __clsan_times({}, {size}), 0", arguments[3]);
            if destination == Space::Local {
                [elements(), dense, strided]
            } else {
                [elements(), strided, dense]
            }
        }
        CopyShape::Lines => [
            format!("1, {}, {}, {}", arguments[6], bytes(5), arguments[4]),
            format!("{}, {}, 0", start(1), bytes(8)),
            format!("{}, {}, 0", start(3), bytes(7)),
        ],
        CopyShape::Planes => [
            format!("{}, {}, {}, {}", arguments[7], arguments[6], bytes(5), arguments[4]),
            format!("{}, {}, {}", start(1), bytes(10), bytes(11)),
            format!("{}, {}, {}", start(3), bytes(8), bytes(9)),
        ],
    }
}
