//! The numbers of a `.sim` file. An error's text follows the argument's name.

use crate::Scalar;

#[derive(Clone, Copy)]
pub struct Elements {
    pub scalar: Scalar,
    pub is_hex: bool,
    pub count: u64,
}

impl Elements {
    fn no_value(self, word: &str) -> String {
        let hex = if self.is_hex && !self.scalar.is_float() { "hexadecimal " } else { "" };
        format!("has `{word}`, which is no {hex}{}", format!("{:?}", self.scalar).to_lowercase())
    }

    /// Like C++'s streams, the wider unsigned types take a minus sign and wrap around.
    fn integer(self, word: &str) -> Result<i128, String> {
        let (sign, digits) = match word.strip_prefix('-') {
            Some(digits) => (-1, digits),
            None => (1, word.strip_prefix('+').unwrap_or(word)),
        };
        let bare = ["0x", "0X"].iter().find_map(|it| digits.strip_prefix(it)).unwrap_or(digits);
        let magnitude = if self.is_hex { u64::from_str_radix(bare, 16) } else { digits.parse() };
        let values = 1i128 << (8 * self.scalar.size());
        let allowed = match self.scalar {
            Scalar::UChar => 0..values,
            scalar if scalar.is_signed() && !self.is_hex => -values / 2..values / 2,
            scalar if scalar.is_signed() => -values / 2..values,
            _ => 1 - values..values,
        };
        let value = magnitude.ok().map(|magnitude| sign * i128::from(magnitude));
        value.filter(|value| allowed.contains(value)).ok_or_else(|| self.no_value(word))
    }

    fn float(self, word: &str) -> Result<f64, String> {
        let digits = word.strip_suffix('f').filter(|it| !it.ends_with('n')).unwrap_or(word);
        let value = match self.scalar {
            Scalar::Float => digits.parse::<f32>().map(f64::from),
            _ => digits.parse(),
        };
        let has_overflowed =
            |value: &f64| value.is_infinite() && word.contains(|it: char| it.is_ascii_digit());
        value.ok().filter(|value| !has_overflowed(value)).ok_or_else(|| self.no_value(word))
    }

    fn float_bits(self, value: f64) -> u64 {
        if self.scalar == Scalar::Float { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    /// The bits of one value.
    pub fn one(self, word: &str) -> Result<u64, String> {
        match self.scalar.is_float() {
            true => self.float(word).map(|value| self.float_bits(value)),
            false => self.integer(word).map(|value| value as u64),
        }
    }

    /// The bits of each value of `START:STEP:END`. Floats add up their steps in their own precision.
    pub fn range(self, text: &str) -> Result<Box<dyn Iterator<Item = u64>>, String> {
        let &[start, step, end] = &text.split(':').collect::<Vec<_>>()[..] else {
            return Err(format!("has `range={text}`, which is not `range=START:STEP:END`"));
        };
        let (fits, values): (_, Box<dyn Iterator<Item = u64>>) = if self.scalar.is_float() {
            let (start, step, end) = (self.float(start)?, self.float(step)?, self.float(end)?);
            let is_single = self.scalar == Scalar::Float;
            let next = move |&value: &f64| {
                Some(if is_single { (value as f32 + step as f32).into() } else { value + step })
            };
            let values =
                std::iter::successors(Some(start), next).map(move |it| self.float_bits(it));
            let slack = (self.count as f64 * f64::from(f32::EPSILON)).clamp(1e-3, 0.5);
            (((end - start) / step + 1.0 - self.count as f64).abs() < slack, Box::new(values))
        } else {
            let (start, step, end) =
                (self.integer(start)?, self.integer(step)?, self.integer(end)?);
            let last =
                step.checked_mul(i128::from(self.count) - 1).and_then(|it| it.checked_add(start));
            (
                step != 0 && last == Some(end),
                Box::new((0..).map(move |index| (start + index * step) as u64)),
            )
        };
        match fits {
            true => Ok(Box::new(values.take(self.count as usize))),
            false => {
                Err(format!("has a length of {}, which `range={text}` does not give", self.count))
            }
        }
    }
}
