//! Findings as data, the way they travel from an application to `clsan`, and their renderers.
//!
//! Internal to clsan: this API may change in any release. The JSON report is what stays.

mod finding;
pub mod json;
mod merge;
mod printable;
mod report;
pub mod session;
pub mod stats;
pub mod terminal;

pub use finding::{
    Access, Finding, Frame, Hint, Kind, Location, Mode, Related, Severity, Snippet, WorkItem,
};
pub use merge::merge;
pub use printable::printable;
pub use report::{Ending, Launches, Report};
