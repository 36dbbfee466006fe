//! Launches of one twin on one queue. They share a log until it is read, so an enqueue adds no
//! command.

use std::sync::Arc;

use clsan_cl::{Error, Owned, Result};
use clsan_instrument::{Fault, luck_in};
use clsan_report::session::{Counter, RunningTwin};
use clsan_report::{Finding, Kind};
use opencl_sys as cl;

use super::record::Record;
use crate::base::{Awaited, unchecked};
use crate::program::{BuiltTwin, Log};

const LAUNCHES_PER_LOG: usize = 2048;

/// Gives the findings of one log, from its launches and its faults.
pub type Explain = &'static (dyn Fn(&BuiltTwin, &[Record], &[Fault]) -> Vec<Finding> + Sync);

pub struct Batch {
    pub built: Arc<BuiltTwin>,
    /// Index into the twin's entries.
    pub entry: usize,
    pub log: Log,
    /// Filtered launches run the twin only for its variables, and what they find is dropped.
    pub is_reported: bool,
    pub takes_more: bool,
    /// How many twins the queue had been given when the last of these was enqueued.
    pub position: u64,
    /// If there are any, all the launches have ended once these have.
    pub events: Vec<Arc<Owned>>,
    /// Why there is no telling when they end.
    pub lost: Option<Error>,
    /// A launch may have been cut short, which only the driver's answer to a read will tell.
    may_have_failed: bool,
    records: Vec<Record>,
    awaited: Option<Awaited>,
    /// Lets clsan name the kernel if the process dies.
    _running: Option<RunningTwin<'static>>,
}

impl Batch {
    pub fn new(
        built: &Arc<BuiltTwin>,
        entry: usize,
        is_reported: bool,
        takes_more: bool,
    ) -> Result<Self> {
        Ok(Self {
            log: built.take_log()?,
            built: built.clone(),
            entry,
            _running: built.target.session.note_running(&built.twin.entries[entry].name),
            is_reported,
            takes_more,
            position: 0,
            events: Vec::new(),
            lost: None,
            may_have_failed: false,
            records: Vec::new(),
            awaited: built.target.session.await_log(),
        })
    }

    pub fn launches(&self) -> usize {
        self.records.len()
    }

    pub fn has_one_place_left(&self) -> bool {
        self.records.len() + 1 == LAUNCHES_PER_LOG
    }

    pub fn add(&mut self, record: Record) {
        self.built
            .target
            .session
            .count(if self.is_reported { Counter::Unread } else { Counter::Skipped }, 1);
        self.takes_more &= !self.has_one_place_left();
        self.records.push(record);
    }

    /// A launch that failed has ended too.
    pub fn have_events_ended(&mut self) -> bool {
        let api = self.built.target.api;
        while let Some(event) = self.events.last() {
            match api.event_status(event.handle()) {
                Ok(1..) => return false,
                status => self.may_have_failed |= status != Ok(cl::CL_COMPLETE),
            }
            self.events.pop();
        }
        true
    }

    /// Call it once all the launches have ended.
    pub fn read(mut self, explain: Explain) {
        match self.awaited.take() {
            Some(awaited) => awaited.read(|| self.read_log(explain)),
            None => self.read_log(explain),
        }
    }

    fn read_log(self, explain: Explain) {
        let Self { built, log, mut records, .. } = self;
        let session = built.target.session;
        if let Some(error) = self.lost {
            // A launch may still be using it.
            std::mem::forget(log);
            if self.is_reported {
                give_up(&built, &records, error);
            }
            return;
        }
        let (is_quiet, count) =
            (!self.is_reported || !self.may_have_failed && log.is_quiet(), records.len());
        let faults = if is_quiet { Ok(None) } else { log.read() };
        let luck = faults
            .as_ref()
            .ok()
            .and_then(|faults| luck_in(&built.twin, faults.as_deref().unwrap_or_default()));
        for record in &mut records {
            let is_complete = self.is_reported && !self.may_have_failed && !record.is_partial;
            if let (Some(trial), Some(luck), true) = (record.trial.take(), luck, is_complete) {
                trial.settle(built.target.api, luck);
            }
            record.leases.drain(..).for_each(|(_, lease)| lease.end());
        }
        if !self.is_reported {
            return;
        }
        match faults {
            Ok(None) => built.put_back(log),
            Ok(Some(faults)) => {
                // Launches whose findings cannot be delivered stay unread, so the run is not called clean.
                let findings = explain(&built, &records, &faults);
                let notes = findings.iter().filter(|finding| finding.kind == Kind::Unchecked);
                for launch in notes.filter_map(|note| note.launch) {
                    let record = records.iter_mut().find(|record| record.number == launch);
                    record.into_iter().for_each(|record| record.is_partial = true);
                }
                if !findings.into_iter().all(|finding| session.report(finding)) {
                    return;
                }
            }
            Err(error) => return give_up(&built, &records, error),
        }
        session.count(Counter::Instrumented, count as i64);
        session.count(Counter::Partial, records.iter().filter(|it| it.is_partial).count() as i64);
        session.count(Counter::Unread, -(count as i64));
    }
}

fn give_up(built: &BuiltTwin, records: &[Record], error: Error) {
    let session = built.target.session;
    session.report(Finding {
        kernel: Some(built.twin.entries[records[0].entry].name.clone()),
        count: records.len() as u64,
        ..unchecked(format!("the launch's log could not be read ({error})"))
    });
    session.count(Counter::Unread, -(records.len() as i64));
}
