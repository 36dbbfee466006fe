//! The settled launches of one kernel that rest on what its buffers hold. They last for one run.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::likeness::{ATTEMPTS, Fills, Likeness, Lookup, WORTHWHILE_WORK};

/// Most data never comes back, so at this many all are forgotten.
const KEPT: usize = 1024;
/// This many launches are tried at once. Later ones only when their data is seen a second time.
const HOPEFUL_LOOKS: u64 = 2;
/// After this many launches in a row that were not settled, only a few after each power of two look.
const PATIENCE: u64 = 16;
const LOOKS_IN_A_ROW: u64 = 4;

#[derive(Default)]
pub struct ByData(Mutex<State>);

#[derive(Default)]
struct State {
    /// `Err` holds the attempts that are left.
    known: FxHashMap<Likeness, Result<Fills, u8>>,
    work_items: u64,
    looks: u64,
    misses: u64,
    has_news: bool,
}

impl ByData {
    /// Call it once for each launch. A look slows down the launches of other kernels that use the same buffers.
    pub fn is_worth_a_look(&self, work_items: u64) -> bool {
        let state = &mut *self.0.lock();
        state.work_items = state.work_items.saturating_add(work_items);
        if state.work_items < WORTHWHILE_WORK {
            return false;
        }
        state.misses += 1;
        let is_due =
            state.misses < PATIENCE || state.misses - (1 << state.misses.ilog2()) < LOOKS_IN_A_ROW;
        let looks = std::mem::take(&mut state.has_news) || is_due;
        state.looks += u64::from(looks);
        looks
    }

    pub(super) fn find(&self, likeness: Likeness) -> Lookup {
        let state = &mut *self.0.lock();
        if !state.known.contains_key(&likeness) {
            if state.known.len() >= KEPT {
                state.known.clear();
            }
            state.known.insert(likeness, Err(ATTEMPTS));
            if state.looks > HOPEFUL_LOOKS {
                return Lookup::Closed;
            }
        }
        let found = state.known.get_mut(&likeness).map_or(Lookup::Closed, Lookup::attempt);
        if matches!(found, Lookup::Settled(_)) {
            state.misses = 0;
        }
        found
    }

    pub(super) fn has(&self, likeness: Likeness) -> bool {
        matches!(self.0.lock().known.get(&likeness), Some(Ok(_)))
    }

    pub(super) fn add(&self, likeness: Likeness, fills: Fills) {
        let state = &mut *self.0.lock();
        state.known.insert(likeness, Ok(fills));
        state.has_news = true;
    }
}
