//! A buffer on the device with a mark for each byte that has not been written.

use std::ops::Range;
use std::sync::Arc;

use clsan_cl::{Handle, Owned, Result};
use clsan_instrument::Ranges;
use clsan_instrument::buffer_marks::{self, PER_BYTE};
use parking_lot::Mutex;

use super::mover::Move;
use super::pool::{Shadow, Shadows};
use crate::base::{OwnQueue, Target, is_in_callback};

/// Marks with more unwritten parts than this are made on the host.
pub const FEW_PARTS: usize = 16;
/// Of one buffer in a capture. The rest counts as written.
pub const MOST_PARTS: usize = 1 << 16;
/// In marks.
const FIRST_READ: u64 = 1 << 17;
const LARGEST_READ: u64 = 1 << 26;

/// One of the application's, on which a command ends before the next one starts.
#[derive(Clone, Copy)]
pub struct InOrderQueue {
    pub handle: Handle,
    pub device: Handle,
}

impl InOrderQueue {
    pub(super) fn on(self, device: Handle) -> Option<Handle> {
        (self.device == device).then_some(self.handle)
    }
}

/// The commands that have been given some marks to change.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Writers {
    #[default]
    Nobody,
    /// They are all on this queue.
    InOrder(Handle),
    Unordered,
}

pub struct Marks {
    pub shadow: Shadow,
    pub target: Target,
    pub writers: Mutex<Writers>,
    /// The numbers of the first mark, and of the one after the last. A snapshot's do not start at zero.
    numbers: Range<u64>,
    queue: Arc<OwnQueue>,
}

impl Marks {
    /// They are complete on return, since any queue may be the next to use them.
    pub fn new(
        shadows: &'static Shadows,
        target: Target,
        size: u64,
        unwritten: &Ranges,
    ) -> Result<Self> {
        let (api, queue) = (target.api, target.own_queue()?);
        let shadow = if unwritten.parts().len() > FEW_PARTS || is_in_callback() {
            shadows.allocate_with(target, &buffer_marks::pack(size, unwritten))?
        } else {
            let shadow = shadows.allocate(target, buffer_marks::bytes_for(size))?;
            let fill = |byte, bytes| api.fill(queue.handle(), shadow.handle(), byte, bytes);
            let mut others = Ranges::from(0..shadow.bytes());
            for (whole, edges) in unwritten.parts().iter().map(buffer_marks::bytes_of) {
                let edges = edges.map(|at| (buffer_marks::byte(at, unwritten), at..at + 1));
                for (byte, bytes) in edges.chain((!whole.is_empty()).then_some((u8::MAX, whole))) {
                    others.remove(bytes.clone());
                    fill(byte, bytes)?;
                }
            }
            others.parts().iter().try_for_each(|bytes| fill(0, bytes.clone()))?;
            api.finish(queue.handle())?;
            shadow
        };
        Ok(Self { shadow, target, writers: Mutex::default(), numbers: 0..size, queue })
    }

    /// Returns the writers before this one.
    pub fn note_writer(&self, queue: Option<InOrderQueue>) -> Writers {
        let (mut writers, own) = (
            self.writers.lock(),
            queue.map_or(Writers::Unordered, |it| Writers::InOrder(it.handle)),
        );
        let all = if [Writers::Nobody, own].contains(&writers) { own } else { Writers::Unordered };
        std::mem::replace(&mut writers, all)
    }

    /// The bytes of the shadow that hold any of these marks.
    fn holding(&self, marks: &Range<u64>) -> Range<u64> {
        let first = self.numbers.start;
        (marks.start - first) / PER_BYTE..(marks.end - first).div_ceil(PER_BYTE)
    }

    /// The same, if they hold no others.
    fn holding_only(&self, marks: &Range<u64>) -> Option<Range<u64>> {
        let is_edge = |at: u64| at.is_multiple_of(PER_BYTE) || at == self.numbers.end;
        (is_edge(marks.start) && is_edge(marks.end)).then(|| self.holding(marks))
    }

    /// A copy of those of `bytes` as they are after the commands that are on `queue` now, and the event of its end.
    pub fn snapshot(
        &self,
        shadows: &'static Shadows,
        bytes: Range<u64>,
        queue: InOrderQueue,
    ) -> Result<(Self, Owned)> {
        let (target, Range { start, end }) = (self.target, self.holding(&bytes));
        let shadow = shadows.allocate(target, end - start)?;
        let ends = [(self.shadow.handle(), start), (shadow.handle(), 0)];
        target.api.copy(queue.handle, ends, end - start, &[])?;
        let (writers, numbers) = (Mutex::default(), start * PER_BYTE..bytes.end);
        let copy = Self { shadow, target, writers, numbers, queue: self.queue.clone() };
        Ok((copy, target.api.marker(queue.handle)?))
    }

    /// Has the marks zeroed by the time the application's next command on `queue` ends.
    /// Returns false if that would take a wait, and none is allowed.
    pub fn clear(&self, parts: &[Range<u64>], queue: Option<InOrderQueue>) -> Result<bool> {
        let (api, ordered) =
            (self.target.api, queue.and_then(|queue| queue.on(self.target.device)));
        let (on, to) = (ordered.unwrap_or(self.queue.handle()), self.shadow.handle());
        self.note_writer(queue);
        for part in parts {
            let clearing = Move { to, marks: part.clone(), from: None, waits: &[] };
            match self.holding_only(part) {
                Some(bytes) => api.fill(on, to, 0, bytes)?,
                None => clearing.enqueue(self.target, &self.queue, on)?,
            }
        }
        match ordered {
            None if parts.is_empty() => Ok(true),
            None if is_in_callback() => api.flush(on).map(|()| false),
            None => api.finish(on).map(|()| true),
            Some(_) => Ok(true),
        }
    }

    /// Gives `bytes` the marks that `source` has from `start` on, once the `waits` have ended.
    pub fn copy(
        &self,
        bytes: Range<u64>,
        (source, start): (&Self, u64),
        queue: Handle,
        waits: &[Handle],
    ) -> Result<()> {
        let (from, to) = (source.shadow.handle(), self.shadow.handle());
        match self.holding_only(&bytes).filter(|_| start.is_multiple_of(PER_BYTE)) {
            Some(whole) => {
                let ends = [(from, start / PER_BYTE), (to, whole.start)];
                self.target.api.copy(queue, ends, whole.end - whole.start, waits)
            }
            None => {
                let copying = Move { to, marks: bytes, from: Some((from, start)), waits };
                copying.enqueue(self.target, &self.queue, queue)
            }
        }
    }

    /// Hands `visit` each of `bytes` that is unwritten, for as long as it returns true.
    fn read(&self, bytes: Range<u64>, mut visit: impl FnMut(u64) -> bool) -> Result<()> {
        let (mut start, mut packed) = (bytes.start, Vec::<u8>::new());
        while start < bytes.end {
            let length = (start - bytes.start).clamp(FIRST_READ, LARGEST_READ);
            let wanted = start..bytes.end.min(start + length);
            let (holding, queue) = (self.holding(&wanted), self.queue.handle());
            packed.resize((holding.end - holding.start) as usize, 0);
            self.target.api.read_at(queue, self.shadow.handle(), holding.start, &mut packed)?;
            let first = self.numbers.start + holding.start * PER_BYTE;
            let unwritten = buffer_marks::unpack(&packed).map(|at| first + at);
            if !unwritten.filter(|at| wanted.contains(at)).all(&mut visit) {
                break;
            }
            start = wanted.end;
        }
        Ok(())
    }

    /// The parts of `bytes` that are unwritten, up to [`MOST_PARTS`] of them.
    pub fn unwritten_in(&self, bytes: Range<u64>) -> Result<Vec<Range<u64>>> {
        let mut parts: Vec<Range<u64>> = Vec::new();
        self.read(bytes, |at| {
            match (parts.len(), parts.last_mut()) {
                (_, Some(last)) if last.end == at => last.end += 1,
                (MOST_PARTS, _) => return false,
                _ => parts.push(at..at + 1),
            }
            true
        })?;
        Ok(parts)
    }

    /// How many bytes from the start of `bytes` are written.
    pub fn written_run(&self, bytes: Range<u64>) -> Result<u64> {
        let mut end = bytes.end;
        self.read(bytes.clone(), |at| {
            end = at;
            false
        })?;
        Ok(end - bytes.start)
    }
}
