//! Decides for each launch whether it needs a twin, and which sites that must check.

mod budget;
mod cache;
mod describe;

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use clsan_instrument::{Parameter, Site};
use clsan_lang::FunctionId;
use clsan_prove::{Launch, Proof, Prover};
use clsan_report::stats::Effort;
use parking_lot::Mutex;

use self::budget::Budget;
pub use self::cache::Known;
use self::cache::Proofs;
pub use self::describe::{set_arguments, set_contents};
use crate::build::{Parsed, on_large_stack};
use crate::stats::Tally;

/// Twins of one kernel that leave out proved sites. After those comes the one that checks all.
const PARTIAL_TWINS: usize = 3;

/// What is known of one kernel of one build. All its kernel objects share it.
pub struct Plan {
    pub parameters: Vec<Parameter>,
    pub parameter_sizes: Vec<Option<u64>>,
    pub tally: Option<Arc<Tally>>,
    parsed: Arc<Parsed>,
    kernel: FunctionId,
    prover: OnceLock<Prover>,
    proofs: Mutex<(Proofs, Budget)>,
    /// The sites that each partial twin leaves out. Each list is a part of the one before.
    twins: Mutex<Vec<Arc<[Site]>>>,
}

#[derive(Clone)]
pub enum Verdict {
    Known(Arc<Known>),
    /// There is no proof, for this reason, so every site keeps its check.
    Unproved(&'static str),
}

impl Verdict {
    pub fn proof(&self) -> Option<&Arc<Proof>> {
        match self {
            Self::Known(known) => Some(&known.proof),
            Self::Unproved(_) => None,
        }
    }
}

impl Plan {
    pub fn new(parsed: Arc<Parsed>, kernel: FunctionId) -> Self {
        let program = &parsed.program;
        let parameters = clsan_instrument::parameters(program, kernel);
        let variables =
            program[kernel].definition.iter().flat_map(|definition| &definition.parameters);
        Self {
            parameter_sizes: variables.map(|&id| program.types.size_of(program[id].ty)).collect(),
            proofs: Mutex::new((Proofs::new(parameters.len()), Budget::default())),
            parameters,
            tally: Tally::if_wanted(&parsed, kernel),
            parsed,
            kernel,
            prover: OnceLock::new(),
            twins: Mutex::default(),
        }
    }

    pub fn judge(&self, launch: &Launch) -> Verdict {
        let (proofs, budget) = &mut *self.proofs.lock();
        if let Some(known) = proofs.settling(launch) {
            return Verdict::Known(known);
        }
        if !budget.allows_a_proof() {
            let reason = "the launches differ too often for each to be proved";
            return proofs.covering(launch).map_or(Verdict::Unproved(reason), Verdict::Known);
        }
        let (program, start, mut count, mut steps) = (&self.parsed.program, Instant::now(), 0, 0);
        let known = on_large_stack(|| {
            let prover = self
                .prover
                .get_or_init(|| Prover::new(program, self.kernel, crate::shadow::wanted()));
            Ok(proofs.add(launch, |launch| {
                let proof = prover.prove(program, launch, clsan_prove::BUDGET);
                (count, steps) = (count + 1, steps + proof.steps);
                proof
            }))
        });
        let proving = start.elapsed();
        let is_useful = known.as_ref().is_ok_and(|known| known.proof.obstacle.is_none());
        budget.charge(count, if known.is_ok() { steps } else { u64::MAX }, proving, is_useful);
        self.spent(Effort { proofs: count, proving, ..Effort::default() });
        known.map_or(Verdict::Unproved("the prover failed on this kernel"), Verdict::Known)
    }

    pub fn spent(&self, effort: Effort) {
        self.tally.iter().for_each(|tally| tally.add(effort));
    }

    /// The sites that the twin for this proof leaves out, sorted.
    pub fn left_out(&self, proof: Option<&Proof>) -> Arc<[Site]> {
        let (Some(proof @ Proof { obstacle: None, .. }), Some(prover)) = (proof, self.prover.get())
        else {
            return Arc::default();
        };
        let is_proved =
            |site: &Site| proof.doubts.binary_search_by_key(site, |&(site, _)| site).is_err();
        let mut twins = self.twins.lock();
        if let Some(left_out) = twins.iter().find(|left_out| left_out.iter().all(is_proved)) {
            return left_out.clone();
        }
        let so_far = twins.last().map_or(prover.sites(), |left_out| left_out);
        let left_out: Arc<[Site]> = match twins.len() {
            ..PARTIAL_TWINS => so_far.iter().copied().filter(is_proved).collect(),
            _ => Arc::default(),
        };
        twins.push(left_out.clone());
        left_out
    }
}
