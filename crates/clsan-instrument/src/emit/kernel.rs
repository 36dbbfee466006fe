//! A kernel's hidden parameters, what it does first, and what the host is told of it.

use clsan_analysis::{Object as Source, Reach, Runaway, grouping, synchronizes};
use clsan_lang::FunctionId;

use super::emitter::Emitter;
use crate::bounds::listing::registration_functions;
use crate::harden::screen::kernels::declared_private_bytes;
use crate::interface::{Entry, HEADER_WORDS, Parameter, ParameterKind};
use crate::shadowing::kernel::with_argument_shadows;
use crate::writer::{Key, Writer};

impl Emitter<'_> {
    pub fn entry_parameters(&self, out: &mut Writer, id: FunctionId) -> Vec<String> {
        let parameters = self.shadowing.kernel_parameters(out, id);
        let words = bounds_words(out, &parameters) + self.shadowing.summary.words(&parameters);
        out.helpers.include(&format!(
            "typedef struct {{ ulong words[{words}]; }} __clsan_launch_{words};"
        ));
        let launch = match out.options.has_description_buffer {
            true => "__global const ulong *restrict __clsan_words".to_owned(),
            false => format!("__clsan_launch_{words} __clsan_launch"),
        };
        let mut all = vec!["__global uint *__clsan_log".to_owned(), launch];
        if out.objects.has_external_pointers {
            all.push("__global const ulong *__clsan_allocations".into());
        }
        all.extend(out.options.has_alarm.then(|| "__global uint *__clsan_alarm".into()));
        all.extend(self.shadowing.shadow_parameters(&parameters));
        all
    }

    /// Sets up the work-item's state and the bounds of the arguments.
    pub fn open_entry(&self, out: &mut Writer, id: FunctionId) {
        let mut lines = vec![
            "__clsan_detail __clsan_details[__CLSAN_DETAIL_SLOTS]".to_owned(),
            "__clsan_state __clsan_own = {{{0}}}, *const __clsan = &__clsan_own".to_owned(),
            "__clsan->details = __clsan_details".to_owned(),
            format!("__clsan->zero = {} >> 33", out.launch_word(0)),
        ];
        if self.bounds.runaways.values().any(|&runaway| runaway == Runaway::Together) {
            lines.push("__local volatile uint __clsan_group_stops".into());
            lines.push("__clsan->group_stops = &__clsan_group_stops".into());
        }
        if out.keeps_strays() {
            lines.push("__clsan_stray __clsan_strays[__CLSAN_STRAYS]".into());
            lines.push("__clsan->strays = __clsan_strays".into());
        }
        if out.objects.has_external_pointers {
            lines.push("__clsan->allocations = __clsan_allocations".into());
            lines.push(format!("__clsan->is_open_world = {} >> 32", out.launch_word(0)));
        }
        let parameters = self.shadowing.kernel_parameters(out, id);
        let header = bounds_words(out, &parameters);
        let mut next_shadow = header + HEADER_WORDS;
        lines.extend(self.shadowing.open_shadows(out, id, header));
        lines.extend(registration_functions(out).map(|name| format!("{name}(__clsan)")));
        let mut next = 1;
        for (parameter, &variable) in parameters.into_iter().zip(out.program.parameters_of(id)) {
            let (first, second) = (out.launch_word(next), out.launch_word(next + 1));
            let words = parameter.kind.words(out.options);
            next += words;
            if !out.has_bounds(out.program[variable].ty) || parameter.name.is_empty() {
                continue;
            }
            let word = out.object_word(Key::Whole(Source::Argument(variable)));
            let space = Source::Argument(variable).space(out.program);
            let at = format!("__clsan_at_{}({})", space.name(), parameter.name);
            let bounds = match parameter.kind {
                ParameterKind::Image if words == 0 => format!("__clsan_object(0, 0, {word})"),
                ParameterKind::Image => format!("__clsan_object(0, {first}, {word})"),
                ParameterKind::Sampler => format!("__clsan_object({first}, 0, 0)"),
                _ if words == 2 => format!("__clsan_argument({at}, {first}, {second}, {word})"),
                _ => format!("__clsan_object({at}, {first}, {word})"),
            };
            let bounds =
                with_argument_shadows(out, bounds, (variable, &parameter), [header, next_shadow]);
            next_shadow += parameter.shadow_words();
            lines.push(format!("__clsan_bounds {} = {bounds}", out.bounds_variable(variable)));
            lines.extend(out.listing(Source::Argument(variable), &out.bounds_variable(variable)));
        }
        lines.iter().for_each(|line| out.at_top(line));
    }

    pub fn entry(&self, out: &Writer, kernel: FunctionId) -> Entry {
        let (program, parameters) = (out.program, self.shadowing.kernel_parameters(out, kernel));
        let alone = (out.reach.kernels.len() > 1).then(|| Reach::of(program, &[kernel]));
        let own = alone.as_ref().unwrap_or(out.reach);
        let sites =
            out.unchecked.iter().filter(|(function, _)| function.is_some_and(|id| own.has(id)));
        Entry {
            name: program.name(program[kernel].name).to_owned(),
            parameters,
            unchecked_sites: sites.map(|(_, site)| site.clone()).collect(),
            private_bytes: private_bytes(out, kernel),
            draft_bytes: draft_bytes(out),
            has_barriers: synchronizes(program, out.reach),
            grouping: grouping(program, own),
        }
    }
}

/// The words of a launch's description that come before those of the shadows.
fn bounds_words(out: &Writer, parameters: &[Parameter]) -> usize {
    1 + parameters.iter().map(|parameter| parameter.kind.words(out.options)).sum::<usize>()
}

/// Each temporary then has memory of its own. From the stack frames that PoCL 3.1 makes.
fn draft_bytes(out: &Writer) -> u64 {
    const RUNTIME: u64 = 8192;
    const EACH_EXPRESSION: u64 = 32;
    let expressions = out.reach.inlined_count(out.program, &|_| true) as u64;
    expressions.saturating_mul(EACH_EXPRESSION).saturating_add(RUNTIME)
}

/// With an allowance for the twin's own state, from the stack frames that PoCL 3.1 makes.
fn private_bytes(out: &Writer, kernel: FunctionId) -> u64 {
    const STATE: usize = 1024;
    const EACH_CHECK: usize = 8;
    const EACH_BOUNDS: usize = 48;
    let program = out.program;
    let pointers =
        out.reach.variables(program).filter(|&id| out.has_bounds(program[id].ty)).count();
    let own = STATE * (1 + usize::from(out.options.tracked.has_numerics()))
        + EACH_CHECK * out.checks.len()
        + EACH_BOUNDS * (pointers + out.objects.listed.len());
    declared_private_bytes(program, out.reach, kernel) + own as u64
}
