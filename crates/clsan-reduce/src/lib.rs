//! Shrinks a program, or a launch of one, while a [`Judge`] says that some condition still holds.
//!
//! A pass lists small changes, and the search tries them many at a time and then fewer. A candidate
//! reaches the judge only if it is smaller than the best so far, and if the front end finds nothing
//! newly wrong with it. Nothing here does I/O or knows of drivers.
//!
//! Internal to clsan: this API may change in any release.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod edit;
mod flaws;
pub mod host;
mod layout;
mod passes;
mod refit;
mod search;
mod specimen;
mod tree;

pub use passes::Pass;
pub use search::{Judge, Settings, reduce};
pub use specimen::{is_launched, line_count, unlaunched};
