//! Decides for each launch whether it needs a twin, and which sites that must check.

mod budget;
mod by_data;
mod cache;
mod drafts;
mod footprints;
mod likeness;
mod pattern;
mod plan;
mod settlement;
mod stats;

pub use self::cache::Verdict;
pub use self::likeness::{Fills, Likeness, Lookup, Relief};
pub use self::pattern::is_instance;
pub use self::plan::{Plan, Planner};
pub use self::stats::Judgement;
