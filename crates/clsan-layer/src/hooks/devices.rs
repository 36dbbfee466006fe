//! Listing platforms and devices, as far as `--device` lets the application see them.

use std::ptr::null_mut;

use clsan_cl::{Api, Handle, Query};
use opencl_sys as cl;

use super::callbacks::{self, ContextCallback};
use super::{HOOKED, Question, Raw, Status, adopted, answer_with};
use crate::device_filter;
use crate::entry::{self, Next};
use crate::session::settings;

/// Answers a call that lists handles.
unsafe fn answer(
    handles: &[Handle],
    room: u32,
    out: *mut Raw,
    count: *mut u32,
    none: Status,
) -> Status {
    if if out.is_null() { count.is_null() } else { room == 0 } {
        return cl::CL_INVALID_VALUE;
    }
    for (index, handle) in handles.iter().take(room as usize).enumerate().filter(|_| !out.is_null())
    {
        *out.add(index) = handle.raw();
    }
    count.as_mut().into_iter().for_each(|count| *count = handles.len() as u32);
    if handles.is_empty() { none } else { cl::CL_SUCCESS }
}

fn shown_platforms(api: Api) -> Vec<Handle> {
    let mut platforms = entry::as_clsan(|| api.platforms()).unwrap_or_default();
    device_filter::report_if_none_match(&platforms.iter().map(|&it| (api, it)).collect::<Vec<_>>());
    platforms.retain(|&platform| !device_filter::shown(api, platform).is_empty());
    platforms
}

/// With no platform named, the first that has a device to show.
unsafe fn offered(api: Api, platform: Raw, kind: u64) -> Vec<Handle> {
    let platform = match platform.is_null() {
        true => shown_platforms(api).first().copied(),
        false => Some(Handle::new(platform)),
    };
    platform.map(|platform| device_filter::offered(api, platform, kind)).unwrap_or_default()
}

pub unsafe fn list_platforms(
    next: &Next<Status>,
    room: u32,
    out: *mut Raw,
    count: *mut u32,
) -> Status {
    match device_filter::is_on() {
        true => answer(&shown_platforms(next.api), room, out, count, cl::CL_PLATFORM_NOT_FOUND_KHR),
        false => next.call(),
    }
}

/// A loader without layers lists the platforms itself, but passes over one that has no suffix.
pub unsafe fn query_platform(next: &Next<Status>, platform: Raw, name: u32) -> Status {
    let is_hidden = name == cl::CL_PLATFORM_ICD_SUFFIX_KHR
        && device_filter::is_on()
        && device_filter::shown(next.api, Handle::new(platform)).is_empty();
    if is_hidden { cl::CL_INVALID_VALUE } else { next.call() }
}

pub unsafe fn list_devices(
    next: &Next<Status>,
    platform: Raw,
    kind: u64,
    room: u32,
    out: *mut Raw,
    count: *mut u32,
) -> Status {
    let status = match device_filter::is_on() && kind != 0 {
        true => {
            answer(&offered(next.api, platform, kind), room, out, count, cl::CL_DEVICE_NOT_FOUND)
        }
        false => next.call(),
    };
    if status == cl::CL_SUCCESS && room > 0 && !out.is_null() {
        adopted(platform, *out);
    }
    status
}

pub unsafe fn query_device(
    next: &Next<Status>,
    device: Raw,
    name: u32,
    question @ (_, value, _): Question,
) -> Status {
    let status = next.call();
    // Applications key their caches of binaries by this, so it makes them build from source. One
    // whose array has no room for the suffix keeps the driver's answer.
    if (name, status) == (cl::CL_DRIVER_VERSION, cl::CL_SUCCESS)
        && let Some(suffix) =
            settings().version_suffix.as_ref().filter(|_| settings().needs_source())
        && let Ok(version) = next.api.text(Query::Device(Handle::new(device)), name)
    {
        answer_with(format!("{version}{suffix}\0").as_bytes(), question);
    }
    if (name, status) == (cl::CL_DEVICE_TYPE, cl::CL_SUCCESS)
        && !value.is_null()
        && let Some(claimed) = device_filter::claimed_type()
    {
        value.cast::<u64>().write_unaligned(claimed);
    }
    status
}

pub unsafe fn context_from_type(
    next: &Next<Raw>,
    properties: *const isize,
    kind: u64,
    (notify, data): (ContextCallback, Raw),
    status: *mut Status,
) -> Raw {
    let (table, (notify, data)) = (next.api.table(), callbacks::filtered(notify, data));
    if !device_filter::is_on() || kind == 0 {
        let create = table.clCreateContextFromType.expect(HOOKED);
        return next.made(create(properties, kind, notify, data, status));
    }
    let (mut platform, mut pair) = (null_mut(), properties);
    while pair.as_ref().is_some_and(|&name| name != 0) {
        if *pair == cl::CL_CONTEXT_PLATFORM {
            platform = *pair.add(1).cast();
        }
        pair = pair.add(2);
    }
    let devices = offered(next.api, platform, kind);
    let (Some(first), Some(create)) = (devices.first(), table.clCreateContext) else {
        status.as_mut().into_iter().for_each(|status| *status = cl::CL_DEVICE_NOT_FOUND);
        return null_mut();
    };
    let (count, list) = (devices.len() as u32, devices.as_ptr().cast());
    adopted(first.raw(), next.made(create(properties, count, list, notify, data, status)))
}
