//! Test support: seeded kernels and launches. The same seed gives the same ones on every machine.
//!
//! `tests/proofs` holds the prover against the checked twin with them, and the `generated` suite of `clsan`
//! holds `clsan run` against `clsan run --no-prove`.

#![forbid(unsafe_code)]

mod integer;
mod kernel;
mod plan;

pub use integer::Integer;
pub use kernel::{Buffer, DISHES, Kernel, Style};
pub use plan::{Extent, MAX_ITEMS, MAX_N, Plan, Scalar};

/// The range in an environment variable, if it is set.
pub fn seeds_in(variable: &str) -> Option<std::ops::Range<u64>> {
    let text = std::env::var(variable).ok()?;
    let range =
        text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    Some(range.unwrap_or_else(|| panic!("{variable} must look like 0..100")))
}
