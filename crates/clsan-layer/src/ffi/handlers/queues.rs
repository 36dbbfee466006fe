//! Queues and events: the places where the application waits, and so where logs are read.

use clsan_cl::Handle;
use opencl_sys as cl;

use crate::base::as_clsan;
use crate::ffi::command_buffer::events;
use crate::ffi::next::Next;
use crate::ffi::parameters::Status;
use crate::launch::Queue;
use crate::objects::quarantine;

pub unsafe fn create(next: &Next, context: Handle) -> Handle {
    let queue = next.record(next.adopt(context, next.forward()));
    if !queue.is_null() {
        let _ = next.layer.launcher.queue(next.api, queue);
    }
    queue
}

/// The next launch asks for the queue's properties again.
pub unsafe fn change(next: &Next, queue: Handle) -> Status {
    next.layer.objects.state::<Queue>(queue).inspect(|queue| queue.retire());
    next.forward()
}

/// Some drivers finish a queue here.
pub unsafe fn release(next: &Next, queue: Handle) -> Status {
    if !next.layer.objects.is_held(queue) {
        next.layer.launcher.drain.remove_queue(next.api, queue);
    }
    wait(next)
}

pub unsafe fn wait(next: &Next) -> Status {
    let status = next.forward();
    next.layer.launcher.logs.collect();
    status
}

pub unsafe fn finish(next: &Next, queue: Handle) -> Status {
    let queue = next.layer.objects.state::<Queue>(queue);
    let status = queue.map_or_else(|| next.forward(), |queue| queue.finish(|| next.forward()));
    next.layer.launcher.logs.collect();
    status
}

/// An unread log keeps its context alive, and so may an allocation whose free clsan has put off.
pub unsafe fn release_context(next: &Next, context: Handle) -> Status {
    next.layer.launcher.logs.collect();
    if !next.layer.objects.is_held(context) {
        quarantine::empty(next.layer.objects, Some(context));
        next.layer.launcher.drain.remove_context(context);
    }
    next.forward()
}

pub unsafe fn query_event(next: &Next, event: Handle, name: u32) -> Status {
    let (logs, status) = (&next.layer.launcher.logs, next.forward());
    if let Some(answer) = next.answer_place::<i32>().filter(|_| status == cl::CL_SUCCESS) {
        match name {
            cl::CL_EVENT_COMMAND_EXECUTION_STATUS if answer.read_unaligned() <= cl::CL_COMPLETE => {
                logs.collect();
                next.layer.order.inspect(|order| order.note_poll(next.call, event));
            }
            cl::CL_EVENT_COMMAND_TYPE if events::stands_for_a_buffer(next.call) => {
                answer.write_unaligned(cl::CL_COMMAND_COMMAND_BUFFER_KHR as i32);
            }
            cl::CL_EVENT_REFERENCE_COUNT if logs.holds_event(event) => {
                answer.write_unaligned(answer.read_unaligned() - 1);
            }
            _ => {}
        }
    }
    status
}

/// Only a command that has ended has its times.
pub unsafe fn query_times(next: &Next, event: Handle, name: u32) -> Status {
    let status = next.forward();
    if let Some(answer) = next.answer_place::<u64>().filter(|_| status == cl::CL_SUCCESS) {
        events::time_of_beginning(next.call, event, name).inspect(|&it| answer.write_unaligned(it));
        next.layer.order.inspect(|order| order.note_poll(next.call, event));
    }
    status
}

pub unsafe fn create_user_event(next: &Next) -> Handle {
    let event: Handle = next.forward();
    if !event.is_null() {
        next.layer.launcher.user_events.note_created(event);
        // A launch that waits for it may find other data in its buffers.
        next.layer.objects.advance_generation();
    }
    event
}

pub unsafe fn set_user_event(next: &Next, event: Handle, status: Status) -> Status {
    if status <= cl::CL_COMPLETE {
        as_clsan(|| next.layer.launcher.user_events.note_status(event, status < cl::CL_COMPLETE));
    }
    next.forward()
}
