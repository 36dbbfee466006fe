//! Everything that is known about one run.

use crate::stats::KernelStats;
use crate::{Finding, Kind, Severity};

#[derive(Clone, Debug)]
pub struct Report {
    pub ending: Ending,
    pub launches: Launches,
    pub findings: Vec<Finding>,
    /// `None` unless the user asked for them.
    pub stats: Option<Vec<KernelStats>>,
}

/// How the application ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Launches {
    pub total: u64,
    pub proved: u64,
    pub instrumented: u64,
    /// Those of the unchecked ones that the user's filters left out.
    pub skipped: u64,
}

impl Launches {
    pub fn unchecked(self) -> u64 {
        self.total.saturating_sub(self.proved + self.instrumented)
    }
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

impl Kind {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::NullPointer => "null-pointer",
            Self::Misaligned => "misaligned",
            Self::AccessViolation => "access-violation",
            Self::UseAfterRelease => "use-after-release",
            Self::BarrierDivergence => "barrier-divergence",
            Self::AsyncCopyNotAwaited => "async-copy-not-awaited",
            Self::DataRace => "data-race",
            Self::Uninitialized => "uninitialized",
            Self::ArgumentMismatch => "argument-mismatch",
            Self::ApiError => "api-error",
            Self::Leak => "leak",
            Self::Unchecked => "unchecked",
        }
    }
}

impl Severity {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}
