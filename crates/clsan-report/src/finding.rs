//! A finding, as the layer sends it. The JSON report has types of its own.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    OutOfBounds,
    NullPointer,
    Misaligned,
    AccessViolation,
    UseAfterRelease,
    BarrierDivergence,
    AsyncCopyNotAwaited,
    DataRace,
    Uninitialized,
    ArgumentMismatch,
    ApiError,
    Leak,
    Unchecked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub message: String,
    /// What to say under the faulty text, such as "index 8, but `out` holds 8 ints (32 bytes)".
    pub label: Option<String>,
    pub kernel: Option<String>,
    pub location: Option<Location>,
    /// Work-items, if there is a `work_item`; otherwise launches.
    pub count: u64,
    /// The first launch that showed it, counted from 1 in its process.
    pub launch: Option<u64>,
    pub access: Option<Access>,
    pub work_item: Option<WorkItem>,
    pub related: Vec<Related>,
    /// Further facts, a line each, such as "`out` is argument 0".
    pub notes: Vec<String>,
    /// What the user can do about it.
    pub help: Option<String>,
    /// The host's, at the call or the launch. The innermost frame is first.
    pub stack: Vec<Frame>,
    /// Likely causes that the numbers support.
    pub hints: Vec<Hint>,
}

impl Finding {
    pub fn new(kind: Kind, severity: Severity, message: impl Into<String>) -> Self {
        Self {
            kind,
            severity,
            message: message.into(),
            label: None,
            kernel: None,
            location: None,
            count: 1,
            launch: None,
            access: None,
            work_item: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
            stack: Vec::new(),
            hints: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// A path, or `<source 1a2b3c4d>` for a string that matches no file.
    pub file: String,
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    pub snippet: Option<Snippet>,
}

/// The source line, which may exist nowhere but in the application's memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snippet {
    pub text: String,
    /// In bytes of `text`.
    pub highlight: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Related {
    pub location: Location,
    pub message: String,
    /// Of the other access of a race.
    pub work_item: Option<WorkItem>,
}

impl Related {
    pub fn new(location: Location, message: impl Into<String>) -> Self {
        Self { location, message: message.into(), work_item: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hint {
    /// Such as `missing-guard`.
    pub id: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Read,
    Write,
}

/// What is `None` could not be told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub mode: Mode,
    /// `global`, `local`, `constant`, `private`, `generic` or `image`.
    pub space: String,
    pub object: Option<String>,
    /// In bytes from the start of the object.
    pub offset: Option<i64>,
    pub size: Option<u64>,
    pub object_size: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkItem {
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub group: [u64; 3],
}
