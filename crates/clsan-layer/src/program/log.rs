//! A twin's log, and the alarm that saves reading it.
//!
//! A read costs a command, about as much as a small launch. So where the host can see a device's
//! stores without one, the twin also sets a word there. The log itself stays on the device, since
//! it needs atomics.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clsan_cl::{Api, Handle, HostWord, Owned, Result};
use clsan_instrument::{Fault, LogLayout, Twin};

use crate::base::{AlarmKind, OwnQueue, Target};

const TEST_KERNEL: &str = "__clsan_raise_alarm";

/// To go into the twin's program, which spares it a build of its own.
pub fn alarm_test_source(kind: AlarmKind) -> String {
    match kind {
        AlarmKind::Svm => String::new(),
        AlarmKind::NvidiaBuffer => format!(
            "\n__kernel void {TEST_KERNEL}(__global uint *__clsan_alarm) {{ *__clsan_alarm = 1; }}\n"
        ),
    }
}

pub struct Log {
    /// Unlike a handle, this is never reused.
    pub id: u64,
    // The fields are dropped in this order, since the alarm needs the context and the queue.
    alarm: Option<HostWord>,
    /// `None` until it has been tested.
    is_alarm_seen: Option<bool>,
    buffer: Owned,
    reader: Arc<OwnQueue>,
    api: Api,
    twin: Arc<Twin>,
}

impl Log {
    pub(super) fn new(
        target: Target,
        twin: &Arc<Twin>,
        kind: Option<AlarmKind>,
        reader: &Arc<OwnQueue>,
    ) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let Target { api, context, device, .. } = target;
        let buffer = api.create_buffer(context, &vec![0u32; twin.log_layout().words()])?;
        let alarm = kind.and_then(|kind| match kind {
            // SAFETY: `buffer` holds the context, and a log is kept until its launches have ended.
            AlarmKind::Svm => unsafe { HostWord::in_svm(api, context) }.ok(),
            AlarmKind::NvidiaBuffer => {
                let platform = api.platform_of(device).ok()?;
                HostWord::in_nvidia_buffer(api, platform, context).ok()
            }
        });
        alarm.iter().for_each(HostWord::clear);
        Ok(Self {
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            is_alarm_seen: (kind == Some(AlarmKind::Svm)).then_some(true),
            alarm,
            buffer,
            reader: reader.clone(),
            api,
            twin: twin.clone(),
        })
    }

    /// `first` is the index of the kernel's first hidden parameter.
    pub fn give_to(&self, kernel: Handle, first: usize) -> Result<()> {
        let (api, last) = (self.api, first + 2 + usize::from(self.twin.searches_allocations));
        api.set_argument(kernel, first, &[self.buffer.handle()])?;
        match &self.alarm {
            Some(alarm) => alarm.set_as_argument(kernel, last),
            None if self.twin.options.has_alarm => {
                api.set_empty_argument(kernel, last, size_of::<Handle>())
            }
            None => Ok(()),
        }
    }

    /// Of launches that have all succeeded: whether none of them wrote to it.
    pub fn is_quiet(&self) -> bool {
        self.is_alarm_seen == Some(true) && self.alarm.as_ref().and_then(HostWord::get) == Some(0)
    }

    /// `None` if it is still all zeros, and so can be used again.
    pub fn read(&self) -> Result<Option<Vec<Fault>>> {
        let (api, layout) = (self.api, self.twin.log_layout());
        let read = |words| {
            let mut log = vec![0u32; words];
            api.read(self.reader.handle(), self.buffer.handle(), &mut log).map(|()| log)
        };
        if read(LogLayout::HEADER_WORDS)?.iter().all(|&word| word == 0) {
            return Ok(None);
        }
        Ok(Some(layout.decode(&read(layout.words())?)))
    }

    /// Waits for the device, the first time. No launch may be using the log.
    pub(super) fn test_alarm(&mut self, program: Handle) {
        let (None, Some(alarm)) = (self.is_alarm_seen, &mut self.alarm) else { return };
        let (api, queue) = (self.api, self.reader.handle());
        let mut test = || {
            // SAFETY: `reader` is dropped after the alarm.
            unsafe { alarm.map(queue) }?;
            alarm.clear();
            let kernel = api.create_kernel(program, TEST_KERNEL)?;
            alarm.set_as_argument(kernel.handle(), 0)?;
            api.run_once(queue, kernel.handle())?;
            api.finish(queue)?;
            let seen = alarm.get();
            alarm.clear();
            Ok::<_, clsan_cl::Error>(seen)
        };
        self.is_alarm_seen = Some(test() == Ok(Some(1)));
    }
}
