//! What a clean launch can settle, and what another must have in common with it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use clsan_instrument::{Ranges, Site};
use clsan_prove::{Clearance, Proof};

/// An attempt may cost a copy of the launch's marks.
pub const ATTEMPTS: u8 = 4;
/// A twin with fewer checks, or a look at the data, pays once this many work-items could have gained by it.
pub const WORTHWHILE_WORK: u64 = 1 << 20;

/// Stands for all that two launches must have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Likeness {
    pub(super) digest: [u8; 32],
    pub rests_on_data: bool,
}

/// For each argument, the bytes that were unwritten and that the launch writes.
pub type Fills = Arc<[Ranges]>;

/// A clearance, as the layer uses it.
pub struct Relief {
    pub clearance: Clearance,
    pub rest: Arc<Proof>,
    /// The arguments whose unwritten bytes it is about.
    pub filled: Vec<usize>,
    /// The arguments whose data steers its sites.
    pub steering: Vec<usize>,
    /// Of its sites.
    digest: [u8; 32],
}

struct Digest(blake3::Hasher);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the whole digest is taken instead")
    }
}

pub fn digest(value: impl Hash) -> [u8; 32] {
    let mut digest = Digest(blake3::Hasher::new());
    value.hash(&mut digest);
    digest.0.finalize().into()
}

impl Relief {
    /// `parameters` are the sites of the kernel's parameters.
    pub fn new(clearance: Clearance, parameters: &[Site]) -> Self {
        let filled = (0..parameters.len())
            .filter(|&index| clearance.sites.binary_search(&parameters[index]).is_ok());
        Self {
            rest: clearance.rest.clone().into(),
            filled: filled.collect(),
            steering: (0..parameters.len())
                .filter(|&it| clearance.rests_on_contents_of(it))
                .collect(),
            digest: digest(&clearance.sites),
            clearance,
        }
    }

    pub fn likeness(&self, launch: impl Hash) -> Likeness {
        Likeness { digest: digest((self.digest, launch)), rests_on_data: !self.steering.is_empty() }
    }
}

pub enum Lookup {
    Settled(Fills),
    Open,
    /// No more such launches are tried.
    Closed,
}

impl Lookup {
    /// `Err` holds the attempts that are left.
    pub(super) fn attempt(known: &mut Result<Fills, u8>) -> Self {
        match known {
            Ok(fills) => Self::Settled(fills.clone()),
            Err(0) => Self::Closed,
            Err(left) => {
                *left -= 1;
                Self::Open
            }
        }
    }
}
