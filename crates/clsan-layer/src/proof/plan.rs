//! What is known of one kernel of one build. All its kernel objects share it.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use clsan_analysis::steering::written_arguments;
use clsan_analysis::{Origins, Reach};
use clsan_instrument::{Parameter, Site};
use clsan_lang::FunctionId;
use clsan_prove::{Footprint, Launch, Proof, Prover};
use clsan_report::stats::Effort;
use parking_lot::Mutex;

use super::budget::{Budget, SharedTime};
use super::cache::{Proofs, Verdict};
use super::drafts::Drafts;
use super::footprints::{FootprintCache, Footprints};
use super::likeness::Relief;
use super::settlement::Settlements;
use super::stats::{Tallies, Tally};
use crate::base::{Target, on_large_stack};
use crate::source::Parsed;
use crate::source::signature::Signature;

/// Twins of one kernel that leave out proved sites. After those comes the one that checks all.
const PARTIAL_TWINS: usize = 3;

const RELIEFS_KEPT: usize = 16;

type Reliefs = Arc<[Arc<Relief>]>;

/// Of twins, by how much of their launches is cleared.
enum Series {
    Unproved,
    Proved,
    Settled,
}

struct WithTracked {
    original: Arc<Proof>,
    tracked: Vec<usize>,
    proof: Arc<Proof>,
}

/// What the plans of a process share.
#[derive(Default)]
pub struct Planner {
    time: SharedTime,
    pub tallies: Tallies,
}

pub struct Plan {
    pub parameters: Vec<Parameter>,
    pub parameter_sizes: Vec<Option<u64>>,
    pub tally: Option<Arc<Tally>>,
    planner: &'static Planner,
    parsed: Arc<Parsed>,
    kernel: FunctionId,
    prover: OnceLock<Prover>,
    /// For each parameter, whether any launch may write through it.
    written: OnceLock<Vec<bool>>,
    proofs: Mutex<(Proofs, Budget)>,
    footprints: Mutex<(FootprintCache, Budget)>,
    /// The latest proofs that were given doubts about some arguments' contents.
    with_tracked: Mutex<VecDeque<WithTracked>>,
    pub settlements: Settlements,
    drafts: Mutex<Drafts>,
    /// Of the latest proofs.
    reliefs: Mutex<VecDeque<(Arc<Proof>, Reliefs)>>,
    /// For each series, the sites that each partial twin leaves out. Each list is a part of the one before.
    twins: Mutex<[Vec<Arc<[Site]>>; 3]>,
}

impl Plan {
    pub fn new(
        planner: &'static Planner,
        target: Target,
        parsed: Arc<Parsed>,
        kernel: FunctionId,
    ) -> Self {
        let program = &parsed.program;
        let parameters = clsan_instrument::parameters(program, kernel);
        let variables =
            program[kernel].definition.iter().flat_map(|definition| &definition.parameters);
        Self {
            parameter_sizes: variables.map(|&id| program.types.size_of(program[id].ty)).collect(),
            proofs: Mutex::new((Proofs::new(parameters.len()), Budget::default())),
            parameters,
            tally: planner.tallies.add_if_wanted(&parsed, kernel),
            settlements: Settlements::new(
                target,
                parsed.clone(),
                program.name(program[kernel].name),
            ),
            reliefs: Mutex::default(),
            drafts: Mutex::default(),
            footprints: Mutex::default(),
            with_tracked: Mutex::default(),
            planner,
            parsed,
            kernel,
            prover: OnceLock::new(),
            written: OnceLock::new(),
            twins: Mutex::default(),
        }
    }

    pub fn judge(&self, launch: &Launch) -> Verdict {
        let (proofs, budget) = &mut *self.proofs.lock();
        if let Some(known) = proofs.settling(launch) {
            return Verdict::Known(known);
        }
        if !budget.allows_a_proof(&self.planner.time) {
            let reason = "the launches differ too often for each to be proved";
            return proofs.covering(launch).map_or(Verdict::Unproved(reason), Verdict::Known);
        }
        let (program, start, mut count, mut steps) = (&self.parsed.program, Instant::now(), 0, 0);
        let known = on_large_stack(|| {
            let prover = self.prover();
            Ok(proofs.add(launch, |launch| {
                let proof = prover.prove(program, launch, clsan_prove::BUDGET);
                (count, steps) = (count + 1, steps + proof.steps);
                proof
            }))
        });
        let proving = start.elapsed();
        let is_useful = known.as_ref().is_ok_and(|known| known.proof.obstacle.is_none());
        budget.charge(
            &self.planner.time,
            count,
            if known.is_ok() { steps } else { u64::MAX },
            proving,
            is_useful,
        );
        self.spent(Effort { proofs: count, proving, ..Effort::default() });
        known.map_or(Verdict::Unproved("the prover failed on this kernel"), Verdict::Known)
    }

    /// Call it on a large stack.
    fn prover(&self) -> &Prover {
        self.prover.get_or_init(|| {
            Prover::new(&self.parsed.program, self.kernel, self.parsed.session.tracked())
                .reporting_uniform_writes(self.parsed.session.settings().reports_uniform_writes)
        })
    }

    pub fn footprints(&self, launch: &Launch) -> Footprints {
        let (cache, budget) = &mut *self.footprints.lock();
        if let Some((_, known)) = cache.find(launch) {
            return known.clone();
        }
        let anything = || vec![Footprint::anything(); launch.arguments.len()].into();
        if !budget.allows_a_proof(&self.planner.time) {
            return anything();
        }
        let (spare, start, mut count, mut steps) =
            (self.proofs.lock().0.spare_parameters(), Instant::now(), 0, 0);
        let footprints = on_large_stack(|| {
            Ok(cache.add(
                launch,
                |index| spare[index],
                |launch| {
                    let (footprints, own) =
                        self.prover().footprints(&self.parsed.program, launch, clsan_prove::BUDGET);
                    (count, steps) = (count + 1, steps + own);
                    footprints
                },
            ))
        });
        let (proving, is_useful) = (start.elapsed(), footprints.is_ok());
        budget.charge(
            &self.planner.time,
            count,
            if is_useful { steps } else { u64::MAX },
            proving,
            is_useful,
        );
        self.spent(Effort { proving, ..Effort::default() });
        footprints.unwrap_or_else(|_| anything())
    }

    /// The same launch, without the changing values that are known to make no difference to its footprints.
    pub fn widened(&self, launch: &Launch) -> Launch {
        if self.footprints.lock().0.still_widens() {
            self.footprints(launch);
        }
        self.footprints.lock().0.find(launch).map_or(launch, |(pattern, _)| pattern).clone()
    }

    /// Call it once for each launch of a twin.
    pub fn may_have_draft(&self, launch: &Launch) -> bool {
        let effort = || Ok(self.prover().effort(&self.parsed.program, launch, clsan_prove::BUDGET));
        self.drafts.lock().will_do_for(launch, || on_large_stack(effort).ok().flatten())
    }

    pub fn may_write(&self, parameter: usize) -> bool {
        let program = &self.parsed.program;
        let analyse = || {
            let reach = &Reach::of(program, &[self.kernel]);
            Ok(written_arguments(program, reach, &Origins::of(program, reach, false)))
        };
        let written = self.written.get_or_init(|| on_large_stack(analyse).unwrap_or_default());
        written.get(parameter).is_none_or(|&is_written| is_written)
    }

    pub fn plainly_writes(&self, parameter: usize) -> bool {
        let program = &self.parsed.program;
        let signature = Signature::of(&self.parsed, program.name(program[self.kernel].name));
        signature.is_some_and(|signature| signature.writes_through(parameter))
    }

    /// The proof, for a launch in which a twin must follow what is written of some arguments.
    pub fn with_tracked(&self, original: &Arc<Proof>, tracked: &[usize]) -> Arc<Proof> {
        let Some(prover) = self.prover.get().filter(|_| !tracked.is_empty()) else {
            return original.clone();
        };
        let mut known = self.with_tracked.lock();
        if let Some(same) =
            known.iter().find(|it| it.tracked == tracked && Arc::ptr_eq(&it.original, original))
        {
            return same.proof.clone();
        }
        let proof = Arc::new(prover.with_tracked(&self.parsed.program, original, tracked));
        known.truncate(RELIEFS_KEPT - 1);
        known.push_front(WithTracked {
            original: original.clone(),
            tracked: tracked.into(),
            proof: proof.clone(),
        });
        proof
    }

    /// What a clean launch with this proof could settle, the best first.
    pub fn reliefs(&self, proof: &Arc<Proof>) -> Reliefs {
        let mut known = self.reliefs.lock();
        if let Some((_, reliefs)) =
            known.iter().find(|(known, _)| Arc::ptr_eq(known, proof) || known == proof)
        {
            return reliefs.clone();
        }
        let program = &self.parsed.program;
        let clearances = on_large_stack(|| {
            Ok(self.prover.get().map(|prover| prover.clearances(program, proof)))
        });
        let parameters: Vec<_> =
            program.parameters_of(self.kernel).iter().copied().map(Site::Contents).collect();
        let relief = |clearance| Arc::new(Relief::new(clearance, &parameters));
        let reliefs: Reliefs = clearances.into_iter().flatten().flatten().map(relief).collect();
        known.truncate(RELIEFS_KEPT - 1);
        known.push_front((proof.clone(), reliefs.clone()));
        reliefs
    }

    pub fn can_describe(&self, relief: &Relief, launch: &Launch) -> bool {
        self.prover.get().is_some_and(|prover| relief.clearance.can_describe(prover, launch))
    }

    pub fn spent(&self, effort: Effort) {
        self.tally.iter().for_each(|tally| tally.add(effort));
    }

    /// The sites that the twin for this proof leaves out, sorted. Where nothing is proved, those are the
    /// contents of the `written` arguments, which would have no marks anyway.
    pub fn left_out(
        &self,
        proof: Option<&Proof>,
        written: &[usize],
        is_settled: bool,
    ) -> Arc<[Site]> {
        let (Some(proof @ Proof { obstacle: None, .. }), Some(prover)) = (proof, self.prover.get())
        else {
            let parameters = self.parsed.program.parameters_of(self.kernel);
            let mut sites =
                Vec::from_iter(written.iter().map(|&it| Site::Contents(parameters[it])));
            sites.sort();
            return self.next_in(Series::Unproved, &sites, |site| sites.contains(site));
        };
        let is_proved =
            |site: &Site| proof.doubts.binary_search_by_key(site, |&(site, _)| site).is_err();
        self.next_in(
            if is_settled { Series::Settled } else { Series::Proved },
            prover.sites(),
            is_proved,
        )
    }

    fn next_in(
        &self,
        series: Series,
        all: &[Site],
        is_needless: impl Fn(&Site) -> bool,
    ) -> Arc<[Site]> {
        let twins = &mut self.twins.lock()[series as usize];
        if let Some(left_out) = twins.iter().find(|left_out| left_out.iter().all(&is_needless)) {
            return left_out.clone();
        }
        let so_far = twins.last().map_or(all, |left_out| left_out);
        let left_out: Arc<[Site]> = match twins.len() {
            ..PARTIAL_TWINS => so_far.iter().copied().filter(is_needless).collect(),
            _ => Arc::default(),
        };
        twins.push(left_out.clone());
        left_out
    }
}
