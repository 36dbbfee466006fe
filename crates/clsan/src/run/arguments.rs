//! The options of `clsan run`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clsan_report::session::{OnError, Settings};
use clsan_report::{Check, Checks, Choice};

use super::debugger::is_debugger;
use super::filters::{Globs, globs};
use crate::{cache, reporting};

#[derive(clap::Args)]
#[command(override_usage = "clsan run [OPTIONS] [--] <PROGRAM> [ARGS]...", after_help = STATUSES)]
pub struct Arguments {
    /// The checks to run, separated by commas. A minus takes one away, as in `default,-race`
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = Choice::parser(), allow_hyphen_values = true)]
    checks: Vec<Choice>,

    /// Treat anything left unchecked as an error, unless a filter below left it out
    #[arg(long)]
    pub strict: bool,

    /// Do not trust the kernels: refuse what cannot be fully checked, and zero all new memory
    #[arg(long, conflicts_with_all = ["kernel", "skip_kernel", "launch_skip", "launch_count"])]
    pub harden: bool,

    /// With the race check, also report work-items that store the same value
    #[arg(long)]
    uniform_writes: bool,

    /// The most device memory that the race and uninit checks may take [default: 3/4 of
    /// what the program leaves free]
    #[arg(long, value_name = "BYTES")]
    shadow_limit: Option<u64>,

    /// Check every access at run time, even if it can be proved safe
    #[arg(long)]
    no_prove: bool,

    /// On PoCL, optimize every instrumented kernel, even for launches that are too short to repay that
    #[arg(long)]
    no_drafts: bool,

    /// For each kernel, show what was proved safe, why the rest was not, and how long proving and
    /// compiling took
    #[arg(long)]
    pub stats: bool,

    /// End the program inside the call that sees the first error
    #[arg(long)]
    pub fail_fast: bool,

    /// Wait for each launch, and stop in the debugger inside the faulty call [default: if PROGRAM is
    /// gdb or lldb]
    #[arg(long, conflicts_with = "fail_fast")]
    debug: bool,

    /// Do not stop for errors, even though PROGRAM is a debugger
    #[arg(long, conflicts_with = "debug")]
    no_debug: bool,

    /// Start no program. Write the variables that bring clsan into one to this new file, for an IDE,
    /// and check such programs until Ctrl-C
    #[arg(long, value_name = "FILE", conflicts_with_all = ["command", "fail_fast", "is_for_parent"])]
    pub env_file: Option<PathBuf>,

    /// For the Python package: check the process that has started clsan, which PROGRAM only names
    #[arg(long = "for-parent", hide = true)]
    pub is_for_parent: bool,

    /// Once the program has ended, stop waiting for its child processes when they have not used
    /// OpenCL for this long
    #[arg(long = "wait", value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub patience: Duration,

    /// Do not add a suffix to CL_DRIVER_VERSION. Binaries that the program cached without clsan then
    /// run unchecked
    #[arg(long)]
    keep_driver_version: bool,

    /// Refuse program binaries of unknown source, which makes most applications build from source
    #[arg(long)]
    reject_binaries: bool,

    /// Show the program only devices with this text in their name, vendor, platform or type,
    /// whichever type it asks for
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    device: Option<String>,

    /// With --device, make the devices report this type, for programs that choose a device by type
    #[arg(long, value_name = "TYPE", requires = "device")]
    device_type: Option<DeviceType>,

    /// Check only kernels with a matching name (repeatable, or separated by commas)
    #[arg(long, value_name = "GLOB", value_parser = globs, help_heading = FILTERS)]
    kernel: Vec<Globs>,

    /// Do not check kernels with a matching name (repeatable, or separated by commas)
    #[arg(long, value_name = "GLOB", value_parser = globs, help_heading = FILTERS)]
    skip_kernel: Vec<Globs>,

    /// In each process, do not check the first N launches of the chosen kernels
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = FILTERS)]
    launch_skip: u64,

    /// In each process, check at most N launches
    #[arg(long, value_name = "N", help_heading = FILTERS)]
    launch_count: Option<u64>,

    /// For `clsan replay`, whose host is clsan itself: its stacks say nothing, and it may crash
    #[arg(long = "for-replay", hide = true)]
    pub is_for_replay: bool,

    /// The application and its arguments
    #[arg(value_name = "PROGRAM", required_unless_present = "env_file", trailing_var_arg = true)]
    pub command: Vec<OsString>,

    #[command(flatten)]
    capture: super::capture::Options,

    #[command(flatten)]
    pub reporting: reporting::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
#[repr(u64)]
enum DeviceType {
    Cpu = opencl_sys::CL_DEVICE_TYPE_CPU,
    Gpu = opencl_sys::CL_DEVICE_TYPE_GPU,
    Accelerator = opencl_sys::CL_DEVICE_TYPE_ACCELERATOR,
}

const FILTERS: &str = "Filters";

const STATUSES: &str = "\
Exit status:
  the program's own  if it failed (128 + n for signal n)
  1                  otherwise, if a finding is an error
  2                  wrong usage, a failure of clsan, or nothing was checked
  0                  otherwise";

impl Arguments {
    /// Shadows are more memory for a hostile kernel to steer writes into, and get no hardening.
    pub fn refuse_conflicts(&self) -> Result<()> {
        let is_named =
            |check| self.checks.iter().any(|it| it.check == check || it.check == Check::All);
        let has_shadows = [Check::Race, Check::Uninit, Check::Arithmetic, Check::Float]
            .into_iter()
            .any(|it| is_named(it) && it.is_among(&self.checks));
        anyhow::ensure!(
            !(self.harden && has_shadows),
            "--harden cannot be used with the race, uninit, arithmetic or float check"
        );
        let needs_the_end = self.fail_fast || Check::Leak.is_among(&self.checks);
        anyhow::ensure!(
            !(self.is_for_parent && needs_the_end),
            "--fail-fast and the leak check work only in a program that `clsan run` has started"
        );
        Ok(())
    }

    pub fn program(&self) -> Option<&OsStr> {
        self.command.first().map(OsString::as_os_str)
    }

    fn on_error(&self) -> OnError {
        if self.fail_fast {
            OnError::Stop
        } else if self.debug || !self.no_debug && self.program().is_some_and(is_debugger) {
            OnError::Trap
        } else {
            OnError::GoOn
        }
    }

    pub fn settings(&self, cache: Option<PathBuf>) -> Result<Settings> {
        let joined = |options: &[Globs]| options.iter().flat_map(|it| it.0.clone()).collect();
        let suffix = || format!(" (clsan {})", cache::generation(cache.as_deref()));
        let is_on = |check| match check {
            Check::Bounds | Check::Divergence if self.harden => true,
            Check::Race | Check::Uninit | Check::Arithmetic | Check::Float if self.harden => false,
            _ => check.is_among(&self.checks),
        };
        let executable = std::env::current_exe()
            .and_then(|path| path.metadata())
            .map(|it| (it.len(), it.modified().ok()));
        Ok(Settings {
            executable: format!("{} {executable:?}", env!("CARGO_PKG_VERSION")),
            version_suffix: (!self.keep_driver_version).then(suffix),
            checks: Checks::where_true(is_on),
            reports_uniform_writes: self.uniform_writes,
            shadow_limit: self.shadow_limit,
            proves: !self.no_prove && !self.harden,
            optimizes_all: self.no_drafts,
            hardens: self.harden,
            sends_stats: self.stats,
            on_error: self.on_error(),
            is_strict: self.strict,
            cache,
            directory: std::env::current_dir().ok(),
            rejects_binaries: self.reject_binaries,
            device: self.device.clone(),
            device_type: self.device_type.map(|chosen| chosen as u64),
            kernels: joined(&self.kernel),
            skipped_kernels: joined(&self.skip_kernel),
            launch_skip: self.launch_skip,
            launch_count: self.launch_count,
            capture: self.capture.prepare()?,
        })
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    time.ok_or("expected a number of seconds")
}
