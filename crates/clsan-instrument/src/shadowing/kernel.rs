//! How a kernel is told of its shadows.

use clsan_analysis::Object as Source;
use clsan_analysis::sharing::Shared;
use clsan_lang::{ExprId, FunctionId, VariableId};

use super::state::Shadowing;
use crate::interface::{CheckKind, HEADER_WORDS, Parameter, ParameterKind, parameters};
use crate::race::state::with_cells;
use crate::runtime::ShadowFeatures;
use crate::uninit::state::with_local_marks;
use crate::writer::{Writer, name_of};

/// A claim has room to name fewer arguments than this.
const CLAIMANTS: usize = 128;
/// For the size of a twin, so many tests of numbers count as one shadowed access.
const TESTS_IN_A_SITE: usize = 4;

impl Shadowing {
    /// With all that the twin does to them.
    pub fn kernel_parameters(&self, out: &Writer, kernel: FunctionId) -> Vec<Parameter> {
        let mut parameters = parameters(out.program, kernel);
        for (parameter, &variable) in parameters.iter_mut().zip(out.program.parameters_of(kernel)) {
            let (object, unset) = (Source::Argument(variable), &self.uninit.unset);
            parameter.may_read = out.objects.read.contains(&variable);
            parameter.may_write = out.objects.written.contains(&variable);
            if !parameter.name.is_empty() {
                parameter.cells = self.race.cells_of(Shared::Object(object));
                let claims = self
                    .claims
                    .parameters
                    .get(&variable)
                    .filter(|_| out.objects.positions[&variable] + 1 < CLAIMANTS);
                parameter.claims = claims.map(|&usage| usage.into());
                parameter.has_marks = unset.objects.contains(&object);
                parameter.is_written_unseen = unset.escaped.contains(&object);
            }
        }
        parameters
    }

    pub fn shadow_features(&self, out: &Writer) -> ShadowFeatures {
        let (sharing, unset) = (&self.race.sharing, &self.uninit.unset);
        let mut accesses = out.reach.accesses(out.program);
        let counted =
            |chosen: &dyn Fn(ExprId) -> bool| out.reach.inlined_count(out.program, chosen);
        ShadowFeatures {
            race: self.race.has_cells().then(|| self.race.features(out)),
            has_marks: self.uninit.is_active(),
            has_numerics: !unset.numerics.is_empty(),
            has_claims: self.has_claims(),
            are_near: self.summary.are_near,
            has_atomics: !unset.objects.is_empty() && accesses.any(|it| it.manner.is_atomic()),
            sites: counted(&|expr| {
                sharing.accesses.contains_key(&expr) || sharing.texels.contains(&expr)
            })
            .saturating_add(counted(&|expr| {
                unset.accesses.contains_key(&expr) || self.claims.accesses.contains(&expr)
            }))
            .saturating_add(counted(&|expr| unset.numerics.has(expr)) / TESTS_IN_A_SITE),
        }
    }

    pub fn shadow_parameters(&self, parameters: &[Parameter]) -> Vec<String> {
        let shadows = self.summary;
        let buffers = parameters.iter().filter(|parameter| parameter.has_buffer_of_marks());
        let global = |name: &str| format!("__global uchar *__clsan_{name}");
        let local = match shadows.are_near {
            true => Some("__local ulong *__clsan_near".to_owned()),
            false => shadows.has_local_marks.then(|| global("local_marks")),
        };
        let marks = buffers.map(|parameter| global(&format!("marks_of_{}", parameter.name)));
        shadows.has_cells.then(|| global("cells")).into_iter().chain(local).chain(marks).collect()
    }

    /// The statements that tell the host what a clean launch may owe to its data.
    pub fn close_shadows(&self, out: &mut Writer, kernel: FunctionId) -> String {
        let flags = [
            (self.race.has_cells(), "__clsan_own_tracker.has_agreed", CheckKind::StoresAgreed),
            (self.uninit.is_active(), "__clsan->has_read_unset", CheckKind::UnsetWasRead),
        ];
        let noting = |(_, flag, kind)| {
            format!(
                "__clsan_note_once({flag}, __clsan_log, {}, __clsan); ",
                out.new_check(kind, name_of(out.program, kernel))
            )
        };
        flags.into_iter().filter(|flag| flag.0).map(noting).collect()
    }

    /// The lines that open a kernel. The shadows' header starts at the word `first`.
    pub fn open_shadows(&self, out: &mut Writer, kernel: FunctionId, first: usize) -> Vec<String> {
        let [
            tracker,
            allocations,
            start,
            cell_slice,
            cell_groups,
            mark_slice,
            mark_groups,
            ledger,
            entries,
        ] = std::array::from_fn::<_, HEADER_WORDS, _>(|index| out.launch_word(first + index));
        let (name, mut lines) = (name_of(out.program, kernel), Vec::new());
        let mut slice = |is_cells, arguments: String| {
            let check = out.new_check(CheckKind::NoLocalShadow { is_cells }, name);
            format!("__clsan_slice({arguments}, {check}, __clsan)")
        };
        if self.race.has_cells() {
            lines.push("__clsan_tracker __clsan_own_tracker".to_owned());
            lines.push("__clsan_agreement __clsan_agreements[__CLSAN_AGREEMENTS]".to_owned());
            lines.push(format!("__clsan_open_tracker(&__clsan_own_tracker, __clsan_agreements, {tracker}, (size_t)__clsan_cells + {ledger}, {entries}, __clsan)"));
            lines.push("__clsan->cells = (size_t)__clsan_cells".to_owned());
            lines.push(format!("__clsan->allocation_cells = {allocations}"));
        }
        if !self.uninit.unset.numerics.is_empty() {
            lines.push("__clsan_birth __clsan_births[__CLSAN_BIRTH_SLOTS]".to_owned());
            lines.push("__clsan->births = __clsan_births".to_owned());
        }
        if self.summary.are_near {
            lines.push(format!(
                "__clsan_open_near_shadows(__clsan_near, {cell_slice}, {mark_slice}, __clsan)"
            ));
            return lines;
        }
        if self.race.has_local_cells {
            let own = slice(true, format!("__clsan_cells, {start}, {cell_slice}, {cell_groups}"));
            lines.push(format!("__clsan->local_cells = {own}"));
        }
        if self.summary.has_local_marks {
            let own = slice(false, format!("__clsan_local_marks, 0, {mark_slice}, {mark_groups}"));
            lines.push(format!("__clsan->local_marks = {own}"));
        }
        lines
    }
}

/// Adds an argument's shadows to its bounds. `header` and `next` are where the shadows' words and its own start.
pub fn with_argument_shadows(
    out: &Writer,
    mut bounds: String,
    (variable, parameter): (VariableId, &Parameter),
    [header, mut next]: [usize; 2],
) -> String {
    let (name, is_local) = (&parameter.name, parameter.kind == ParameterKind::Local);
    let mut word = || {
        next += 1;
        out.launch_word(next - 1)
    };
    if parameter.cells.is_some() {
        bounds = with_cells(&bounds, is_local, &word());
    }
    if parameter.claims.is_some() {
        let name =
            out.objects.positions[&variable] + 1 + usize::from(parameter.is_restrict) * CLAIMANTS;
        let tag = out.launch_word(header);
        bounds = format!(
            "__clsan_with_claims({bounds}, (size_t)__clsan_cells, {}, {tag} & 15, {name})",
            word()
        );
    }
    match parameter.has_marks {
        true if is_local => with_local_marks(&bounds, &word()),
        true => {
            format!(
                "__clsan_with_buffer_marks({bounds}, (size_t)__clsan_marks_of_{name}, {})",
                word()
            )
        }
        false => bounds,
    }
}
