//! The folder through which `clsan run` and the processes it checks talk.
//!
//! Whatever a process has written there survives its crash, and no descriptor is inherited, so
//! children that close theirs are followed too.
//!
//! | File | Written by | Holds |
//! |---|---|---|
//! | `settings.json` | clsan | [`Settings`] |
//! | `counters` | every process, through a shared mapping | [`Counter`]s |
//! | `PID.events` | that process | One [`Event`] a line |

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;

use memmap2::MmapRaw;
use serde::{Deserialize, Serialize};

use crate::Finding;
use crate::stats::KernelStats;
use crate::trace::Leak;

/// Holds the path of the folder.
pub const FOLDER_VARIABLE: &str = "CLSAN_SESSION";
/// A copy of `OPENCL_LAYERS`, which ocl-icd cuts short in the process's own environment.
pub const LAYERS_VARIABLE: &str = "CLSAN_OPENCL_LAYERS";
/// A copy of `OCL_ICD_FILENAMES`, which CUDA's loader cuts short likewise.
pub const DRIVERS_VARIABLE: &str = "CLSAN_OCL_ICD_FILENAMES";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub checks_bounds: bool,
    pub checks_divergence: bool,
    pub checks_races: bool,
    pub checks_unset: bool,
    pub checks_api: bool,
    pub checks_leaks: bool,
    /// Work-items that store the same value race too.
    pub reports_uniform_writes: bool,
    /// The most bytes of device memory that shadows may take.
    pub shadow_limit: Option<u64>,
    pub proves: bool,
    /// Kernels are not trusted: only hardened twins run, and new memory is zeroed.
    pub hardens: bool,
    pub sends_stats: bool,
    /// clsan's cache, if there is a usable one.
    pub cache: Option<PathBuf>,
    /// clsan's working folder, from which the files in findings are named.
    pub directory: Option<PathBuf>,
    pub rejects_binaries: bool,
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
    pub fn checks_kernels(&self) -> bool {
        self.checks_bounds || self.checks_divergence || self.checks_races || self.checks_unset
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Counter {
    /// Processes that reached an OpenCL platform through clsan.
    Attached,
    /// Launches that the driver accepted. Those in none of the next four are unchecked.
    Launched,
    /// Launches of the application's own kernel that were proved safe.
    Proved,
    /// Launches of a twin whose log has been read.
    Instrumented,
    /// Launches of a twin whose log has not been read yet.
    Unread,
    /// Launches that the user's filters left out.
    Skipped,
    /// Launches that were to be captured, and were or were not.
    Captured,
    NotCaptured,
    /// Failures of the disk, after which nothing more is captured.
    CaptureStops,
}

const COUNTERS_BYTES: u64 = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// The same site may be sent many times; the counts add up.
    Finding(Box<Finding>),
    /// What is wrong with the source of a build of the application's own.
    BuildFailed(Vec<Finding>),
    /// Places in a launched kernel that may have a `clsan: allow` comment.
    Commented(Vec<crate::Location>),
    Stats(Box<KernelStats>),
    /// All of a process's, as it ends.
    Leaks(Vec<Leak>),
    /// The driver is about to compile a twin, whose source has been saved at `source`. If it never
    /// ends, moving that file to `quarantine` leaves the program unchecked in later runs.
    BuildStarted {
        kernel: String,
        source: PathBuf,
        quarantine: Option<PathBuf>,
    },
    BuildEnded {
        source: PathBuf,
    },
    Capture(CaptureEvent),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CaptureEvent {
    /// Of a large capture, in bytes of its memory.
    Progress {
        kernel: String,
        done: u64,
        size: u64,
    },
    ProgressEnded,
    /// The same one may be sent for many launches.
    Remark(String),
    /// With the disk's error.
    Stopped(String),
}

pub struct Session {
    folder: PathBuf,
    pub settings: Settings,
    counters: MmapRaw,
}

impl Session {
    /// Sets up an empty folder.
    pub fn create(folder: &Path, settings: &Settings) -> io::Result<Self> {
        fs::write(folder.join("settings.json"), serde_json::to_vec(settings)?)?;
        // Written out, since a hole in a mapped file faults when the disk is full.
        fs::write(folder.join("counters"), [0; COUNTERS_BYTES as usize])?;
        Self::open(folder)
    }

    pub fn open(folder: &Path) -> io::Result<Self> {
        let settings = serde_json::from_slice(&fs::read(folder.join("settings.json"))?)?;
        let counters = MmapRaw::map_raw(
            &File::options().read(true).write(true).open(folder.join("counters"))?,
        )?;
        if (counters.len() as u64) < COUNTERS_BYTES {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Self { folder: folder.to_owned(), settings, counters })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn counter(&self, counter: Counter) -> &AtomicU64 {
        // SAFETY: the mapping is page-aligned, long enough, lives as long as `self`, and is only
        // ever accessed through atomics.
        unsafe {
            AtomicU64::from_ptr(self.counters.as_mut_ptr().cast::<u64>().add(counter as usize))
        }
    }

    pub fn send(&self, event: &Event) -> io::Result<()> {
        let mut line = serde_json::to_vec(event)?;
        line.push(b'\n');
        let path = self.folder.join(format!("{}.events", std::process::id()));
        File::options().create(true).append(true).open(path)?.write_all(&line)
    }
}

/// Follows the event files as they grow.
#[derive(Default)]
pub struct Inbox {
    /// For each process, the bytes that have been taken.
    taken: HashMap<u32, u64>,
}

impl Inbox {
    /// The events that are new, with their process's id and in the order of those. A line that is
    /// still being written waits for the next call, and one that a crash cut short is passed over.
    pub fn take(&mut self, session: &Session) -> io::Result<Vec<(u32, Event)>> {
        let (mut events, mut advanced) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(&session.folder)? {
            let entry = entry?;
            let name = entry.file_name();
            let Some(pid) =
                name.to_str().and_then(|name| name.strip_suffix(".events")?.parse().ok())
            else {
                continue;
            };
            let mut taken = self.taken.get(&pid).copied().unwrap_or(0);
            if entry.metadata()?.len() == taken {
                continue;
            }
            let (mut file, mut bytes) = (File::open(entry.path())?, Vec::new());
            file.seek(SeekFrom::Start(taken))?;
            file.read_to_end(&mut bytes)?;
            let lines = bytes.split_inclusive(|&byte| byte == b'\n');
            for line in lines.filter(|line| line.ends_with(b"\n")) {
                taken += line.len() as u64;
                events.extend(serde_json::from_slice(line).ok().map(|event| (pid, event)));
            }
            advanced.push((pid, taken));
        }
        // Only now, so that a failure above loses nothing.
        self.taken.extend(advanced);
        events.sort_by_key(|&(pid, _)| pid);
        Ok(events)
    }
}
