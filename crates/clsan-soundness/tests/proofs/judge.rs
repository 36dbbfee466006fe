//! Holds the proofs of one kernel against what its twin finds.

use std::collections::BTreeSet;

use clsan_instrument::{CheckKind, Site};
use clsan_judge::{Random, Unit, describe, parse_units};
use clsan_lang::{Program, Span, StmtKind, TokenRange};
use clsan_prove::{BUDGET, Prover};
use clsan_soundness::Kernel;
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::device::Device;
use crate::edges::Knob;
use crate::oracle::{Oracle, Position};

const CASES_PER_KERNEL: usize = 12;
/// A kernel that is slow to prove gets fewer cases.
const STEPS_PER_KERNEL: u64 = 3 * BUDGET;

/// A site counts once for each launch.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Tally {
    pub kernels: u64,
    pub launches: u64,
    pub faulty_launches: u64,
    pub divergent_launches: u64,
    pub sites: u64,
    pub proved_sites: u64,
    pub faulty_sites: u64,
    /// Proved in one launch and faulty in the next of a search: the proof has no slack.
    pub tight_sites: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.kernels += other.kernels;
        self.launches += other.launches;
        self.faulty_launches += other.faulty_launches;
        self.divergent_launches += other.divergent_launches;
        self.sites += other.sites;
        self.proved_sites += other.proved_sites;
        self.faulty_sites += other.faulty_sites;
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

pub fn judge(device: &Device, seed: u64, kernel: &Kernel) -> Result<Tally, String> {
    let program = parse_units(&[Unit::new(kernel.source.as_str(), "-DWATCHED=0")])?;
    let prover = Prover::new(&program, program.kernel_named("test").unwrap());
    let spans: Vec<_> =
        prover.sites().iter().map(|&site| program.tokens.span(blamed(&program, site))).collect();
    let positions: Vec<_> = spans.iter().map(|&span| position(&program, span)).collect();
    let mut oracle = Oracle::new(device, kernel)?;
    let (mut random, mut tally) = (Random(!seed), Tally { kernels: 1, ..Tally::default() });
    let mut steps = 0;
    for _ in 0..CASES_PER_KERNEL {
        if steps > STEPS_PER_KERNEL {
            break;
        }
        let base = Case::generate(&mut random, kernel);
        for knob in Knob::some(&mut random) {
            let (mut last_proved, mut last_faulty) = (BTreeSet::new(), BTreeSet::new());
            for (case, outcome) in knob.search(&mut oracle, &base) {
                // Its way out for lack of fuel can make the watched twin limit other loops.
                let mut cuts =
                    outcome.faults.iter().filter(|fault| *fault.1 == CheckKind::LoopCutShort);
                if cuts.any(|cut| !positions.contains(cut.0)) {
                    continue;
                }
                let launch = case.launch(kernel);
                let proof = prover.prove(&program, &launch, BUDGET);
                steps += proof.steps;
                let fail = |what: String| Err(format!("{what}\n{case:?}\n{launch:?}"));
                let is_proved =
                    |&at: &usize| proof.doubts.iter().all(|doubt| doubt.0 != prover.sites()[at]);
                let proved: BTreeSet<_> = (0..spans.len()).filter(is_proved).collect();
                let faulty: BTreeSet<_> = (0..spans.len())
                    .filter(|&at| outcome.faults.contains_key(&positions[at]))
                    .collect();
                // Once one loop has used up the rounds, the twin also ends those that are harmless.
                let is_access = |&&at: &&usize| matches!(prover.sites()[at], Site::Access(_));
                if let Some(&at) = proved.intersection(&faulty).find(is_access) {
                    let message = format!(
                        "proved safe, but the twin finds {:?}",
                        outcome.faults[&positions[at]]
                    );
                    return fail(describe(&program.tokens, spans[at], &message));
                }
                if let Some(stray) =
                    outcome.faults.iter().find(|fault| !positions.contains(fault.0))
                {
                    return fail(format!("the twin finds {stray:?}, which is at no site"));
                }
                if outcome.has_divergent_barrier && proof.obstacle.is_none() {
                    return fail("a barrier diverges, but the proof has no obstacle".to_owned());
                }
                tally += Tally {
                    kernels: 0,
                    launches: 1,
                    faulty_launches: (!faulty.is_empty()).into(),
                    divergent_launches: outcome.has_divergent_barrier.into(),
                    sites: spans.len() as u64,
                    proved_sites: proved.len() as u64,
                    faulty_sites: faulty.len() as u64,
                    tight_sites: ((&proved & &last_faulty).len() + (&faulty & &last_proved).len())
                        as u64,
                };
                (last_proved, last_faulty) = (proved, faulty);
            }
        }
    }
    Ok(tally)
}
