//! Which bytes of a buffer, an image or an SVM allocation have been written.
//!
//! The host knows that exactly until a twin writes to the memory. From then on the device has a mark
//! for each byte, and the host only knows which may be unwritten. Once none is, the marks go.

use std::ops::Range;
use std::sync::Arc;

use clsan_cl::Handle;
use clsan_instrument::{Ranges, buffer_marks};
use clsan_report::Check;
use parking_lot::Mutex;

use super::imprint::Imprint;
use super::marks::{FEW_PARTS, InOrderQueue, MOST_PARTS, Marks, Writers};
use super::pool::{Claim, Holder, Shadow, Shadows};
use crate::base::{Device, Target, unchecked};

/// Some of the bytes of one allocation.
#[derive(Clone)]
pub struct Piece {
    contents: Arc<Contents>,
    bytes: Range<u64>,
}

struct Contents {
    size: u64,
    state: Mutex<State>,
}

struct State {
    shadows: &'static Shadows,
    unwritten: Ranges,
    marks: Option<Arc<Marks>>,
    /// It counts as written for good.
    is_abandoned: bool,
    is_noted: bool,
    /// The twins that have used the marks, and how many must have before those are read again.
    launches: u64,
    next_review: u64,
    /// A copy into the marks may be under way.
    is_being_copied_to: bool,
    claim: Option<Claim>,
}

/// A launch's hold on some marks.
pub struct Lease {
    contents: Arc<Contents>,
    marks: Arc<Marks>,
    bytes: Range<u64>,
    may_write: bool,
    /// Nothing had changed the marks before.
    is_first: bool,
}

impl Holder for Contents {
    fn let_go(&self) {
        if let Some(mut state) = self.state.try_lock().filter(|state| state.marks.is_some()) {
            state.lose("the application needed the room of its shadow memory");
        }
    }
}

impl State {
    /// Says that unwritten memory goes unchecked from now on.
    fn report_loss(&self, reason: &str) {
        self.shadows.session.report_repeatedly(&unchecked(format!(
            "a buffer is no longer checked for uninitialized values: {reason}"
        )));
    }

    fn is_followed(&self) -> bool {
        !self.is_abandoned && !self.shadows.is_blind()
    }

    fn lose(&mut self, reason: &str) {
        self.report_loss(reason);
        (self.unwritten, self.marks) = Default::default();
    }

    /// Gives it marks, unless it has them. `Err` says why it cannot have any.
    fn marks_on(
        &mut self,
        contents: &Arc<Contents>,
        target: Target,
        device: &Device,
    ) -> Result<Arc<Marks>, String> {
        let bytes = buffer_marks::bytes_for(contents.size);
        match &self.marks {
            Some(marks) if marks.target.device == target.device => return Ok(marks.clone()),
            Some(_) => return Err("it is used on more than one device".into()),
            None if bytes > self.shadows.room_left(device).min(device.largest_buffer) => {
                return Err(format!("its shadow memory of {bytes} bytes does not fit the device"));
            }
            None => {}
        }
        let marks =
            Marks::new(self.shadows, target, contents.size, &self.unwritten).map_err(|error| {
                format!("its shadow memory of {bytes} bytes cannot be made ({error})")
            })?;
        if !std::mem::replace(&mut self.is_noted, true) {
            self.shadows.note_holder(contents);
        }
        (self.launches, self.next_review) = (0, 1);
        Ok(self.marks.insert(marks.into()).clone())
    }

    fn unwrite(&mut self, parts: impl IntoIterator<Item = Range<u64>>) {
        parts.into_iter().for_each(|part| self.unwritten.add(part));
        self.shadows.objects.advance_generation();
    }
}

impl Piece {
    /// The `size` of an image is in texels, which then stand for bytes everywhere here.
    pub fn of_new(shadows: &'static Shadows, size: u64, bytes: u64, is_written: bool) -> Self {
        let state = State {
            shadows,
            unwritten: (0..if is_written { 0 } else { size }).into(),
            marks: None,
            is_abandoned: !shadows.session.is_on(Check::Uninit),
            is_noted: false,
            launches: 0,
            next_review: 1,
            is_being_copied_to: false,
            claim: Some(shadows.claim_for_application(bytes)),
        };
        Self { contents: Arc::new(Contents { size, state: state.into() }), bytes: 0..size }
    }

    /// `None` unless it is all inside.
    pub fn part(&self, offset: u64, size: u64) -> Option<Self> {
        let start = self.bytes.start.checked_add(offset)?;
        let end = start.checked_add(size).filter(|&end| end <= self.bytes.end)?;
        Some(Self { contents: self.contents.clone(), bytes: start..end })
    }

    pub fn start(&self) -> u64 {
        self.bytes.start
    }

    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    pub fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.contents, &other.contents)
    }

    fn unwritten_parts(&self, state: &State) -> Vec<Range<u64>> {
        state.unwritten.within(self.bytes.clone()).filter(|_| state.is_followed()).collect()
    }

    /// Counted from its start.
    pub fn possibly_unwritten(&self) -> Ranges {
        let (state, start) = (self.contents.state.lock(), self.bytes.start);
        if state.unwritten.is_empty() {
            return Ranges::default();
        }
        self.unwritten_parts(&state)
            .into_iter()
            .map(|part| part.start - start..part.end - start)
            .collect()
    }

    /// Each part takes a command of ours if there are marks on the device.
    pub fn can_note_cheaply(&self, written: &Ranges) -> bool {
        written.parts().len() <= FEW_PARTS || !self.has_marks()
    }

    pub fn has_marks(&self) -> bool {
        self.contents.state.lock().marks.is_some()
    }

    /// The unwritten parts, counted from its start. No launch may be writing to it.
    pub fn never_written(&self) -> Vec<Range<u64>> {
        let (state, start) = (self.contents.state.lock(), self.bytes.start);
        let exactly = |part: Range<u64>| match &state.marks {
            Some(marks) => marks.unwritten_in(part).unwrap_or_default(),
            None => vec![part],
        };
        let parts = self.unwritten_parts(&state).into_iter().flat_map(exactly).take(MOST_PARTS);
        parts.map(|part| part.start - start..part.end - start).collect()
    }

    /// The unwritten parts, counted from its start, unless only the device knows them.
    pub fn exactly_unwritten(&self) -> Option<Ranges> {
        let has_marks = self.has_marks();
        Some(self.possibly_unwritten()).filter(|parts| parts.is_empty() || !has_marks)
    }

    pub fn is_written(&self) -> bool {
        let state = self.contents.state.lock();
        !(state.is_followed() && state.unwritten.meets(self.bytes.clone()))
    }

    /// The whole allocation can be written in ways that clsan does not see.
    pub fn abandon(&self) {
        let mut state = self.contents.state.lock();
        state.is_abandoned = true;
        let marks = state.marks.take();
        drop(state);
        drop(marks);
    }

    /// The application has freed the whole allocation.
    pub fn free(&self) {
        self.abandon();
        self.contents.state.lock().claim = None;
    }

    /// The application's next command on `queue` writes these bytes, counted from the piece's start.
    pub fn write(&self, rows: impl IntoIterator<Item = Range<u64>>, queue: Option<InOrderQueue>) {
        let (mut state, mut news) = (self.contents.state.lock(), Vec::new());
        for row in rows.into_iter().filter_map(|row| self.part(row.start, row.end - row.start)) {
            news.extend(row.unwritten_parts(&state));
            state.unwritten.remove(row.bytes);
            if state.unwritten.is_empty() {
                break;
            }
        }
        let Some(marks) = state.marks.clone() else { return };
        if state.unwritten.is_empty() {
            state.marks = None;
        }
        // A launch that was enqueued earlier may yet run later.
        match (Arc::strong_count(&marks) > 1).then(|| marks.clear(&news, queue)) {
            None | Some(Ok(true)) => {}
            Some(Ok(false)) => state.lose("it was written in a callback, where clsan may not wait"),
            Some(Err(error)) => {
                state.lose(&format!("its shadow memory cannot be updated ({error})"))
            }
        }
    }

    pub fn write_all(&self, queue: Option<InOrderQueue>) {
        self.write(std::iter::once(0..self.size()), queue);
    }

    /// The application's next command on `queue` copies `source` here, once the `waits` have ended.
    pub fn copy_from(&self, source: &Self, queue: Option<InOrderQueue>, waits: &[Handle]) {
        let (parts, their_marks) = {
            let state = source.contents.state.lock();
            (source.unwritten_parts(&state), state.marks.clone())
        };
        let own_marks = self.contents.state.lock().marks.clone();
        if parts.is_empty() || self.contents.state.lock().is_abandoned {
            return self.write_all(queue);
        }
        if let Some(target) = their_marks.or(own_marks).map(|marks| marks.target)
            && let Err(reason) = self.copy_marks(source, target, queue, waits)
        {
            self.contents.state.lock().report_loss(&reason);
            return self.write_all(queue);
        }
        let moved = |at: u64| at - source.bytes.start + self.bytes.start;
        let mut state = self.contents.state.lock();
        state.unwritten.remove(self.bytes.clone());
        state.unwrite(parts.into_iter().map(|part| moved(part.start)..moved(part.end)));
    }

    fn copy_marks(
        &self,
        source: &Self,
        target: Target,
        queue: Option<InOrderQueue>,
        waits: &[Handle],
    ) -> Result<(), String> {
        let on = queue.and_then(|queue| queue.on(target.device));
        let on = on.ok_or("it is copied to on an out-of-order queue, or by another device")?;
        let device = Device::of(target);
        let from = source.contents.state.lock().marks_on(&source.contents, target, &device)?;
        let mut state = self.contents.state.lock();
        let to = state.marks_on(&self.contents, target, &device)?;
        state.is_being_copied_to = true;
        to.note_writer(queue);
        to.copy(self.bytes.clone(), (&from, source.bytes.start), on, waits)
            .map_err(|error| format!("its shadow memory cannot be copied ({error})"))
    }

    /// The marks for a launch, if any byte may be unwritten. One that `may_unwrite` stores unset values.
    pub fn lease(
        &self,
        target: Target,
        device: &Device,
        queue: Option<InOrderQueue>,
        may_write: bool,
        may_unwrite: bool,
    ) -> Option<Lease> {
        let mut state = self.contents.state.lock();
        self.unwritten_parts(&state).first()?;
        let marks = state
            .marks_on(&self.contents, target, device)
            .map_err(|reason| state.lose(&reason))
            .ok()?;
        if may_unwrite && self.unwritten_parts(&state) != [self.bytes.clone()] {
            state.unwrite([self.bytes.clone()]);
        }
        (state.launches, state.is_being_copied_to) = (state.launches + 1, false);
        let writers = if may_write { marks.note_writer(queue) } else { *marks.writers.lock() };
        let (contents, bytes, is_first) =
            (self.contents.clone(), self.bytes.clone(), writers == Writers::Nobody);
        Some(Lease { contents, marks, bytes, may_write, is_first })
    }
}

impl Lease {
    pub fn shadow(&self) -> &Shadow {
        &self.marks.shadow
    }

    /// Call it right after the launch's enqueue, to learn later what that alone has written. `None` if
    /// the marks had other writers before, or there is no room.
    pub fn imprint(&self, device: &Device, queue: Option<InOrderQueue>) -> Option<Imprint> {
        let shadows = Some(self.contents.state.lock().shadows).filter(|_| self.is_first)?;
        if !self.may_write {
            return Some(Imprint::untouched(&self.marks));
        }
        let bytes = buffer_marks::bytes_for(self.bytes.end - self.bytes.start);
        let queue = queue.filter(|_| bytes <= shadows.room_left(device))?;
        Some(Imprint::of(
            &self.marks,
            self.marks.snapshot(shadows, self.bytes.clone(), queue).ok()?,
            self.bytes.start,
        ))
    }

    /// Call it once the launch has ended. If no other is under way, it learns what they have written,
    /// ever more rarely while that is not all.
    pub fn end(self) {
        let Self { contents, marks, .. } = self;
        let mut state = contents.state.lock();
        let is_idle = state.marks.as_ref().is_some_and(|own| Arc::ptr_eq(own, &marks))
            && Arc::strong_count(&marks) == 2;
        if !is_idle || state.is_being_copied_to || state.launches < state.next_review {
            return;
        }
        state.next_review = state.launches + state.launches.div_ceil(4);
        for part in state.unwritten.parts().iter().take(FEW_PARTS).cloned().collect::<Vec<_>>() {
            let run = marks.written_run(part.clone()).unwrap_or(0);
            state.unwritten.remove(part.start..part.start + run);
        }
        if state.unwritten.is_empty() {
            state.marks = None;
        }
    }
}
