//! Tells whether a buffer holds the same data as at an earlier launch.
//!
//! A launch that repeats a proved one is not told to anybody. So whatever gives a buffer an edition, or
//! takes it away, advances the generation of the objects, and that ends all such repeats.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use super::edition::{Edition, History, Upload};
use super::kind::Kind;
use super::object::Object;
use super::table::Objects;

/// Beyond this, a digest would slow the upload down.
const LARGEST_UPLOAD: u64 = 256 << 10;

pub struct Editions {
    objects: &'static Objects,
    is_wanted: AtomicBool,
    is_blind: AtomicBool,
    /// How many editions have been given, and how many of those are over.
    given: AtomicU64,
    ended: AtomicU64,
    /// Launches that are with the driver, and began before any edition was wanted.
    untold: AtomicU64,
}

/// Lives while a call that may write to some buffers is with the driver.
pub struct Writing<'a> {
    editions: &'a Editions,
    /// Each with the number of this write, if no other was under way.
    buffers: SmallVec<[(Arc<Object>, Option<u64>); 2]>,
    is_untold: bool,
}

/// A sub-buffer, or an image that is made of a buffer, shares that of the whole.
fn history_of(object: &Object) -> Option<&Mutex<History>> {
    match object.parent().filter(|parent| parent.kind == Kind::Memory) {
        Some(parent) => history_of(parent),
        None => object.history.get().map(|history| &**history),
    }
}

impl Editions {
    pub fn new(objects: &'static Objects) -> Self {
        let (is_wanted, is_blind, given, ended, untold) = Default::default();
        Self { objects, is_wanted, is_blind, given, ended, untold }
    }

    /// For a new buffer that only commands can change.
    pub fn follow(&self, buffer: &Object) {
        buffer.history.get_or_init(Box::default);
    }

    fn are_wanted(&self) -> bool {
        self.is_wanted.load(SeqCst) && !self.is_blind.load(SeqCst)
    }

    pub fn wants_upload_of(&self, bytes: u64) -> bool {
        self.are_wanted() && bytes <= LARGEST_UPLOAD
    }

    /// Buffers may be written unseen from now on, or in an order that nothing checks.
    pub fn go_blind(&self) {
        self.is_blind.store(true, SeqCst);
        self.objects.advance_generation();
    }

    /// Stays the same for as long as every edition that has been given does.
    pub fn ended(&self) -> u64 {
        self.ended.load(SeqCst)
    }

    /// `None` if its data may be changing.
    pub fn of(&self, buffer: &Object) -> Option<Edition> {
        self.is_wanted.store(true, SeqCst);
        let are_writes_known = self.are_wanted() && self.untold.load(SeqCst) == 0;
        let mut history = history_of(buffer).filter(|_| are_writes_known)?.lock();
        let is_at_rest = history.writes_begun == history.writes_ended && history.mappings == 0;
        let new_number = || {
            self.objects.advance_generation();
            self.given.fetch_add(1, SeqCst)
        };
        let upload = history.upload;
        is_at_rest
            .then(|| Edition { number: *history.number.get_or_insert_with(new_number), upload })
    }

    /// It takes work to tell what a kernel writes, so `objects` is left alone until an edition is wanted.
    pub fn begin_launch(&self, objects: impl Iterator<Item = Arc<Object>>) -> Writing<'_> {
        if self.are_wanted() {
            return self.begin_writing(objects);
        }
        self.untold.fetch_add(1, SeqCst);
        Writing { editions: self, buffers: SmallVec::new(), is_untold: true }
    }

    pub fn begin_writing(&self, objects: impl IntoIterator<Item = Arc<Object>>) -> Writing<'_> {
        let begin = |object: Arc<Object>| {
            let mut history = history_of(&object)?.lock();
            let is_alone = history.writes_begun == history.writes_ended;
            history.writes_begun += 1;
            history.upload = None;
            if history.number.take().is_some() {
                self.ended.fetch_add(1, SeqCst);
                self.objects.advance_generation();
            }
            let number = is_alone.then_some(history.writes_begun);
            drop(history);
            Some((object, number))
        };
        Writing {
            editions: self,
            buffers: objects.into_iter().filter_map(begin).collect(),
            is_untold: false,
        }
    }
}

impl Writing<'_> {
    /// The call has put these bytes at the start of its buffer.
    pub fn note_upload(&self, upload: Upload) {
        if let [(buffer, number)] = &self.buffers[..]
            && let Some(mut history) = buffer.history.get().map(|it| it.lock())
            && *number == Some(history.writes_begun)
        {
            history.upload = Some(upload);
            self.editions.objects.advance_generation();
        }
    }

    /// The call has opened a mapping, or closed one.
    pub fn note_mappings(&self, change: i64) {
        for mut history in self.histories() {
            history.mappings = history.mappings.saturating_add_signed(change);
        }
    }

    fn histories(&self) -> impl Iterator<Item = MutexGuard<'_, History>> {
        self.buffers.iter().filter_map(|(object, _)| Some(history_of(object)?.lock()))
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        self.histories().for_each(|mut history| history.writes_ended += 1);
        if self.is_untold {
            self.editions.untold.fetch_sub(1, SeqCst);
        }
    }
}
