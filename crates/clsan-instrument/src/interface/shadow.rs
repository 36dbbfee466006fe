//! Lays out the shadow memory of one launch.
//!
//! The cells of the race check are one buffer: program-scope variables, buffer arguments, SVM
//! allocations, the claims of the `restrict` check, the ledger of releases, and a slice for each group's `__local` memory. The marks of `__local` memory are
//! another, also in slices. Each buffer argument has marks of its own, which outlive the launch.
//! A twin with near shadows has both slices in local memory instead.

use clsan_lang::builtins::{SamplerBits, TexelFormat};

use super::launch::{ALLOCATION_UNIT, Allocation, Binding};
use super::parameter::{Cells, Parameter, ParameterKind};
use super::twin::{Entry, Twin};

pub use super::twin::HEADER_WORDS;

pub(crate) const CELL_BYTES: u64 = 8;
/// Of a group or a work-item in the ledger.
const ENTRY_BYTES: u64 = 32;
const HAS_CELLS: u64 = 8;
const IS_IMAGE: u64 = 128;
/// A cell's tag runs from 1 to this. The cells must be zeroed before one is used again.
pub const LAST_TAG: u8 = 15;
/// What a mark of `__local` memory holds until its byte is written.
pub const NEVER_WRITTEN: u8 = 0xff;

/// Arguments with the same `memory` may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub memory: u64,
    pub start: u64,
}

pub struct Request<'a> {
    pub bindings: &'a [Binding],
    pub places: &'a [Option<Place>],
    pub allocations: &'a [Allocation],
    /// At most.
    pub group_size: u64,
    /// As far as the host can tell. Further groups report that they have no shadow.
    pub groups: u64,
    pub work_items: u64,
    /// The bytes that may be used in all, and in one buffer.
    pub room: u64,
    pub largest_buffer: u64,
    pub reports_uniform_writes: bool,
}

/// Memory that got no cells for want of room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dropped {
    Argument(usize),
    /// Of the `restrict` check.
    Claims(usize),
    Variables,
    Allocations,
}

#[derive(Debug, Default)]
pub struct Layout {
    pub cell_bytes: u64,
    pub local_mark_bytes: u64,
    /// Of local memory, for both shadows of that. It is worked out for any twin.
    pub near_bytes: u64,
    /// With the bytes that each would have needed.
    pub dropped: Vec<(Dropped, u64)>,
    header: [u64; HEADER_WORDS],
    /// For each parameter.
    cell_words: Vec<u64>,
    claim_words: Vec<u64>,
    local_mark_offsets: Vec<u64>,
}

/// The word that `__clsan_with_cells` takes.
pub(crate) fn cell_word(offset: u64, shift: u32) -> u64 {
    offset << 8 | HAS_CELLS | u64::from(shift)
}

/// Of a variable or of `__local` memory, whose start need not be that of a grain.
pub(crate) fn unaligned_cell_bytes(size: u64, shift: u32) -> u64 {
    ((size >> shift) + 1) * CELL_BYTES
}

/// With room for marks that start late.
pub(crate) fn mark_bytes(size: u64) -> u64 {
    size.next_multiple_of(4) + 4
}

/// For a buffer that is only read, and whose bytes from this one on are all unwritten.
pub fn written_up_to(end: u64) -> u64 {
    end + 1
}

/// An image has a cell and a mark for each.
pub fn texel_count(sizes: [u64; 4]) -> u64 {
    sizes.into_iter().fold(1, |count, size| count.saturating_mul(size.max(1)))
}

/// Arguments that overlap, and so share their cells.
struct Region {
    members: Vec<(usize, u64)>,
    memory: Option<u64>,
    start: u64,
    end: u64,
    cells: Cells,
}

fn regions(
    entry: &Entry,
    request: &Request,
    cells_of: fn(&Parameter) -> Option<Cells>,
) -> Vec<Region> {
    let own = entry.parameters.iter().zip(request.bindings).zip(request.places).enumerate();
    let mut alone: Vec<_> = own
        .filter_map(|(index, ((parameter, binding), place))| {
            let size = match (parameter.kind, *binding) {
                (ParameterKind::Buffer { .. }, Binding::Memory { size, .. }) => size,
                (ParameterKind::Image, Binding::Image(sizes, _)) => texel_count(sizes),
                _ => return None,
            };
            let (mut cells, start) = (cells_of(parameter)?, place.map_or(0, |place| place.start));
            cells.shift = cells.shift.min(start.trailing_zeros());
            let memory = place.map(|place| place.memory);
            Some(Region { members: vec![(index, start)], memory, start, end: start + size, cells })
        })
        .collect();
    alone.sort_by_key(|region| (region.memory, region.start));
    alone.dedup_by(|next, region| {
        let overlaps =
            next.memory.is_some() && next.memory == region.memory && next.start < region.end;
        if overlaps {
            region.members.append(&mut next.members);
            region.end = region.end.max(next.end);
            region.cells.shift = region.cells.shift.min(next.cells.shift);
            region.cells.is_written |= next.cells.is_written;
        }
        overlaps
    });
    alone.retain(|region| region.cells.is_written);
    alone.sort_by_key(|region| (region.end - region.start) >> region.cells.shift);
    alone
}

impl Layout {
    pub fn new(twin: &Twin, entry: &Entry, request: &Request) -> Self {
        let (shadows, count) = (twin.shadows, entry.parameters.len());
        let mut layout = Self {
            cell_words: vec![0; count],
            claim_words: vec![0; count],
            local_mark_offsets: vec![0; count],
            ..Self::default()
        };
        let mut limit = request.room.min(request.largest_buffer);
        if shadows.variable_cells > 0
            && layout.take(shadows.variable_cells, limit, Dropped::Variables).is_none()
        {
            // They count on being first in any buffer of cells.
            limit = 0;
        }
        for region in regions(entry, request, |parameter| parameter.claims) {
            if region.members.len() > 1
                && region.members.iter().any(|&(index, _)| entry.parameters[index].is_restrict)
            {
                for (index, word) in
                    layout.place(&region, limit, Dropped::Claims(region.members[0].0))
                {
                    layout.claim_words[index] = word;
                }
            }
        }
        for region in regions(entry, request, |parameter| parameter.cells) {
            for (index, word) in
                layout.place(&region, limit, Dropped::Argument(region.members[0].0))
            {
                layout.cell_words[index] = word;
            }
        }
        let allocation_word = shadows.allocations.and_then(|Cells { shift, .. }| {
            let units: u64 = request.allocations.iter().map(|allocation| allocation.units()).sum();
            let bytes = ((units * ALLOCATION_UNIT) >> shift) * CELL_BYTES;
            Some(cell_word(layout.take(bytes, limit, Dropped::Allocations)?, shift))
        });

        // Where the driver chooses the groups, both of their limits are far too high.
        let (ledger, each) = (layout.cell_bytes, request.group_size + 1);
        let entries = request
            .groups
            .saturating_mul(each)
            .min(request.work_items.saturating_mul(3).saturating_add(each));
        let has_ledger = shadows.has_ledger && entries <= (limit - ledger) / ENTRY_BYTES;
        let entries = if has_ledger { entries } else { 0 };
        layout.cell_bytes += entries * ENTRY_BYTES;

        let (mut cell_slice, mut mark_slice) = (shadows.local_cells, shadows.local_marks);
        for (index, (parameter, binding)) in
            entry.parameters.iter().zip(request.bindings).enumerate()
        {
            if let (ParameterKind::Local, &Binding::Memory { size, .. }) = (parameter.kind, binding)
            {
                if let Some(Cells { shift, .. }) = parameter.cells {
                    layout.cell_words[index] = cell_word(cell_slice, shift);
                    cell_slice += unaligned_cell_bytes(size, shift);
                }
                layout.local_mark_offsets[index] = mark_slice;
                mark_slice += if parameter.has_marks { mark_bytes(size) } else { 0 };
            }
        }
        layout.near_bytes = (cell_slice + mark_slice).next_multiple_of(CELL_BYTES);
        let groups = if shadows.are_near { 0 } else { request.groups };
        let fitting = |room: u64, slice: u64| room.checked_div(slice).unwrap_or(0).min(groups);
        let (slices_start, cell_groups) =
            (layout.cell_bytes, fitting(limit - layout.cell_bytes, cell_slice));
        layout.cell_bytes += cell_groups * cell_slice;
        let mark_groups =
            fitting((request.room - layout.cell_bytes).min(request.largest_buffer), mark_slice);
        layout.local_mark_bytes = mark_groups * mark_slice;

        let local_bits = request.group_size.next_power_of_two().trailing_zeros();
        let first = u64::from(local_bits) << 8 | u64::from(request.reports_uniform_writes) << 16;
        // In a twin of several kernels, this one may have no use for the slices.
        let [cell_groups, mark_groups] = [(cell_groups, cell_slice), (mark_groups, mark_slice)]
            .map(|(groups, slice)| if slice == 0 { u64::MAX } else { groups });
        layout.header = [
            first,
            allocation_word.unwrap_or(0),
            slices_start,
            cell_slice,
            cell_groups,
            mark_slice,
            mark_groups,
            ledger,
            entries,
        ];
        layout
    }

    /// Gives each member of a region that fits the word which leads to its first cell.
    fn place(&mut self, region: &Region, limit: u64, purpose: Dropped) -> Vec<(usize, u64)> {
        let &Region { start, end, cells: Cells { shift, .. }, .. } = region;
        let Some(first) =
            self.take((end - start).div_ceil(1 << shift) * CELL_BYTES, limit, purpose)
        else {
            return Vec::new();
        };
        let word = |&(index, own): &(usize, u64)| {
            (index, cell_word(first + ((own - start) >> shift) * CELL_BYTES, shift))
        };
        region.members.iter().map(word).collect()
    }

    /// Returns the offset of that many more bytes of cells, if they fit.
    fn take(&mut self, bytes: u64, limit: u64, purpose: Dropped) -> Option<u64> {
        if bytes > limit - self.cell_bytes {
            self.dropped.push((purpose, bytes));
            return None;
        }
        self.cell_bytes += bytes;
        Some(self.cell_bytes - bytes)
    }

    /// The words that follow the launch's description. `mark_offsets` tells where each buffer
    /// argument starts in its marks. Without marks, it is zero or [`written_up_to`].
    pub fn describe(&self, entry: &Entry, tag: u8, mark_offsets: &[u64]) -> Vec<u64> {
        let mut words = self.header.to_vec();
        words[0] |= u64::from(tag);
        for (index, parameter) in entry.parameters.iter().enumerate() {
            let is_local = parameter.kind == ParameterKind::Local;
            let offsets = if is_local { &self.local_mark_offsets } else { mark_offsets };
            let flags = if parameter.kind == ParameterKind::Image { IS_IMAGE } else { 0 };
            words.extend(parameter.cells.map(|_| self.cell_words[index] | flags));
            words.extend(parameter.claims.map(|_| self.claim_words[index]));
            words.extend(parameter.has_marks.then(|| offsets[index]));
        }
        words
    }
}

impl Twin {
    /// Whether launches need a [`Layout`].
    pub fn has_shadows(&self) -> bool {
        self.shadows.is_described
    }

    /// How much local memory the shadows of `__local` objects would take in a launch.
    pub fn near_bytes(&self, entry: &Entry, bindings: &[Binding]) -> u64 {
        let request = Request {
            bindings,
            places: &[],
            allocations: &[],
            group_size: 1,
            groups: 0,
            work_items: 0,
            room: 0,
            largest_buffer: 0,
            reports_uniform_writes: false,
        };
        Layout::new(self, entry, &request).near_bytes
    }

    /// The shadows come after all other hidden arguments: the cells and the marks of `__local` memory
    /// if the twin has them, and then the marks of each buffer parameter that has any. Each may be NULL.
    /// Near shadows take the place of the second, as a `__local` argument.
    pub fn first_shadow_argument(&self, entry: &Entry) -> usize {
        entry.parameters.len()
            + 2
            + usize::from(self.searches_allocations)
            + usize::from(self.options.has_alarm)
    }

    pub fn argument_count(&self, entry: &Entry) -> usize {
        let buffers = entry.parameters.iter().filter(|it| it.has_buffer_of_marks()).count();
        let own =
            usize::from(self.shadows.has_cells) + usize::from(self.shadows.has_local_argument());
        self.first_shadow_argument(entry) + own + buffers
    }

    /// The description of a launch with unknown arguments, for a twin that expects any. All the
    /// hidden arguments after it must be NULL.
    pub fn describe_unknown_launch(&self, entry: &Entry) -> Vec<u64> {
        let binding = |parameter: &Parameter| match parameter.kind {
            ParameterKind::Local => {
                let (size, flags) = (u32::MAX.into(), Default::default());
                Binding::Memory { size, offset: 0, address: None, flags }
            }
            ParameterKind::Image => Binding::Image([0; 4], TexelFormat::UNKNOWN),
            ParameterKind::Sampler => Binding::Sampler(SamplerBits::CLAMP),
            _ => Binding::UnknownPointer,
        };
        let bindings: Vec<_> = entry.parameters.iter().map(binding).collect();
        let mut words = entry.describe(self.options, 0, true, &bindings);
        words.resize(words.len() + self.shadows.words(&entry.parameters), 0);
        words
    }
}
