//! A launch: the original if it is proved safe, a twin in its place if not, and the original again
//! if that cannot be done.

mod batch;
mod bindings;
mod choice;
mod describe;
mod drain;
mod embedded;
mod filter;
mod groups;
pub mod hardened;
mod kernel;
mod launcher;
mod lineage;
mod logs;
mod placement;
mod preview;
mod queue;
mod range;
mod record;
mod request;
mod restrict;
mod run;
mod setback;
mod settling;
mod shadows;
mod stand_in;
mod steering_data;
mod substitute;
pub mod thread_stack;
mod twin_kernel;
mod unwritten;

pub use self::kernel::Kernel;
pub use self::launcher::Launcher;
pub use self::placement::Described;
pub use self::preview::Preview;
pub use self::queue::Queue;
pub use self::range::{Shape, groups_of};
#[cfg(test)]
pub use self::record::HostSnapshot;
pub use self::record::Record;
pub use self::request::Launch;
pub use self::run::{Outcome, run};
pub use self::stand_in::StandIn;
