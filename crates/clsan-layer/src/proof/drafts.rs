//! When a launch is so short that its twin is not worth optimizing.
//!
//! PoCL compiles a *draft* in a half to a fifth of the time, and runs it about four times as slowly. A
//! kernel gets drafts until they may have cost as much time as they saved.

use clsan_prove::Launch;

/// In expressions evaluated, by all the launches of a kernel. That is a second or two.
const TOTAL_EFFORT: u64 = 1 << 30;
const LARGEST_EFFORT: u64 = TOTAL_EFFORT / 4;
/// What an estimate takes, and what any launch does, in the same unit.
const ESTIMATING: u64 = TOTAL_EFFORT / 128;
const LAUNCHING: u64 = 1 << 16;
/// A launch that repeats is likely to go on repeating, so it counts this many times.
const WEIGHTS: [u64; 3] = [1, 8, 64];

#[derive(Default)]
pub struct Drafts {
    spent: u64,
    /// With its effort.
    latest: Option<(Launch, u64)>,
    repeats: usize,
}

impl Drafts {
    /// Call it once for each launch of a twin. After the first "no", that is always the answer.
    pub fn will_do_for(&mut self, launch: &Launch, estimate: impl FnOnce() -> Option<u64>) -> bool {
        if self.spent >= TOTAL_EFFORT {
            return false;
        }
        let effort = match &self.latest {
            Some((known, effort)) if known == launch => {
                self.repeats = (self.repeats + 1).min(WEIGHTS.len() - 1);
                *effort
            }
            _ => {
                (self.spent, self.repeats) = (self.spent + ESTIMATING, 0);
                let effort = estimate().filter(|&it| it <= LARGEST_EFFORT).unwrap_or(TOTAL_EFFORT);
                self.latest.insert((launch.clone(), effort)).1
            }
        };
        self.spent += effort * WEIGHTS[self.repeats] + LAUNCHING;
        self.spent < TOTAL_EFFORT
    }
}
