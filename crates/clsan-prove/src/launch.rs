//! What the host knows of a launch. A proof holds for every launch that fits the description,
//! and takes its buffers and images to be written. [`crate::Needs`] allows for those that are not.

use std::sync::Arc;

use clsan_lang::builtins::TexelFormat;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    pub range: NdRange,
    /// One for each parameter of the kernel.
    pub arguments: Vec<Argument>,
    pub overlap: Overlap,
}

/// Whether the buffers among the arguments share memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Overlap {
    None,
    /// For each argument, the first that is in the same memory, and how many bytes after that one it points.
    At(Arc<[(usize, i64)]>),
    Anywhere,
}

/// Unused dimensions have the offset 0 and the sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub group: Group,
}

impl NdRange {
    pub fn work_items(&self) -> u64 {
        self.global.into_iter().fold(1, u64::saturating_mul)
    }

    /// The sizes of whole groups that the driver can choose from, the largest first. `None` if it has
    /// no choice, or more than `most`.
    pub(crate) fn dividing_groups(&self, most: usize) -> Option<Vec<[u64; 3]>> {
        let Group::AtMost(limit @ ..=65536) = self.group else { return None };
        let mut all = vec![[1; 3]];
        for (axis, global) in self.global.into_iter().enumerate() {
            for size in (2..=limit.min(global)).filter(|&size| global.is_multiple_of(size)) {
                let fitting = all
                    .iter()
                    .filter(|it| it[axis] == 1 && it.iter().product::<u64>() * size <= limit);
                let more: Vec<_> = fitting
                    .map(|it| [0, 1, 2].map(|at| if at == axis { size } else { it[at] }))
                    .collect();
                all.extend(more);
                (all.len() <= most).then_some(())?;
            }
        }
        all.reverse();
        Some(all)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Given([u64; 3]),
    /// The driver chooses, and this is its limit on the work-items in a group.
    AtMost(u64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A buffer, SVM or `__local` memory.
    Memory(Memory),
    Null,
    Image {
        /// Width, height, depth and number of layers, as far as it has them.
        sizes: [u64; 4],
        format: TexelFormat,
    },
    /// In the layout of [`clsan_lang::builtins::SamplerBits`].
    Sampler(u32),
    /// A scalar, a vector or a struct, as a little-endian device sees it.
    Bytes(Arc<[u8]>),
    /// Anything at all, the same for all work-items.
    Unknown,
}

/// What is proved of this also holds of larger, better aligned and less restricted memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub size: u64,
    /// How far into the memory the argument points.
    pub offset: u64,
    /// A power of two that divides the address of the memory's start. `__local` memory is also
    /// taken to be aligned for the parameter's type.
    pub alignment: u64,
    pub is_read_only: bool,
    pub is_write_only: bool,
}
