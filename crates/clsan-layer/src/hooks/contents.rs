//! The commands that write to buffers and SVM, for the uninit check.

use std::ffi::c_void;

use clsan_cl::{Api, Handle, Query};
use opencl_sys as cl;

use super::{Raw, Sizes, list};
use crate::memory::MEMORY;
use crate::session::settings;
use crate::shadow::host::{self, Rows, Spot};

pub type Side = (Spot, Option<Rows>);

pub unsafe fn bytes(buffer: Raw, offset: usize, size: usize) -> Side {
    (Spot::Buffer(Handle::new(buffer)), Some(Rows::one(offset, size)))
}

pub fn svm(pointer: *const c_void, size: usize) -> Side {
    (Spot::Pointer(pointer.addr() as u64), Some(Rows::one(0, size)))
}

pub unsafe fn rectangle(buffer: Raw, origin: Sizes, region: Sizes, pitches: [usize; 2]) -> Side {
    (
        Spot::Buffer(Handle::new(buffer)),
        Rows::of_rectangle(list(origin, 3), list(region, 3), pitches),
    )
}

pub unsafe fn write(queue: Raw, (spot, rows): Side) {
    host::write(Handle::new(queue), spot, rows);
}

/// clsan cannot see which of the mapped bytes the host writes, so it takes that for all.
pub unsafe fn map(queue: Raw, flags: u64, side: Side) {
    if flags != cl::CL_MAP_READ {
        write(queue, side);
    }
}

pub unsafe fn copy(queue: Raw, from: Side, to: Side, count: u32, waits: *const Raw) {
    if settings().checks_unset {
        let waits: Vec<_> = list(waits, count).iter().map(|&event| Handle::new(event)).collect();
        host::copy(Handle::new(queue), from, to, &waits);
    }
}

pub unsafe fn write_texels(
    api: Api,
    queue: Raw,
    image: Raw,
    region: Sizes,
    buffer: Raw,
    offset: usize,
) {
    let image = Handle::new(image);
    if settings().checks_unset {
        let each = MEMORY
            .get(image)
            .and_then(|_| api.get(Query::Image(image), cl::CL_IMAGE_ELEMENT_SIZE).ok());
        match each.and_then(|each| {
            list(region, 3).iter().try_fold(each, |size: usize, &count| size.checked_mul(count))
        }) {
            Some(size) => write(queue, bytes(buffer, offset, size)),
            None => write_wholes(queue, &[buffer]),
        }
    }
}

pub unsafe fn write_wholes(queue: Raw, buffers: &[Raw]) {
    buffers.iter().for_each(|&buffer| host::write_whole(Handle::new(queue), Handle::new(buffer)));
}
