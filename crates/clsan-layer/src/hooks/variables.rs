//! The host's access to a program's variables, which must reach the copy that its launches use.

use clsan_cl::{Api, Handle, Query};

use super::Raw;
use crate::build::{PROGRAMS, Side};
use crate::entry;

/// The program that holds the variables on this device.
pub unsafe fn home(api: Api, program: Raw, device: Handle) -> Raw {
    let build = PROGRAMS.get(Handle::new(program)).and_then(|it| it.build_for(api, device));
    match build.and_then(|build| entry::as_clsan(|| build.settle_side())) {
        Some(Side::Twin(twin)) => twin.program.handle().raw(),
        Some(Side::Original) | None => program,
    }
}

pub unsafe fn home_for_queue(api: Api, program: Raw, queue: Raw) -> Raw {
    let device = api.get(Query::Queue(Handle::new(queue)), opencl_sys::CL_QUEUE_DEVICE);
    device.map_or(program, |device| home(api, program, device))
}
