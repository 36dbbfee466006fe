//! Generates launches.

use clsan_judge::Random;

use crate::{Buffer, Integer, Kernel};

/// No launch has more work-items.
pub const MAX_ITEMS: usize = 320;
/// Loops rely on `n` being between zero and this.
pub const MAX_N: i64 = 20;

/// The scalar parameters, in order.
#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    S0,
    S1,
    S2,
    S3,
    N,
    /// Never 0 or -1.
    Divisor,
    Bias,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub groups: [u64; 3],
    pub local: [u64; 3],
    /// Indexed by [`Scalar`].
    pub scalars: [i64; 7],
    /// What `quad` and `config` are made of.
    pub fields: [i64; 2],
    /// Indexed by [`Buffer`].
    pub extents: [Extent; 7],
    /// The elements of every buffer, over and over.
    pub contents: [i64; 5],
}

/// The memory on either side of a pointer argument.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub elements_before: u64,
    pub bytes_after: u64,
}

impl Plan {
    /// A calm plan has only small numbers. The others also have some near where a type wraps.
    pub fn generate(random: &mut Random, kernel: &Kernel, is_calm: bool) -> Self {
        let dimensions = *random.pick(&[1, 1, 1, 2, 2, 3]);
        let (mut offset, mut groups, mut local) = ([0; 3], [1; 3], [1; 3]);
        for axis in 0..dimensions {
            let most = [8, 3, 2][dimensions - 1];
            local[axis] = 1 + random.below(most) as u64;
            groups[axis] = 1 + random.below(most.min(3)) as u64;
            if random.one_in(4) {
                offset[axis] = number(random, is_calm).unsigned_abs() % (1 << 33);
            }
        }
        if dimensions == 1 && random.one_in(12) {
            (local[0], groups[0]) = (20, 7 + random.below(MAX_ITEMS / 20 - 6) as u64);
        }
        let [s0, s1, s2, s3, fields @ ..] = [(); 6].map(|()| number(random, is_calm));
        let divisor = match number(random, is_calm) as i32 {
            0 | -1 => 2,
            other => other.into(),
        };
        let (n, bias) = (random.below(MAX_N as usize + 1) as i64, random.below(5) as i64 - 2);
        let extent = |buffer| {
            let most = *random.pick(&[12, 40, 400]);
            let bytes_after = (1 + random.below(most) as u64) * kernel.element_size(buffer);
            Extent { elements_before: 0, bytes_after }
        };
        Self {
            dimensions: dimensions as u32,
            offset,
            groups,
            local,
            scalars: [s0, s1, s2, s3, n, divisor, bias],
            fields,
            extents: Buffer::ALL.map(extent),
            contents: [(); 5].map(|()| number(random, is_calm)),
        }
    }

    pub fn global(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.groups[axis] * self.local[axis])
    }

    /// The arguments after the buffers, for a tame kernel.
    pub fn words(&self) -> impl Iterator<Item = i64> {
        self.scalars.into_iter().chain(self.fields)
    }

    /// The same for a wild one, as bytes.
    pub fn values(&self, kernel: &Kernel) -> Vec<Vec<u8>> {
        let types = kernel.scalars.into_iter().chain([Integer::INT; 3]);
        let ([s0, s1, s2, s3, ..], [a, b]) = (self.scalars, self.fields);
        let pack = |fields: &[(i64, usize)]| {
            fields
                .iter()
                .flat_map(|&(value, bytes)| value.to_le_bytes().into_iter().take(bytes))
                .collect()
        };
        let quad = pack(&[a, b, s0, s1].map(|lane| (lane, 4)));
        let config =
            pack(&[(b, 4), (s0, 2), (s1, 2), (a, 2), (s2, 2), (s3, 1), (0, 1), (b, 2), (a, 8)]);
        types.zip(self.scalars).map(|(ty, value)| ty.encode(value)).chain([quad, config]).collect()
    }
}

fn number(random: &mut Random, is_calm: bool) -> i64 {
    if !is_calm && random.one_in(3) {
        let edge = 1i64.wrapping_shl(*random.pick(&[7, 8, 15, 16, 23, 24, 31, 31, 31, 32, 32, 63]));
        let near = edge.wrapping_sub(random.below(12) as i64).wrapping_add(2);
        return if random.one_in(4) { near.wrapping_neg() } else { near };
    }
    match random.below(8) {
        0 => -(random.below(6) as i64),
        1 => random.below(70) as i64,
        _ => random.below(14) as i64,
    }
}
