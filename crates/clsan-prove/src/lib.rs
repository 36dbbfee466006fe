//! The launch prover: which sites of a kernel are safe, given one launch's arguments and sizes.
//!
//! [`machine`] runs the kernel once on symbolic values, which [`numbers`] bounds. What the driver's
//! optimiser may treat as it likes is undefined, and no access that depends on it is proved.
//!
//! Internal to clsan: this API may change in any release.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::exit)]

mod clearance;
mod coverage;
mod footprint;
mod launch;
mod machine;
mod numbers;
mod proof;
mod survey;
mod task;
mod trace;
mod unwritten;
mod value;

use std::sync::OnceLock;

use clsan_analysis::steering::Steering;
use clsan_analysis::unset::Lapses;
use clsan_analysis::{Reach, Runaway, Site, Tracked};
use clsan_lang::builtins::Grouping;
use clsan_lang::{FunctionId, Problem, Program, StmtId, TokenRange, VariableId};
use rustc_hash::FxHashMap;

pub use clearance::Clearance;
pub use footprint::{Bytes, Footprint};
pub use launch::{Argument, Group, Launch, Memory, NdRange, Overlap};
pub use proof::{Doubt, Proof};
pub use unwritten::Needs;

use crate::machine::Outcome;
use crate::survey::Survey;

/// The steps that a kernel's first proof deserves: far cheaper than compiling a twin.
pub const BUDGET: u64 = 2_000_000;

/// What is known of one kernel before any launch. Make it and use it on a large stack.
pub struct Prover {
    kernel: FunctionId,
    tracked: Tracked,
    reports_uniform_writes: bool,
    is_ambiguous: bool,
    /// The kernel can tell how the range is divided into groups.
    sees_groups: bool,
    sites: Vec<Site>,
    /// The variables that may be unset in ways that the prover does not follow.
    lapsed: Vec<VariableId>,
    runaways: FxHashMap<StmtId, Runaway>,
    surveys: FxHashMap<FunctionId, Survey>,
    steering: OnceLock<Steering>,
}

impl Prover {
    pub fn new(program: &Program, kernel: FunctionId, tracked: Tracked) -> Self {
        let reach = Reach::of(program, &[kernel]);
        let survey = |(id, definition): (FunctionId, _)| {
            (id, Survey::of(program, &reach, definition, program[id].result))
        };
        let runaways = clsan_analysis::runaway_loops(program, &reach);
        Self {
            kernel,
            tracked,
            reports_uniform_writes: false,
            sees_groups: clsan_analysis::grouping(program, &reach) != Grouping::Unseen,
            is_ambiguous: program.diagnostics.iter().any(|d| d.problem == Problem::AmbiguousCall),
            sites: clsan_analysis::sites(program, &reach, runaways.keys().copied(), tracked),
            lapsed: tracked
                .unset
                .then(|| Lapses::of(program, &reach))
                .iter()
                .flat_map(Lapses::variables)
                .collect(),
            runaways,
            steering: OnceLock::new(),
            surveys: reach.definitions(program).map(survey).collect(),
        }
    }

    /// Whether work-items race that store the same value.
    pub fn reporting_uniform_writes(self, reports_uniform_writes: bool) -> Self {
        Self { reports_uniform_writes, ..self }
    }

    /// Sorted.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    fn has(&self, site: Site) -> bool {
        self.sites.binary_search(&site).is_ok()
    }

    /// The budget counts steps, not time, so that the same launch always gets the same twin.
    pub fn prove(&self, program: &Program, launch: &Launch, budget: u64) -> Proof {
        self.prove_guarded(program, launch, None, budget)
    }

    /// As if the kernel began by ending each work-item whose global id reaches `guard` on some axis.
    pub fn prove_guarded(
        &self,
        program: &Program,
        launch: &Launch,
        guard: Option<[u64; 3]>,
        budget: u64,
    ) -> Proof {
        let Some(task) = self.task(program, launch) else {
            let name = TokenRange::single(program[self.kernel].declarations[0].name_token);
            return self.nothing((name, Doubt::Unsupported), 0);
        };
        let Outcome { mut doubts, obstacle, mut enumerated, steps, .. } = task.prove(guard, budget);
        if let Some(obstacle) = obstacle {
            return self.nothing(obstacle, steps);
        }
        // The machine takes a constant's value as it is, and one is a site only if it is faulty.
        let is_constant = |site: &&Site| matches!(**site, Site::Arithmetic(expr) if program.constant(expr).is_some());
        doubts.extend(
            self.sites.iter().filter(is_constant).map(|&site| (site, Doubt::MayBeUndefined)),
        );
        proof::in_order(&mut doubts);
        // A loop can run away only after a fault.
        if doubts.iter().all(|(site, _)| matches!(site, Site::Loop(_)) || site.is_tracked()) {
            doubts.retain(|(site, _)| site.is_tracked());
        }
        enumerated.sort();
        enumerated.dedup();
        enumerated.retain(|site| doubts.binary_search_by_key(site, |doubt| doubt.0).is_err());
        Proof { doubts, obstacle: None, enumerated, steps }
    }

    /// One for each argument, and how much of the budget they took.
    pub fn footprints(
        &self,
        program: &Program,
        launch: &Launch,
        budget: u64,
    ) -> (Vec<Footprint>, u64) {
        let task = self.task(program, launch).map(|task| Task { wants_footprints: true, ..task });
        let (footprints, steps) = task.map_or((None, 0), |task| task.footprints(budget));
        (footprints.unwrap_or_else(|| vec![Footprint::anything(); launch.arguments.len()]), steps)
    }

    /// About how many expressions all its work-items evaluate. `None` if the kernel cannot be followed.
    pub fn effort(&self, program: &Program, launch: &Launch, budget: u64) -> Option<u64> {
        let outcome = machine::run(self.task(program, launch)?, Default::default(), None, budget);
        (!outcome.has_given_up).then(|| outcome.effort.saturating_mul(launch.range.work_items()))
    }

    fn task<'a>(&'a self, program: &'a Program, launch: &'a Launch) -> Option<Task<'a>> {
        let fits = launch.arguments.len() == program[self.kernel].parameter_types.len();
        (fits && !self.is_ambiguous).then_some(Task {
            program,
            prover: self,
            launch,
            wants_footprints: false,
        })
    }

    fn nothing(&self, obstacle: (TokenRange, Doubt), steps: u64) -> Proof {
        let doubts = self.sites.iter().map(|&site| (site, obstacle.1)).collect();
        Proof { doubts, obstacle: Some(obstacle), enumerated: Vec::new(), steps }
    }
}

/// One launch of one kernel, to be proved.
#[derive(Clone, Copy)]
struct Task<'a> {
    program: &'a Program,
    prover: &'a Prover,
    launch: &'a Launch,
    /// Every access to an argument is to be traced, whatever the checks need.
    wants_footprints: bool,
}
