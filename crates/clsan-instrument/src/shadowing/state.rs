//! The checks that keep shadow memory, as one.

use clsan_analysis::restrict::Claims;
use clsan_analysis::sharing::{Shared, Sharing};
use clsan_analysis::unset::Unset;
use clsan_analysis::{Object as Source, Origins, Reach, Sites};
use clsan_lang::{Callee, ExprId, ExprKind, Kind, Program, Space, StmtId, VariableId};

use super::watch::Watch;
use crate::interface::{CheckKind, Options, Shadows};
use crate::race::access::TrackedAccess;
use crate::race::state::Race;
use crate::uninit::state::Uninit;
use crate::writer::Writer;

pub struct Shadowing {
    pub race: Race,
    pub uninit: Uninit,
    pub claims: Claims,
    pub summary: Shadows,
}

impl Shadowing {
    pub fn plan(
        program: &Program,
        reach: &Reach,
        origins: &Origins,
        options: Options,
        proved: &Sites,
    ) -> Self {
        let Options { tracked, may_alias, .. } = options;
        let sharing =
            tracked.races.then(|| Sharing::plan(program, reach, origins, proved, may_alias));
        let unset =
            (!options.is_hardened).then(|| Unset::plan(program, reach, origins, proved, tracked));
        let race = sharing.map(|it| Race::new(program, reach, it)).unwrap_or_default();
        let uninit = unset.map(|it| Uninit::new(program, it)).unwrap_or_default();
        let claims = options.checks_restrict.then(|| Claims::plan(program, reach, origins));
        let claims = claims.unwrap_or_default();
        let has_cells = race.has_cells() || !claims.accesses.is_empty();
        let marked = || uninit.unset.objects.iter();
        let has_local_marks = marked().any(|object| object.space(program) == Space::Local);
        let has_argument_marks = marked().any(|object| matches!(object, Source::Argument(_)));
        let summary = Shadows {
            has_cells,
            has_marks: uninit.is_active(),
            has_local_marks,
            are_near: options.has_near_shadows && (has_local_marks || race.has_local_cells),
            publishes_unset: uninit.unset.publishes,
            is_described: has_cells || has_local_marks || has_argument_marks,
            has_ledger: race.sharing.order.has_handovers,
            variable_cells: race.variable_cells,
            local_cells: race.local_cells,
            local_marks: uninit.local_marks,
            allocations: race.cells_of(Shared::Allocations),
        };
        Self { race, uninit, claims, summary }
    }

    pub fn has_claims(&self) -> bool {
        !self.claims.accesses.is_empty()
    }

    pub fn is_active(&self) -> bool {
        self.summary.has_cells || self.uninit.is_active()
    }

    /// Whether the access to this place, through this pointer or by this call has anything to do in a shadow.
    pub fn watches(&self, subject: ExprId) -> bool {
        self.race.sharing.accesses.contains_key(&subject)
            || self.uninit.unset.accesses.contains_key(&subject)
            || self.claims.accesses.contains(&subject)
            || self.race.sharing.texels.contains(&subject)
            || self.uninit.unset.texels.contains(&subject)
    }

    /// A fast version of a loop may be run on wrong guesses and taken back, which no shadow can be.
    pub fn is_at_work_in(&self, program: &Program, stmt: StmtId) -> bool {
        let unset = &self.uninit.unset;
        let is_involved = |expr: ExprId| match program[expr].kind {
            _ if self.watches(expr)
                || unset.values.contains(&expr)
                || unset.numerics.has(expr)
                || unset.roles.contains_key(&expr) =>
            {
                true
            }
            ExprKind::Variable(id) => unset.follows(id),
            _ if let Some((operation, arguments)) = program.builtin_call(expr) => {
                self.race.follows_order_of(operation, arguments)
            }
            ExprKind::Call { callee, .. } => matches!(callee, Callee::Function(_)),
            _ => false,
        };
        self.is_active()
            && (program.exprs_in(stmt).any(is_involved)
                || program.variables_in(stmt).any(|id| unset.follows(id)))
    }

    /// Drops the pragmas that unroll a loop, if it has so many shadowed accesses that their copies would
    /// take a compiler minutes.
    pub fn drop_unrolling(&self, out: &mut Writer, stmt: StmtId) {
        const FEW_ACCESSES: usize = 3;
        let (program, start) = (out.program, out.program[stmt].tokens.start);
        if out.text.has_only_unrolling_before(start)
            && program.exprs_in(stmt).filter(|&expr| self.watches(expr)).count() > FEW_ACCESSES
        {
            out.text.take_pragmas_before(start);
        }
    }

    /// The bounds of a variable, which lead to its shadows.
    pub fn variable_bounds(&self, out: &mut Writer, id: VariableId) -> String {
        out.variable_bounds(id, |out, bounds| {
            let bounds = self.race.with_variable_cells(out.program, bounds, id);
            self.uninit.with_variable_marks(out, bounds, id)
        })
    }

    /// Decides how an access is shadowed, and adds the kinds of its further checks to `kinds`.
    pub fn watch(
        &self,
        program: &Program,
        subject: ExprId,
        unset: Option<CheckKind>,
        kinds: &mut Vec<CheckKind>,
    ) -> Watch {
        let mut add = |more: &[CheckKind]| {
            kinds.extend(more);
            kinds.len() - more.len()
        };
        let race = self.race.sharing.accesses.get(&subject).map(|access| {
            let (manner, is_volatile) = (access.manner, program[subject].ty.is_volatile);
            let check = add(&[CheckKind::Race { manner, is_volatile }, CheckKind::PossibleRace]);
            TrackedAccess { check, manner }
        });
        let has_marks = self.uninit.unset.accesses.contains_key(&subject);
        Watch {
            race,
            claim: self.claims.accesses.contains(&subject).then(|| add(&[CheckKind::Aliased])),
            has_marks,
            unset: unset.filter(|_| has_marks).map(|kind| add(&[kind])),
            live_bytes: self.race.sharing.live_bytes.get(&subject).copied(),
            has_spare_lane: matches!(program.kind_of(subject), Kind::Vector(_, 3)),
        }
    }
}
