//! Buffers, images and shared virtual memory.

use clsan_cl::Handle;
use clsan_instrument::Allocation;

use super::{Raw, Status, adopted, list};
use crate::entry::Next;
use crate::memory::{ALLOCATIONS, Memory, flags_of};

pub unsafe fn create(next: &Next<Raw>, parent: Raw) -> Raw {
    let object = adopted(parent, next.call());
    if !object.is_null() {
        Memory::register(next.api, Handle::new(object));
    }
    object
}

pub fn allocate(next: &Next<Raw>, flags: u64, size: usize) -> Raw {
    let pointer = next.call();
    if !pointer.is_null() {
        ALLOCATIONS.lock().add(Allocation {
            base: pointer.addr() as u64,
            size: size as u64,
            flags: flags_of(flags),
        });
    }
    pointer
}

pub fn free(next: &Next<()>, pointer: Raw) {
    ALLOCATIONS.lock().free(pointer.addr() as u64);
    next.call();
}

/// Launches that are already enqueued keep the table as it was.
pub unsafe fn free_later(status: Status, pointers: *const Raw, count: u32) -> Status {
    if status == opencl_sys::CL_SUCCESS {
        list(pointers, count)
            .iter()
            .for_each(|pointer| ALLOCATIONS.lock().free(pointer.addr() as u64));
    }
    status
}
