//! What is known of the data in one buffer, from one write to the next.

/// The first bytes of a buffer, as the host gave them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Upload {
    pub bytes: u64,
    digest: u128,
}

impl Upload {
    pub fn of(bytes: &[u8]) -> Self {
        Self { bytes: bytes.len() as u64, digest: xxhash_rust::xxh3::xxh3_128(bytes) }
    }
}

/// Stands for all the data in a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edition {
    /// No other buffer has it, and neither has this one once it is written.
    pub number: u64,
    pub upload: Option<Upload>,
}

#[derive(Default)]
pub(super) struct History {
    /// It gets one only when a launch asks.
    pub number: Option<u64>,
    pub upload: Option<Upload>,
    /// How many calls have begun to write it, and how many of those have returned.
    pub writes_begun: u64,
    pub writes_ended: u64,
    pub mappings: u64,
}
