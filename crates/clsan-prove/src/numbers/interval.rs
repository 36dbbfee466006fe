//! Ranges of whole numbers.

use clsan_lang::Scalar;

/// Stands for "no bound". It is far above any value of a kernel, and sums of it do not overflow.
pub const ENDLESS: i128 = 1 << 120;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const ALL: Self = Self::new(-ENDLESS, ENDLESS);
    pub const TRUTH: Self = Self::new(0, 1);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn at_least(low: i128) -> Self {
        Self::new(low, ENDLESS)
    }

    pub const fn at_most(high: i128) -> Self {
        Self::new(-ENDLESS, high)
    }

    pub const fn only(value: i128) -> Self {
        Self::new(value, value)
    }

    pub fn of_bits(bits: u32, is_signed: bool) -> Self {
        let low = if is_signed { -(1 << (bits - 1)) } else { 0 };
        Self::new(low, low + (1 << bits) - 1)
    }

    pub fn of_type(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::TRUTH,
            _ => Self::of_bits(scalar.bits(), scalar.is_signed()),
        }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn width(self) -> i128 {
        self.high - self.low
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn times(self, other: Self) -> Self {
        let corners = [self.low, self.high]
            .map(|end| [other.low, other.high].map(|by| end.saturating_mul(by)));
        let corners = corners.as_flattened().iter().copied().map(Self::only);
        match corners.reduce(Self::hull) {
            Some(product) if -ENDLESS < product.low && product.high < ENDLESS => product,
            _ => Self::ALL,
        }
    }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b != 0 && a != 1 {
        (a, b) = (b, a % b);
    }
    a
}
