//! Buffers, images and shared virtual memory.

use clsan_cl::Handle;
use clsan_instrument::Allocation;

use super::{Raw, Status, adopted, list};
use crate::entry::{self, Next};
use crate::harden::fresh;
use crate::memory::{ALLOCATIONS, Memory, flags_of};
use crate::session::settings;
use crate::shadow::{host, room};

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
unsafe fn failure(result: Raw, status: *const Status) -> Status {
    match result.is_null() {
        true => status.as_ref().copied().unwrap_or(opencl_sys::CL_OUT_OF_RESOURCES),
        false => opencl_sys::CL_SUCCESS,
    }
}

pub unsafe fn allocate(next: &Next<Raw>, context: Raw, flags: u64, size: usize) -> Raw {
    let pointer = room::with_room(|| next.call(), |pointer| failure(pointer, std::ptr::null()));
    let (api, is_made) = (next.api, !pointer.is_null());
    let clear = |queue| api.clear_shared(queue, pointer, size);
    if is_made && settings().hardens && !fresh::zero(api, Handle::new(context), clear) {
        api.table().clSVMFree.inspect(|free| entry::as_clsan(|| free(context, pointer)));
        return next.made(std::ptr::null_mut());
    }
    if is_made {
        host::allocate(pointer.addr() as u64, size as u64, flags);
        ALLOCATIONS.lock().add(Allocation {
            base: pointer.addr() as u64,
            size: size as u64,
            flags: flags_of(flags),
        });
    }
    pointer
}

pub fn free(next: &Next<()>, pointer: Raw) {
    forget(pointer);
    next.call();
}

fn forget(pointer: Raw) {
    ALLOCATIONS.lock().free(pointer.addr() as u64);
    host::free(pointer.addr() as u64);
}

/// Launches that are already enqueued keep the table as it was.
pub unsafe fn free_later(status: Status, pointers: *const Raw, count: u32) -> Status {
    if status == opencl_sys::CL_SUCCESS {
        list(pointers, count).iter().for_each(|&pointer| forget(pointer));
    }
    status
}
