//! SVM that the application has freed and the driver has not, so that nothing else gets its address.

use std::collections::VecDeque;

use clsan_cl::Handle;
use parking_lot::Mutex;

use super::Ticket;
use crate::memory::FREED_KEPT;
use crate::{api, entry};

const MOST_BYTES: u64 = 256 << 20;

/// The oldest first.
static HELD: Mutex<VecDeque<Ticket>> = Mutex::new(VecDeque::new());

impl Ticket {
    /// Takes the place of the driver's free.
    pub fn quarantine(self) {
        self.mark_freed();
        let is_large = self.size > MOST_BYTES;
        if !api::is_held(self.context) || is_large && !self.is_on_cpu {
            return self.free();
        }
        if is_large {
            self.discard_pages();
        }
        let mut held = HELD.lock();
        let mut room = MOST_BYTES.saturating_sub(self.size);
        let fits = |old: &&Self| room.checked_sub(old.size).map(|left| room = left).is_some();
        let kept = held.iter().rev().take(FREED_KEPT - 1).take_while(fits).count();
        let oldest = ..held.len() - kept;
        let evicted: Vec<_> = held.drain(oldest).collect();
        held.push_back(self);
        drop(held);
        evicted.into_iter().for_each(Self::free);
    }

    /// Keeps the addresses, and gives the memory back to the system.
    fn discard_pages(self) {
        const LARGEST_PAGE: u64 = 1 << 16;
        let start = self.base.next_multiple_of(LARGEST_PAGE);
        let length = (self.base + self.size - start) / LARGEST_PAGE * LARGEST_PAGE;
        let pages = std::ptr::with_exposed_provenance_mut(start as usize);
        // SAFETY: the pages lie inside an allocation whose contents nobody may use any more.
        unsafe { libc::madvise(pages, length as usize, libc::MADV_DONTNEED) };
    }

    fn free(self) {
        self.end();
        let pointer = std::ptr::with_exposed_provenance_mut(self.base as usize);
        // SAFETY: the application has asked for just this call, and the context is alive.
        let free = |free: unsafe extern "C" fn(_, _)| unsafe { free(self.context.raw(), pointer) };
        entry::as_clsan(|| self.api.table().clSVMFree.map(free));
    }
}

/// Frees those of one context, or all. Returns whether there were any.
pub fn empty(context: Option<Handle>) -> bool {
    let mut held = HELD.lock();
    let is_due = |ticket: &Ticket| context.is_none_or(|context| context == ticket.context);
    let (due, others): (VecDeque<_>, _) = held.iter().copied().partition(is_due);
    *held = others;
    drop(held);
    due.iter().copied().for_each(Ticket::free);
    !due.is_empty()
}
