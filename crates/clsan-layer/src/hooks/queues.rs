//! Queues and events: the places where the application waits, and so where logs are read.

use clsan_cl::Handle;
use opencl_sys as cl;

use super::{Raw, Status, adopted};
use crate::entry::{self, Next};
use crate::launch::{QUEUES, Queue, logs};
use crate::shadow::host::Command;
use crate::user_events::{self, Fence};
use crate::{api, pointers};

pub unsafe fn create(next: &Next<Raw>, context: Raw) -> Raw {
    let queue = adopted(context, next.call());
    if !queue.is_null() {
        let _ = Queue::new(next.api, Handle::new(queue)).map(Queue::register);
    }
    queue
}

/// The next launch asks for the queue's properties again.
pub unsafe fn change(next: &Next<Status>, queue: Raw) -> Status {
    QUEUES.get(Handle::new(queue)).inspect(|queue| queue.retire());
    next.call()
}

pub fn after<R: Copy>(next: &Next<R>) -> R {
    let result = next.call();
    logs::collect();
    result
}

pub unsafe fn finish(next: &Next<Status>, queue: Raw) -> Status {
    let queue = QUEUES.get(Handle::new(queue));
    let status = queue.map_or_else(|| next.call(), |queue| queue.finish(|| next.call()));
    logs::collect();
    status
}

/// Any command but a launch.
pub unsafe fn command<R: Copy>(next: &Next<R>, queue: Raw, blocks: u32, event: *mut Raw) -> R {
    if blocks != 0 || !event.is_null() {
        QUEUES.get(Handle::new(queue)).inspect(|queue| queue.expect_wait());
    }
    if blocks != 0 { after(next) } else { next.call() }
}

/// A command that may be the first to use its memory, which some drivers allocate only then.
pub unsafe fn transfer(next: &Next<Status>, queue: Raw, blocks: u32, event: *mut Raw) -> Status {
    crate::shadow::room::with_room(|| command(next, queue, blocks, event), |status| status)
}

/// An unread log keeps its context alive, and so may an allocation whose free clsan has put off.
pub unsafe fn release_context(next: &Next<Status>, context: Raw) -> Status {
    logs::collect();
    if !api::is_held(Handle::new(context)) {
        pointers::quarantine::empty(Some(Handle::new(context)));
    }
    next.call()
}

pub unsafe fn release(next: &Next<Status>, queue: Raw) -> Status {
    QUEUES.release(Handle::new(queue)).inspect(|queue| queue.retire());
    // Some drivers finish the queue here.
    after(next)
}

pub unsafe fn query_event(next: &Next<Status>, event: Raw, name: u32, value: Raw) -> Status {
    let status = next.call();
    if status == cl::CL_SUCCESS && !value.is_null() {
        let answer = value.cast::<i32>();
        match name {
            cl::CL_EVENT_COMMAND_EXECUTION_STATUS if answer.read_unaligned() <= cl::CL_COMPLETE => {
                logs::collect()
            }
            cl::CL_EVENT_REFERENCE_COUNT if logs::holds_event(Handle::new(event)) => {
                answer.write_unaligned(answer.read_unaligned() - 1);
            }
            _ => {}
        }
    }
    status
}

pub unsafe fn create_user_event(next: &Next<Raw>) -> Raw {
    let event = next.call();
    if !event.is_null() {
        user_events::note_created(Handle::new(event));
    }
    event
}

pub unsafe fn set_user_event(next: &Next<Status>, event: Raw, status: Status) -> Status {
    if status <= cl::CL_COMPLETE {
        entry::as_clsan(|| user_events::note_status(Handle::new(event), status < cl::CL_COMPLETE));
    }
    next.call()
}

/// Also does what the front hooks do for the commands of the core.
pub unsafe fn extension_command(
    next: &Next<Status>,
    Command { order, is_blocking }: Command,
    event: *mut Raw,
) -> Status {
    let status = command(next, order.queue.raw(), is_blocking.into(), event);
    if status == cl::CL_SUCCESS && user_events::is_any_unset() {
        let event = event.as_ref().map(|&event| Handle::new(event));
        user_events::note_command(order, api::fence_in(order.queue, Fence::default()), event);
    }
    status
}
