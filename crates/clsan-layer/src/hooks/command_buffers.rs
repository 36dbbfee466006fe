//! Command buffers. They replay kernels with the arguments that they recorded, unchecked.

use std::sync::Arc;

use clsan_cl::{Handle, Query};
use opencl_sys as cl;
use parking_lot::Mutex;

use super::{Raw, Status, handles};
use crate::entry::{self, Next};
use crate::harden;
use crate::kernel::KERNELS;
use crate::launch::{StandIn, count_launch, logs};
use crate::registry::Registry;
use crate::session::{self, settings, unchecked};

static COMMAND_BUFFERS: Registry<CommandBuffer> = Registry::new();

struct CommandBuffer {
    /// Of its first queue.
    device: Handle,
    stand_ins: Mutex<Vec<StandIn>>,
}

pub unsafe fn create(next: &Next<Raw>, queues: *const Raw, count: u32) -> Raw {
    let commands = next.call();
    if !commands.is_null()
        && let Some(&queue) = handles(queues, count).first()
        && let Ok(device) = next.api.get(Query::Queue(queue), cl::CL_QUEUE_DEVICE)
    {
        let record = Arc::new(CommandBuffer { device, stand_ins: Mutex::default() });
        entry::as_clsan(|| COMMAND_BUFFERS.insert(Handle::new(commands), record));
    }
    commands
}

pub unsafe fn retain(next: &Next<Status>, commands: Raw) -> Status {
    super::retain(next, &COMMAND_BUFFERS, commands)
}

pub unsafe fn release(next: &Next<Status>, commands: Raw) -> Status {
    super::release(next, &COMMAND_BUFFERS, commands)
}

/// `record_with` repeats the application's call with another kernel.
pub unsafe fn record(
    next: &Next<Status>,
    commands: Raw,
    queue: Raw,
    kernel: Raw,
    record_with: &dyn Fn(Raw) -> Status,
) -> Status {
    let records = (COMMAND_BUFFERS.get(Handle::new(commands)), KERNELS.get(Handle::new(kernel)));
    let (Some(commands), Some(kernel)) = records else { return next.call() };
    let device = match queue.is_null() {
        true => commands.device,
        false => {
            next.api.get(Query::Queue(Handle::new(queue)), cl::CL_QUEUE_DEVICE).unwrap_or_default()
        }
    };
    let Some(stand_in) = entry::as_clsan(|| StandIn::if_needed(next.api, &kernel, device)) else {
        return next.call();
    };
    let status = next.made(record_with(stand_in.handle().raw()));
    commands.stand_ins.lock().push(stand_in);
    status
}

pub fn enqueue(next: &Next<Status>) -> Status {
    if settings().hardens {
        next.made(harden::REFUSED);
        harden::refuse_launch(unchecked("clsan cannot check a command buffer"));
        // The `api` check does not see this call, so nobody else would ask.
        harden::was_refused();
        return harden::REFUSED;
    }
    let status = next.call();
    if status == cl::CL_SUCCESS {
        count_launch();
        crate::shadow::host::go_blind();
        logs::settle_at_exit();
        session::report_repeatedly(&unchecked("kernels in a command buffer are not checked"));
    }
    status
}
