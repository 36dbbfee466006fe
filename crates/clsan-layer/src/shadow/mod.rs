//! The shadow memory of the race and uninit checks, on the host's side.

mod contents;
pub mod host;
mod launch;
pub mod room;
mod scratch;

use clsan_instrument::Tracked;

pub use self::contents::{Lease, Piece};
pub use self::launch::{Preparation, groups_of, written_unseen};
pub use self::scratch::Scratch;

/// The checks that the user asked for.
pub fn wanted() -> Tracked {
    let settings = crate::session::settings();
    Tracked { races: settings.checks_races, unset: settings.checks_unset }
}
