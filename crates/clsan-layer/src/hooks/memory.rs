//! Buffers and images.

use clsan_cl::Handle;

use super::{Raw, Status, adopted};
use crate::entry::{self, Next};
use crate::harden::fresh;
use crate::memory::Memory;
use crate::session::settings;
use crate::shadow::room;

pub unsafe fn create(next: &Next<Raw>, parent: Raw, status: *mut Status) -> Raw {
    let object = adopted(parent, room::with_room(|| next.call(), |object| failure(object, status)));
    let object = zeroed(next, object, status);
    if !object.is_null() {
        Memory::register(next.api, Handle::new(object));
    }
    object
}

/// Under `--harden`, gives the application the new object only once it is zeroed.
pub unsafe fn zeroed(next: &Next<Raw>, object: Raw, status: *mut Status) -> Raw {
    if object.is_null() || !settings().hardens || fresh::zero_object(next.api, Handle::new(object))
    {
        return object;
    }
    next.api.table().clReleaseMemObject.inspect(|release| _ = entry::as_clsan(|| release(object)));
    status
        .as_mut()
        .into_iter()
        .for_each(|status| *status = opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE);
    next.made(std::ptr::null_mut())
}

/// A call that gives NULL and no status may have run short of memory.
pub unsafe fn failure(result: Raw, status: *const Status) -> Status {
    match result.is_null() {
        true => status.as_ref().copied().unwrap_or(opencl_sys::CL_OUT_OF_RESOURCES),
        false => opencl_sys::CL_SUCCESS,
    }
}
