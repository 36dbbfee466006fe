//! The application's calls and commands as typed values, and what they do to its objects.

mod access;
mod call;
mod command;
mod function;
pub mod handles;
pub mod lifetimes;
mod user_events;
pub mod writes;

pub use self::access::{Access, Bytes, Place, Rows, Span};
pub use self::call::{BadHandle, Call, ImageShape, Outputs};
pub use self::command::Command;
pub use self::function::{Action, Function, Role};
pub use self::user_events::{Cue, Effect, Fence, Order, UserEvents};
