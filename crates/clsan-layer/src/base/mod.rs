//! What all else builds on: the link to `clsan run`, the cache, devices, and the calling thread.

pub mod cache;
mod device;
pub mod host_memory;
mod libraries;
pub mod memory_checkers;
mod note;
mod own_queues;
mod session;
mod stack;
mod target;
mod thread;
mod trap;
pub mod tripwire;
mod watched;
mod watchpoint;

pub use self::device::{AlarmKind, Device, Driver, is_cpu};
pub use self::libraries::has_library;
pub use self::note::{Checked, unchecked};
pub use self::own_queues::OwnQueue;
pub use self::session::{Repeated, Session};
pub use self::stack::Stack;
pub use self::target::Target;
pub use self::thread::{
    as_callback, as_clsan, as_seen, is_in_callback, is_own_call, is_seen, on_large_stack,
};
pub use self::trap::trap;
pub use self::watched::{Awaited, Watched};
