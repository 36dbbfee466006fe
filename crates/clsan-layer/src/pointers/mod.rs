//! The lives of the allocations that kernels get as pointers: SVM, and Intel's unified shared memory.
//!
//! A freed allocation is remembered, so that a use of it is found. That is right only while nothing
//! that clsan does not see can get its address, and on a device that takes any pointer of the host,
//! `malloc` can. There the real free is put off, or else the allocation is forgotten.

pub mod quarantine;

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use clsan_cl::{Api, Handle, Query};
use clsan_instrument::Allocation;
use opencl_sys as cl;
use parking_lot::Mutex;

use crate::memory::{ALLOCATIONS, flags_of};
use crate::shadow::host;

/// By base, until the application frees them.
static LIVE: Mutex<BTreeMap<u64, Ticket>> = Mutex::new(BTreeMap::new());
static HAS_UNSEEN_ALLOCATOR: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Svm {
        flags: u64,
    },
    DeviceUsm,
    /// Host or shared memory.
    HostUsm,
}

/// One allocation, as opposed to a later one at the same address.
#[derive(Clone, Copy)]
pub struct Ticket {
    serial: u64,
    api: Api,
    context: Handle,
    base: u64,
    size: u64,
    kind: Kind,
    /// A device of its context takes pointers from `malloc`.
    takes_host_pointers: bool,
    is_on_cpu: bool,
}

pub fn add(api: Api, context: Handle, base: u64, size: u64, kind: Kind) {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let devices: Vec<Handle> =
        api.list(Query::Context(context), cl::CL_CONTEXT_DEVICES).unwrap_or_default();
    let bits = |device, name| api.get::<u64>(Query::Device(device), name).unwrap_or(0);
    let is_cpu = |&device: &Handle| bits(device, cl::CL_DEVICE_TYPE) & cl::CL_DEVICE_TYPE_CPU != 0;
    let shares_all = |&device: &Handle| {
        bits(device, cl::CL_DEVICE_SVM_CAPABILITIES) & cl::CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0
            || bits(device, cl::CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL) != 0
    };
    let ticket = Ticket {
        serial: COUNT.fetch_add(1, Relaxed),
        api,
        context,
        base,
        size,
        kind,
        takes_host_pointers: devices.iter().any(|device| is_cpu(device) || shares_all(device)),
        is_on_cpu: devices.iter().all(is_cpu),
    };
    let (flags, is_open_to_host) = match kind {
        Kind::Svm { flags } => (flags, flags & cl::CL_MEM_SVM_FINE_GRAIN_BUFFER != 0),
        _ => (0, kind == Kind::HostUsm),
    };
    LIVE.lock().insert(base, ticket);
    host::allocate(base, size, is_open_to_host);
    ALLOCATIONS.lock().add(Allocation { base, size, flags: flags_of(flags) });
}

/// The application has got hold of an allocator that clsan does not follow.
pub fn expect_unseen_allocations() {
    HAS_UNSEEN_ALLOCATOR.store(true, Relaxed);
    let mut allocations = ALLOCATIONS.lock();
    allocations.snapshot().iter().for_each(|allocation| allocations.forget(allocation.base));
}

impl Ticket {
    pub fn of(base: u64) -> Option<Self> {
        LIVE.lock().get(&base).copied()
    }

    /// The frees of USM are left alone, since applications rely on their waits and on what queries
    /// say afterwards.
    pub fn is_for_quarantine(&self) -> bool {
        self.takes_host_pointers && matches!(self.kind, Kind::Svm { .. })
    }

    /// From now on, a use of it is a fault.
    pub fn mark_freed(self) {
        let mut live = LIVE.lock();
        if live.get(&self.base).is_some_and(|known| known.serial == self.serial) {
            live.remove(&self.base);
            drop(live);
            ALLOCATIONS.lock().free(self.base);
            host::free(self.base);
        }
    }

    /// The driver is about to free it.
    pub fn end(self) {
        self.mark_freed();
        if self.takes_host_pointers || HAS_UNSEEN_ALLOCATOR.load(Relaxed) {
            ALLOCATIONS.lock().forget(self.base);
        }
    }
}
