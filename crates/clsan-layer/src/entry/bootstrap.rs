//! The way in for loaders without layers, such as CUDA's.
//!
//! Named in `OCL_ICD_FILENAMES`, the library poses as a driver. Asked for its platforms, it opens
//! the real drivers, patches their dispatch tables, and says that it has none.

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use clsan_cl::{Api, Handle, drivers};
use clsan_report::session::DRIVERS;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_PLATFORM_NOT_FOUND_KHR, cl_int, cl_uint};
use parking_lot::Mutex;

use crate::{device_filter, hooks, session};

/// The address of each patched table, and its number of slots.
static PATCHED: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());

/// It offers no `clGetPlatformInfo`, so ocl-icd passes us over and leaves the job to the layer.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const c_void {
    // SAFETY: the loader passes a C string.
    let is_wanted = !name.is_null() && unsafe { CStr::from_ptr(name) } == c"clIcdGetPlatformIDsKHR";
    if is_wanted { list_platforms as *const c_void } else { std::ptr::null() }
}

unsafe extern "C" fn list_platforms(
    _room: cl_uint,
    _platforms: *mut c_void,
    count: *mut cl_uint,
) -> cl_int {
    // We are among the drivers that are about to be opened.
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if !HAS_STARTED.swap(true, Ordering::SeqCst) {
        super::contained(|| {
            super::restore_list(DRIVERS);
            let drivers =
                drivers::registrations().into_iter().filter(|_| session::current().is_some());
            let platforms: Vec<_> =
                drivers.filter_map(|it| drivers::open(&it.library).ok()).flatten().collect();
            if !platforms.is_empty() && device_filter::is_on() {
                let all: Vec<_> = platforms.iter().map(|it| (it.api(), it.handle)).collect();
                device_filter::report_if_none_match(&all);
            }
            for platform in platforms {
                // SAFETY: the table and its length come from the driver.
                unsafe { patch(platform.table, platform.slots) };
            }
        });
    }
    // SAFETY: the loader passes NULL or a place for the count.
    if let Some(count) = unsafe { count.as_mut() } {
        *count = 0;
    }
    CL_PLATFORM_NOT_FOUND_KHR
}

/// A driver may give each kind of object its own table. Patches that of `child`, if that of the
/// `parent` that made it is patched.
pub fn adopt(parent: Handle, child: Handle) {
    if parent.is_null() || child.is_null() {
        return;
    }
    // SAFETY: both objects are alive, and each starts with the address of its table.
    let [parent, child] =
        [parent, child].map(|object| unsafe { *object.raw().cast::<*mut cl_icd_dispatch>() });
    if parent != child {
        let slots = PATCHED
            .lock()
            .iter()
            .find(|&&(table, _)| table == parent.addr())
            .map(|&(_, slots)| slots);
        // SAFETY: tables of one driver are equally long.
        slots.into_iter().for_each(|slots| unsafe { patch(child, slots) });
    }
}

/// # Safety
/// `table` must be a driver's dispatch table with at least `slots` entries.
unsafe fn patch(table: *mut cl_icd_dispatch, slots: usize) {
    let mut patched = PATCHED.lock();
    if patched.iter().any(|&(known, _)| known == table.addr()) {
        return;
    }
    patched.push((table.addr(), slots));
    // SAFETY: by the caller's promise. Only slots that differ are written, each in one store, so
    // empty slots and the tags of ICD 2.0 stay, and a concurrent call sees one function or the other.
    unsafe {
        let Some(_writable) = Writable::new(table.addr(), slots * size_of::<usize>()) else {
            return;
        };
        let original = Api::copy_of(table, slots);
        let Some(way) = super::claim(original, false) else { return };
        let mut hooked = *original.table();
        hooks::install(way, &mut hooked);
        // No loader calls this slot, and it may hold a tag.
        hooked.clGetPlatformIDs = original.table().clGetPlatformIDs;
        for (index, &new) in std::slice::from_raw_parts((&raw const hooked).cast::<usize>(), slots)
            .iter()
            .enumerate()
        {
            let slot = AtomicUsize::from_ptr(table.cast::<usize>().add(index));
            if slot.load(Ordering::Relaxed) != new {
                slot.store(new, Ordering::Release);
            }
        }
    }
}

/// Read-only pages that are writable for a while, each with the protection to restore.
struct Writable(Vec<(usize, usize, i32)>);

impl Writable {
    fn new(start: usize, length: usize) -> Option<Self> {
        let mut writable = Self(Vec::new());
        for line in std::fs::read_to_string("/proc/self/maps").ok()?.lines() {
            let (range, rest) = line.split_once(' ')?;
            let (from, to) = range.split_once('-')?;
            let (from, to) =
                (usize::from_str_radix(from, 16).ok()?, usize::from_str_radix(to, 16).ok()?);
            if from < start + length && start < to && rest.as_bytes()[1] != b'w' {
                let protection =
                    libc::PROT_READ | if rest.as_bytes()[2] == b'x' { libc::PROT_EXEC } else { 0 };
                protect(from, to, protection | libc::PROT_WRITE).then_some(())?;
                writable.0.push((from, to, protection));
            }
        }
        Some(writable)
    }
}

impl Drop for Writable {
    fn drop(&mut self) {
        for &(from, to, protection) in &self.0 {
            protect(from, to, protection);
        }
    }
}

fn protect(from: usize, to: usize, protection: i32) -> bool {
    // SAFETY: the range is one whole mapping, which keeps every right that it had.
    unsafe { libc::mprotect(std::ptr::without_provenance_mut(from), to - from, protection) == 0 }
}
