//! Launches of one twin on one queue. They share a log until it is read, so an enqueue adds no
//! command.

use std::sync::Arc;

use clsan_cl::{Error, Owned, Query, Result};
use clsan_instrument::{Allocation, Binding};
use clsan_prove::NdRange;
use clsan_report::session::{Counter, RunningTwin};
use clsan_report::{Finding, Kind};
use opencl_sys as cl;

use super::alarm::Log;
use crate::build::BuiltTwin;
use crate::occasion::Occasion;
use crate::session::{self, unchecked};
use crate::shadow::Lease;
use crate::{capture, explain};

const LAUNCHES_PER_LOG: usize = 2048;
const IDLE_LOGS_PER_TWIN: usize = 8;

/// What the host knows of a launch.
pub struct Record {
    pub number: u64,
    /// Index into the twin's entries.
    pub entry: usize,
    pub bindings: Arc<[Binding]>,
    pub allocations: Option<Arc<[Allocation]>>,
    /// `None` if drivers read it in different ways.
    pub range: Option<NdRange>,
    pub leases: Vec<Lease>,
    pub occasion: Arc<Occasion>,
    /// Something about it was known at the enqueue to go unchecked.
    pub is_partial: bool,
}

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
        let idle = built.idle_logs.lock().pop();
        Ok(Self {
            log: idle.map_or_else(|| Log::new(built), Ok)?,
            built: built.clone(),
            entry,
            _running: session::note_running(&built.twin.entries[entry].name),
            is_reported,
            takes_more,
            position: 0,
            events: Vec::new(),
            lost: None,
            may_have_failed: false,
            records: Vec::new(),
        })
    }

    pub fn launches(&self) -> usize {
        self.records.len()
    }

    pub fn has_one_place_left(&self) -> bool {
        self.records.len() + 1 == LAUNCHES_PER_LOG
    }

    pub fn add(&mut self, record: Record) {
        session::count(if self.is_reported { Counter::Unread } else { Counter::Skipped }, 1);
        self.takes_more &= !self.has_one_place_left();
        self.records.push(record);
    }

    /// A launch that failed has ended too.
    pub fn have_events_ended(&mut self) -> bool {
        let api = self.built.target.api;
        while let Some(event) = self.events.last() {
            match api
                .get::<i32>(Query::Event(event.handle()), cl::CL_EVENT_COMMAND_EXECUTION_STATUS)
            {
                Ok(1..) => return false,
                status => self.may_have_failed |= status != Ok(cl::CL_COMPLETE),
            }
            self.events.pop();
        }
        true
    }

    /// Call it once all the launches have ended.
    pub fn read(self) {
        let Self { built, mut log, mut records, .. } = self;
        if let Some(error) = self.lost {
            // A launch may still be using it.
            std::mem::forget(log);
            if self.is_reported {
                give_up(&built, &records, error);
            }
            return;
        }
        records.iter_mut().flat_map(|record| record.leases.drain(..)).for_each(Lease::end);
        if !self.is_reported {
            return;
        }
        let (is_quiet, count) = (!self.may_have_failed && log.is_quiet(), records.len());
        match if is_quiet { Ok(None) } else { log.read(&built) } {
            Ok(None) => {
                if built.idle_logs.lock().len() < IDLE_LOGS_PER_TWIN {
                    log.test_alarm(&built);
                    built.idle_logs.lock().push(log);
                }
            }
            Ok(Some(faults)) => {
                // Launches whose findings cannot be delivered stay unread, so the run is not called clean.
                let findings = explain::findings(&built, &records, &faults);
                let notes = findings.iter().filter(|finding| finding.kind == Kind::Unchecked);
                for launch in notes.filter_map(|note| note.launch) {
                    let record = records.iter_mut().find(|record| record.number == launch);
                    record.into_iter().for_each(|record| record.is_partial = true);
                }
                if !findings.into_iter().inspect(capture::note_finding).all(session::report) {
                    return;
                }
            }
            Err(error) => return give_up(&built, &records, error),
        }
        session::count(Counter::Instrumented, count as i64);
        session::count(Counter::Partial, records.iter().filter(|it| it.is_partial).count() as i64);
        session::count(Counter::Unread, -(count as i64));
    }
}

fn give_up(built: &BuiltTwin, records: &[Record], error: Error) {
    session::report(Finding {
        kernel: Some(built.twin.entries[records[0].entry].name.clone()),
        count: records.len() as u64,
        ..unchecked(format!("the launch's log could not be read ({error})"))
    });
    session::count(Counter::Unread, -(records.len() as i64));
}
