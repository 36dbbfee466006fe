//! The data in a launch's buffers, for the sites that it steers.

use std::cell::OnceCell;

use clsan_instrument::{Binding, Ranges};
use clsan_prove::Launch;

use super::bindings::Bound;
use crate::calls::UserEvents;
use crate::objects::{Editions, KernelArguments, Upload, Writing};
use crate::proof::Plan;

/// Two launches that have the same for an argument read the same from it.
#[derive(Hash)]
pub enum Data {
    Nothing,
    /// Each with where the argument starts in the whole buffer.
    Uploaded(Upload, u64),
    Edition(u64, u64),
}

pub struct SteeringData<'a> {
    editions: &'a Editions,
    user_events: &'a UserEvents,
    plan: &'a Plan,
    launch: &'a Launch,
    given: &'a KernelArguments,
    bound: &'a Bound,
    /// The count of ended editions from before the first look, unless the launch is not to look.
    ended: OnceCell<Option<u64>>,
}

/// Call it before the launch is judged, so that no buffer which it writes under another name has an edition.
/// With no `plan`, it may write to all that it is given.
pub fn begin_writing<'a>(
    editions: &'a Editions,
    given: &KernelArguments,
    plan: Option<&Plan>,
) -> Writing<'a> {
    let is_written = |index: usize| plan.is_none_or(|plan| plan.may_write(index));
    let objects = given
        .all()
        .enumerate()
        .filter_map(|(index, argument)| argument?.object().filter(|_| is_written(index)).cloned());
    editions.begin_launch(objects)
}

impl<'a> SteeringData<'a> {
    pub fn new(
        editions: &'a Editions,
        user_events: &'a UserEvents,
        plan: &'a Plan,
        launch: &'a Launch,
        given: &'a KernelArguments,
        bound: &'a Bound,
    ) -> Self {
        Self { editions, user_events, plan, launch, given, bound, ended: OnceCell::new() }
    }

    /// `None` unless [`Self::of`] has given something.
    pub fn editions_ended(&self) -> Option<u64> {
        *self.ended.get()?
    }

    /// `None` if one of them is not known, or if it does not pay to look.
    pub fn of(&self, arguments: &[usize]) -> Option<Vec<Data>> {
        let Self { editions, user_events, .. } = self;
        let first_look = || {
            // Behind a user event, a write that is enqueued later may come first.
            let may_look =
                self.plan.settlements.by_data.is_worth_a_look(self.launch.range.work_items())
                    && !user_events.is_any_unset();
            may_look.then(|| editions.ended())
        };
        let data =
            |&index: &usize| self.ended.get_or_init(first_look).and_then(|_| self.of_one(index));
        arguments.iter().map(data).collect()
    }

    fn of_one(&self, index: usize) -> Option<Data> {
        if self.bound.bindings[index] == Binding::Null {
            return Some(Data::Nothing);
        }
        let buffer = self.given.get(index)?.object()?;
        let (edition, storage) = (self.editions.of(buffer)?, buffer.storage());
        let is_enough = |upload: &Upload| {
            let rest = upload.bytes.saturating_sub(storage.offset)..storage.bytes;
            // Were those bytes to steer anything, the `uninit` check would report it.
            let unwritten = || self.bound.pieces[index].as_ref()?.exactly_unwritten();
            rest.is_empty()
                || unwritten() == Some(Ranges::from(rest.clone()))
                || !self.plan.footprints(self.launch)[index].read.may.meets(rest)
        };
        Some(match edition.upload.filter(is_enough) {
            Some(upload) => Data::Uploaded(upload, storage.offset),
            None => Data::Edition(edition.number, storage.offset),
        })
    }
}
