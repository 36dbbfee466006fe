//! Gathers what `--stats` shows. It is sent in instalments, so a crash loses only the last one.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use clsan_instrument::Site;
use clsan_lang::{FunctionId, TokenRange};
use clsan_prove::{Proof, Prover};
use clsan_report::Location;
use clsan_report::session::Event;
use clsan_report::stats::{Cleared, Doubt, Effort, KernelStats, Way};
use parking_lot::Mutex;

use super::likeness::Relief;
use crate::base::on_large_stack;
use crate::source::Parsed;

/// Each of this many launches is sent at once. After them, instalments grow up to the largest.
const FIRST_LAUNCHES: u64 = 16;
const LARGEST_INSTALMENT: u64 = 4096;
const VERDICTS_KEPT: usize = 32;

/// A launch's proof, or why it has none.
type Outcome = Result<Arc<Proof>, &'static str>;

pub struct Judgement {
    pub proof: Outcome,
    /// What an earlier launch has settled of the proof's doubts.
    pub relief: Option<Arc<Relief>>,
    /// The arguments that have not been written in full.
    pub unwritten: Vec<usize>,
}

#[derive(Default)]
pub struct Tallies(Mutex<Vec<Weak<Tally>>>);

/// Of one kernel of one build.
pub struct Tally {
    parsed: Arc<Parsed>,
    kernel: FunctionId,
    sites: Vec<Site>,
    unsent: Mutex<Unsent>,
}

#[derive(Default)]
struct Unsent {
    launches_ever: u64,
    effort: Effort,
    /// In how many launches.
    cleared: BTreeMap<(Site, Way), u64>,
    /// Each with what was settled of it, and the number of launches that had both.
    verdicts: Vec<(Outcome, Option<Arc<Relief>>, u64)>,
}

fn says_the_same(one: &Outcome, other: &Outcome) -> bool {
    match (one, other) {
        (Ok(one), Ok(other)) => Arc::ptr_eq(one, other),
        (Err(one), Err(other)) => one == other,
        _ => false,
    }
}

impl Tallies {
    pub fn add_if_wanted(&self, parsed: &Arc<Parsed>, kernel: FunctionId) -> Option<Arc<Tally>> {
        if !parsed.session.settings().sends_stats {
            return None;
        }
        let sites = on_large_stack(|| {
            Ok(Prover::new(&parsed.program, kernel, parsed.session.tracked()).sites().to_vec())
        });
        let (parsed, sites) = (parsed.clone(), sites.unwrap_or_default());
        let tally = Arc::new(Tally { parsed, kernel, sites, unsent: Mutex::default() });
        let mut tallies = self.0.lock();
        tallies.retain(|tally| tally.strong_count() > 0);
        tallies.push(Arc::downgrade(&tally));
        Some(tally)
    }

    pub fn send_the_rest(&self) {
        let tallies: Vec<_> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        tallies.iter().for_each(|tally| tally.send(&mut tally.unsent.lock()));
    }
}

impl Tally {
    pub fn add(&self, effort: Effort) {
        self.unsent.lock().effort += effort;
    }

    pub fn count_launch(&self, judgement: &Judgement, is_twin: bool) {
        let (verdict, relief) = (&judgement.proof, judgement.relief.as_ref());
        self.parsed.session.settle_at_exit();
        let unsent = &mut *self.unsent.lock();
        unsent.effort.instrumented_launches += u64::from(is_twin);
        unsent.effort.proved_launches += u64::from(!is_twin);
        unsent.effort.settled_launches += u64::from(!is_twin && relief.is_some());
        if is_twin || relief.is_some() {
            let is_same = |(known, own, _): &&mut (Outcome, Option<Arc<Relief>>, u64)| {
                says_the_same(known, verdict)
                    && own.as_ref().map(Arc::as_ptr) == relief.map(Arc::as_ptr)
            };
            match unsent.verdicts.iter_mut().find(is_same) {
                Some((.., launches)) => *launches += 1,
                None => unsent.verdicts.push((verdict.clone(), relief.cloned(), 1)),
            }
        }
        if let Ok(proof) = verdict {
            let parameters = self.parsed.program.parameters_of(self.kernel);
            let contents =
                judgement.unwritten.iter().map(|&index| Site::Contents(parameters[index]));
            let contents =
                contents.filter(|site| proof.doubts.binary_search_by_key(site, |it| it.0).is_err());
            let enumerated = proof.enumerated.iter().map(|&site| (site, Way::Enumeration));
            for cleared in enumerated.chain(contents.map(|site| (site, Way::Footprint))) {
                *unsent.cleared.entry(cleared).or_default() += 1;
            }
        }
        unsent.launches_ever += 1;
        let count = unsent.launches_ever;
        if count <= FIRST_LAUNCHES
            || count.is_power_of_two()
            || count.is_multiple_of(LARGEST_INSTALMENT)
            || unsent.verdicts.len() > VERDICTS_KEPT
        {
            self.send(unsent);
        }
    }

    fn locate(&self, tokens: TokenRange) -> Location {
        let mut location = self.parsed.locate(self.parsed.program.tokens.span(tokens));
        // A line that was translated from SPIR-V holds its column.
        location.snippet.take_if(|line| clsan_spirv::original_column(&line.text, 0).is_none());
        location
    }

    fn send(&self, unsent: &mut Unsent) {
        let (program, effort) = (&self.parsed.program, std::mem::take(&mut unsent.effort));
        if effort == Effort::default() {
            return;
        }
        let function = &program[self.kernel];
        let declaration = function.definition.as_ref().map_or(0, |body| body.declaration);
        let name = TokenRange::single(function.declarations[declaration].name_token);
        let mut doubts = Vec::new();
        for (verdict, relief, launches) in unsent.verdicts.drain(..) {
            let mut doubt = |site: Option<Site>, tokens, reason: &str| {
                let (location, reason) = (self.locate(tokens), reason.to_owned());
                let is_settled = relief.as_ref().is_some_and(|relief| {
                    let rest = &relief.rest.doubts;
                    site.map_or(rest.is_empty(), |site| {
                        rest.binary_search_by_key(&site, |doubt| doubt.0).is_err()
                    })
                });
                let site =
                    site.and_then(|site| self.sites.binary_search(&site).ok()).map(|at| at as u64);
                doubts.push(Doubt {
                    site,
                    location,
                    reason,
                    launches,
                    settled: u64::from(is_settled) * launches,
                });
            };
            match &verdict {
                Err(reason) => doubt(None, name, reason),
                Ok(proof) => match &**proof {
                    &Proof { obstacle: Some((tokens, why)), .. } => {
                        doubt(None, tokens, why.reason())
                    }
                    proof => proof.doubts.iter().for_each(|(site, why)| {
                        doubt(Some(*site), site.tokens(program), why.reason());
                    }),
                },
            }
        }
        let cleared = |((site, way), launches): ((Site, _), _)| {
            let (number, location) =
                (self.sites.binary_search(&site).ok()?, self.locate(site.tokens(program)));
            Some(Cleared { site: number as u64, location, way, launches })
        };
        self.parsed.session.send(&Event::Stats(Box::new(KernelStats {
            kernel: program.name(function.name).to_owned(),
            location: self.locate(name),
            sites: self.sites.len() as u64,
            effort,
            doubts,
            cleared: std::mem::take(&mut unsent.cleared).into_iter().filter_map(cleared).collect(),
        })));
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        if self.parsed.session.owns_launches() {
            self.send(&mut self.unsent.lock());
        }
    }
}
