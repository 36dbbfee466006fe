//! The twins that have been enqueued and not seen to end, so that clsan can name them after a crash.
//!
//! They are noted in shared memory, since an event for each launch would cost too much.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

use memmap2::MmapRaw;

const SLOTS: usize = 256;
const NAME_BYTES: usize = 252;

#[repr(C)]
struct Slot {
    /// Zero while the slot is free.
    pid: AtomicU32,
    /// Ends at a NUL, unless it fills the room.
    kernel: [AtomicU8; NAME_BYTES],
}

pub struct RunningTwins(MmapRaw);

/// Holds a slot until it is dropped.
pub struct RunningTwin<'a>(&'a Slot);

impl RunningTwins {
    pub(super) const BYTES: usize = size_of::<[Slot; SLOTS]>();

    pub(super) fn new(mapping: MmapRaw) -> Self {
        assert!(mapping.len() >= Self::BYTES);
        Self(mapping)
    }

    fn slots(&self) -> &[Slot; SLOTS] {
        // SAFETY: the mapping is page-aligned and long enough, and a slot is nothing but atomics.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// `None` if there is no room.
    pub fn add(&self, pid: u32, kernel: &str) -> Option<RunningTwin<'_>> {
        let claim = |slot: &&Slot| {
            slot.pid.load(Relaxed) == 0
                && slot.pid.compare_exchange(0, pid, AcqRel, Relaxed).is_ok()
        };
        let slot = self.slots().iter().find(claim)?;
        let bytes = kernel.bytes().chain([0]);
        slot.kernel.iter().zip(bytes).for_each(|(place, byte)| place.store(byte, Relaxed));
        Some(RunningTwin(slot))
    }

    /// Each with the id of its process.
    pub fn kernels(&self) -> impl Iterator<Item = (u32, String)> {
        self.slots().iter().filter_map(|slot| {
            let pid = Some(slot.pid.load(Acquire)).filter(|&pid| pid != 0)?;
            let bytes = slot.kernel.iter().map(|byte| byte.load(Relaxed));
            let name: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
            Some((pid, String::from_utf8_lossy(&name).into_owned()))
        })
    }
}

impl Drop for RunningTwin<'_> {
    fn drop(&mut self) {
        self.0.pid.store(0, Release);
    }
}
