//! `--device`: which platforms and devices the application gets to see.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

use clsan_cl::{Api, Handle, Query};
use clsan_report::{Finding, Severity};
use opencl_sys as cl;

use crate::entry;
use crate::session::{self, settings, unchecked};

/// The type that the application last got devices for, though they are of another.
static ASKED_TYPE: AtomicU64 = AtomicU64::new(0);

pub fn is_on() -> bool {
    settings().device.is_some()
}

fn real_type(api: Api, device: Handle) -> u64 {
    api.get(Query::Device(device), cl::CL_DEVICE_TYPE).unwrap_or(0)
}

/// The devices of a platform that match.
pub fn shown(api: Api, platform: Handle) -> Vec<Handle> {
    let text = settings().device.as_deref().unwrap_or_default().to_lowercase();
    entry::as_clsan(|| {
        let mut devices = api.devices(platform).unwrap_or_default();
        devices
            .retain(|&device| api.describe_device(platform, device).to_lowercase().contains(&text));
        devices
    })
}

/// Those of them that an application gets when it asks for this type.
pub fn offered(api: Api, platform: Handle, wanted: u64) -> Vec<Handle> {
    let mut devices = shown(api, platform);
    let is_wanted = |&device: &Handle| entry::as_clsan(|| real_type(api, device)) & wanted != 0;
    if wanted == cl::CL_DEVICE_TYPE_DEFAULT {
        devices.truncate(1);
    } else if devices.iter().any(is_wanted) {
        devices.retain(is_wanted);
        if wanted != cl::CL_DEVICE_TYPE_ALL {
            ASKED_TYPE.store(0, Ordering::Relaxed);
        }
    } else if !devices.is_empty() {
        let types = wanted & !cl::CL_DEVICE_TYPE_DEFAULT;
        ASKED_TYPE.store(types & types.wrapping_neg(), Ordering::Relaxed);
    }
    devices
}

/// What to answer for `CL_DEVICE_TYPE` in the driver's place.
pub fn claimed_type() -> Option<u64> {
    settings().device_type.or(Some(ASKED_TYPE.load(Ordering::Relaxed)).filter(|&asked| asked != 0))
}

/// A program that finds no device may skip its work and succeed, which must not look clean.
pub fn report_if_none_match(platforms: &[(Api, Handle)]) {
    static ONCE: Once = Once::new();
    if platforms.iter().any(|&(api, platform)| !shown(api, platform).is_empty()) {
        return;
    }
    let describe = |&(api, platform): &(Api, Handle)| {
        let devices = api.devices(platform).unwrap_or_default().into_iter();
        devices.map(move |device| format!("there is {}", api.describe_device(platform, device)))
    };
    let text = settings().device.as_deref().unwrap_or_default();
    ONCE.call_once(|| {
        session::report(Finding {
            severity: Severity::Error,
            notes: entry::as_clsan(|| platforms.iter().flat_map(describe).collect()),
            ..unchecked(format!("no device matches `--device {text}`"))
        });
    });
}
