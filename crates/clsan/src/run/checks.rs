//! The names that `--checks` takes.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Check {
    /// bounds, api and divergence (the default)
    Default,
    /// Every check
    All,
    /// Accesses outside their object, misaligned, or against a buffer's flags
    Bounds,
    /// Refused calls, bad handles, and arguments that do not fit the kernel
    Api,
    /// Barriers, collectives and async copies that part of a work-group misses
    Divergence,
    /// Accesses of two work-items to the same bytes that nothing orders
    Race,
    /// Uses of values that were never set
    Uninit,
    /// Objects that are never released
    Leak,
}

impl Check {
    pub fn is_among(self, chosen: &[Self]) -> bool {
        let is_default = matches!(self, Self::Bounds | Self::Api | Self::Divergence);
        let takes_in = |&check: &Self| match check {
            Self::Default => is_default,
            _ => check == self || check == Self::All,
        };
        chosen.iter().any(takes_in) || (chosen.is_empty() && is_default)
    }
}
