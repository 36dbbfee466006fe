//! Writes the twin of a program: the same source with its accesses checked and contained.
//! Also owns what the host and the twin exchange: the launch description and the log.
//!
//! The same input always gives the same text, so that drivers' caches hit.
//!
//! Each folder imports only from those before it here: `interface`, `runtime`, `writer`; the checks
//! `numeric`, `race`, `uninit` and `harden`; `shadowing`; the checks `bounds` and `divergence`; and `emit`.
//! [`probe`] stands apart.
//!
//! Internal to clsan: this API may change in any release.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::exit)]

mod bounds;
mod divergence;
mod emit;
mod harden;
mod interface;
mod numeric;
pub mod probe;
mod race;
mod runtime;
mod shadowing;
mod uninit;
mod writer;

pub use clsan_analysis::numeric::HazardKind;
pub use clsan_analysis::steering::Luck;
pub use clsan_analysis::unset::Purpose;
pub use clsan_analysis::{GroupCall, Manner, Ranges, Site, Sites, Tracked};
pub use clsan_lang::builtins::Grouping;
pub use emit::program::instrument;
pub use interface::births::{Birth, BirthDetail, Operator};
pub use interface::buffer_marks;
pub use interface::checks::{
    Check, CheckKind, Element, Object, ObjectKind, Refusal, UncheckedSite,
};
pub use interface::launch::{Allocation, Binding, Flags, allocation_table};
pub use interface::log::{Detail, Fault, LogLayout, Target, WorkItem};
pub use interface::marks::{LostBirth, Slices, UnsetValue};
pub use interface::options::Options;
pub use interface::parameter::{Cells, Parameter, ParameterKind, parameters};
pub use interface::partner::{Partner, Why};
pub use interface::shadow;
pub use interface::twin::{
    Entry, Shadows, Twin, has_mutable_globals, luck_in, with_kernel_attributes,
};
