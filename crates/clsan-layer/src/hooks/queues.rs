//! Queues and events: the places where the application waits, and so where logs are read.

use clsan_cl::Handle;
use opencl_sys as cl;

use super::{Raw, Status, adopted};
use crate::entry::Next;
use crate::launch::logs::{self, OPEN_GATES};

pub unsafe fn list_devices(
    next: &Next<Status>,
    platform: Raw,
    room: u32,
    devices: *mut Raw,
) -> Status {
    let status = next.call();
    if status == cl::CL_SUCCESS && room > 0 && !devices.is_null() {
        adopted(platform, *devices);
    }
    status
}

pub fn after<R: Copy>(next: &Next<R>, blocks: u32) -> R {
    let result = next.call();
    if blocks != 0 {
        logs::collect();
    }
    result
}

/// An unread log keeps its context alive.
pub fn before(next: &Next<Status>) -> Status {
    logs::collect();
    next.call()
}

pub unsafe fn release(next: &Next<Status>, queue: Raw) -> Status {
    logs::forget_queue(Handle::new(queue));
    // Some drivers finish the queue here.
    after(next, 1)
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

pub unsafe fn create_gate(next: &Next<Raw>) -> Raw {
    let event = next.call();
    OPEN_GATES.lock().extend((!event.is_null()).then(|| Handle::new(event)));
    event
}

pub unsafe fn open_gate(next: &Next<Status>, event: Raw) -> Status {
    let status = next.call();
    if status == cl::CL_SUCCESS {
        OPEN_GATES.lock().retain(|&gate| gate != Handle::new(event));
    }
    status
}
