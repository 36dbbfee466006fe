//! Decides which checks an access needs, enters them in the table, and defines the function that
//! makes them.

use clsan_analysis::Origin;
use clsan_lang::builtins::Mode;
use clsan_lang::{ExprId, Node, Space, TokenRange};

use super::Emitter;
use super::helpers::NAME;
use super::objects::Key;
use super::watch::Watch;
use crate::{Check, CheckKind, Element, runtime};

/// One access, as the source describes it.
pub(super) struct Site {
    /// The place, or the pointer that a builtin is given.
    pub subject: ExprId,
    pub tokens: TokenRange,
    pub origin: Origin,
    pub mode: Mode,
    pub space: Space,
    pub size: Option<u64>,
    pub alignment: u64,
    pub element: Option<Element>,
    /// The type of the index, if the access is `p[index]` with `p` at the start of its object.
    pub index: Option<&'static str>,
    /// It cannot fault, and is here only for its shadows.
    pub is_safe: bool,
    /// What the access itself does with something unset that it reads.
    pub unset: Option<CheckKind>,
}

/// The means to check one site.
pub(super) struct Guard {
    /// The first of its checks.
    pub check: usize,
    /// `bool admit(at, size, bounds, check, state)`: whether the access may go ahead as written.
    /// With an `index`, it takes that first.
    pub admit: String,
    /// `bounds settle(at, size, bounds, state)`, if the object may have been guessed wrongly.
    pub settle: Option<String>,
    /// The alignment that is tested at run time; 1 if there is no doubt of it.
    pub alignment: u64,
    pub space: Space,
    /// As in the [`Site`]. A helper then takes `index` after `p`.
    pub index: Option<&'static str>,
    pub watch: Watch,
    /// In a hardened twin, the flags of an object for which the access must not happen.
    pub forbidding: Option<&'static str>,
}

impl Guard {
    /// Opens the body of a helper that has `p`, `bounds`, `check` and `state`, up to the branch
    /// for an access of `size` bytes that may go ahead.
    pub fn opening(&self, size: &str) -> String {
        let settle = self
            .settle
            .as_ref()
            .map(|settle| format!("    bounds = {settle}(at, {size}, bounds, state);\n"));
        let is_watched = self.watch.race.is_some() || self.watch.has_marks;
        let may_be_local = matches!(self.space, Space::Local | Space::Unqualified);
        let blur = if is_watched && may_be_local { " + __CLSAN_BLUR(state)" } else { "" };
        let (step, index) =
            if self.index.is_some() { ("    p += index;\n", "index, ") } else { ("", "") };
        if let Some(flags) = self.forbidding {
            // The optimiser can learn nothing of the address, so no undefined behaviour lets it drop the test.
            // PoCL 7.1 miscompiles a volatile pointer, and without the zero it sees through a volatile integer.
            let qualifier = self.space.prefix();
            return format!(
                "    volatile size_t pinned = (size_t)p + state->zero;
    p = ({qualifier}void *)pinned;
    size_t at = __clsan_at_{}(p);
{}    bool is_admitted = {}(at, {size}, bounds, check, state);
    bounds = __clsan_unless({flags}, bounds);
    if (is_admitted && bounds.size)",
                self.space.name(),
                settle.unwrap_or_default(),
                self.admit,
            );
        }
        format!(
            "{step}    size_t at = __clsan_at_{}(p){blur};\n{}    if ({}({index}at, {size}, bounds, check, state))",
            self.space.name(),
            settle.unwrap_or_default(),
            self.admit,
        )
    }

    /// The parameters of such a helper after `p`.
    pub fn parameters(&self) -> String {
        self.index.map(|ty| format!("{ty} index, ")).unwrap_or_default() + PARAMETERS
    }

    /// The arguments that end a call of such a helper.
    pub fn arguments(&self, bounds: &str) -> String {
        format!("{bounds}, {}, __clsan", self.check)
    }
}

/// The parameters that end such a helper.
pub(super) const PARAMETERS: &str = "__clsan_bounds bounds, uint check, __clsan_state *state";

impl Emitter<'_> {
    /// Enters the checks of `subject`, unless it has them already. Returns the number of the first.
    fn enter_checks(&mut self, subject: Node, checks: impl IntoIterator<Item = Check>) -> usize {
        *self.first_checks.entry(subject).or_insert_with(|| {
            let first = self.checks.len();
            self.checks.extend(checks);
            first
        })
    }

    pub(super) fn new_check(&mut self, kind: CheckKind, tokens: TokenRange, mode: Mode) -> usize {
        let (span, space) = (self.program.tokens.span(tokens), Space::Global);
        self.checks.push(Check {
            kind,
            span,
            mode,
            space,
            size: None,
            element: None,
            object: None,
        });
        self.checks.len() - 1
    }

    /// The same, unless `subject` has its check already.
    pub(super) fn add_check(
        &mut self,
        subject: Node,
        kind: CheckKind,
        tokens: TokenRange,
        mode: Mode,
    ) -> usize {
        let known = self.first_checks.get(&subject).copied();
        let check = known.unwrap_or_else(|| self.new_check(kind, tokens, mode));
        *self.first_checks.entry(subject).or_insert(check)
    }

    pub(super) fn guard(&mut self, site: Site) -> Guard {
        let Site { ref origin, mode, space, .. } = site;
        let has_flags =
            self.note_use(origin, mode) && !matches!(space, Space::Local | Space::Private);
        let is_searched = origin.is_searched || origin.may_be_external();
        let may_be_misaligned = origin.alignment < site.alignment || self.options.is_hardened;
        let alignment = if may_be_misaligned && !site.is_safe { site.alignment } else { 1 };
        let error = "__clsan_error($check, at, bounds, state);";
        let (is_outside, contain) = match site.index {
            Some(ty) => (
                format!("!__clsan_has_{ty}_element(index, size, bounds)"),
                format!(
                    "__clsan_contain_element($check, index, {}, at, size, bounds, state);",
                    ty == "int"
                ),
            ),
            None => (
                "!__clsan_fits(at, size, bounds)".into(),
                "__clsan_contain($check, at, bounds, state);".into(),
            ),
        };
        let excuse = if mode.reads() && self.tracking.is_active() {
            " __clsan_excuse(true, state);"
        } else {
            ""
        };
        // Each step: whether it is needed, what it finds, when it fails, and what happens then.
        let steps = [
            (true, CheckKind::Outside, is_outside, format!("{contain}{excuse} return false;")),
            (
                is_searched,
                CheckKind::UnknownPointer,
                "bounds.object & __CLSAN_UNKNOWN".into(),
                "__clsan_warn($check, at, 0, state);".into(),
            ),
            (
                has_flags && mode.reads(),
                CheckKind::ReadOfWriteOnly,
                "bounds.object & __CLSAN_WRITE_ONLY".into(),
                error.into(),
            ),
            (
                has_flags && mode.writes(),
                CheckKind::WriteOfReadOnly,
                "bounds.object & __CLSAN_READ_ONLY".into(),
                error.into(),
            ),
            (
                origin.may_be_in_member && self.has_members,
                CheckKind::OutsideMember,
                "!__clsan_fits_member(at, size, bounds)".into(),
                "__clsan_warn($check, (ptrdiff_t)(at - bounds.member_base), bounds.member, state);"
                    .into(),
            ),
            (
                alignment > 1,
                CheckKind::Misaligned { alignment },
                format!("__clsan_as_it_is(at, state) % {alignment}"),
                format!("{error} return false;"),
            ),
        ];
        let object =
            origin.only_object().map(|id| self.object_index(Key::Whole(self.origins.object(id))));
        let (mut kinds, mut body) = (Vec::new(), String::new());
        for (index, (_, kind, fails, then)) in steps.into_iter().filter(|step| step.0).enumerate() {
            kinds.push(kind);
            // The first check is kept all the same, as the origin of what is loaded there.
            if site.is_safe {
                break;
            }
            let then = runtime::fill(&then, &[("check", &format!("check + {index}"))]);
            body += &format!("    if (__CLSAN_UNLIKELY({fails})) {{ {then} }}\n");
        }
        let (watch, span) = (
            self.watch(site.subject, site.unset, &mut kinds),
            self.program.tokens.span(site.tokens),
        );
        let check = |kind| Check {
            kind,
            span,
            mode,
            space,
            size: site.size,
            element: site.element.clone(),
            object,
        };
        let checks: Vec<_> = kinds.into_iter().map(check).collect();
        let index = site.index.map(|ty| format!("{ty} index, ")).unwrap_or_default();
        let admit = format!(
            "__CLSAN_HOT bool {NAME}({index}size_t at, size_t size, {PARAMETERS}) {{\n{body}    return true;\n}}\n"
        );
        let admit = self.helpers.define("admit", admit);
        Guard {
            check: self.enter_checks(site.subject.into(), checks),
            admit,
            settle: is_searched.then(|| self.settling_function(origin, space)),
            alignment,
            space,
            index: site.index,
            watch,
            forbidding: self.options.is_hardened.then(|| super::harden::forbidding(mode)),
        }
    }

    /// Makes `__clsan_read_SPACE` and `__clsan_write_SPACE` available.
    pub(super) fn include_bytewise(&mut self, space: Space) {
        let is_writable = if space == Space::Constant { "0" } else { "1" };
        let values =
            [("space", space.name()), ("qualifier ", space.prefix()), ("is_writable", is_writable)];
        self.helpers.include(&runtime::fill(runtime::BYTEWISE, &values));
    }
}
