//! What the user asked for, as the layer is told it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::check::{Check, Checks};
use crate::{Finding, Kind, Severity};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub checks: Checks,
    /// Work-items that store the same value race too.
    pub reports_uniform_writes: bool,
    /// The most bytes of device memory that shadows may take.
    pub shadow_limit: Option<u64>,
    pub proves: bool,
    /// No twin is a draft, however short its launches.
    pub optimizes_all: bool,
    /// Kernels are not trusted: only hardened twins run, and new memory is zeroed.
    pub hardens: bool,
    pub sends_stats: bool,
    pub on_error: OnError,
    /// Whatever is left unchecked is an error.
    pub is_strict: bool,
    /// clsan's cache, if there is a usable one.
    pub cache: Option<PathBuf>,
    /// Tells this build of clsan from others that share the cache.
    pub executable: String,
    /// clsan's working folder, from which the files in findings are named.
    #[serde(with = "crate::paths::optional")]
    pub directory: Option<PathBuf>,
    pub rejects_binaries: bool,
    /// What the application finds at the end of `CL_DRIVER_VERSION`.
    pub version_suffix: Option<String>,
    /// The application sees only the devices that match this text.
    pub device: Option<String>,
    /// The `cl_device_type` that those devices claim to have.
    pub device_type: Option<u64>,
    /// Globs. With none, every kernel is chosen.
    pub kernels: Vec<String>,
    pub skipped_kernels: Vec<String>,
    /// Of each process's launches of chosen kernels, how many to pass over and how many to check.
    pub launch_skip: u64,
    pub launch_count: Option<u64>,
    pub capture: Option<CaptureSettings>,
}

/// What becomes of a call that has met an error, unless the user has accepted that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum OnError {
    #[default]
    GoOn,
    /// The program ends inside it.
    Stop,
    /// A debugger gets it. Launches are waited for, so that it is the faulty call itself.
    Trap,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaptureSettings {
    /// Absolute.
    pub folder: PathBuf,
    /// Only the first launch of each finding is saved.
    pub only_on_error: bool,
    /// For the bytes of one launch's memory.
    pub limit: u64,
}

impl Settings {
    pub fn is_error(&self, finding: &Finding) -> bool {
        finding.severity == Severity::Error || self.is_strict && finding.kind == Kind::Unchecked
    }

    pub fn checks_kernels(&self) -> bool {
        [
            Check::Bounds,
            Check::Divergence,
            Check::Race,
            Check::Uninit,
            Check::Arithmetic,
            Check::Float,
        ]
        .into_iter()
        .any(|it| self.checks.has(it))
            || self.follows_commands()
    }

    pub fn follows_commands(&self) -> bool {
        self.checks.has(Check::Order) || self.checks.has(Check::Readback)
    }

    pub fn needs_source(&self) -> bool {
        self.checks_kernels() || self.checks.has(Check::Api) || self.capture.is_some()
    }

    pub fn has_filters(&self) -> bool {
        !(self.kernels.is_empty() && self.skipped_kernels.is_empty())
            || (self.launch_skip, self.launch_count) != (0, None)
    }
}
