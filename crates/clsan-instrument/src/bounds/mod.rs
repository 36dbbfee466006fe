//! The `bounds` check.
//!
//! Beside every pointer travels a `__clsan_bounds`: as a variable beside a variable, and as a
//! hidden parameter beside a parameter. Every access that is not certainly inside its object goes
//! through a small generated function that compares the two, and then sees to the shadows.

mod access;
mod accessors;
mod builtin;
pub mod call;
mod copy;
mod guard;
pub mod hoist;
mod image;
mod lanes;
pub mod listing;
mod loops;
pub mod pointer;
mod printf;
mod ranges;
mod search;
pub mod state;
pub mod strays;
mod untraced;
mod variables;
