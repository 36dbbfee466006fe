//! The launches of one kernel that were checked and clean, and so speak for those that are like them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use clsan_instrument::Ranges;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::by_data::ByData;
use super::likeness::{ATTEMPTS, Fills, Likeness, Lookup, WORTHWHILE_WORK, digest};
use crate::base::{Target, cache};
use crate::source::Parsed;

/// Beyond this many different launches of a kernel, a run settles no more.
const KEPT: usize = 1024;

pub struct Settlements {
    target: Target,
    parsed: Arc<Parsed>,
    kernel: String,
    /// `Err` holds the attempts that are left.
    known: Mutex<FxHashMap<Likeness, Result<Fills, u8>>>,
    /// Of the kernel, the device, the checks and clsan itself.
    identity: OnceLock<[u8; 32]>,
    work_without_relief: AtomicU64,
    pub by_data: ByData,
}

impl Settlements {
    pub fn new(target: Target, parsed: Arc<Parsed>, kernel: &str) -> Self {
        let (known, identity, work_without_relief, by_data) = Default::default();
        Self {
            target,
            parsed,
            kernel: kernel.into(),
            known,
            identity,
            work_without_relief,
            by_data,
        }
    }

    fn file_name(&self, likeness: Likeness) -> String {
        let identity = self.identity.get_or_init(|| {
            let settings = self.target.session.settings();
            let checks = (self.target.session.tracked(), settings.reports_uniform_writes);
            digest((
                self.parsed.fingerprint(),
                &self.kernel,
                self.target.identity(),
                checks,
                &settings.executable,
            ))
        });
        cache::key([identity, &likeness.digest])
    }

    /// A launch that finds it open counts as an attempt.
    pub fn find(&self, likeness: Likeness) -> Lookup {
        if likeness.rests_on_data {
            return self.by_data.find(likeness);
        }
        let mut known = self.known.lock();
        if known.len() >= KEPT && !known.contains_key(&likeness) {
            return Lookup::Closed;
        }
        let load = || {
            let bytes =
                self.target.session.cache.load_bytes(cache::SETTLED, &self.file_name(likeness))?;
            let parts: Vec<Vec<_>> = serde_json::from_slice(&bytes).ok()?;
            Some(parts.into_iter().map(Ranges::from_iter).collect())
        };
        Lookup::attempt(known.entry(likeness).or_insert_with(|| load().ok_or(ATTEMPTS)))
    }

    pub fn has(&self, likeness: Likeness) -> bool {
        self.by_data.has(likeness) || matches!(self.known.lock().get(&likeness), Some(Ok(_)))
    }

    pub fn add(&self, likeness: Likeness, fills: Fills) {
        if likeness.rests_on_data {
            return self.by_data.add(likeness, fills);
        }
        if let Ok(bytes) = serde_json::to_vec(&Vec::from_iter(fills.iter().map(Ranges::parts))) {
            self.target.session.cache.store_bytes(
                cache::SETTLED,
                &self.file_name(likeness),
                &bytes,
            );
        }
        self.known.lock().insert(likeness, Ok(fills));
    }

    /// For a launch that is settled only in part.
    pub fn is_worth_a_twin(&self, work_items: u64) -> bool {
        let own = work_items.min(WORTHWHILE_WORK);
        self.work_without_relief.fetch_add(own, Relaxed) + own >= WORTHWHILE_WORK
    }
}
