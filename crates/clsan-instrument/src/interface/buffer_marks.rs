//! The marks of a buffer or an image: a bit for each byte or texel, which is one until that is written.
//!
//! The first is the lowest bit of the first byte. `marks.cl` has the same layout.

use std::ops::Range;

use clsan_analysis::Ranges;

/// The marks in one byte.
pub const PER_BYTE: u64 = 8;
/// The marks that a twin may change with one atomic.
pub const PER_WORD: u64 = 32;

pub fn bytes_for(marks: u64) -> u64 {
    marks.div_ceil(PER_WORD) * (PER_WORD / PER_BYTE)
}

/// The byte with this index.
pub fn byte(index: u64, unwritten: &Ranges) -> u8 {
    let first = index * PER_BYTE;
    let bits = unwritten.within(first..first + PER_BYTE).flatten();
    bits.fold(0, |byte, at| byte | 1 << (at - first))
}

/// The indices of the bytes that hold only marks of `part`, and of those that also hold others.
pub fn bytes_of(part: &Range<u64>) -> (Range<u64>, impl Iterator<Item = u64> + use<>) {
    let start = part.start.div_ceil(PER_BYTE);
    let edges = [part.start, part.end].into_iter().filter(|at| at % PER_BYTE != 0);
    (start..(part.end / PER_BYTE).max(start), edges.map(|at| at / PER_BYTE))
}

pub fn pack(marks: u64, unwritten: &Ranges) -> Vec<u8> {
    let mut packed = vec![0; bytes_for(marks) as usize];
    for (whole, edges) in unwritten.parts().iter().map(bytes_of) {
        packed[whole.start as usize..whole.end as usize].fill(u8::MAX);
        edges.for_each(|index| packed[index as usize] = byte(index, unwritten));
    }
    packed
}

/// The unwritten ones, counted from the start of `packed`.
pub fn unpack(packed: &[u8]) -> impl Iterator<Item = u64> {
    // A fold is vectorised, and most blocks are blank.
    const BLOCK: usize = 512;
    let blocks = (0..).step_by(BLOCK).zip(packed.chunks(BLOCK));
    let marked = blocks.filter(|(_, block)| block.iter().fold(0, |all, byte| all | byte) != 0);
    marked.flat_map(|(start, block)| (start..).zip(block)).flat_map(|(index, &byte): (u64, _)| {
        (0..PER_BYTE).filter(move |bit| byte >> bit & 1 == 1).map(move |bit| index * PER_BYTE + bit)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_with_any_ends_come_back() {
        for (start, end) in (0..20).flat_map(|start| (start..40).map(move |end| (start, end))) {
            let unwritten = Ranges::from_iter([start..end, end + 1..end + 3, 5000..5001]);
            let packed = pack(5001, &unwritten);
            assert_eq!(packed.len(), 628);
            assert!(unpack(&packed).eq(unwritten.parts().iter().cloned().flatten()));
        }
    }
}
