//! The launch prover: which sites of a kernel are safe, given one launch's arguments and sizes.
//!
//! [`machine`] runs the kernel once on symbolic values, which [`numbers`] bounds. What the driver's
//! optimiser may treat as it likes is undefined, and no access that depends on it is proved.
//!
//! Internal to clsan: this API may change in any release.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::exit)]

mod launch;
mod machine;
mod numbers;
mod proof;
mod survey;
mod value;

use clsan_analysis::{Reach, Runaway, Site};
use clsan_lang::{FunctionId, Problem, Program, StmtId, TokenRange};
use rustc_hash::FxHashMap;

pub use launch::{Argument, Group, Launch, Memory, NdRange};
pub use proof::{Doubt, Proof};

use crate::machine::{Caution, Outcome, UNROLLED_ROUNDS};
use crate::survey::Survey;

/// The steps that a kernel's first proof deserves: far cheaper than compiling a twin.
pub const BUDGET: u64 = 2_000_000;

/// What is known of one kernel before any launch. Make it and use it on a large stack.
pub struct Prover {
    kernel: FunctionId,
    sites: Vec<Site>,
    runaways: FxHashMap<StmtId, Runaway>,
    surveys: FxHashMap<FunctionId, Survey>,
}

impl Prover {
    pub fn new(program: &Program, kernel: FunctionId) -> Self {
        let reach = Reach::of(program, &[kernel]);
        let survey = |&id: &FunctionId| {
            Some((
                id,
                Survey::of(program, &reach, program[id].definition.as_ref()?, program[id].result),
            ))
        };
        Self {
            kernel,
            sites: clsan_analysis::sites(program, &reach),
            runaways: clsan_analysis::runaway_loops(program, &reach),
            surveys: reach.functions.iter().filter_map(survey).collect(),
        }
    }

    /// Sorted.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The budget counts steps, not time, so that the same launch always gets the same twin.
    pub fn prove(&self, program: &Program, launch: &Launch, budget: u64) -> Proof {
        let is_ambiguous = program.diagnostics.iter().any(|d| d.problem == Problem::AmbiguousCall);
        let kernel = &program[self.kernel];
        if is_ambiguous || launch.arguments.len() != kernel.parameter_types.len() {
            let name = TokenRange::single(kernel.declarations[0].name_token);
            return self.nothing((name, Doubt::Unsupported), 0);
        }
        let mut outcome = self.settle(program, launch, Caution::default(), budget);
        let mut steps = outcome.steps;

        let is_fine = |doubt: Doubt| {
            !matches!(doubt, Doubt::AgainstFlags | Doubt::MayNotEnd | Doubt::DependsOnData)
        };
        let may_gain = match outcome.obstacle {
            Some((_, doubt)) => doubt == Doubt::DivergentBarrier,
            None => outcome.doubts.iter().any(|&(_, doubt)| is_fine(doubt)),
        };
        let mut unrolled = std::mem::take(&mut outcome.rough_loops);
        unrolled.retain(|_, rounds| rounds.is_none_or(|rounds| rounds <= UNROLLED_ROUNDS));
        if may_gain && !unrolled.is_empty() {
            let caution = Caution { unrolled, ..Caution::default() };
            let closer = self.settle(program, launch, caution, budget.saturating_sub(steps) / 4);
            steps += closer.steps;
            match (outcome.obstacle, closer.obstacle) {
                (_, Some(_)) => {}
                (Some(_), None) => outcome = closer,
                (None, None) => outcome.doubts.retain(|(site, _)| {
                    closer.doubts.binary_search_by_key(site, |&(site, _)| site).is_ok()
                }),
            }
        }
        if let Some(obstacle) = outcome.obstacle {
            return self.nothing(obstacle, steps);
        }
        // A loop can run away only after a fault.
        if outcome.doubts.iter().all(|(site, _)| matches!(site, Site::Loop(_))) {
            outcome.doubts.clear();
        }
        Proof { doubts: outcome.doubts, obstacle: None, steps }
    }

    fn nothing(&self, obstacle: (TokenRange, Doubt), steps: u64) -> Proof {
        let doubts = self.sites.iter().map(|&site| (site, obstacle.1)).collect();
        Proof { doubts, obstacle: Some(obstacle), steps }
    }

    /// Runs the kernel until a run has allowed for all that it finds.
    fn settle(
        &self,
        program: &Program,
        launch: &Launch,
        mut caution: Caution,
        budget: u64,
    ) -> Outcome {
        let mut steps = 0;
        loop {
            let mut outcome =
                machine::run(program, self, launch, caution, budget.saturating_sub(steps));
            steps += outcome.steps;
            let must_cut = outcome.has_runaway_loops
                && !outcome.doubts.is_empty()
                && !outcome.caution.cuts_loops;
            if outcome.obstacle.is_some() || !(outcome.is_void || must_cut) {
                outcome.doubts.sort();
                outcome.doubts.dedup_by_key(|&mut (site, _)| site);
                return Outcome { steps, ..outcome };
            }
            caution =
                Caution { cuts_loops: outcome.caution.cuts_loops || must_cut, ..outcome.caution };
        }
    }
}
