//! The footprints of one kernel's launches. They are worked out only when something needs them.

use std::collections::VecDeque;
use std::sync::Arc;

use clsan_prove::{Argument, Footprint, Launch};

use super::pattern::is_instance;

const KEPT: usize = 64;
/// After this many failures, values that proofs do not need are no longer tried as unknown.
const WIDENINGS: u8 = 3;

/// One for each argument.
pub type Footprints = Arc<[Footprint]>;

#[derive(Default)]
pub struct FootprintCache {
    /// The newest first, each with the launches that it is of.
    known: VecDeque<(Launch, Footprints)>,
    failed_widenings: u8,
}

impl FootprintCache {
    pub fn find(&self, launch: &Launch) -> Option<&(Launch, Footprints)> {
        self.known.iter().find(|(pattern, _)| is_instance(launch, pattern))
    }

    pub fn still_widens(&self) -> bool {
        self.failed_widenings < WIDENINGS
    }

    /// `is_spare` tells the arguments whose values are likely to change, and to make no difference.
    pub fn add(
        &mut self,
        launch: &Launch,
        is_spare: impl Fn(usize) -> bool,
        mut work_out: impl FnMut(&Launch) -> Vec<Footprint>,
    ) -> Footprints {
        let (footprints, mut pattern) = (Footprints::from(work_out(launch)), launch.clone());
        for (index, argument) in pattern.arguments.iter_mut().enumerate() {
            if is_spare(index) && self.still_widens() {
                *argument = Argument::Unknown;
            }
        }
        if pattern != *launch && work_out(&pattern) != *footprints {
            (pattern, self.failed_widenings) = (launch.clone(), self.failed_widenings + 1);
        }
        self.known.truncate(KEPT - 1);
        self.known.push_front((pattern, footprints.clone()));
        footprints
    }
}
