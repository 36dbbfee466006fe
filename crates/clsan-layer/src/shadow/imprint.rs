//! What one launch has written, apart from those that follow it.

use std::sync::{Arc, Weak};

use clsan_cl::Owned;
use clsan_instrument::Ranges;
use opencl_sys as cl;

use super::marks::{MOST_PARTS, Marks, Writers};

pub struct Imprint {
    /// The launch's lease keeps them alive.
    original: Weak<Marks>,
    /// Of a launch that may write, with the event after which it is complete.
    copy: Option<(Marks, Owned)>,
    /// Of the argument, among the marks.
    start: u64,
}

impl Imprint {
    pub(super) fn untouched(original: &Arc<Marks>) -> Self {
        Self { original: Arc::downgrade(original), copy: None, start: 0 }
    }

    pub(super) fn of(original: &Arc<Marks>, copy: (Marks, Owned), start: u64) -> Self {
        Self { original: Arc::downgrade(original), copy: Some(copy), start }
    }

    /// Which of the bytes that were `unwritten` the launch has written. Call it once that has ended.
    pub fn filled(&self, unwritten: &Ranges) -> Option<Ranges> {
        // A command on another queue may have run at the same time.
        let original =
            self.original.upgrade().filter(|marks| *marks.writers.lock() != Writers::Unordered)?;
        let Some((copy, event)) = &self.copy else { return Some(Ranges::default()) };
        let has_ended = original.target.api.event_status(event.handle()) == Ok(cl::CL_COMPLETE);
        let (start, length) = (self.start, unwritten.parts().last().map_or(0, |part| part.end));
        let left = has_ended.then(|| copy.unwritten_in(start..start + length))?.ok()?;
        let (mut filled, is_whole) = (unwritten.clone(), left.len() < MOST_PARTS);
        left.into_iter().for_each(|part| filled.remove(part.start - start..part.end - start));
        is_whole.then_some(filled)
    }
}
