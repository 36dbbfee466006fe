//! A twin that the driver has compiled, and what tells one twin of a build from another.

use std::sync::Arc;

use clsan_cl::Owned;
use clsan_instrument::{Site, Tracked, Twin};
use clsan_spirv::EmbeddedPointer;
use parking_lot::Mutex;

use super::log::Log;
use crate::base::{AlarmKind, OwnQueue, Repeated, Target};
use crate::source::Parsed;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TwinKey {
    /// `None` for the one twin that serves all the kernels of a program with mutable globals.
    pub kernel: Option<String>,
    /// The sites that have no check, sorted.
    pub left_out: Arc<[Site]>,
    pub checks_arguments: bool,
    pub tracked: Tracked,
    pub may_alias: bool,
    pub checks_restrict: bool,
    pub has_near_shadows: bool,
    /// It need not be optimized.
    pub is_draft: bool,
    /// For NVIDIA's compiler, which otherwise may use more than a large work-group can have.
    pub register_limit: Option<u32>,
    /// That of the original, where the driver would choose another for the twin.
    pub sub_group_size: Option<usize>,
}

impl TwinKey {
    /// Of the one twin that serves all the kernels of a program with mutable globals.
    pub fn shared(tracked: Tracked) -> Self {
        Self {
            kernel: None,
            left_out: Arc::default(),
            checks_arguments: true,
            tracked,
            may_alias: tracked.races,
            checks_restrict: true,
            has_near_shadows: false,
            is_draft: false,
            register_limit: None,
            sub_group_size: None,
        }
    }
}

/// Which copy of a program's mutable globals its launches use.
#[derive(Clone)]
pub enum Side {
    Original,
    Twin(Arc<BuiltTwin>),
}

pub struct BuiltTwin {
    pub program: Owned,
    pub twin: Arc<Twin>,
    pub parsed: Arc<Parsed>,
    pub target: Target,
    /// For each entry, what its last parameters stand for.
    pub embedded_pointers: Vec<Vec<EmbeddedPointer>>,
    /// Our own queue, on which finished logs are read.
    pub reader: Arc<OwnQueue>,
    /// Logs that are all zeros and in no launch.
    pub(super) idle_logs: Mutex<Vec<Log>>,
    pub alarm: Option<AlarmKind>,
    /// For each entry, the notes that every launch of it gets.
    pub unchecked_sites: Vec<Vec<Arc<Repeated>>>,
}

impl BuiltTwin {
    /// Such as "argument 2".
    pub fn describe_argument(&self, entry: usize, index: usize) -> String {
        let embedded = &self.embedded_pointers[entry];
        match (index + embedded.len()).checked_sub(self.twin.entries[entry].parameters.len()) {
            Some(at) => {
                format!("at byte {} of argument {}", embedded[at].offset, embedded[at].argument)
            }
            None => format!("argument {index}"),
        }
    }

    pub fn take_log(&self) -> clsan_cl::Result<Log> {
        let idle = self.idle_logs.lock().pop();
        idle.map_or_else(|| Log::new(self.target, &self.twin, self.alarm, &self.reader), Ok)
    }

    /// Call it for a log that is still all zeros.
    pub fn put_back(&self, mut log: Log) {
        const IDLE_LOGS: usize = 8;
        if self.idle_logs.lock().len() < IDLE_LOGS {
            log.test_alarm(self.program.handle());
            self.idle_logs.lock().push(log);
        }
    }
}
