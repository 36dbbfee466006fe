//! A twin's log, and the alarm that saves reading it.
//!
//! A read costs a command, about as much as a small launch. So where the host can see a device's
//! stores without one, the twin also sets a word there. The log itself stays on the device, since
//! it needs atomics.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clsan_cl::{Handle, HostWord, Owned, Query, Result};
use clsan_instrument::{Fault, LogLayout};
use opencl_sys as cl;

use crate::build::{BuiltTwin, Target};

const TEST_KERNEL: &str = "__clsan_raise_alarm";

#[derive(Clone, Copy, PartialEq)]
pub enum AlarmKind {
    /// Fine-grained SVM, which the standard makes coherent when a kernel ends. It is used only on
    /// CPUs, where allocating and freeing it involves no device.
    Svm,
    /// Nothing promises that a mapping of this stays coherent, so each one is tested.
    NvidiaBuffer,
}

impl AlarmKind {
    pub fn of(Target { api, device, .. }: Target) -> Option<Self> {
        let query = Query::Device(device);
        let has = |name, bit| api.get::<u64>(query, name).is_ok_and(|bits| bits & bit != 0);
        if has(cl::CL_DEVICE_TYPE, cl::CL_DEVICE_TYPE_CPU) {
            return has(cl::CL_DEVICE_SVM_CAPABILITIES, cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
                .then_some(Self::Svm);
        }
        let extensions = api.text(query, cl::CL_DEVICE_EXTENSIONS).ok()?;
        extensions
            .split(' ')
            .any(|name| name == "cl_nv_create_buffer")
            .then_some(Self::NvidiaBuffer)
    }

    /// To go into the twin's program, which spares it a build of its own.
    pub fn test_source(self) -> String {
        match self {
            Self::Svm => String::new(),
            Self::NvidiaBuffer => format!(
                "\n__kernel void {TEST_KERNEL}(__global uint *__clsan_alarm) {{ *__clsan_alarm = 1; }}\n"
            ),
        }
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
    reader: Arc<Owned>,
}

impl Log {
    pub fn new(built: &BuiltTwin) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let Target { api, context, device } = built.target;
        let buffer = api.create_buffer(context, &vec![0u32; built.twin.log_layout().words()])?;
        let alarm = built.alarm.and_then(|kind| match kind {
            // SAFETY: `buffer` holds the context, and a log is kept until its launches have ended.
            AlarmKind::Svm => unsafe { HostWord::in_svm(api, context) }.ok(),
            AlarmKind::NvidiaBuffer => {
                let platform = api.get(Query::Device(device), cl::CL_DEVICE_PLATFORM).ok()?;
                HostWord::in_nvidia_buffer(api, platform, context).ok()
            }
        });
        alarm.iter().for_each(HostWord::clear);
        Ok(Self {
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            is_alarm_seen: (built.alarm == Some(AlarmKind::Svm)).then_some(true),
            alarm,
            buffer,
            reader: built.reader.clone(),
        })
    }

    /// `first` is the index of the kernel's first hidden parameter.
    pub fn give_to(&self, built: &BuiltTwin, kernel: Handle, first: usize) -> Result<()> {
        let (api, last) =
            (built.target.api, first + 2 + usize::from(built.twin.searches_allocations));
        api.set_argument(kernel, first, &[self.buffer.handle()])?;
        match &self.alarm {
            Some(alarm) => alarm.set_as_argument(kernel, last),
            None if built.alarm.is_some() => {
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
    pub fn read(&self, built: &BuiltTwin) -> Result<Option<Vec<Fault>>> {
        let (api, layout) = (built.target.api, built.twin.log_layout());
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
    pub fn test_alarm(&mut self, built: &BuiltTwin) {
        let (None, Some(alarm)) = (self.is_alarm_seen, &mut self.alarm) else { return };
        let (api, queue) = (built.target.api, self.reader.handle());
        let mut test = || {
            // SAFETY: `reader` is dropped after the alarm.
            unsafe { alarm.map(queue) }?;
            alarm.clear();
            let kernel = api.create_kernel(built.program.handle(), TEST_KERNEL)?;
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
