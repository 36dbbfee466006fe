//! When the logs of all queues are read.
//!
//! A log is read when the application has waited for something and all its launches have ended,
//! through a queue of our own: that read can wait for nothing that the application controls.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use clsan_cl::Handle;
use parking_lot::Mutex;

use super::queue::Queue;
use crate::{entry, session, stats, user_events};

/// How long a process that exits without waiting is held up for its launches.
const WAIT_AT_EXIT: Duration = Duration::from_secs(30);

/// The queues that may have unread logs.
static LISTED: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());
/// A forked child has a copy of the launches, but no driver threads.
static IS_OWNER: AtomicBool = AtomicBool::new(false);

pub fn is_owner() -> bool {
    IS_OWNER.load(SeqCst)
}

/// Call it after the queue has counted a new batch.
pub(super) fn list(queue: &Arc<Queue>) {
    settle_at_exit();
    let mut listed = LISTED.lock();
    if !queue.is_listed.swap(true, SeqCst) {
        listed.push(queue.clone());
    }
}

fn queues_with_logs() -> Vec<Arc<Queue>> {
    let mut listed = LISTED.lock();
    listed.retain(|queue| {
        let has_logs = queue.unread_batches() > 0;
        queue.is_listed.store(has_logs, SeqCst);
        has_logs
    });
    listed.clone()
}

/// Reads every log whose launches have ended. Call it only where the application may be held up.
pub fn collect() {
    // Releasing a twin may end a context, whose destructor callback may come back here.
    if is_owner() && !entry::is_in_callback() && !entry::is_own_call() {
        entry::as_clsan(|| queues_with_logs().iter().for_each(|queue| queue.collect()));
    }
}

/// Whether clsan holds a reference to this event.
pub fn holds_event(event: Handle) -> bool {
    queues_with_logs().iter().any(|queue| queue.holds_event(event))
}

/// Registered this late so that it runs before the driver's own teardown.
pub fn settle_at_exit() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        IS_OWNER.store(true, SeqCst);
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
    stats::send_the_rest();
    queues_with_logs().iter().for_each(|queue| queue.flush());
    let patience = if user_events::is_any_unset() { WAIT_AT_EXIT / 30 } else { WAIT_AT_EXIT };
    let deadline = *DEADLINE.get_or_init(|| Instant::now() + patience);
    collect();
    while !queues_with_logs().is_empty() && !entry::is_in_callback() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
        collect();
    }
}

/// The last look at the logs.
pub fn settle() {
    wait_at_exit();
    disown();
}

/// There is no later look at the logs: the driver may be gone, or was never in this process.
pub fn disown() {
    IS_OWNER.store(false, SeqCst);
}
