//! Gives objects their shadows: where each lies, and how a kernel is told of them.

use clsan_analysis::sharing::{Shared, Sharing};
use clsan_analysis::unset::Unset;
use clsan_analysis::{Manner, Object as Source, Origins, Reach, Sites, each_access};
use clsan_lang::builtins::Mode;
use clsan_lang::{
    ExprId, ExprKind, FunctionId, Node, Program, Space, StmtId, StmtKind, TokenRange, VariableId,
};
use rustc_hash::FxHashMap;

use super::Emitter;
use crate::runtime::ShadowFeatures;
use crate::shadow::{self, cell_word, mark_bytes, unaligned_cell_bytes};
use crate::{Cells, CheckKind, Options, Parameter, ParameterKind, Shadows};

#[derive(Default)]
pub(super) struct Tracking {
    pub sharing: Sharing,
    pub unset: Unset,
    pub shadows: Shadows,
    /// Of the variables that have cells.
    cell_words: FxHashMap<VariableId, u64>,
    /// Of the `__local` variables that have marks.
    mark_offsets: FxHashMap<VariableId, u64>,
    has_local_cells: bool,
}

impl Tracking {
    pub fn plan(
        program: &Program,
        reach: &Reach,
        origins: &Origins,
        options: Options,
        proved: &Sites,
    ) -> Self {
        let mut tracking = Self::default();
        if options.tracked.races {
            tracking.sharing = Sharing::plan(program, reach, origins, proved, options.may_alias);
        }
        if options.tracked.unset {
            tracking.unset = Unset::plan(program, reach, origins, proved);
        }
        let is_local = |object: Source| object.space(program) == Space::Local;
        tracking.has_local_cells = tracking
            .sharing
            .memory
            .keys()
            .any(|&memory| matches!(memory, Shared::Object(object) if is_local(object)));
        let mut shadows = Shadows {
            has_cells: !tracking.sharing.accesses.is_empty(),
            has_local_marks: tracking.unset.objects.iter().any(|&object| is_local(object)),
            publishes_unset: tracking.unset.publishes,
            allocations: tracking.cells_of(Shared::Allocations),
            ..Shadows::default()
        };
        shadows.is_described = shadows.has_cells
            || shadows.has_local_marks
            || tracking.unset.objects.iter().any(|object| matches!(object, Source::Argument(_)));
        let variables = program.variables.iter().filter(|_| shadows.is_described);
        for (id, variable) in variables.collect::<Vec<_>>() {
            let (object, size) =
                (Source::Variable(id), program.types.size_of(variable.ty).unwrap_or(0));
            if let Some(Cells { shift, .. }) = tracking.cells_of(Shared::Object(object)) {
                let end = if is_local(object) {
                    &mut shadows.local_cells
                } else {
                    &mut shadows.variable_cells
                };
                tracking.cell_words.insert(id, cell_word(*end, shift, is_local(object)));
                *end += unaligned_cell_bytes(size, shift);
            }
            if is_local(object) && tracking.unset.objects.contains(&object) {
                tracking.mark_offsets.insert(id, shadows.local_marks);
                shadows.local_marks += mark_bytes(size);
            }
        }
        Self { shadows, ..tracking }
    }

    fn cells_of(&self, memory: Shared) -> Option<Cells> {
        let usage = self.sharing.memory.get(&memory)?;
        Some(Cells { shift: usage.grain.trailing_zeros(), is_written: usage.is_written })
    }

    pub fn follows_unset(&self) -> bool {
        !(self.unset.objects.is_empty() && self.unset.registers.is_empty())
    }

    pub fn is_active(&self) -> bool {
        self.shadows.has_cells || self.follows_unset()
    }

    /// Whether the access to this place, or through this pointer, has anything to do in a shadow.
    pub fn watches(&self, subject: ExprId) -> bool {
        self.sharing.accesses.contains_key(&subject) || self.unset.accesses.contains_key(&subject)
    }

    /// A fast version of a loop may be run on wrong guesses and taken back, which no shadow can be.
    pub fn is_at_work_in(&self, program: &Program, stmt: StmtId) -> bool {
        self.is_active()
            && program.descendants(stmt).any(|node| match node {
                Node::Expr(expr) => {
                    self.watches(expr)
                        || self.unset.values.contains(&expr)
                        || match program[expr].kind {
                            ExprKind::Variable(id) => self.unset.follows(id),
                            ExprKind::Call { callee, .. } => {
                                matches!(callee, clsan_lang::Callee::Function(_))
                            }
                            _ => false,
                        }
                }
                Node::Stmt(stmt) => match &program[stmt].kind {
                    StmtKind::Declaration(variables) => {
                        variables.iter().any(|&id| self.unset.follows(id))
                    }
                    _ => false,
                },
            })
    }
}

impl Emitter<'_> {
    /// With all that the twin does to them.
    pub(super) fn kernel_parameters(&self, kernel: FunctionId) -> Vec<Parameter> {
        let mut parameters = crate::parameters(self.program, kernel);
        for (parameter, &variable) in parameters.iter_mut().zip(self.parameters_of(kernel)) {
            let (object, tracking) = (Source::Argument(variable), self.tracking);
            (parameter.may_read, parameter.may_write) = self.objects.uses_of(variable);
            if !parameter.name.is_empty() {
                parameter.cells = tracking.cells_of(Shared::Object(object));
                parameter.has_marks = tracking.unset.objects.contains(&object);
                parameter.is_written_unseen = tracking.unset.escaped.contains(&object);
            }
        }
        parameters
    }

    pub(super) fn shadow_features(&self) -> ShadowFeatures {
        let Tracking { sharing, unset, shadows, .. } = self.tracking;
        let mut has_atomics = false;
        for expr in self.reach.exprs(self.program).filter(|_| !unset.objects.is_empty()) {
            each_access(self.program, expr, |access| {
                has_atomics |= access.manner == Manner::Atomic
            });
        }
        ShadowFeatures {
            has_cells: shadows.has_cells,
            has_marks: self.tracking.follows_unset(),
            has_copies: self.tracks_copies(),
            has_acquires: !sharing.acquires.is_empty(),
            has_atomics,
            sites: sharing.accesses.len() + unset.accesses.len(),
        }
    }

    pub(super) fn shadow_parameters(&self, parameters: &[Parameter]) -> Vec<String> {
        let shadows = self.tracking.shadows;
        let buffers = parameters.iter().filter(|parameter| parameter.has_buffer_of_marks());
        let shared = [(shadows.has_cells, "cells"), (shadows.has_local_marks, "local_marks")];
        let shared =
            shared.into_iter().filter(|(is_there, _)| *is_there).map(|(_, name)| name.to_owned());
        let names = shared.chain(buffers.map(|parameter| format!("marks_of_{}", parameter.name)));
        names.map(|name| format!("__global uchar *__clsan_{name}")).collect()
    }

    /// The lines that open a kernel. The shadows' header starts at the word `first`.
    pub(super) fn open_shadows(&mut self, kernel: FunctionId, first: usize) -> Vec<String> {
        let [tracker, allocations, start, cell_slice, cell_groups, mark_slice, mark_groups] =
            std::array::from_fn::<_, { shadow::HEADER_WORDS }, _>(|index| {
                self.launch_word(first + index)
            });
        let (tracking, function, mut lines) = (self.tracking, &self.program[kernel], Vec::new());
        let declaration =
            function.definition.as_ref().map_or(0, |definition| definition.declaration);
        let name = TokenRange::single(function.declarations[declaration].name_token);
        let mut slice = |is_cells, arguments: String| {
            let check = self.new_check(CheckKind::NoLocalShadow { is_cells }, name, Mode::Read);
            format!("__clsan_slice({arguments}, {check}, __clsan)")
        };
        if tracking.shadows.has_cells {
            lines.push("__clsan_tracker __clsan_own_tracker".to_owned());
            lines.push(format!("__clsan_open_tracker(&__clsan_own_tracker, {tracker}, __clsan)"));
            lines.push("__clsan->cells = (size_t)__clsan_cells".to_owned());
            lines.push(format!("__clsan->allocation_cells = {allocations}"));
        }
        if tracking.has_local_cells {
            let own = slice(true, format!("__clsan_cells, {start}, {cell_slice}, {cell_groups}"));
            lines.push(format!("__clsan->local_cells = {own}"));
        }
        if tracking.shadows.has_local_marks {
            let own = slice(false, format!("__clsan_local_marks, 0, {mark_slice}, {mark_groups}"));
            lines.push(format!("__clsan->local_marks = {own}"));
        }
        lines
    }

    /// Adds an argument's shadows to its bounds. `next` is the first of its words, and moves past them.
    pub(super) fn with_argument_shadows(
        &self,
        mut bounds: String,
        parameter: &Parameter,
        next: &mut usize,
    ) -> String {
        let is_local = parameter.kind == ParameterKind::Local;
        let mut word = || self.launch_word(std::mem::replace(next, *next + 1));
        if parameter.cells.is_some() {
            bounds = with_cells(&bounds, is_local, &word());
        }
        match parameter.has_marks {
            true if is_local => with_local_marks(&bounds, &word()),
            true => format!(
                "__clsan_with_marks({bounds}, (size_t)__clsan_marks_of_{}, {}, 0)",
                parameter.name,
                word()
            ),
            false => bounds,
        }
    }

    pub(super) fn with_variable_shadows(&self, mut bounds: String, id: VariableId) -> String {
        let tracking = self.tracking;
        if let Some(word) = tracking.cell_words.get(&id) {
            bounds = with_cells(
                &bounds,
                self.program[id].ty.space == Space::Local,
                &format!("{word}UL"),
            );
        }
        match tracking.mark_offsets.get(&id) {
            Some(offset) => with_local_marks(&bounds, &offset.to_string()),
            None if tracking.unset.objects.contains(&Source::Variable(id)) => {
                format!(
                    "__clsan_with_marks({bounds}, (size_t){}, 0, __CLSAN_IS_PRIVATE)",
                    self.marks_variable(id)
                )
            }
            None => bounds,
        }
    }
}

fn with_cells(bounds: &str, is_local: bool, word: &str) -> String {
    format!(
        "__clsan_with_cells({bounds}, __clsan->{}cells, {word})",
        if is_local { "local_" } else { "" }
    )
}

fn with_local_marks(bounds: &str, offset: &str) -> String {
    format!("__clsan_with_marks({bounds}, __clsan->local_marks, {offset}, __CLSAN_IS_LOCAL)")
}
