//! OpenCL C's integer types.

use clsan_judge::Random;

#[derive(Clone, Copy, Debug)]
pub struct Integer {
    pub name: &'static str,
    pub bytes: usize,
}

impl Integer {
    pub const INT: Self = Self { name: "int", bytes: 4 };

    pub fn any(random: &mut Random) -> Self {
        #[rustfmt::skip]
        let &(name, bytes) = random.pick(&[
            ("char", 1), ("uchar", 1), ("short", 2), ("ushort", 2), ("long", 8), ("ulong", 8),
            ("int", 4), ("int", 4), ("int", 4), ("int", 4), ("uint", 4), ("uint", 4),
        ]);
        Self { name, bytes }
    }

    /// The value as the device sees it, cut to the type's width.
    pub fn encode(self, value: i64) -> Vec<u8> {
        value.to_le_bytes()[..self.bytes].to_vec()
    }
}
