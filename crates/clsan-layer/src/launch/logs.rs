//! The logs of launches that have not been read yet.
//!
//! Launches of one twin on one queue share a log until it is read, so an enqueue adds no command.
//! A log is read when the application has waited for something and all its launches have ended,
//! through a queue of our own: that read can wait for nothing that the application controls.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use clsan_cl::{Handle, Owned, Query, Result};
use clsan_instrument::{Allocation, Binding, Fault, LogLayout};
use clsan_report::Finding;
use clsan_report::session::Counter;
use opencl_sys as cl;
use parking_lot::Mutex;

use crate::build::BuiltTwin;
use crate::session::{self, unchecked};
use crate::{entry, explain};

const LAUNCHES_PER_LOG: usize = 4096;
const IDLE_LOGS_PER_TWIN: usize = 4;
/// How long a process that exits without waiting is held up for its launches.
const WAIT_AT_EXIT: Duration = Duration::from_secs(30);

static PENDING: Mutex<Vec<Batch>> = Mutex::new(Vec::new());
/// User events that have no status yet. A launch may wait for one of them for ever.
pub static OPEN_GATES: Mutex<Vec<Handle>> = Mutex::new(Vec::new());
/// The process that `PENDING` belongs to. A forked child has a copy but no driver threads.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// What the host knows of a launch.
#[derive(Clone)]
pub struct Record {
    pub number: u64,
    /// Index into the twin's entries.
    pub entry: usize,
    pub bindings: Arc<[Binding]>,
    pub allocations: Option<Arc<[Allocation]>>,
}

/// Launches that share a log.
pub struct Batch {
    /// `None` once the application may have released it.
    queue: Option<Handle>,
    is_in_order: bool,
    takes_more: bool,
    /// Filtered launches run the twin only for its variables, and what they find is dropped.
    is_reported: bool,
    built: Arc<BuiltTwin>,
    log: Owned,
    records: Vec<Record>,
    /// Of the launches that are not known to have ended.
    events: Vec<Owned>,
}

impl Batch {
    /// A batch for one more launch, which no other thread sees until it is put back.
    pub fn take(queue: Handle, built: &Arc<BuiltTwin>, is_reported: bool) -> Result<Self> {
        settle_at_exit();
        // A launch that may never start must not keep earlier findings from being read.
        let takes_more = OPEN_GATES.lock().is_empty();
        let fits = |batch: &Self| {
            batch.takes_more
                && batch.queue == Some(queue)
                && batch.is_reported == is_reported
                && Arc::ptr_eq(&batch.built, built)
        };
        let mut pending = PENDING.lock();
        if takes_more && let Some(index) = pending.iter().rposition(fits) {
            return Ok(pending.remove(index));
        }
        drop(pending);
        let (api, idle) = (built.target.api, built.idle_logs.lock().pop());
        let properties: u64 = api.get(Query::Queue(queue), cl::CL_QUEUE_PROPERTIES)?;
        let log = match idle {
            Some(log) => log,
            None => api.create_buffer(
                built.target.context,
                &vec![0u32; built.twin.log_layout().words()],
            )?,
        };
        Ok(Self {
            queue: Some(queue),
            is_in_order: properties & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            takes_more,
            is_reported,
            built: built.clone(),
            log,
            records: Vec::new(),
            events: Vec::new(),
        })
    }

    pub fn log(&self) -> Handle {
        self.log.handle()
    }

    pub fn next_index(&self) -> u32 {
        self.records.len() as u32
    }

    pub fn add(&mut self, mut record: Record, event: Owned) {
        session::count(if self.is_reported { Counter::Unread } else { Counter::Skipped }, 1);
        if let Some(last) = self.records.last().filter(|last| last.bindings == record.bindings) {
            record.bindings = last.bindings.clone();
        }
        if self.is_in_order {
            self.events.clear();
        }
        self.records.push(record);
        self.events.push(event);
        self.takes_more &= self.records.len() < LAUNCHES_PER_LOG;
    }

    pub fn put_back(self) {
        if !self.records.is_empty() {
            PENDING.lock().push(self);
        }
    }

    /// A launch that failed has ended too.
    fn has_ended(&mut self) -> bool {
        let api = self.built.target.api;
        let has_ended = |event: &mut Owned| {
            let status =
                api.get::<i32>(Query::Event(event.handle()), cl::CL_EVENT_COMMAND_EXECUTION_STATUS);
            status.map_or(true, |status| status <= cl::CL_COMPLETE)
        };
        while self.events.pop_if(has_ended).is_some() {}
        self.events.is_empty()
    }

    fn read(self) {
        if !self.is_reported {
            return;
        }
        let (built, count) = (&self.built, self.records.len());
        let read = |words| {
            let mut log = vec![0u32; words];
            built.target.api.read(built.reader.handle(), self.log.handle(), &mut log).map(|()| log)
        };
        let is_empty =
            read(LogLayout::HEADER_WORDS).map(|header| header.iter().all(|&word| word == 0));
        let layout = built.twin.log_layout();
        let faults = is_empty.and_then(|is_empty| {
            Ok(if is_empty { Vec::new() } else { layout.decode(&read(layout.words())?) })
        });
        match faults {
            Ok(faults) => {
                let finding = |fault: &Fault| {
                    explain::finding(built, self.records.get(fault.launch as usize)?, fault)
                };
                // Launches whose findings cannot be delivered stay unread, so the run is not called clean.
                if !faults.iter().filter_map(finding).all(session::report) {
                    return;
                }
                session::count(Counter::Instrumented, count as i64);
                let mut idle = built.idle_logs.lock();
                if is_empty == Ok(true) && idle.len() < IDLE_LOGS_PER_TWIN {
                    idle.push(self.log);
                }
            }
            Err(error) => {
                let kernel = Some(built.twin.entries[self.records[0].entry].name.clone());
                session::report(Finding {
                    kernel,
                    count: count as u64,
                    ..unchecked(format!("the launch's log could not be read ({error})"))
                });
            }
        }
        session::count(Counter::Unread, -(count as i64));
    }
}

fn is_owner() -> bool {
    OWNER.load(Ordering::Relaxed) == std::process::id()
}

/// Reads every log whose launches have ended. Call it only where the application may be held up.
pub fn collect() {
    /// A thread that finds the batches gone must not report "all read" before they are.
    static READING: Mutex<()> = Mutex::new(());
    // Releasing a twin may end a context, whose destructor callback may come back here.
    if !is_owner() || entry::is_in_callback() || entry::is_own_call() {
        return;
    }
    let _one_at_a_time = READING.lock();
    entry::as_clsan(|| {
        let mut batches = std::mem::take(&mut *PENDING.lock());
        let ended: Vec<_> = batches.extract_if(.., Batch::has_ended).collect();
        PENDING.lock().splice(0..0, batches);
        ended.into_iter().for_each(Batch::read);
    });
}

/// The handle may come back as another queue.
pub fn forget_queue(queue: Handle) {
    for batch in PENDING.lock().iter_mut().filter(|batch| batch.queue == Some(queue)) {
        batch.queue = None;
    }
}

/// Whether clsan holds a reference to this event.
pub fn holds_event(event: Handle) -> bool {
    PENDING.lock().iter().flat_map(|batch| &batch.events).any(|held| held.handle() == event)
}

/// Registered this late so that it runs before the driver's own teardown.
pub fn settle_at_exit() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        OWNER.store(std::process::id(), Ordering::Relaxed);
        entry::at_exit();
    });
}

/// Waits a while for the launches that the application did not wait for, and reads their logs.
pub fn wait_at_exit() {
    static DEADLINE: OnceLock<Instant> = OnceLock::new();
    if !is_owner() {
        return;
    }
    session::send_repeats();
    let queues: Vec<_> = PENDING
        .lock()
        .iter()
        .filter_map(|batch| Some((batch.built.target.api, batch.queue?)))
        .collect();
    entry::as_clsan(|| queues.into_iter().for_each(|(api, queue)| _ = api.flush(queue)));
    let is_gated = !OPEN_GATES.lock().is_empty();
    let patience = if is_gated { WAIT_AT_EXIT / 30 } else { WAIT_AT_EXIT };
    let deadline = *DEADLINE.get_or_init(|| Instant::now() + patience);
    collect();
    while !PENDING.lock().is_empty() && !entry::is_in_callback() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
        collect();
    }
}

/// The last look at the logs: the driver may be gone by the time of any later call.
pub fn settle() {
    wait_at_exit();
    OWNER.store(0, Ordering::Relaxed);
}
