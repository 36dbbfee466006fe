//! The library that runs inside the application.
//!
//! The application keeps its own programs and kernels. Where a launch cannot be proved safe, a
//! checked twin is substituted at enqueue, so there is always an original to fall back on.
//!
//! As a guest it never exits, never writes to standard output, lets no panic reach C, holds no
//! global lock across a call of the application's, and waits for the device only where the
//! application does.
//!
//! `entry`, `hooks` and `stack` are the unsafe edge. Internal to clsan: it has no Rust API.

#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod api;
mod arguments;
mod build;
mod cache;
mod capture;
mod device_filter;
mod entry;
mod explain;
mod harden;
mod hints;
mod hooks;
mod kernel;
mod launch;
mod memory;
mod naming;
mod occasion;
mod pointers;
mod proof;
mod registry;
mod session;
mod shadow;
mod stack;
mod stats;
mod user_events;
