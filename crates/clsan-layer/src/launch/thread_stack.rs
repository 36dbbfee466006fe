//! On a CPU, PoCL keeps a whole group's private memory on a thread's stack, and a stack that
//! overflows by enough lands in other memory.

use std::sync::LazyLock;

use clsan_cl::{Api, Handle, Query};
use clsan_instrument::{Entry, Twin};
use clsan_report::Finding;
use opencl_sys as cl;
use rustix::process::{Resource, getrlimit};

use super::range::Shape;
use crate::base::{Checked, Device, Driver, is_cpu, unchecked};
use crate::program::Build;

/// The most work-items in a group whose size clsan chooses.
const CHOSEN_ITEMS: usize = 256;

/// Three quarters of what glibc gives a thread.
static ROOM: LazyLock<u64> =
    LazyLock::new(|| getrlimit(Resource::Stack).current.unwrap_or(2 << 20) / 4 * 3);

/// A group for a launch on a CPU that leaves the choice to the driver, which may take thousands.
pub fn modest_group(
    api: Api,
    queue: Handle,
    kernel: Handle,
    global: &[usize],
) -> Option<[usize; 3]> {
    let device = api.device_of(queue).ok()?;
    let query = Query::WorkGroup { kernel, device };
    let required = api.list::<usize>(query, cl::CL_KERNEL_COMPILE_WORK_GROUP_SIZE).ok()?;
    let mut left = api.get::<usize>(query, cl::CL_KERNEL_WORK_GROUP_SIZE).ok()?.min(CHOSEN_ITEMS);
    let items = global.iter().copied().fold(1, usize::saturating_mul);
    let is_open = items > left && required.iter().all(|&size| size == 0) && is_cpu(api, device);
    is_open.then(|| {
        std::array::from_fn(|axis| {
            let whole = global.get(axis).copied().unwrap_or(1);
            let size = (1..=left).rfind(|size| whole.is_multiple_of(*size)).unwrap_or(1);
            left /= size;
            size
        })
    })
}

/// The most work-items that a group of the launch can have.
fn group_items(device: &Device, shape: Shape) -> u64 {
    let all = shape.global.iter().copied().fold(1, usize::saturating_mul) as u64;
    let chosen_by_driver = all.min(device.largest_group.unwrap_or(u64::MAX));
    shape.group_size().map_or(chosen_by_driver, |size| size as u64)
}

pub fn has_room_for_draft(device: &Device, entry: &Entry, shape: Shape) -> bool {
    let items = group_items(device, shape);
    let temporaries = entry.draft_bytes.saturating_mul(if entry.has_barriers { items } else { 1 });
    entry.private_bytes.saturating_mul(2 * items).saturating_add(temporaries) <= *ROOM
}

pub fn check(build: &Build, twin: &Twin, entry: &Entry, shape: Shape) -> Checked<()> {
    // Without a barrier the work-items take turns with one copy, as far as the optimizer lets them.
    let device = build.device();
    let is_at_risk =
        twin.options.is_hardened || device.driver == Driver::Pocl && entry.has_barriers;
    if !device.is_cpu || !is_at_risk {
        return Ok(());
    }
    // Each private byte has a mark.
    let each = entry.private_bytes.saturating_mul(1 + u64::from(twin.options.tracked.has_marks()));
    let (bytes, room) = (each.saturating_mul(group_items(device, shape)), *ROOM);
    if bytes <= room {
        return Ok(());
    }
    Err(Box::new(Finding {
        help: Some(format!(
            "launch it in groups of at most {}, or give `ulimit -s` a larger number",
            room / each
        )),
        ..unchecked(format!(
            "a group's {bytes} bytes of private memory could overflow a thread's stack"
        ))
    }))
}
