//! Waiting inside an enqueue, without waiting for the application itself.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use clsan_cl::{Api, Handle, Query};
use opencl_sys as cl;

use super::{Obstacle, Result};
use crate::{entry, user_events};

/// While a user event is unset, commands get this long to show that they do not depend on it.
const PATIENCE: Duration = Duration::from_secs(2);
/// The same after one did not, since more may queue up behind it.
const PATIENCE_AFTER_A_FAILURE: Duration = Duration::from_millis(5);

static HAS_JUST_FAILED: AtomicBool = AtomicBool::new(false);

/// Until these events have ended, and all that is in the queue.
pub fn until_idle(api: Api, queue: Handle, waits: &[Handle]) -> Result<()> {
    if entry::is_in_callback() {
        return Err(Obstacle::Launch("it was made in a callback, where nothing may wait".into()));
    }
    let mut markers = vec![api.marker(queue)?];
    if !waits.is_empty() {
        markers.push(api.marker_after(queue, waits)?);
    }
    // The application may mean to flush those later.
    let queue_of = |&event| api.get::<Handle>(Query::Event(event), cl::CL_EVENT_COMMAND_QUEUE).ok();
    let others = waits.iter().filter_map(queue_of).filter(|queue| !queue.is_null());
    others.chain([queue]).try_for_each(|queue| api.flush(queue))?;

    let has_failed = HAS_JUST_FAILED.load(Ordering::Relaxed);
    let deadline = Instant::now() + if has_failed { PATIENCE_AFTER_A_FAILURE } else { PATIENCE };
    for marker in &markers {
        let status =
            || api.get::<i32>(Query::Event(marker.handle()), cl::CL_EVENT_COMMAND_EXECUTION_STATUS);
        while user_events::is_any_unset() && status()? > cl::CL_COMPLETE {
            if Instant::now() > deadline {
                HAS_JUST_FAILED.store(true, Ordering::Relaxed);
                return Err(Obstacle::Launch("it may be waiting for a user event".into()));
            }
            thread::sleep(Duration::from_millis(1));
        }
        api.wait_for(marker.handle())?;
    }
    HAS_JUST_FAILED.store(false, Ordering::Relaxed);
    Ok(())
}
