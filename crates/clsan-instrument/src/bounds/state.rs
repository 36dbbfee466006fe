//! What the check knows of the whole program.

use std::cell::{Cell, RefCell};

use clsan_analysis::hoist::{Facts, Hoist, UntracedLoops, hoists, untraced_loops};
use clsan_analysis::{Reach, Runaway, Site, Sites, lane_sites, places};
use clsan_lang::{Expr, ExprId, ExprKind, Program, Space, StmtId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::harden::state::Hardening;
use crate::shadowing::state::Shadowing;

pub struct Bounds<'a> {
    pub shadowing: &'a Shadowing,
    pub hardening: Option<&'a Hardening>,
    pub runaways: FxHashMap<StmtId, Runaway>,
    pub hoists: FxHashMap<StmtId, Hoist>,
    pub untraced: UntracedLoops,
    /// The loop whose fast version is being written.
    pub fast_version: Cell<Option<StmtId>>,
    /// The spaces whose pointers the program converts to or from generic ones.
    pub generic_spaces: FxHashSet<Space>,
    pub has_members: bool,
    /// The bounds that each update of a pointer in memory has found for it.
    pub updated: RefCell<FxHashMap<ExprId, String>>,
    /// Those that are not proved.
    pub lane_sites: Sites,
    pub proved: &'a Sites,
}

impl<'a> Bounds<'a> {
    pub fn plan(
        facts: Facts<'a>,
        shadowing: &'a Shadowing,
        hardening: Option<&'a Hardening>,
    ) -> Self {
        let (Facts { program, reach, runaways, proved, .. }, mut hoists) = (facts, hoists(facts));
        hoists.retain(|&stmt, _| hardening.is_none() && !shadowing.is_at_work_in(program, stmt));
        Self {
            shadowing,
            hardening,
            runaways: runaways.clone(),
            hoists,
            untraced: untraced_loops(facts, &shadowing.uninit.unset),
            fast_version: Cell::default(),
            updated: RefCell::default(),
            generic_spaces: generic_spaces(program),
            has_members: points_into_members(program, reach),
            lane_sites: lane_sites(program, reach).filter(|site| !proved.contains(site)).collect(),
            proved,
        }
    }

    pub fn has_two_versions(&self, stmt: StmtId) -> bool {
        self.hoists.contains_key(&stmt) || self.untraced.contains_key(&stmt)
    }

    pub fn fast_loop(&self) -> Option<&Hoist> {
        self.hoists.get(&self.fast_version.get()?)
    }

    pub fn address_macros(&self) -> String {
        let mut text = "\n// Addresses as numbers. A space that the program mixes with generic pointers is numbered as they are.\n".to_owned();
        for space in
            [Space::Unqualified, Space::Private, Space::Global, Space::Local, Space::Constant]
        {
            let is_generic = space == Space::Private || self.generic_spaces.contains(&space);
            let cast =
                format!("{}const volatile void *", if is_generic { "" } else { space.prefix() });
            text += &format!("#define __clsan_at_{}(p) ((size_t)({cast})(p))\n", space.name());
        }
        text
    }

    pub fn is_proved(&self, access: ExprId) -> bool {
        self.proved.contains(&Site::Access(access))
            || self.fast_loop().is_some_and(|hoist| hoist.covered.contains(&access))
    }
}

/// Whether bounds need room for an array member.
fn points_into_members(program: &Program, reach: &Reach) -> bool {
    reach.exprs(program).any(|expr| {
        matches!(program[expr].kind, ExprKind::Decay(array) if places::member_extent(program, array).is_some())
    })
}

fn generic_spaces(program: &Program) -> FxHashSet<Space> {
    let space = |expr: ExprId| Some(program.pointee_of(expr)?.space);
    let mixed = |(expr, node): (ExprId, &Expr)| {
        let operand = match node.kind {
            ExprKind::Convert { operand, .. } if program.address_constant(operand).is_none() => {
                operand
            }
            _ => *program.builtin_call(expr)?.1.first()?,
        };
        match (space(operand)?, space(expr)?) {
            (Space::Unqualified, named) | (named, Space::Unqualified) => Some(named),
            _ => None,
        }
    };
    let mixed = program.exprs.iter().filter_map(mixed);
    mixed.filter(|it| matches!(it, Space::Global | Space::Local)).collect()
}
