//! The launch prover: which sites of a kernel are safe, given one launch's arguments and sizes.
//!
//! Internal to clsan: this API may change in any release.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::exit)]

mod launch;
mod proof;

use clsan_analysis::{Reach, Site};
use clsan_lang::{FunctionId, Program, TokenRange};

pub use launch::{Argument, Group, Launch, Memory, NdRange};
pub use proof::{Doubt, Proof};

/// The steps that a kernel's first proof deserves: far cheaper than compiling a twin.
pub const BUDGET: u64 = 2_000_000;

/// What is known of one kernel before any launch. Make it and use it on a large stack.
pub struct Prover {
    kernel: FunctionId,
    sites: Vec<Site>,
}

impl Prover {
    pub fn new(program: &Program, kernel: FunctionId) -> Self {
        Self { kernel, sites: clsan_analysis::sites(program, &Reach::of(program, &[kernel])) }
    }

    /// Sorted.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The budget counts steps, not time, so that the same launch always gets the same twin.
    pub fn prove(&self, program: &Program, _launch: &Launch, _budget: u64) -> Proof {
        let name = TokenRange::single(program[self.kernel].declarations[0].name_token);
        Proof {
            doubts: self.sites.iter().map(|&site| (site, Doubt::Unsupported)).collect(),
            obstacle: Some((name, Doubt::Unsupported)),
            steps: 0,
        }
    }
}
