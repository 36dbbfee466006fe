//! Loops that first run without the tests of the `float` check.
//!
//! ```text
//! { int k = 0;
//!   ok = sum has no marks;
//!   if (ok) { save k and sum;
//!             the loop, with the tests turned off;
//!             if (sum is not finite) { put back k and sum; ok = false; } }
//!   if (!ok) the loop }
//! ```
//!
//! Both have the same text. A flag in the state turns the tests off, and the compiler drops them.

use clsan_analysis::hoist::innermost_element;
use clsan_lang::{Kind, Loop, StmtId, VariableId};

use super::state::Bounds;
use crate::interface::mark_bytes;
use crate::numeric::texts::{any, bits, is_non_finite};
use crate::runtime::HOIST;
use crate::uninit::state::marks_variable;
use crate::writer::Writer;

/// The statements that go around the first run.
#[derive(Default)]
struct Undoing {
    asking: String,
    saving: String,
    testing: String,
    restoring: String,
}

impl Bounds<'_> {
    pub fn untraced_loop(
        &self,
        out: &mut Writer,
        stmt: StmtId,
        parts: &Loop,
        changed: &[VariableId],
    ) {
        let tokens = out.program[stmt].tokens;
        out.helpers.include(HOIST);
        let start = self.take_start(out, parts).unwrap_or_default();
        let pragmas = out.text.take_pragmas_before(tokens.start);
        let text = self.loop_text(out, stmt, parts);
        let mut undoing = Undoing::default();
        changed.iter().for_each(|&id| self.add_variable(out, id, &mut undoing));
        let Undoing { asking, saving, testing, restoring } = undoing;
        let whole = format!(
            "{{
{start}
bool __clsan_is_done = __CLSAN_MAY_SPLIT && !__clsan->is_untraced;{asking}
if (__clsan_is_done) {{{saving}
__clsan->is_untraced = true;{pragmas}
{text}
__clsan->is_untraced = false;{testing}
if (__CLSAN_UNLIKELY(!__clsan_is_done)) {{{restoring}
}}
}}
if (!__clsan_is_done) {{{}
{text}
}}
}}",
            if pragmas.contains("unroll") { "" } else { &pragmas },
        );
        out.text.replace(tokens, whole);
    }

    fn add_variable(&self, out: &Writer, id: VariableId, undoing: &mut Undoing) {
        let (program, unset) = (out.program, &self.shadowing.uninit.unset);
        let (ty, name, marks) = (program[id].ty, out.variable_name(id), marks_variable(out, id));
        let (element, saved) =
            (innermost_element(program, ty), format!("__clsan_saved_{}", id.into_raw()));
        let [size, each] = [ty, element].map(|ty| program.types.size_of(ty).unwrap_or(1));
        let over =
            |count: u64| format!("\nfor (uint __clsan_k = 0; __clsan_k < {count}; __clsan_k++) ");
        let (mut own, mut level) = (name.to_string(), ty);
        while let Kind::Array(inner, _) = program.types.kind(level) {
            let [outer, step] =
                [level, inner].map(|ty| program.types.size_of(ty).unwrap_or(1) / each);
            (own, level) = (format!("{own}[__clsan_k % {outer} / {step}]"), inner);
        }
        let (all, copy) = (over(size / each), format!("{saved}[__clsan_k]"));
        let declaration = out.declare(element.unqualified(), &format!("{saved}[{}]", size / each));
        undoing.saving += &format!("\n{declaration};{all}{copy} = {own};");
        undoing.restoring += &format!("{all}{own} = {copy};");
        if program.types.pointee(ty).is_some() {
            let bounds = out.bounds_variable(id);
            undoing.saving += &format!("\n__clsan_bounds {saved}_bounds = {bounds};");
            undoing.restoring += &format!("\n{bounds} = {saved}_bounds;");
        }

        let Some(shape) = program.types.shape(element).filter(|_| unset.follows(id)) else {
            return;
        };
        let is_bad = any(shape.1, &is_non_finite(shape, &bits(shape, &own)));
        undoing.testing += &format!("{all}__clsan_is_done &= !{is_bad};");
        if unset.registers.contains(&id) {
            undoing.asking += &format!("\n__clsan_is_done &= !{marks};");
            undoing.restoring += &format!("\n{marks} = 0;");
        } else {
            let words = over(mark_bytes(size) / 4);
            undoing.asking += &format!("{words}__clsan_is_done &= !{marks}[__clsan_k];");
        }
    }
}
