//! `dump`: a buffer after the launch, letter for letter as `oclgrind-kernel` prints it.

use crate::{Bytes, Capture, Number, Scalar};

/// Of a float, as C++'s streams have it.
const DIGITS: i32 = 6;

pub struct Dump {
    pub(super) name: String,
    pub(super) memory: usize,
    pub(super) scalar: Scalar,
    pub(super) is_hex: bool,
}

impl Dump {
    /// `outputs` holds the bytes of every memory.
    pub fn text(&self, capture: &Capture, outputs: &[Bytes]) -> String {
        let (name, bytes) = (&self.name, &outputs[self.memory]);
        let elements = bytes.chunks_exact(self.scalar.size() as usize).enumerate();
        let lines = elements.map(|(index, bytes)| {
            format!(
                "  {name}[{index}] = {}\n",
                self.show(self.scalar.read(bytes, capture.byte_order))
            )
        });
        format!("\nArgument '{name}': {} bytes\n{}\n", bytes.len(), lines.collect::<String>())
    }

    fn show(&self, number: Number) -> String {
        let width = 2 * self.scalar.size() as usize;
        match (number.float(), self.is_hex) {
            (Some(value), false) => general(value),
            (Some(value), true) => format!("0x{:0>width$}", general(value)),
            (None, false) => number.to_string(),
            // A `char` is widened to an `int` first.
            (None, true) if self.scalar == Scalar::Char => {
                format!("0x{:02x}", number.rank() as i32)
            }
            (None, true) => format!("0x{:0width$x}", number.bits),
        }
    }
}

/// C's `%g`.
fn general(value: f64) -> String {
    if !value.is_finite() {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    }
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let scientific = format!("{value:.*e}", DIGITS as usize - 1);
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse().unwrap_or(0) {
        exponent @ -4..DIGITS => trimmed(&format!("{value:.*}", (DIGITS - 1 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}
