//! Which bytes of a buffer or an SVM allocation have been written.
//!
//! The host knows that exactly until a twin writes to the memory. From then on the device has a mark
//! for each byte, and the host only knows which may be unwritten. Once none is, the marks go.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use clsan_cl::{Handle, Owned, Result};
use clsan_instrument::Ranges;
use clsan_instrument::shadow::NEVER_WRITTEN;
use parking_lot::Mutex;

use super::room::{self, Claim, Holder, Shadow};
use crate::build::{Device, Target, reader};
use crate::launch::Queue;
use crate::session::{self, unchecked};
use crate::{entry, memory};

/// Marks with more unwritten parts than this are made on the host.
const FEW_PARTS: usize = 16;
/// Of one buffer in a capture. The rest counts as written.
const MOST_PARTS: usize = 1 << 16;
const FIRST_READ: u64 = 1 << 14;
const LARGEST_READ: u64 = 1 << 23;

/// Something that clsan cannot see may have written to any memory.
static IS_BLIND: AtomicBool = AtomicBool::new(false);

pub fn go_blind() {
    IS_BLIND.store(true, Relaxed);
}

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

struct Marks {
    shadow: Shadow,
    target: Target,
    /// Our own queue. Nothing on it waits for the application.
    queue: Arc<Owned>,
}

/// A launch's hold on some marks.
pub struct Lease {
    contents: Arc<Contents>,
    marks: Arc<Marks>,
}

/// Says that unwritten memory goes unchecked from now on.
fn report_loss(reason: &str) {
    session::report_repeatedly(&unchecked(format!(
        "a buffer is no longer checked for uninitialized values: {reason}"
    )));
}

impl Holder for Contents {
    fn let_go(&self) {
        if let Some(mut state) = self.state.try_lock().filter(|state| state.marks.is_some()) {
            state.lose("the application needed the room of its shadow");
        }
    }
}

impl State {
    fn lose(&mut self, reason: &str) {
        report_loss(reason);
        (self.unwritten, self.marks) = Default::default();
    }

    /// Gives it marks, unless it has them. `Err` says why it cannot have any.
    fn marks_on(
        &mut self,
        contents: &Arc<Contents>,
        target: Target,
        device: &Device,
    ) -> std::result::Result<Arc<Marks>, String> {
        match &self.marks {
            Some(marks) if marks.target.device == target.device => return Ok(marks.clone()),
            Some(_) => return Err("it is used on more than one device".into()),
            None if contents.size > room::left(device).min(device.largest_buffer) => {
                return Err(format!(
                    "its shadow of {} bytes does not fit the device",
                    contents.size
                ));
            }
            None => {}
        }
        let marks = Marks::new(target, contents.size, &self.unwritten).map_err(|error| {
            format!("its shadow of {} bytes cannot be made ({error})", contents.size)
        })?;
        if !std::mem::replace(&mut self.is_noted, true) {
            room::note_holder(contents);
        }
        (self.launches, self.next_review) = (0, 1);
        Ok(self.marks.insert(marks.into()).clone())
    }

    fn unwrite(&mut self, parts: impl IntoIterator<Item = Range<u64>>) {
        parts.into_iter().for_each(|part| self.unwritten.add(part));
        memory::end_era();
    }
}

impl Marks {
    /// They are complete on return, since any queue may be the next to use them.
    fn new(target: Target, size: u64, unwritten: &Ranges) -> Result<Self> {
        let (api, queue) = (target.api, reader(target)?);
        if unwritten.parts().len() > FEW_PARTS || entry::is_in_callback() {
            let mut all = vec![0; size as usize];
            for part in unwritten.parts() {
                all[part.start as usize..part.end as usize].fill(NEVER_WRITTEN);
            }
            return Ok(Self { shadow: Shadow::holding(target, &all)?, target, queue });
        }
        let (shadow, mut written) = (Shadow::new(target, size)?, Ranges::from(0..size));
        let (on, buffer) = (queue.handle(), shadow.handle());
        for part in unwritten.parts() {
            written.remove(part.clone());
            api.fill(on, buffer, NEVER_WRITTEN, part.clone())?;
        }
        written.parts().iter().try_for_each(|part| api.fill(on, buffer, 0, part.clone()))?;
        api.finish(on)?;
        Ok(Self { shadow, target, queue })
    }

    /// Has the marks zeroed by the time the application's next command on `queue` ends.
    /// Returns false if that would take a wait, and none is allowed.
    fn clear(&self, parts: &[Range<u64>], queue: Option<&Queue>) -> Result<bool> {
        let (api, ordered) =
            (self.target.api, queue.and_then(|queue| queue.in_order_on(self.target.device)));
        let on = ordered.unwrap_or(self.queue.handle());
        parts.iter().try_for_each(|part| api.fill(on, self.shadow.handle(), 0, part.clone()))?;
        match ordered {
            None if parts.is_empty() => Ok(true),
            None if entry::is_in_callback() => api.flush(on).map(|()| false),
            None => api.finish(on).map(|()| true),
            Some(_) => Ok(true),
        }
    }

    /// The parts of `bytes` that are unwritten, up to [`MOST_PARTS`] of them.
    fn unwritten_in(&self, bytes: Range<u64>) -> Result<Vec<Range<u64>>> {
        let mut parts: Vec<Range<u64>> = Vec::new();
        for start in bytes.clone().step_by(LARGEST_READ as usize) {
            let mut chunk = vec![0u8; LARGEST_READ.min(bytes.end - start) as usize];
            self.target.api.read_at(
                self.queue.handle(),
                self.shadow.handle(),
                start,
                &mut chunk,
            )?;
            for (at, _) in (start..).zip(chunk).filter(|&(_, mark)| mark != 0) {
                match (parts.len(), parts.last_mut()) {
                    (_, Some(last)) if last.end == at => last.end += 1,
                    (MOST_PARTS, _) => return Ok(parts),
                    _ => parts.push(at..at + 1),
                }
            }
        }
        Ok(parts)
    }

    /// How many bytes from the start of `bytes` are written.
    fn written_run(&self, bytes: Range<u64>) -> Result<u64> {
        let (mut at, mut chunk) = (bytes.start, Vec::<u8>::new());
        while at < bytes.end {
            let length = (at - bytes.start).clamp(FIRST_READ, LARGEST_READ).min(bytes.end - at);
            chunk.resize(length as usize, 0);
            self.target.api.read_at(self.queue.handle(), self.shadow.handle(), at, &mut chunk)?;
            let blank = chunk
                .chunks(4096)
                .take_while(|block| block.iter().fold(0, |all, mark| all | mark) == 0);
            let blank = blank.map(<[u8]>::len).sum::<usize>();
            let run = blank + chunk[blank..].iter().take_while(|&&mark| mark == 0).count();
            at += run as u64;
            if run < chunk.len() {
                break;
            }
        }
        Ok(at - bytes.start)
    }
}

impl Piece {
    pub fn of_new(size: u64, is_written: bool) -> Self {
        let state = State {
            unwritten: (0..if is_written { 0 } else { size }).into(),
            marks: None,
            is_abandoned: !session::settings().checks_unset,
            is_noted: false,
            launches: 0,
            next_review: 1,
            is_being_copied_to: false,
            claim: Some(Claim::of_application(size)),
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
        let is_followed = !state.is_abandoned && !IS_BLIND.load(Relaxed);
        state.unwritten.within(self.bytes.clone()).filter(|_| is_followed).collect()
    }

    /// How many bytes from its start are known to be written.
    pub fn written(&self) -> u64 {
        let state = self.contents.state.lock();
        let first = state.unwritten.within(self.bytes.clone()).next();
        let first = first.filter(|_| !state.is_abandoned && !IS_BLIND.load(Relaxed));
        first.map_or(self.bytes.end, |part| part.start) - self.bytes.start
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

    pub fn is_written(&self) -> bool {
        self.written() == self.size()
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
    pub fn write(&self, rows: impl IntoIterator<Item = Range<u64>>, queue: Option<&Queue>) {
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
            Some(Err(error)) => state.lose(&format!("its shadow cannot be updated ({error})")),
        }
    }

    pub fn write_all(&self, queue: Option<&Queue>) {
        self.write(std::iter::once(0..self.size()), queue);
    }

    /// The application's next command on `queue` copies `source` here, once the `waits` have ended.
    pub fn copy_from(&self, source: &Self, queue: Option<&Queue>, waits: &[Handle]) {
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
            report_loss(&reason);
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
        queue: Option<&Queue>,
        waits: &[Handle],
    ) -> std::result::Result<(), String> {
        let on = queue.and_then(|queue| queue.in_order_on(target.device));
        let on = on.ok_or("it is copied to on an out-of-order queue, or by another device")?;
        let device = Device::of(target);
        let from = source.contents.state.lock().marks_on(&source.contents, target, &device)?;
        let mut state = self.contents.state.lock();
        let to = state.marks_on(&self.contents, target, &device)?;
        state.is_being_copied_to = true;
        let ends =
            [(from.shadow.handle(), source.bytes.start), (to.shadow.handle(), self.bytes.start)];
        target
            .api
            .copy(on, ends, self.size(), waits)
            .map_err(|error| format!("its shadow cannot be copied ({error})"))
    }

    /// The marks for a launch, if any byte may be unwritten. One that `may_unwrite` stores unset values.
    pub fn lease(&self, target: Target, device: &Device, may_unwrite: bool) -> Option<Lease> {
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
        Some(Lease { contents: self.contents.clone(), marks })
    }
}

impl Lease {
    pub fn shadow(&self) -> &Shadow {
        &self.marks.shadow
    }

    /// Call it once the launch has ended. If no other is under way, it learns what they have written,
    /// ever more rarely while that is not all.
    pub fn end(self) {
        let Self { contents, marks } = self;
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
