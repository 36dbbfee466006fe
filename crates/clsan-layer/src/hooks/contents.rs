//! The commands that write to buffers and SVM, for the uninit check.

use std::ffi::c_void;

use clsan_cl::{Api, Handle, Query};
use opencl_sys as cl;

use super::{Raw, Sizes, handles, list};
use crate::session::settings;
use crate::shadow::host::{self, Command, Rows, Side, Spot};
pub use crate::shadow::host::{copy, write};
use crate::user_events::Order;

pub unsafe fn order<'a>(queue: Raw, blocks: u32, waits: *const Raw, count: u32) -> Command<'a> {
    let order = Order { queue: Handle::new(queue), waits: handles(waits, count) };
    Command { order, is_blocking: blocks != 0 }
}

pub unsafe fn bytes(buffer: Raw, offset: usize, size: usize) -> Side {
    (Spot::Buffer(Handle::new(buffer)), Some(Rows::one(offset, size)))
}

pub fn svm(pointer: *const c_void, size: usize) -> Side {
    (Spot::Pointer(pointer.addr() as u64), Some(Rows::one(0, size)))
}

pub unsafe fn rectangle(buffer: Raw, origin: Sizes, region: Sizes, pitches: [usize; 2]) -> Side {
    let rows = Rows::of_rectangle(list(origin, 3), list(region, 3), pitches);
    (Spot::Buffer(Handle::new(buffer)), rows)
}

pub unsafe fn svm_rectangle(start: Raw, origin: Sizes, region: Sizes, pitches: [usize; 2]) -> Side {
    let rows = Rows::of_rectangle(list(origin, 3), list(region, 3), pitches);
    (Spot::Pointer(start.addr() as u64), rows)
}

/// clsan cannot see which of the mapped bytes the host writes, so it takes that for all.
pub fn map(command: Command, flags: u64, side: Side) {
    if flags != cl::CL_MAP_READ {
        write(command, side);
    }
}

/// The rows that a region of an image takes in a buffer or in the host's memory.
unsafe fn texels(api: Api, image: Raw, region: Sizes, mut pitches: [usize; 2]) -> Option<Rows> {
    let &[width, height, depth] = list(region, 3) else { return None };
    let image = Some(Handle::new(image)).filter(|image| !image.is_null())?;
    let each: usize = api.get(Query::Image(image), cl::CL_IMAGE_ELEMENT_SIZE).ok()?;
    // Its layers are counted as rows, and placed as slices.
    if api.get(Query::Memory(image), cl::CL_MEM_TYPE) == Ok(cl::CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        pitches = [pitches[0].max(pitches[1]), 0];
    }
    Rows::of_rectangle(&[0; 3], &[width.checked_mul(each)?, height, depth], pitches)
}

pub unsafe fn write_texels(
    api: Api,
    command: Command,
    image: Raw,
    region: Sizes,
    buffer: Raw,
    offset: usize,
) {
    if settings().checks_unset {
        let rows = texels(api, image, region, [0; 2]).and_then(|rows| rows.moved_by(offset));
        write(command, (Spot::Buffer(Handle::new(buffer)), rows));
    }
}

pub unsafe fn download_texels(
    api: Api,
    command: Command,
    image: Raw,
    region: Sizes,
    pitches: [usize; 2],
    start: Raw,
) {
    let address = start.addr() as u64;
    if settings().checks_unset && host::allocation_at(address).is_some() {
        write(command, (Spot::Pointer(address), texels(api, image, region, pitches)));
    }
}

/// A function of the host may write all of its buffers, and any SVM.
pub fn run_native(command: Command, buffers: &[Handle]) {
    host::write_wholes(command, buffers);
}
