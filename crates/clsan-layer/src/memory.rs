//! The application's buffers, images and shared virtual memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use clsan_cl::{Api, Handle, Query, Result};
use clsan_instrument::{Allocation, Binding, Flags};
use opencl_sys as cl;
use parking_lot::Mutex;

use crate::registry::Registry;
use crate::shadow::{Piece, host};

pub static MEMORY: Registry<Memory> = Registry::new();
pub static ALLOCATIONS: Mutex<Allocations> = Mutex::new(Allocations::new());

static ERA: AtomicU64 = AtomicU64::new(0);

/// Changes whenever an argument may have come to mean something else without being set again.
pub fn era() -> u64 {
    ERA.load(Ordering::SeqCst)
}

pub fn end_era() {
    ERA.fetch_add(1, Ordering::SeqCst);
}

/// A `cl_mem` that is still alive. What it is, the driver tells when a launch needs to know.
pub struct Memory {
    /// A sub-buffer or an image keeps the buffer that it was made from alive.
    parent: Option<Arc<Memory>>,
    /// Only while a check with shadows is on.
    pub piece: Option<Piece>,
    facts: OnceLock<(Binding, Extent)>,
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.piece.iter().filter(|_| self.parent.is_none()).for_each(Piece::free);
        end_era();
    }
}

/// The memory behind an argument, to tell its alignment and whether two arguments share any.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// No other argument can reach it.
    Nowhere,
    /// Offsets into a buffer of the driver's, or addresses if `whole` is NULL.
    Span {
        whole: Handle,
        start: u64,
        end: u64,
    },
    Anywhere,
}

impl Extent {
    pub fn of_pointer(binding: Binding) -> Self {
        match binding {
            Binding::Memory { size, offset, address: Some(address), .. } => {
                let start = address - offset;
                Self::Span { whole: Handle::default(), start, end: start + size }
            }
            Binding::Null => Self::Nowhere,
            _ => Self::Anywhere,
        }
    }

    pub fn any_overlap(extents: &[Self]) -> bool {
        let overlaps = |one, other| match (one, other) {
            (Self::Nowhere, _) | (_, Self::Nowhere) => false,
            (
                Self::Span { whole, start, end },
                Self::Span { whole: other, start: from, end: to },
            ) => whole == other && start < to && from < end,
            _ => true,
        };
        let mut each = extents.iter().enumerate();
        each.any(|(index, &one)| extents[..index].iter().any(|&other| overlaps(one, other)))
    }
}

impl Memory {
    pub fn register(api: Api, handle: Handle) {
        let parent = api.get(Query::Memory(handle), cl::CL_MEM_ASSOCIATED_MEMOBJECT).ok();
        let has_parent = parent.is_some_and(|parent: Handle| !parent.is_null());
        let parent = parent.and_then(|parent| MEMORY.get(parent));
        let whole = has_parent.then(|| parent.as_ref().and_then(|parent| parent.piece.as_ref()));
        let piece = crate::entry::as_clsan(|| host::of_new_object(api, handle, whole));
        MEMORY.insert(handle, Arc::new(Self { parent, piece, facts: OnceLock::new() }));
    }
}

/// Such a flag may give `host_ptr` another meaning: with `CL_MEM_EXT_PTR_XILINX` or
/// `CL_MEM_EXT_HOST_PTR_QCOM` it points to a struct that describes the memory.
pub fn has_vendor_flags(bits: cl::cl_mem_flags) -> bool {
    bits >= cl::CL_MEM_KERNEL_READ_AND_WRITE << 1
}

pub fn flags_of(bits: cl::cl_mem_flags) -> Flags {
    Flags {
        is_read_only: bits & cl::CL_MEM_READ_ONLY != 0,
        is_write_only: bits & cl::CL_MEM_WRITE_ONLY != 0,
        is_freed: false,
    }
}

/// `record` is `None` for a buffer that clsan did not see created.
pub fn buffer_facts(
    api: Api,
    buffer: Handle,
    record: Option<&Memory>,
) -> Result<(Binding, Extent)> {
    if let Some(&facts @ (Binding::Memory { .. }, _)) = record.and_then(|record| record.facts.get())
    {
        return Ok(facts);
    }
    let query = Query::Memory(buffer);
    let number = |name| api.get::<usize>(query, name).map(|number| number as u64);
    let (size, bits) = (number(cl::CL_MEM_SIZE)?, api.get(query, cl::CL_MEM_FLAGS)?);
    // A CPU device runs on the application's own memory, however that is aligned.
    let is_hosts = bits & cl::CL_MEM_USE_HOST_PTR != 0;
    let address =
        (is_hosts && !has_vendor_flags(bits)).then(|| number(cl::CL_MEM_HOST_PTR)).transpose()?;
    let binding = Binding::Memory { size, offset: 0, address, flags: flags_of(bits) };
    let parent = api.get::<Handle>(query, cl::CL_MEM_ASSOCIATED_MEMOBJECT);
    let extent = match (parent, number(cl::CL_MEM_OFFSET)) {
        _ if address.is_some() => Extent::of_pointer(binding),
        _ if is_hosts => Extent::Anywhere,
        (Ok(parent), Ok(start)) => {
            let whole = if parent.is_null() { buffer } else { parent };
            Extent::Span { whole, start, end: start + size }
        }
        _ => Extent::Anywhere,
    };
    record.inspect(|record| _ = record.facts.set((binding, extent)));
    Ok((binding, extent))
}

pub fn image_facts(api: Api, image: Handle, record: Option<&Memory>) -> (Binding, Extent) {
    if let Some(&facts @ (Binding::Image(_), _)) = record.and_then(|record| record.facts.get()) {
        return facts;
    }
    let names =
        [cl::CL_IMAGE_WIDTH, cl::CL_IMAGE_HEIGHT, cl::CL_IMAGE_DEPTH, cl::CL_IMAGE_ARRAY_SIZE];
    let sizes = names.map(|name| api.get::<usize>(Query::Image(image), name).unwrap_or(0) as u64);
    let has_own_memory = [cl::CL_MEM_ASSOCIATED_MEMOBJECT, cl::CL_MEM_HOST_PTR]
        .iter()
        .all(|&name| api.get(Query::Memory(image), name) == Ok(0usize));
    let facts =
        (Binding::Image(sizes), if has_own_memory { Extent::Nowhere } else { Extent::Anywhere });
    record.inspect(|record| _ = record.facts.set(facts));
    facts
}

pub fn sampler_binding(api: Api, sampler: Handle) -> Result<Binding> {
    use clsan_lang::builtins::SamplerBits;
    let get = |name| api.get::<u32>(Query::Sampler(sampler), name);
    let bits = [
        (get(cl::CL_SAMPLER_NORMALIZED_COORDS)? != 0, SamplerBits::NORMALIZED),
        (get(cl::CL_SAMPLER_ADDRESSING_MODE)? != cl::CL_ADDRESS_NONE, SamplerBits::CLAMP),
        (get(cl::CL_SAMPLER_FILTER_MODE)? == cl::CL_FILTER_LINEAR, SamplerBits::LINEAR),
    ];
    Ok(Binding::Sampler(bits.iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum()))
}

/// How many freed allocations are remembered, to tell a use after free from an unknown pointer.
pub const FREED_KEPT: usize = 1024;

pub struct Allocations {
    by_base: BTreeMap<u64, Allocation>,
    freed: VecDeque<u64>,
    snapshot: Option<Arc<[Allocation]>>,
}

impl Allocations {
    const fn new() -> Self {
        Self { by_base: BTreeMap::new(), freed: VecDeque::new(), snapshot: None }
    }

    pub fn add(&mut self, new: Allocation) {
        let overlaps = |old: &&Allocation| old.base + old.size > new.base;
        while let Some(&old) = self
            .by_base
            .range(..new.base + new.size)
            .next_back()
            .map(|(_, old)| old)
            .filter(overlaps)
        {
            self.by_base.remove(&old.base);
        }
        self.by_base.insert(new.base, new);
        self.snapshot = None;
        end_era();
    }

    pub fn free(&mut self, base: u64) {
        let Some(allocation) = self.by_base.get_mut(&base) else { return };
        allocation.flags.is_freed = true;
        self.freed.push_back(base);
        if self.freed.len() > FREED_KEPT
            && let Some(oldest) = self.freed.pop_front()
        {
            self.forget(oldest);
        }
        self.snapshot = None;
        end_era();
    }

    /// For a freed allocation whose address anything may get next.
    pub fn forget(&mut self, base: u64) {
        if self.by_base.get(&base).is_some_and(|old| old.flags.is_freed) {
            self.by_base.remove(&base);
            self.snapshot = None;
            end_era();
        }
    }

    /// The same `Arc` for as long as nothing changes.
    pub fn snapshot(&mut self) -> Arc<[Allocation]> {
        self.snapshot.get_or_insert_with(|| self.by_base.values().copied().collect()).clone()
    }

    /// An argument may point anywhere into an allocation, or just past it.
    pub fn binding(&self, address: u64) -> Binding {
        match self.by_base.range(..=address).next_back() {
            _ if address == 0 => Binding::Null,
            Some((&base, &Allocation { size, flags, .. })) if address - base <= size => {
                Binding::Memory { size, offset: address - base, address: Some(address), flags }
            }
            _ => Binding::UnknownPointer,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_allocation_replaces_the_freed_ones_under_it() {
        let (mut allocations, flags) = (Allocations::new(), Flags::default());
        for base in [100, 200, 300] {
            allocations.add(Allocation { base, size: 50, flags });
            allocations.free(base);
        }
        allocations.add(Allocation { base: 120, size: 100, flags });
        let bases: Vec<_> =
            allocations.snapshot().iter().map(|allocation| allocation.base).collect();
        assert_eq!(bases, [120, 300]);
        assert_eq!(
            allocations.binding(130),
            Binding::Memory { size: 100, offset: 10, address: Some(130), flags }
        );
        assert_eq!(allocations.binding(110), Binding::UnknownPointer);
    }
}
