//! Which launches the user wants checked.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use clsan_report::session::Event;
use globset::{Glob, GlobMatcher};
use parking_lot::Mutex;

use crate::session::{self, settings};

static GLOBS: LazyLock<[Vec<GlobMatcher>; 2]> = LazyLock::new(|| {
    let compile = |globs: &Vec<String>| {
        globs.iter().filter_map(|glob| Some(Glob::new(glob).ok()?.compile_matcher())).collect()
    };
    [&settings().kernels, &settings().skipped_kernels].map(compile)
});

static MATCHING_LAUNCHES: AtomicU64 = AtomicU64::new(0);

pub fn may_choose_any() -> bool {
    settings().checks_kernels()
}

/// Whether the choice depends on how many launches there have been.
pub fn counts_launches() -> bool {
    (settings().launch_skip, settings().launch_count) != (0, None)
}

/// Call once for each launch.
pub fn chooses(kernel: &str) -> bool {
    static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if settings().has_filters() && !SEEN.lock().contains(kernel) {
        SEEN.lock().insert(kernel.to_owned());
        session::send(&Event::KernelSeen(kernel.to_owned()));
    }
    may_choose_any() && passes(kernel, &MATCHING_LAUNCHES)
}

/// Whether the filters let a launch through. `matching` counts the launches whose kernel they do.
pub fn passes(kernel: &str, matching: &AtomicU64) -> bool {
    let [wanted, skipped] = &*GLOBS;
    let matches = |globs: &[GlobMatcher]| globs.iter().any(|glob| glob.is_match(kernel));
    if matches(skipped) || !(wanted.is_empty() || matches(wanted)) {
        return false;
    }
    if !counts_launches() {
        return true;
    }
    let (skip, count) = (settings().launch_skip, settings().launch_count);
    let position = matching.fetch_add(1, Ordering::Relaxed).checked_sub(skip);
    position.is_some_and(|position| count.is_none_or(|count| position < count))
}
