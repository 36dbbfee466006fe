//! A launch: the twin in the original's place if that can be done, and the original if not.

mod filter;
pub mod logs;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clsan_cl::{Api, Error, Handle, Owned, Query};
use clsan_instrument::{Binding, Entry};
use clsan_report::session::Counter;
use clsan_report::{Finding, Kind, Severity};
use opencl_sys as cl;

use self::logs::{Batch, Record};
use crate::build::{Build, BuiltTwin, Checked, Side, Target, TwinKey};
use crate::kernel::{KERNELS, Kernel, KernelState, TwinKernel};
use crate::memory::ALLOCATIONS;
use crate::session::{self, unchecked};

static LAUNCHES: AtomicU64 = AtomicU64::new(0);

/// One call of `clEnqueueNDRangeKernel` or `clEnqueueTask`.
pub struct Launch<'a> {
    pub api: Api,
    pub queue: Handle,
    pub kernel: Handle,
    /// The work-items in a group, if the application chose.
    pub group_size: Option<usize>,
    /// Makes the application's call as it is.
    pub enqueue_original: &'a dyn Fn() -> cl::cl_int,
    /// Makes it with another kernel, and returns a reference of our own to its event.
    pub enqueue_twin: &'a dyn Fn(Handle) -> clsan_cl::Result<Owned>,
}

/// Why the twin did not run.
enum Setback {
    Unchecked(Box<Finding>),
    /// The driver would not enqueue it. It may refuse the original too.
    Refused(Error),
}

impl From<Box<Finding>> for Setback {
    fn from(finding: Box<Finding>) -> Self {
        Self::Unchecked(finding)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// Counts a launch that the driver accepted, and returns its number in this process.
pub fn count_launch() -> u64 {
    session::count(Counter::Launched, 1);
    LAUNCHES.fetch_add(1, Ordering::Relaxed) + 1
}

impl Launch<'_> {
    pub fn run(&self) -> cl::cl_int {
        let Some(kernel) = KERNELS.get(self.kernel) else {
            return self.run_unchecked(
                None,
                Some(unchecked("clsan did not see this kernel being created")),
            );
        };
        let is_chosen = filter::chooses(&kernel.name);
        let build = self.build_of(&kernel);
        // Each build has its own copy of such variables, so all launches must use the same one.
        let shared = build.as_ref().ok().filter(|build| {
            filter::may_choose_any()
                && build.parsed().is_ok_and(|parsed| parsed.has_mutable_globals)
        });
        let side = shared.and_then(|build| build.side().get().copied());
        let outcome = match &build {
            _ if !is_chosen && shared.is_none() => return self.run_unchecked(Some(&kernel), None),
            _ if side == Some(Side::Original) => Err(Box::new(unchecked(
                "an earlier launch ran unchecked, and the program's variables live on that side",
            ))
            .into()),
            Ok(build) => crate::entry::as_clsan(|| self.run_twin(&kernel, build, is_chosen)),
            Err(reason) => Err(reason.clone().into()),
        };
        let (status, used) = match (outcome, side) {
            (Ok(()), _) => (cl::CL_SUCCESS, Side::Twin),
            (Err(Setback::Refused(error)), Some(Side::Twin)) => return error.0,
            (Err(Setback::Unchecked(reason)), Some(Side::Twin)) => {
                let notes =
                    vec!["this launch used a second copy of the program's variables".to_owned()];
                (self.run_unchecked(Some(&kernel), Some(Finding { notes, ..*reason })), Side::Twin)
            }
            (Err(Setback::Unchecked(reason)), _) => {
                (self.run_unchecked(Some(&kernel), Some(*reason)), Side::Original)
            }
            (Err(Setback::Refused(error)), _) => {
                let reason = unchecked(format!(
                    "the driver launches this kernel but not clsan's twin of it ({error})"
                ));
                (self.run_unchecked(Some(&kernel), Some(reason)), Side::Original)
            }
        };
        if let Some(build) = shared.filter(|_| status == cl::CL_SUCCESS) {
            build.side().get_or_init(|| used);
        }
        status
    }

    /// With no `reason`, the user's filters left the launch out.
    fn run_unchecked(&self, kernel: Option<&Kernel>, reason: Option<Finding>) -> cl::cl_int {
        let status = (self.enqueue_original)();
        if status == cl::CL_SUCCESS {
            count_launch();
            match reason {
                Some(reason) => {
                    logs::settle_at_exit();
                    session::report_repeatedly(Finding {
                        kernel: kernel.map(|kernel| kernel.name.clone()),
                        ..reason
                    });
                }
                None => session::count(Counter::Skipped, 1),
            }
        }
        status
    }

    fn build_of(&self, kernel: &Kernel) -> Checked<Arc<Build>> {
        let program = kernel.program.as_ref().ok_or_else(|| Finding {
            help: Some("clsan checks programs that are built from OpenCL C source".into()),
            ..unchecked("the program was made from SPIR-V or from built-in kernels")
        })?;
        let device =
            self.api.get(Query::Queue(self.queue), cl::CL_QUEUE_DEVICE).unwrap_or_default();
        program
            .build_for(self.api, device)
            .ok_or_else(|| Box::new(unchecked("clsan saw no build of the program for this device")))
    }

    fn run_twin(&self, kernel: &Kernel, build: &Build, is_chosen: bool) -> Result<(), Setback> {
        let is_shared = build.parsed()?.has_mutable_globals;
        let mut key = TwinKey {
            kernel: (!is_shared).then(|| kernel.name.clone()),
            is_wary: is_shared,
            register_limit: None,
        };
        let plain = build.twin(&key)?;
        let entry = plain.entries.iter().position(|entry| entry.name == kernel.name);
        let entry = entry
            .ok_or_else(|| Box::new(unchecked("clsan did not find this kernel in the source")))?;

        let mut state = kernel.state.lock();
        let bindings: Arc<[Binding]> =
            state.settings.bindings(self.api, &plain.entries[entry].parameters)?.into();
        key.is_wary |= plain.entries[entry].needs_wary_twin(&bindings);
        key.register_limit = state.register_limit;
        let record = || Record { number: 0, entry, bindings: bindings.clone(), allocations: None };
        let first = self.enqueue(&mut state, build.built_twin(&key)?, record(), is_chosen);
        if is_chosen && matches!(first, Err(Setback::Refused(_))) {
            report_freed_arguments(&plain.entries[entry], &bindings);
        }
        let lacks_room = matches!(
            first,
            Err(Setback::Refused(Error(cl::CL_OUT_OF_RESOURCES | cl::CL_INVALID_WORK_GROUP_SIZE)))
        );
        match self
            .register_limit(build.target)
            .filter(|&limit| lacks_room && !is_shared && Some(limit) != key.register_limit)
        {
            Some(limit) => {
                key.register_limit = Some(limit);
                self.enqueue(&mut state, build.built_twin(&key)?, record(), is_chosen)?;
                state.register_limit = key.register_limit;
                Ok(())
            }
            None => first,
        }
    }

    /// How many registers each work-item of this launch can have, on a device that tells.
    fn register_limit(&self, target: Target) -> Option<u32> {
        let warps =
            self.group_size.filter(|size| (257..=1024).contains(size))?.next_multiple_of(128)
                as u32;
        let total: u32 = self
            .api
            .get(Query::Device(target.device), cl::CL_DEVICE_REGISTERS_PER_BLOCK_NV)
            .ok()?;
        Some(total / warps / 8 * 8)
    }

    fn enqueue(
        &self,
        state: &mut KernelState,
        built: Arc<BuiltTwin>,
        mut record: Record,
        is_chosen: bool,
    ) -> Result<(), Setback> {
        let (api, twin, context) = (self.api, &*built.twin, built.target.context);
        let entry = &twin.entries[record.entry];
        state.twins.retain(|known| !known.holds_only_freed_pointers(&state.settings));
        let index = match state.twins.iter().position(|known| Arc::ptr_eq(&known.twin, &built)) {
            Some(index) => index,
            None => {
                state.twins.push(TwinKernel::new(api, built.clone(), &entry.name)?);
                state.twins.len() - 1
            }
        };
        let substitute = &mut state.twins[index];
        substitute.replay(api, &state.settings)?;
        let (handle, hidden) = (substitute.kernel.handle(), entry.parameters.len());
        self.check_local_memory(handle, built.target)?;
        if twin.searches_allocations {
            let current = ALLOCATIONS.lock().snapshot();
            if !substitute
                .allocations
                .as_ref()
                .is_some_and(|(given, _)| Arc::ptr_eq(given, &current))
            {
                let table =
                    api.create_buffer(context, &clsan_instrument::allocation_table(&current))?;
                api.set_argument(handle, hidden + 2, &[table.handle()])?;
                substitute.allocations = Some((current.clone(), table));
            }
            record.allocations = Some(current);
        }

        let mut batch = Batch::take(self.queue, &built, is_chosen)?;
        let words = entry.describe(
            twin.options,
            batch.next_index(),
            state.settings.is_open_world(),
            &record.bindings,
        );
        let mut enqueue = || {
            let description = twin
                .options
                .has_description_buffer
                .then(|| api.create_buffer(context, &words))
                .transpose()?;
            match &description {
                Some(buffer) => api.set_argument(handle, hidden + 1, &[buffer.handle()])?,
                None => api.set_argument(handle, hidden + 1, &words)?,
            }
            api.set_argument(handle, hidden, &[batch.log()])?;
            let event = (self.enqueue_twin)(handle)?;
            if is_chosen {
                report_unchecked_parts(&built, entry, &record.bindings);
            }
            batch.add(Record { number: count_launch(), ..record.clone() }, event);
            Ok::<_, Error>(())
        };
        let result = enqueue();
        batch.put_back();
        Ok(result?)
    }

    /// PoCL accepts a launch with too much local memory, and then aborts the process.
    fn check_local_memory(&self, twin: Handle, Target { api, device, .. }: Target) -> Checked<()> {
        let used = |kernel| {
            api.get::<u64>(Query::WorkGroup { kernel, device }, cl::CL_KERNEL_LOCAL_MEM_SIZE)
                .unwrap_or(0)
        };
        let (needed, limit) = (
            used(twin),
            api.get(Query::Device(device), cl::CL_DEVICE_LOCAL_MEM_SIZE).unwrap_or(u64::MAX),
        );
        match needed > limit && needed > used(self.kernel) {
            true => Err(Box::new(unchecked(format!(
                "the twin needs {needed} bytes of local memory, and the device has {limit}"
            )))),
            false => Ok(()),
        }
    }
}

/// Some drivers refuse such a launch, so the twin never gets to report the access.
fn report_freed_arguments(entry: &Entry, bindings: &[Binding]) {
    for (parameter, _) in
        entry.parameters.iter().zip(bindings).filter(|(_, binding)| binding.is_freed())
    {
        let message = format!("the argument `{}` was freed before the launch", parameter.name);
        let finding = Finding::new(Kind::UseAfterRelease, Severity::Error, message);
        session::report_repeatedly(Finding { kernel: Some(entry.name.clone()), ..finding });
    }
}

/// Names what a checked launch leaves out.
fn report_unchecked_parts(built: &BuiltTwin, entry: &Entry, bindings: &[Binding]) {
    let report = |finding| {
        session::report_repeatedly(Finding { kernel: Some(entry.name.clone()), ..finding })
    };
    for site in &entry.unchecked_sites {
        report(Finding {
            location: Some(built.parsed.locate(site.span)),
            ..unchecked(&site.reason)
        });
    }
    for (parameter, _) in entry
        .parameters
        .iter()
        .zip(bindings)
        .filter(|(_, binding)| **binding == Binding::UnknownPointer)
    {
        report(unchecked(format!(
            "the argument `{}` points to memory that clsan did not see allocated",
            parameter.name
        )));
    }
}
