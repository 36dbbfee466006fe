//! The names that `--checks` takes, and which of them exist.

use clap::ValueEnum;
use clsan_report::{Finding, Kind, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Check {
    /// bounds, api and divergence (the default)
    Default,
    /// Every check that exists
    All,
    /// Accesses outside their object, misaligned, or against a buffer's flags
    Bounds,
    /// Refused calls, bad handles, and arguments that do not fit the kernel
    Api,
    /// Barriers, collectives and async copies that part of a work-group misses
    Divergence,
    /// Not in this version
    Race,
    /// Not in this version
    Uninit,
    /// Objects that are never released
    Leak,
}

impl Check {
    fn is_group(self) -> bool {
        matches!(self, Self::Default | Self::All)
    }

    fn is_missing(self) -> bool {
        !self.is_group()
            && !matches!(self, Self::Bounds | Self::Api | Self::Divergence | Self::Leak)
    }

    pub fn is_among(self, chosen: &[Self]) -> bool {
        let is_default = matches!(self, Self::Bounds | Self::Api | Self::Divergence);
        let takes_in = |&check: &Self| match check {
            Self::Default => is_default,
            _ => check == self || check == Self::All,
        };
        !self.is_missing() && (chosen.iter().any(takes_in) || (chosen.is_empty() && is_default))
    }

    fn name(self) -> String {
        self.to_possible_value().expect("no check is hidden").get_name().to_owned()
    }
}

/// A note for each check that was asked for by name and cannot run.
pub fn missing(chosen: &[Check]) -> impl Iterator<Item = Finding> {
    let missing =
        Check::value_variants().iter().filter(|check| check.is_missing() && chosen.contains(check));
    missing.map(|check| {
        let message = format!("the `{}` check did not run: this version lacks it", check.name());
        Finding::new(Kind::Unchecked, Severity::Note, message)
    })
}

/// Whoever asks for `all` must not take silence to mean that there are no races.
pub fn meaning_of_groups(chosen: &[Check]) -> Option<String> {
    let remark = "`all` leaves out `race` and `uninit`, which this version lacks.";
    chosen.contains(&Check::All).then(|| remark.into())
}
