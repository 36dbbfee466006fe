//! The marks of variables, parameters and results.

use clsan_analysis::unset::lanes_of;
use clsan_lang::builtins::Mode;
use clsan_lang::{FunctionId, Kind, Space, StmtId, Storage, TokenRange, VariableId};

use super::Emitter;
use super::objects::Key;
use super::watch::{Shape, all_lanes};
use crate::CheckKind;
use crate::shadow::mark_bytes;

pub(super) const RESULT_MARKS: &str = "__clsan_marks_of_the_result";

impl Emitter<'_> {
    /// A word beside a register, and an array beside other private memory.
    pub(super) fn marks_variable(&self, id: VariableId) -> String {
        format!("__clsan_marks_{}_{}", id.into_raw(), self.variable_name(id))
    }

    fn mark_words(&self, id: VariableId) -> u64 {
        mark_bytes(self.program.types.size_of(self.program[id].ty).unwrap_or(0)) / 4
    }

    /// The step that gives a whole variable its marks.
    pub(super) fn setting_variable(&mut self, id: VariableId, marks: &str) -> String {
        if self.tracking.unset.registers.contains(&id) {
            return format!("{} = {marks}", self.marks_variable(id));
        }
        let (at, bounds) =
            (format!("__clsan_at_private(&{})", self.variable_name(id)), self.variable_bounds(id));
        self.shape_of(self.program[id].ty).storing_marks(None, marks, [&at, &bounds, "__clsan"])
    }

    /// Declares a variable's marks at the top of its function. Returns the step that resets them.
    fn declare_marks(&mut self, id: VariableId, is_set: bool) -> String {
        let name = self.marks_variable(id);
        if !self.tracking.unset.registers.contains(&id) {
            let words = self.mark_words(id);
            self.frame.declarations += &format!("\n    uint {name}[{words}] = {{0}};");
            return format!("__clsan_reset_marks({name}, {words}, {is_set})");
        }
        let mut first = "0".to_owned();
        if !is_set {
            let check = self.new_check(
                CheckKind::Declared,
                TokenRange::single(self.program[id].token),
                Mode::Read,
            );
            self.checks[check].object =
                Some(self.object_index(Key::Whole(clsan_analysis::Object::Variable(id))));
            first = format!(
                "{:#x}u | __clsan_origin({check})",
                all_lanes(lanes_of(self.program, self.program[id].ty))
            );
        }
        self.frame.declarations += &format!("\n    uint {name} = {first};");
        format!("{name} = {first}")
    }

    /// Call it before the initializers are rewritten. Returns the steps to take before the declaration.
    pub(super) fn open_declaration(&mut self, variables: &[VariableId]) -> Vec<String> {
        let (program, unset, mut steps) = (self.program, &self.tracking.unset, Vec::new());
        for &id in variables {
            let variable = &program[id];
            if unset.too_large.contains(&id) {
                let reason = "this variable is too large to be checked for uninitialized values";
                self.leave_unchecked(TokenRange::single(variable.token), reason);
            }
            if variable.storage == Storage::Automatic
                && variable.ty.space == Space::Private
                && unset.follows(id)
            {
                steps.push(self.declare_marks(id, variable.initializer.is_some()));
                if variable.initializer.is_none() {
                    self.start_as_zero(id);
                }
            }
        }
        steps
    }

    /// The optimiser may drop a path that reads something unset, and the report with it.
    fn start_as_zero(&mut self, id: VariableId) {
        let zero = match self.program.types.kind(self.program[id].ty) {
            Kind::Array(..) | Kind::Record(_) => " = {0}",
            Kind::Atomic(..) => return,
            _ => " = 0",
        };
        self.text.insert_before(self.declarator_end(id), zero);
    }

    /// The start of a loop has no room for a statement; there the marks stay as the last round left them.
    pub(super) fn close_declaration(&mut self, stmt: StmtId, steps: &[String]) {
        let start = self.program[stmt].tokens.start;
        if !steps.is_empty() && self.program.tokens.spelling(start - 1) != "(" {
            self.text.insert_before(start, &format!("{}; ", steps.join("; ")));
        }
    }

    /// The parameters whose marks a call passes, and how they lie.
    pub(super) fn marked_parameters(&self, function: FunctionId) -> Vec<(usize, Shape)> {
        let followed = self
            .parameters_of(function)
            .iter()
            .enumerate()
            .filter(|&(_, &id)| self.tracking.unset.follows(id));
        let shapes = followed.map(|(index, &id)| (index, self.shape_of(self.program[id].ty)));
        // A kernel takes no private pointer.
        shapes
            .filter(|(_, shape)| {
                !matches!(shape, Shape::Record(_)) || !self.stays_a_kernel(function)
            })
            .collect()
    }

    pub(super) fn result_shape(&self, function: FunctionId) -> Option<Shape> {
        self.tracking
            .unset
            .results
            .contains(&function)
            .then(|| self.shape_of(self.program[function].result))
    }

    pub(super) fn hidden_marks(&self, function: FunctionId) -> Vec<String> {
        let given = self.marked_parameters(function).into_iter();
        let given =
            given.map(|(index, shape)| shape.given_marks(&format!("__clsan_given_{index}")));
        given
            .chain(
                self.result_shape(function)
                    .map(|shape| format!("{} *{RESULT_MARKS}", shape.marks_type())),
            )
            .collect()
    }

    /// What a function does first about the marks of its parameters and its result.
    pub(super) fn open_marks(&mut self, function: FunctionId) {
        let parameters = self.parameters_of(function).to_vec();
        for &id in parameters.iter().filter(|&&id| self.tracking.unset.follows(id)) {
            self.declare_marks(id, true);
        }
        if self.frame.is_entry {
            return;
        }
        for (index, _) in self.marked_parameters(function) {
            let step = self.setting_variable(parameters[index], &format!("__clsan_given_{index}"));
            self.frame.declarations += &format!("\n    {step};");
        }
        self.frame.declarations += &match self.result_shape(function) {
            Some(Shape::Record(size)) => {
                format!("\n    __clsan_copy_record_marks({RESULT_MARKS}, 0, {size});")
            }
            Some(Shape::Lanes { .. }) => format!("\n    *{RESULT_MARKS} = 0;"),
            None => String::new(),
        };
    }
}
