//! The commonest launch: the same as the kernel's last, which was proved.
//!
//! A driver's enqueue sweeps the processor's caches, so what counts here is how little memory is read.

use super::range::Shape;
use crate::arguments::KernelSettings;
use crate::memory;

/// All that a verdict rests on, apart from the kernel and its queue.
#[derive(Clone, Copy, PartialEq)]
pub struct Circumstances {
    settings: u64,
    memory: u64,
    /// The length of each array, and then its items.
    shape: [[usize; 4]; 3],
}

impl Circumstances {
    pub fn of(settings: &KernelSettings, shape: Shape) -> Self {
        let packed = |sizes: &[usize]| {
            let item = |axis| sizes.get(axis).copied().unwrap_or(0);
            [sizes.len(), item(0), item(1), item(2)]
        };
        Self {
            settings: settings.version,
            memory: memory::era(),
            shape: [shape.offset, shape.global, shape.local].map(packed),
        }
    }
}
