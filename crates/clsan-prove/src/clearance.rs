//! Which of a proof's doubts one clean, checked launch removes for the launches that are like it.

use clsan_analysis::Site;
use clsan_analysis::steering::{Inputs, Luck, Steering};
use clsan_lang::Program;

use crate::{Argument, Doubt, Group, Launch, Proof, Prover};

#[derive(Debug)]
pub struct Clearance {
    /// Sorted.
    pub sites: Vec<Site>,
    arguments: Inputs,
    /// The proof without those doubts.
    pub rest: Proof,
}

impl Clearance {
    /// Whether a clean launch settles its sites.
    pub fn holds_despite(&self, luck: Luck) -> bool {
        !self.sites.iter().any(|site| match site {
            Site::Race(_) => luck.stores_agreed,
            Site::Contents(_) | Site::Lane(_) | Site::Arithmetic(_) => luck.unset_was_read,
            _ => false,
        })
    }

    /// Whether its sites depend on what this argument's buffer holds. The kernel does not write to that.
    pub fn rests_on_contents_of(&self, argument: usize) -> bool {
        self.arguments.has(Inputs::contents(argument))
    }

    /// All of a launch that its sites depend on, apart from how its memory overlaps, what is unwritten,
    /// and the contents that it rests on.
    pub fn essence(&self, launch: &Launch) -> Launch {
        let mut essence = launch.clone();
        for (index, argument) in essence.arguments.iter_mut().enumerate() {
            if matches!(argument, Argument::Bytes(_))
                && !self.arguments.has(Inputs::argument(index))
            {
                *argument = Argument::Unknown;
            }
        }
        essence
    }

    /// Whether the host knows all that steers its sites. A driver may choose other groups for the original.
    pub fn can_describe(&self, prover: &Prover, launch: &Launch) -> bool {
        let is_unknown = |(index, argument): (usize, &Argument)| {
            *argument == Argument::Unknown && self.arguments.has(Inputs::argument(index))
        };
        !launch.arguments.iter().enumerate().any(is_unknown)
            && (matches!(launch.range.group, Group::Given(_)) || !prover.sees_groups)
    }
}

/// The sets of `doubted` sites that can be cleared together, the best first.
fn choices_among(doubted: &[Site], is_fixed: impl Fn(Site) -> bool) -> Vec<Vec<Site>> {
    let all = || doubted.iter().copied();
    // Two accesses race together.
    let are_races_fixed = all().filter(|site| matches!(site, Site::Race(_))).all(&is_fixed);
    let shadowed = |with_races: bool, with_contents: bool| {
        let is_cleared = |&site: &Site| match site {
            Site::Race(_) => with_races && are_races_fixed,
            Site::Contents(_) => with_contents && is_fixed(site),
            _ => false,
        };
        Vec::from_iter(all().filter(is_cleared))
    };
    // After a fault a twin may cut loops short, so the checks that contain faults go together or not at all.
    let best = if all().all(&is_fixed) { doubted.to_vec() } else { shadowed(true, true) };
    let mut choices = vec![shadowed(true, false), shadowed(false, true)];
    choices.retain(|sites| *sites != best);
    choices.insert(0, best);
    choices
}

impl Prover {
    /// The best first. The others are for launches that owe something to luck, or whose buffers change.
    /// Call it on a large stack.
    pub fn clearances(&self, program: &Program, proof: &Proof) -> Vec<Clearance> {
        let steering = self
            .steering
            .get_or_init(|| Steering::of(program, self.kernel, self.tracked, &self.sites));
        let doubted = || {
            proof.doubts.iter().map(|&(site, _)| site).filter(|site| !matches!(site, Site::Loop(_)))
        };
        let mut choices = Vec::new();
        for may_change in [Inputs::ANY_CONTENTS, Inputs::default()] {
            let is_fixed = |site| steering.arguments_of(site).is_some_and(|it| !it.has(may_change));
            for sites in choices_among(&Vec::from_iter(doubted()), is_fixed).into_iter().rev() {
                if !sites.is_empty() && !choices.contains(&sites) {
                    choices.insert(0, sites);
                }
            }
        }
        let clearance = |sites: Vec<Site>| {
            let arguments = sites
                .iter()
                .filter_map(|&site| steering.arguments_of(site))
                .fold(Inputs::default(), |all, own| all | own);
            let is_left = |(site, _): &(Site, Doubt)| sites.binary_search(site).is_err();
            let mut doubts: Vec<_> = proof.doubts.iter().copied().filter(is_left).collect();
            if sites.len() == doubted().count() {
                doubts.clear();
            }
            Clearance {
                arguments,
                rest: Proof { doubts, obstacle: None, enumerated: Vec::new(), steps: 0 },
                sites,
            }
        };
        choices.into_iter().map(clearance).collect()
    }
}
