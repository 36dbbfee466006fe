//! Keeps a kernel whose launches never repeat from spending the run in the prover.
//!
//! Each kernel has an allowance in steps, so that most runs make the same proofs and the same
//! twins every time. Beyond that, all kernels draw on a small share of the time that passes.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// About what compiling a small twin would cost instead.
const ALLOWANCE: u64 = 2 * clsan_prove::BUDGET;
/// What a proof costs however short it is, mostly for its thread.
const STEPS_TO_START: u64 = 10_000;
/// A kernel that is slow to prove is slow to compile too, so it still gets this many proofs.
const LEAST_PROOFS: u64 = 32;
/// After a proof on the shared time, there is none for this many times as long.
const REST: u32 = 50;

static RESTING_UNTIL: Mutex<Option<Instant>> = Mutex::new(None);

#[derive(Default)]
pub struct Budget {
    steps: u64,
}

impl Budget {
    pub fn allows_a_proof(&self) -> bool {
        self.steps < ALLOWANCE || RESTING_UNTIL.lock().is_none_or(|end| end <= Instant::now())
    }

    /// `is_useful` says that they met no obstacle.
    pub fn charge(&mut self, proofs: u64, steps: u64, time: Duration, is_useful: bool) {
        if self.steps >= ALLOWANCE {
            *RESTING_UNTIL.lock() = Some(Instant::now() + time * REST);
        }
        let most = if is_useful { ALLOWANCE / LEAST_PROOFS } else { ALLOWANCE };
        self.steps += steps.saturating_add(proofs * STEPS_TO_START).min(most);
    }
}
