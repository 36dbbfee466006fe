//! The application's objects and allocations.

mod allocations;
mod arguments;
mod edition;
mod editions;
mod extent;
mod kind;
pub mod memory;
mod object;
pub mod pointers;
pub mod quarantine;
mod table;

pub use self::allocations::{PointerKind, Ticket};
pub use self::arguments::{Argument, KernelArguments, handle_in};
pub use self::edition::Upload;
pub use self::editions::{Editions, Writing};
pub use self::extent::Extent;
pub use self::kind::Kind;
pub use self::object::{Birth, Object, State, Storage, handle_from};
pub use self::table::{Flaw, Hold, Objects};
