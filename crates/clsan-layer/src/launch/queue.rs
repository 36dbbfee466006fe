//! The application's queues, and how clsan learns that the twins on them have ended.
//!
//! An event for each launch costs a third of a small launch on NVIDIA's driver 580, and `clFinish`
//! needs none. Every other way to wait starts with a command that blocks or has an event. A marker
//! goes in front of that, and the next few launches get events in case it happens again.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use clsan_cl::{Api, Handle, Owned, Result};
use opencl_sys as cl;
use parking_lot::Mutex;

use super::batch::{Batch, Explain};
use super::record::Record;
use crate::base::{Session, as_clsan, is_in_callback};
use crate::objects::State;
use crate::program::BuiltTwin;
use crate::shadow::{InOrderQueue, Scratch};

const EVENTS_AFTER_A_WAIT: u32 = 8;
/// Unread logs of one twin, at which the application is taken never to wait.
const BACKLOG: usize = 8;

pub struct Queue {
    pub device: Handle,
    pub scratch: Arc<Scratch>,
    session: &'static Session,
    explain: Explain,
    api: Api,
    pub(super) handle: Handle,
    pub is_in_order: bool,
    is_released: AtomicBool,
    /// How many twins have been enqueued, and how many of those a `clFinish` has outlasted.
    enqueued: AtomicU64,
    finished: AtomicU64,
    events_to_come: AtomicU32,
    /// A thread takes a batch out while it calls the driver for it.
    #[allow(clippy::vec_box)]
    batches: Mutex<Vec<Box<Batch>>>,
    /// Counts those too.
    unread: AtomicU32,
    /// A thread that finds the batches gone must not go on before they are read.
    reading: Mutex<()>,
    /// Whether it is among the queues whose logs are collected.
    pub(super) is_listed: AtomicBool,
}

/// A place for one more launch.
pub struct Turn {
    pub batch: Box<Batch>,
    pub needs_event: bool,
}

impl State for Queue {
    fn released(&self) {
        self.retire();
    }
}

impl Queue {
    pub fn is(&self, handle: Handle) -> bool {
        self.handle == handle && !self.is_released.load(SeqCst)
    }

    pub fn in_order(&self) -> Option<InOrderQueue> {
        let Self { handle, device, .. } = *self;
        (self.is_in_order && self.is(handle)).then_some(InOrderQueue { handle, device })
    }

    pub(super) fn new(
        session: &'static Session,
        explain: Explain,
        api: Api,
        handle: Handle,
    ) -> Result<Self> {
        Ok(Self {
            device: api.device_of(handle)?,
            scratch: Scratch::new(),
            session,
            explain,
            api,
            handle,
            is_in_order: api.is_in_order(handle)?,
            is_released: false.into(),
            enqueued: 0.into(),
            finished: 0.into(),
            events_to_come: 0.into(),
            batches: Mutex::default(),
            unread: 0.into(),
            reading: Mutex::default(),
            is_listed: false.into(),
        })
    }

    pub fn unread_batches(&self) -> u32 {
        self.unread.load(SeqCst)
    }

    /// No other thread sees the batch until [`Self::end_turn`]. A launch that `may_never_start` must
    /// not keep earlier findings from being read, and nor must one without an event.
    pub fn take_turn(
        &self,
        built: &Arc<BuiltTwin>,
        entry: usize,
        is_reported: bool,
        may_never_start: bool,
    ) -> Result<Turn> {
        let is_awaited = self.events_to_come.try_update(SeqCst, SeqCst, |left| left.checked_sub(1));
        let needs_event = is_awaited.is_ok() || !self.is_in_order;
        let takes_more = !may_never_start && !self.session.awaits_launches();
        let fits = |batch: &Batch| {
            takes_more
                && batch.takes_more
                && batch.is_reported == is_reported
                && Arc::ptr_eq(&batch.built, built)
                && batch.entry == entry
                && (needs_event || batch.events.is_empty())
        };
        let mut batches = self.batches.lock();
        let open = batches.iter().rposition(|batch| fits(batch)).map(|index| batches.remove(index));
        let backlog = || batches.iter().filter(|batch| Arc::ptr_eq(&batch.built, built)).count();
        let is_behind = open.is_none() && (backlog() + 1).is_multiple_of(BACKLOG);
        drop(batches);
        if is_behind && !is_in_callback() {
            self.collect();
        }
        let batch = open
            .map_or_else(|| Batch::new(built, entry, is_reported, takes_more).map(Box::new), Ok)?;
        Ok(Turn { needs_event: needs_event || !takes_more || batch.has_one_place_left(), batch })
    }

    /// `launched` is `None` if the driver refused. Returns whether there is a new batch to read.
    pub fn end_turn(
        &self,
        Turn { mut batch, .. }: Turn,
        launched: Option<(Record, Option<Arc<Owned>>)>,
    ) -> bool {
        let is_new = launched.is_some() && batch.launches() == 0;
        if is_new {
            self.unread.fetch_add(1, SeqCst);
        }
        if let Some((record, event)) = launched {
            if self.is_in_order {
                batch.events.clear();
            }
            batch.events.extend(event);
            batch.position = self.enqueued.fetch_add(1, SeqCst) + 1;
            batch.add(record);
        }
        if batch.launches() > 0 {
            self.batches.lock().push(batch);
        }
        is_new
    }

    /// Runs the application's `clFinish`.
    pub fn finish(&self, call: impl FnOnce() -> cl::cl_int) -> cl::cl_int {
        let (enqueued, status) = (self.enqueued.load(SeqCst), call());
        match status {
            cl::CL_SUCCESS => _ = self.finished.fetch_max(enqueued, SeqCst),
            _ => self.mark(),
        }
        status
    }

    /// Call it before any other command that the application can wait for.
    pub fn expect_wait(&self) {
        if self.unread_batches() > 0 {
            self.events_to_come.store(EVENTS_AFTER_A_WAIT, SeqCst);
            self.mark();
        }
    }

    /// Call it before a twin is launched with an event for the application.
    pub fn expect_event(&self) {
        self.events_to_come.store(EVENTS_AFTER_A_WAIT, SeqCst);
        self.mark();
    }

    /// Gives an event to every batch that lacks one.
    fn mark(&self) {
        let (enqueued, finished) = (self.enqueued.load(SeqCst), self.finished.load(SeqCst));
        let lacks_event = |batch: &Batch| {
            batch.events.is_empty() && (finished + 1..=enqueued).contains(&batch.position)
        };
        if self.is_released.load(SeqCst)
            || !self.batches.lock().iter().any(|batch| lacks_event(batch))
        {
            return;
        }
        let marker = as_clsan(|| self.api.marker(self.handle)).map(Arc::new);
        for batch in self.batches.lock().iter_mut().filter(|batch| lacks_event(batch)) {
            match &marker {
                Ok(marker) => batch.events.push(marker.clone()),
                &Err(error) => (batch.lost, batch.takes_more) = (Some(error), false),
            }
        }
    }

    /// Sees to it that the launches end, and that this shows without the application's help.
    pub fn flush(&self) {
        if self.unread_batches() > 0 && !self.is_released.load(SeqCst) {
            self.mark();
            let _ = as_clsan(|| self.api.flush(self.handle));
        }
    }

    /// The handle may come back as another queue.
    pub fn retire(&self) {
        self.flush();
        as_clsan(|| drop(self.scratch.take()));
        self.is_released.store(true, SeqCst);
    }

    /// Reads every log whose launches have ended.
    pub fn collect(&self) {
        let _one_at_a_time = self.reading.lock();
        let finished = self.finished.load(SeqCst);
        let is_finished = |batch: &Batch| batch.position <= finished;
        let may_have_ended = |batch: &mut Box<Batch>| {
            is_finished(batch) || !batch.events.is_empty() || batch.lost.is_some()
        };
        let mut batches: Vec<_> = self.batches.lock().extract_if(.., may_have_ended).collect();
        let has_ended = |batch: &mut Box<Batch>| batch.have_events_ended() || is_finished(batch);
        let ended: Vec<_> = batches.extract_if(.., has_ended).collect();
        self.batches.lock().splice(0..0, batches);
        for batch in ended {
            self.session.contained(|| batch.read(self.explain));
            self.unread.fetch_sub(1, SeqCst);
        }
    }

    pub fn holds_event(&self, event: Handle) -> bool {
        self.batches
            .lock()
            .iter()
            .flat_map(|batch| &batch.events)
            .any(|held| held.handle() == event)
    }
}
