//! The memory that a launch can reach. Arguments that overlap share one region, and the rest of a
//! buffer that only has sub-buffers in the launch is left out.

use std::ops::Range;

use clsan_capture::{Access, Bytes, Image, Memory, Storage};
use clsan_cl::Handle;

use crate::shadow::Piece;

/// What the offsets of a window count from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    Buffer(Handle),
    Image(Handle),
    /// They are addresses.
    Host,
}

/// How the bytes of a window are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Buffer(Handle),
    Image(Handle, Image),
    Svm(Access),
}

/// The bytes that one memory object or allocation has.
#[derive(Clone)]
pub struct Window {
    pub root: Root,
    pub bytes: Range<u64>,
    pub source: Source,
    /// If its contents are followed.
    pub piece: Option<Piece>,
}

pub struct Region {
    root: Root,
    pub bytes: Range<u64>,
    /// By their starts. They leave no gap.
    pub windows: Vec<Window>,
}

/// In the order in which the windows first lead to them.
pub fn merge(windows: Vec<Window>) -> Vec<Region> {
    let mut sorted: Vec<_> = windows.into_iter().enumerate().collect();
    sorted.sort_by_key(|(_, window)| (window.root, window.bytes.start));
    let mut regions: Vec<(usize, Region)> = Vec::new();
    for (index, window) in sorted {
        let Window { root, bytes, .. } = window.clone();
        match regions.last_mut() {
            Some((first, last)) if last.root == root && bytes.start < last.bytes.end => {
                (*first, last.bytes.end) = (index.min(*first), last.bytes.end.max(bytes.end));
                last.windows.push(window);
            }
            _ => regions.push((index, Region { root, bytes, windows: vec![window] })),
        }
    }
    regions.sort_by_key(|&(first, _)| first);
    regions.into_iter().map(|(_, region)| region).collect()
}

impl Region {
    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    /// Where a window starts in this region, if it is in it.
    pub fn offset_of(&self, window: &Window) -> Option<u64> {
        let is_inside = self.root == window.root && self.bytes.contains(&window.bytes.start);
        is_inside.then(|| window.bytes.start - self.bytes.start)
    }

    /// Each window, with those of its bytes that no earlier one has, counted from its own start.
    pub fn pieces(&self) -> impl Iterator<Item = (&Window, Range<u64>)> {
        let mut covered = self.bytes.start;
        self.windows.iter().filter_map(move |window| {
            let Range { start, end } = window.bytes;
            let new = covered - start..end - start;
            covered = covered.max(end);
            (!new.is_empty()).then_some((window, new))
        })
    }

    /// No launch may be writing to it.
    pub fn memory(&self, before: Bytes) -> Memory {
        let start = self.bytes.start;
        let shared = self.windows.iter().find_map(|window| match window.source {
            Source::Svm(access) => Some(Storage::Svm { address: start, access }),
            _ => None,
        });
        let storage = shared.unwrap_or(match self.root {
            Root::Buffer(_) => Storage::Buffer,
            Root::Image(_) => Storage::Image,
            Root::Host => Storage::Host { page_offset: start % 4096 },
        });
        let unset = self.pieces().flat_map(|(window, new)| {
            let within = move |at: u64| at.clamp(new.start, new.end) + (window.bytes.start - start);
            window
                .piece
                .iter()
                .flat_map(Piece::never_written)
                .map(move |part| [within(part.start), within(part.end)])
        });
        let unset = unset.filter(|[start, end]| start < end).collect();
        Memory { storage, before, after: None, unset }
    }
}
