//! How much device memory the shadows may take, and how the application gets it back.
//!
//! All devices are counted as one, which errs on the side of leaving room.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use clsan_cl::{Error, Handle, Owned, Result};
use opencl_sys as cl;
use parking_lot::Mutex;

use crate::build::{Device, Target};
use crate::entry;
use crate::session::settings;

static APPLICATION: AtomicU64 = AtomicU64::new(0);
static SHADOWS: AtomicU64 = AtomicU64::new(0);
static HOLDERS: Mutex<Vec<Weak<dyn Holder>>> = Mutex::new(Vec::new());

/// Counts bytes for as long as it lives.
pub struct Claim(&'static AtomicU64, u64);

impl Claim {
    fn new(total: &'static AtomicU64, bytes: u64) -> Self {
        total.fetch_add(bytes, Relaxed);
        Self(total, bytes)
    }

    pub fn of_application(bytes: u64) -> Self {
        Self::new(&APPLICATION, bytes)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

/// A buffer of shadow memory.
pub struct Shadow {
    buffer: Owned,
    claim: Claim,
}

impl Shadow {
    pub fn new(Target { api, context, .. }: Target, bytes: u64) -> Result<Self> {
        let buffer = api.create_empty_buffer(context, bytes)?;
        Ok(Self { buffer, claim: Claim::new(&SHADOWS, bytes) })
    }

    /// Needs no queue, and so no wait.
    pub fn holding(Target { api, context, .. }: Target, bytes: &[u8]) -> Result<Self> {
        let buffer = api.create_buffer(context, bytes)?;
        Ok(Self { buffer, claim: Claim::new(&SHADOWS, bytes.len() as u64) })
    }

    pub fn handle(&self) -> Handle {
        self.buffer.handle()
    }

    pub fn bytes(&self) -> u64 {
        self.claim.1
    }
}

/// The bytes that more shadows may take: by default, three quarters of what the application leaves.
pub fn left(device: &Device) -> u64 {
    let free = device.global_memory.saturating_sub(APPLICATION.load(Relaxed));
    settings().shadow_limit.unwrap_or(free / 4 * 3).saturating_sub(SHADOWS.load(Relaxed))
}

/// Something that keeps shadows between launches.
pub trait Holder: Send + Sync {
    fn let_go(&self);
}

pub fn note_holder(holder: &Arc<impl Holder + 'static>) {
    let (mut holders, new) = (HOLDERS.lock(), Arc::downgrade(holder));
    if holders.len() == holders.capacity() {
        holders.retain(|known| known.strong_count() > 0);
    }
    holders.push(new);
}

pub fn is_shortage(Error(status): Error) -> bool {
    [cl::CL_MEM_OBJECT_ALLOCATION_FAILURE, cl::CL_OUT_OF_RESOURCES, cl::CL_OUT_OF_HOST_MEMORY]
        .contains(&status)
}

/// Frees all of clsan's memory that can be. Returns whether there was any.
pub fn give_back() -> bool {
    let had_any = crate::pointers::quarantine::empty(None) | (SHADOWS.load(Relaxed) > 0);
    let holders: Vec<_> = HOLDERS.lock().iter().filter_map(Weak::upgrade).collect();
    entry::as_clsan(|| holders.iter().for_each(|holder| holder.let_go()));
    had_any
}

/// Makes a call of the application's, and again without the shadows if it runs short of memory.
pub fn with_room<R: Copy>(call: impl Fn() -> R, status: impl Fn(R) -> cl::cl_int) -> R {
    let result = call();
    if is_shortage(Error(status(result))) && give_back() { call() } else { result }
}
