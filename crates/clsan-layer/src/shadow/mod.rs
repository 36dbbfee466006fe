//! The shadow memory of the race and uninit checks, on the host's side.

mod contents;
mod imprint;
mod marks;
mod mover;
pub mod pieces;
mod pool;
mod scratch;

pub use self::contents::{Lease, Piece};
pub use self::imprint::Imprint;
pub use self::marks::InOrderQueue;
pub use self::pool::{Shadow, Shadows, is_shortage};
pub use self::scratch::{Buffers, Scratch};
