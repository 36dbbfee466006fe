//! Holds the proofs of one kernel against what its twin finds.

use std::collections::{BTreeMap, BTreeSet};

use clsan_instrument::{CheckKind, Site};
use clsan_judge::{Random, Unit, describe, parse_units};
use clsan_lang::{Program, Span, StmtKind, TokenRange};
use clsan_prove::{BUDGET, Doubt, Prover};
use clsan_soundness::{DISHES, Kernel, Style};
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::device::Device;
use crate::edges::Knob;
use crate::oracle::{Oracle, Outcome, Position};

const CASES_PER_KERNEL: usize = 12;
const CASES_PER_DISH: usize = 4;
/// A kernel that is slow to prove gets fewer cases.
const STEPS_PER_KERNEL: u64 = 3 * BUDGET;

/// A site counts once for each launch, and only if it fails somewhere in the same search.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Tally {
    pub kernels: u64,
    pub launches: u64,
    pub faulty_launches: u64,
    pub divergent_launches: u64,
    pub clean_sites: u64,
    pub proved_sites: u64,
    /// Proved in one launch and faulty in the next of a search: the proof has no slack.
    pub tight_sites: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.kernels += other.kernels;
        self.launches += other.launches;
        self.faulty_launches += other.faulty_launches;
        self.divergent_launches += other.divergent_launches;
        self.clean_sites += other.clean_sites;
        self.proved_sites += other.proved_sites;
        self.tight_sites += other.tight_sites;
    }
}

/// The same in the watched program and the plain one, whose tokens differ.
pub fn position(program: &Program, span: Span) -> Position {
    (program.tokens.sources.position(span).offset, (span.end - span.start) as usize)
}

/// What the twin's checks of a site point at.
fn blamed(program: &Program, site: Site) -> TokenRange {
    match site {
        Site::Loop(stmt) if let StmtKind::Loop(parts) = &program[stmt].kind => {
            let keyword = TokenRange::single(program[stmt].tokens.start);
            parts.condition.map_or(keyword, |condition| program[condition].tokens)
        }
        _ => site.tokens(program),
    }
}

/// The launches to start from, each with the knob to turn.
fn searches(seed: u64, kernel: &Kernel) -> Vec<(Case, Knob)> {
    let (mut random, mut all) = (Random(!seed), Vec::new());
    if kernel.style == Style::Menu {
        for dish in (0..DISHES).cycle().take(DISHES * CASES_PER_DISH) {
            let case = Case::of_dish(&mut random, kernel, dish);
            all.extend(Knob::OF_A_DISH.map(|knob| (case.clone(), knob)));
        }
    } else {
        for _ in 0..CASES_PER_KERNEL {
            let case = Case::generate(&mut random, kernel);
            all.extend(Knob::some(&mut random).map(|knob| (case.clone(), knob)));
        }
    }
    all
}

pub fn judge(device: &Device, seed: u64, kernel: &Kernel) -> Result<Tally, String> {
    let program = parse_units(&[Unit::new(kernel.source.as_str(), "-DWATCHED=0")])?;
    let prover = Prover::new(&program, program.kernel_named("test").unwrap(), Default::default());
    let position = |&site: &Site| position(&program, program.tokens.span(blamed(&program, site)));
    let sites = prover.sites().iter().map(|site| (position(site), *site)).collect();
    let mut judge = Judge { kernel, program: &program, prover: &prover, sites, steps: 0 };
    let mut oracle = Oracle::new(device, kernel)?;
    let mut tally = Tally { kernels: 1, ..Tally::default() };
    for (case, knob) in searches(seed, kernel) {
        if judge.steps < STEPS_PER_KERNEL {
            tally += judge.search(knob.search(&mut oracle, &case))?;
        }
    }
    Ok(tally)
}

struct Judge<'a> {
    kernel: &'a Kernel,
    program: &'a Program,
    prover: &'a Prover,
    sites: BTreeMap<Position, Site>,
    steps: u64,
}

impl Judge<'_> {
    fn search(&mut self, mut launches: Vec<(Case, Outcome)>) -> Result<Tally, String> {
        // Its way out for lack of fuel can make the watched twin limit loops that need no limit.
        launches.retain(|(_, outcome)| {
            let mut cuts =
                outcome.faults.iter().filter(|fault| *fault.1 == CheckKind::LoopCutShort);
            cuts.all(|cut| self.sites.contains_key(cut.0))
        });
        let at_risk: BTreeSet<_> =
            launches.iter().flat_map(|launch| launch.1.faults.keys().copied()).collect();
        let (mut tally, mut last_proved, mut last_faulty) =
            (Tally::default(), BTreeSet::new(), BTreeSet::new());
        for (case, outcome) in &launches {
            let proved =
                &self.launch(case, outcome).map_err(|what| format!("{what}\n{case:?}"))? & &at_risk;
            let faulty: BTreeSet<_> = outcome.faults.keys().copied().collect();
            tally += Tally {
                kernels: 0,
                launches: 1,
                faulty_launches: (!faulty.is_empty()).into(),
                divergent_launches: outcome.has_divergent_barrier.into(),
                proved_sites: proved.len() as u64,
                clean_sites: (at_risk.len() - faulty.len()) as u64,
                tight_sites: ((&proved & &last_faulty).len() + (&faulty & &last_proved).len())
                    as u64,
            };
            (last_proved, last_faulty) = (proved, faulty);
        }
        Ok(tally)
    }

    /// Gives the sites that were proved.
    fn launch(&mut self, case: &Case, outcome: &Outcome) -> Result<BTreeSet<Position>, String> {
        let proof = self.prover.prove(self.program, &case.launch(self.kernel), BUDGET);
        self.steps += proof.steps;
        let is_proved = |site: Site| proof.doubts.iter().all(|doubt| doubt.0 != site);
        for (position, kind) in &outcome.faults {
            match self.sites.get(position) {
                None => {
                    return Err(format!(
                        "the twin finds {kind:?} at {position:?}, which is no site"
                    ));
                }
                // Once one loop has used up the rounds, the twin also ends those that are harmless.
                Some(&site @ Site::Access(_)) if is_proved(site) => {
                    let (tokens, message) =
                        (&self.program.tokens, format!("proved safe, but the twin finds {kind:?}"));
                    return Err(describe(tokens, tokens.span(site.tokens(self.program)), &message));
                }
                Some(_) => {}
            }
        }
        let doubts_a_barrier = proof.doubts.iter().any(|doubt| doubt.1 == Doubt::DivergentBarrier);
        if outcome.has_divergent_barrier && proof.obstacle.is_none() && !doubts_a_barrier {
            return Err("a barrier diverges, but the proof doubts none".to_owned());
        }
        let accesses = self.sites.iter().filter(|(_, site)| matches!(site, Site::Access(_)));
        Ok(accesses.filter(|(_, site)| is_proved(**site)).map(|(position, _)| *position).collect())
    }
}
