//! Functions: their hidden parameters, their temporaries, and what a kernel does first and last.
//!
//! A kernel is rewritten in place, since its `__local` variables cannot move. If the program also
//! calls it, a second copy under another name serves those calls.

use clsan_analysis::{Object as Source, Reach, Runaway};
use clsan_lang::{
    Declaration, Definition, ExprId, ExprKind, FunctionId, Problem, Program, Space, Storage,
    TokenRange, Type, VariableId,
};
use rustc_hash::FxHashMap;

use super::Emitter;
use super::gather::StandIn;
use super::objects::Key;
use crate::{Parameter, ParameterKind, Refusal, shadow};

pub(super) const EXIT_LABEL: &str = "__clsan_exit";
pub(super) const RESULT_BOUNDS: &str = "__clsan_of_result";

/// What is known and gathered about the function being rewritten.
#[derive(Default)]
pub(super) struct Frame {
    pub function: Option<FunctionId>,
    pub is_entry: bool,
    pub returns_pointer: bool,
    /// The literal for `__func__`, in a copy under another name.
    pub original_name: Option<String>,
    pub has_early_exit: bool,
    /// Goes at the top of the body.
    pub declarations: String,
    pub stand_ins: FxHashMap<ExprId, StandIn>,
    /// In a twin in lockstep, the label after the leaf being written, and whether a jump needs it.
    pub leaf_end: Option<(String, bool)>,
    /// Of the expressions that may be unset.
    pub marks: FxHashMap<ExprId, String>,
    /// Of the whole of what each subject last loaded.
    pub loaded_marks: FxHashMap<ExprId, String>,
    /// In a hardened twin, what stands for each variable that has moved.
    pub homes: FxHashMap<VariableId, String>,
    temporaries: usize,
}

/// Each takes about 3 kB to write, and far more of the driver's compiler.
const MOST_ACCESSES: usize = 250_000;

pub(super) fn refuse_unsupported(program: &Program, reach: &Reach) -> Result<(), Refusal> {
    let refuse = |tokens, reason: &str| {
        Err(Refusal { reason: reason.to_owned(), span: program.tokens.span(tokens) })
    };
    let mut accesses = 0;
    for expr in reach.exprs(program) {
        clsan_analysis::each_access(program, expr, |access| {
            accesses += usize::from(!matches!(program[access.subject].kind, ExprKind::Variable(_)));
        });
        if accesses > MOST_ACCESSES {
            return refuse(
                program[expr].tokens,
                &format!("the code has more than {MOST_ACCESSES} accesses to memory"),
            );
        }
    }
    let ambiguous: Vec<_> =
        program.diagnostics.iter().filter(|d| d.problem == Problem::AmbiguousCall).collect();
    for &id in &reach.functions {
        let (function, Some(definition)) = (&program[id], &program[id].definition) else {
            continue;
        };
        let name = TokenRange::single(function.declarations[definition.declaration].name_token);
        if function.is_variadic {
            return refuse(name, "a function is variadic");
        }
        let is_mutable_static = |id: VariableId| {
            program[id].storage == Storage::Static && program[id].ty.space == Space::Global
        };
        if reach.is_launched(id)
            && reach.called.contains(&id)
            && program.variables_in(definition.body).any(is_mutable_static)
        {
            return refuse(name, "a kernel that is both launched and called has a static variable");
        }
        for expr in program.exprs_in(definition.body) {
            let tokens = program[expr].tokens;
            match program[expr].kind {
                ExprKind::Block(_)
                | ExprKind::Call { callee: clsan_lang::Callee::Block(_), .. } => {
                    return refuse(tokens, "clsan cannot follow blocks or device-side enqueue");
                }
                ExprKind::Variable(id)
                    if matches!(program.types.kind(program[id].ty), clsan_lang::Kind::Block(_)) =>
                {
                    return refuse(tokens, "clsan cannot follow blocks or device-side enqueue");
                }
                ExprKind::Call { .. }
                    if ambiguous.iter().any(|call| call.span == program.tokens.span(tokens)) =>
                {
                    return refuse(tokens, "clsan cannot tell which overload is called");
                }
                _ => {}
            }
        }
    }
    Ok(())
}

impl Emitter<'_> {
    pub(super) fn named_temporary(
        &mut self,
        declare: impl FnOnce(&Self, &str) -> String,
    ) -> String {
        let name = format!("__clsan_t{}", self.frame.temporaries);
        self.frame.temporaries += 1;
        let declaration = declare(self, &name);
        self.frame.declarations.extend(["\n    ", &declaration, ";"]);
        name
    }

    pub(super) fn temporary(&mut self, ty: Type) -> String {
        self.named_temporary(|this, name| this.declare(ty.unqualified(), name))
    }

    pub(super) fn bounds_temporary(&mut self) -> String {
        let start = if self.options.is_hardened { " = {0}" } else { "" };
        self.named_temporary(|_, name| format!("__clsan_bounds {name}{start}"))
    }

    /// Only a kernel may declare `__local` and `__constant` variables. Such a one gets the state's
    /// address as an integer, because a kernel takes no private pointer.
    pub(super) fn stays_a_kernel(&self, id: FunctionId) -> bool {
        let program = self.program;
        let needs_kernel =
            |id: VariableId| matches!(program[id].ty.space, Space::Local | Space::Constant);
        program[id].is_kernel
            && program[id]
                .definition
                .iter()
                .flat_map(|d| program.variables_in(d.body))
                .any(needs_kernel)
    }

    pub(super) fn called_name(&self, id: FunctionId) -> String {
        let prefix = match self.program[id].is_kernel {
            _ if self.options.is_hardened => &format!("__clsan_called_{}_", id.into_raw()),
            true => "__clsan_called_",
            false => "",
        };
        format!("{prefix}{}", self.program.name(self.program[id].name))
    }

    /// The name to call a function by. It is declared here if the user's prototypes do not serve.
    pub(super) fn callable_name(&mut self, id: FunctionId) -> String {
        let (name, function) = (self.called_name(id), &self.program[id]);
        if function.is_kernel || function.declarations.iter().any(|d| d.parameters.is_none()) {
            let keyword = match () {
                () if self.stays_a_kernel(id) => "__kernel ",
                () if function.is_static => "static ",
                () => "",
            };
            let own = function.parameter_types.iter().map(|&ty| self.spell(ty));
            let all: Vec<_> = own.chain(self.hidden_parameters(id)).collect();
            let prototype = self.declare(function.result, &format!("{name}({})", all.join(", ")));
            self.helpers.define("prototype", format!("{keyword}{prototype};\n"));
        }
        name
    }

    pub(super) fn parameters_of(&self, id: FunctionId) -> &'_ [VariableId] {
        self.program[id].definition.as_ref().map_or(&[], |definition| &definition.parameters)
    }

    fn hidden_parameters(&self, id: FunctionId) -> Vec<String> {
        let traced = self
            .parameters_of(id)
            .iter()
            .filter(|&&parameter| self.has_bounds(self.program[parameter].ty));
        let mut hidden: Vec<_> =
            traced.map(|&parameter| format!("__clsan_bounds {}", self.shadow(parameter))).collect();
        hidden.extend(self.hidden_marks(id));
        hidden.extend(
            self.program
                .types
                .pointee(self.program[id].result)
                .map(|_| format!("__clsan_bounds *{RESULT_BOUNDS}")),
        );
        hidden.push(
            if self.stays_a_kernel(id) {
                "__clsan_size __clsan_address"
            } else {
                "__clsan_state *__clsan"
            }
            .into(),
        );
        hidden
    }

    fn entry_parameters(&mut self, id: FunctionId) -> Vec<String> {
        let parameters = self.kernel_parameters(id);
        let words = self.bounds_words(&parameters) + self.tracking.shadows.words(&parameters);
        self.helpers.include(&format!(
            "typedef struct {{ ulong words[{words}]; }} __clsan_launch_{words};"
        ));
        let launch = match self.options.has_description_buffer {
            true => "__global const ulong *restrict __clsan_words".to_owned(),
            false => format!("__clsan_launch_{words} __clsan_launch"),
        };
        let allocations = self
            .objects
            .has_external_pointers
            .then(|| "__global const ulong *__clsan_allocations".to_owned());
        let alarm = self.options.has_alarm.then(|| "__global uint *__clsan_alarm".to_owned());
        let always = ["__global uint *__clsan_log".to_owned(), launch];
        always
            .into_iter()
            .chain(allocations)
            .chain(alarm)
            .chain(self.shadow_parameters(&parameters))
            .collect()
    }

    /// The words of a launch's description that come before those of the shadows.
    fn bounds_words(&self, parameters: &[Parameter]) -> usize {
        1 + parameters.iter().map(|parameter| parameter.kind.words(self.options)).sum::<usize>()
    }

    /// Appends `hidden` to the parameters of one declaration.
    fn extend_signature(&mut self, id: FunctionId, declaration: &Declaration, hidden: Vec<String>) {
        let (program, Some(list)) = (self.program, declaration.parameters) else {
            // A typedef gave it its type, which cannot change. Let it declare something else.
            return self.text.insert_before(declaration.name_token, "__clsan_unused_");
        };
        // The state is written now, so calls must not be merged or dropped.
        declaration.purity_marks.iter().for_each(|&mark| self.text.replace(mark, String::new()));
        let is_empty = list.start == list.end;
        let mut all = Vec::new();
        if is_empty || declaration.old_style.is_some() || self.parameters_of(id).is_empty() {
            let declare = |&parameter: &VariableId| {
                self.declare(
                    program[parameter].ty.in_space(Space::Unqualified),
                    &self.declared_name(parameter),
                )
            };
            all.extend(self.parameters_of(id).iter().map(declare));
        } else {
            all.push(self.text.take(list));
        }
        all.extend(hidden);
        let end = declaration.old_style.map_or(list.end + 1, |old| old.end);
        self.text
            .replace(TokenRange { start: list.start - 1, end }, format!("({})", all.join(", ")));
    }

    /// Rewrites the declarations of a function in one unit, other than its definition.
    pub(super) fn extend_prototypes(&mut self, id: FunctionId, unit: usize) {
        let function = &self.program[id];
        let own = || {
            function
                .declarations
                .iter()
                .enumerate()
                .filter(|(_, declaration)| declaration.unit == unit)
        };
        // A C99 inline function has no body unless it is inlined, and the checks may make it too large.
        let is_inline_only = !function.is_static
            && !function.is_kernel
            && own().all(|(_, d)| d.is_inline && !d.is_extern);
        for (index, declaration) in own() {
            if is_inline_only {
                self.text.insert_before(declaration.start, "__CLSAN_STATIC ");
            }
            if function
                .definition
                .as_ref()
                .is_some_and(|definition| definition.declaration == index)
            {
                continue;
            }
            let hidden = match function.is_kernel {
                true if !self.reach.is_launched(id) => continue,
                true => self.entry_parameters(id),
                false => self.hidden_parameters(id),
            };
            self.extend_signature(id, declaration, hidden);
        }
    }

    fn extension_pragmas(&self, range: TokenRange) -> String {
        self.program.tokens.extension_pragmas(range).map(|line| format!("\n{line}\n")).collect()
    }

    /// Turns a function that no kernel of the twin reaches into a prototype.
    pub(super) fn drop_body(&mut self, id: FunctionId) {
        let (function, Some(definition)) = (&self.program[id], &self.program[id].definition) else {
            return;
        };
        let is_old_style = function.declarations[definition.declaration].old_style.is_some();
        let range = if is_old_style || function.is_kernel {
            definition.tokens
        } else {
            self.program[definition.body].tokens
        };
        self.text.replace(range, format!(";{}", self.extension_pragmas(range)));
    }

    pub(super) fn function(&mut self, id: FunctionId) {
        let Some(definition) = &self.program[id].definition else { return };
        let mut before = self.hoist_records(definition);
        before.extend(
            self.program
                .tokens
                .extension_pragmas(definition.tokens)
                .filter(|line| line.ends_with("enable"))
                .map(|line| format!("\n{line}\n")),
        );
        let edits = self.text.split_off(definition.tokens);
        let whole_program = std::mem::replace(&mut self.text, edits.clone());
        let mut copies = Vec::new();
        for (is_entry, is_wanted) in
            [(true, self.reach.is_launched(id)), (false, self.reach.called.contains(&id))]
        {
            if is_wanted {
                self.text = edits.clone();
                self.one_copy(id, definition, is_entry);
                // PoCL crashes on a real call of a kernel that has `__local` variables.
                let attribute = match is_entry {
                    true => "__CLSAN_KERNEL ",
                    false if self.stays_a_kernel(id) => "__attribute__((always_inline)) ",
                    false => "",
                };
                copies.push(format!("{attribute}{}", self.text.text(definition.tokens)));
            }
        }
        self.text = whole_program;
        let helpers = std::mem::take(&mut self.helpers.pending);
        self.text.replace(definition.tokens, format!("\n{before}{helpers}{}\n", copies.join("\n")));
    }

    fn one_copy(&mut self, id: FunctionId, definition: &Definition, is_entry: bool) {
        let (program, function) = (self.program, &self.program[id]);
        let (declaration, body) =
            (&function.declarations[definition.declaration], program[definition.body].tokens);
        let is_renamed = function.is_kernel && !is_entry;
        self.frame = Frame {
            function: Some(id),
            is_entry,
            returns_pointer: program.types.pointee(function.result).is_some(),
            original_name: (is_renamed || self.options.is_hardened)
                .then(|| format!("\"{}\"", program.name(function.name))),
            ..Frame::default()
        };
        if is_entry {
            self.frame.declarations = self.entry_opening(id);
        } else if self.stays_a_kernel(id) {
            self.frame.declarations +=
                "\n    __clsan_state *__clsan = (__clsan_state *)__clsan_address;";
        } else if is_renamed {
            declaration
                .kernel_marks
                .iter()
                .for_each(|&mark| self.text.replace(mark, String::new()));
        }
        if is_renamed {
            self.text.replace(TokenRange::single(declaration.name_token), self.called_name(id));
        }
        let hidden = if is_entry { self.entry_parameters(id) } else { self.hidden_parameters(id) };
        self.extend_signature(id, declaration, hidden);
        self.open_marks(id);
        self.open_homes(id);
        match self.is_in_lockstep(id) {
            true => self.shared_body(id, definition.body),
            false => self.statement(definition.body),
        }
        if is_entry {
            let label =
                if self.frame.has_early_exit { format!("{EXIT_LABEL}: ") } else { String::new() };
            let finish = format!(
                "    {label}{}__clsan_finish(__clsan_log, {}, (uint){}, __clsan);\n",
                if self.counts_copies { "__CLSAN_NOTE_COPIES " } else { "" },
                if self.options.has_alarm { "__clsan_alarm" } else { "0" },
                self.launch_word(0)
            );
            self.text.insert_before(body.end - 1, &finish);
        }
        self.close_body(id, body.end - 1);
        self.text.open_block(body.start, &self.frame.declarations);
    }

    pub(super) fn launch_word(&self, index: usize) -> String {
        match self.options.has_description_buffer {
            true => format!("__clsan_words[{index}]"),
            false => format!("__clsan_launch.words[{index}]"),
        }
    }

    /// Sets up the work-item's state and the bounds of the arguments.
    fn entry_opening(&mut self, id: FunctionId) -> String {
        let mut lines = vec![
            "__clsan_detail __clsan_details[__CLSAN_DETAIL_SLOTS]".to_owned(),
            "__clsan_state __clsan_own = {{{0}}}, *const __clsan = &__clsan_own".to_owned(),
            "__clsan->details = __clsan_details".to_owned(),
            format!("__clsan->zero = {} >> 33", self.launch_word(0)),
        ];
        if self.runaways.values().any(|&runaway| runaway == Runaway::Together) {
            lines.push("__local volatile uint __clsan_group_stops".into());
            lines.push("__clsan->group_stops = &__clsan_group_stops".into());
        }
        if self.objects.has_external_pointers {
            lines.push("__clsan->allocations = __clsan_allocations".into());
            lines.push(format!("__clsan->is_open_world = {} >> 32", self.launch_word(0)));
        }
        let parameters = self.kernel_parameters(id);
        let mut next_shadow = self.bounds_words(&parameters) + shadow::HEADER_WORDS;
        lines.extend(self.open_shadows(id, self.bounds_words(&parameters)));
        lines.extend(self.registration_functions().map(|name| format!("{name}(__clsan)")));
        let mut next = 1;
        for (parameter, variable) in parameters.into_iter().zip(self.parameters_of(id).to_vec()) {
            let (first, second) = (self.launch_word(next), self.launch_word(next + 1));
            let words = parameter.kind.words(self.options);
            next += words;
            if !self.has_bounds(self.program[variable].ty) || parameter.name.is_empty() {
                continue;
            }
            let word = self.object_word(Key::Whole(Source::Argument(variable)));
            let space = self
                .program
                .types
                .pointee(self.program[variable].ty)
                .map(|pointee| pointee.space.name());
            let at = format!("__clsan_at_{}({})", space.unwrap_or_default(), parameter.name);
            let bounds = match parameter.kind {
                ParameterKind::Image => format!("__clsan_object(0, 0, {word})"),
                ParameterKind::Sampler => format!("__clsan_object({first}, 0, 0)"),
                _ if words == 2 => format!("__clsan_argument({at}, {first}, {second}, {word})"),
                _ => format!("__clsan_object({at}, {first}, {word})"),
            };
            let bounds = self.with_argument_shadows(bounds, &parameter, &mut next_shadow);
            lines.push(format!("__clsan_bounds {} = {bounds}", self.shadow(variable)));
            lines.extend(self.listing(Source::Argument(variable), &self.shadow(variable)));
        }
        lines.iter().map(|line| format!("\n    {line};")).collect()
    }
}
