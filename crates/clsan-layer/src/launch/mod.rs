//! A launch: the original if it is proved safe, a twin in its place if not, and the original again
//! if that cannot be done.

mod alarm;
mod batch;
pub mod filter;
mod groups;
pub mod logs;
mod placement;
mod preview;
mod queue;
mod range;
mod repeat;
mod stand_in;
pub mod thread_stack;
mod twin;

use std::cell::RefMut;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clsan_cl::{Api, Error, Handle, Owned};
use clsan_report::Finding;
use clsan_report::session::Counter;
use opencl_sys as cl;

pub use self::alarm::{AlarmKind, Log};
pub use self::batch::Record;
pub use self::placement::Placement;
pub use self::preview::Preview;
pub use self::queue::{QUEUES, Queue};
pub use self::range::Shape;
pub use self::repeat::Circumstances;
pub use self::stand_in::StandIn;
use self::twin::Substitution;
use crate::build::{Checked, Side};
use crate::kernel::{KERNELS, Kernel, KernelState};
use crate::session::{self, unchecked};
use crate::{capture, entry, shadow};

static LAUNCHES: AtomicU64 = AtomicU64::new(0);

/// One call of `clEnqueueNDRangeKernel` or `clEnqueueTask`.
pub struct Launch<'a> {
    pub api: Api,
    pub queue: Handle,
    pub kernel: Handle,
    pub shape: Shape<'a>,
    /// Whether the application wants an event.
    pub has_event: bool,
    /// Makes the application's call as it is.
    pub enqueue_original: &'a dyn Fn() -> cl::cl_int,
    pub enqueue_twin: &'a EnqueueTwin<'a>,
}

/// Makes the application's call with another kernel, and perhaps with a size for its groups. If either
/// side wants an event, returns a reference of our own.
type EnqueueTwin<'a> =
    dyn Fn(Handle, Option<&[usize; 3]>, bool) -> clsan_cl::Result<Option<Owned>> + 'a;

/// Why the twin did not run.
enum Setback {
    Unchecked(Box<Finding>),
    /// The driver would not enqueue it. It may refuse the original too.
    Refused(Error),
    /// The original has sub-groups of this size, and the twin would not.
    OtherSubGroups(usize),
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

/// What is left to do for a launch.
enum Step {
    /// A twin took it, or the driver refused the only kernel that could.
    Return(cl::cl_int),
    RunProved,
    RunSkipped,
    RunUnchecked(Box<Finding>),
}

/// Counts a launch that the driver accepted, and returns its number in this process.
pub fn count_launch() -> u64 {
    session::count(Counter::Launched, 1);
    LAUNCHES.fetch_add(1, Ordering::Relaxed) + 1
}

/// The number that the next launch gets, unless another thread is quicker.
pub fn next_number() -> u64 {
    LAUNCHES.load(Ordering::Relaxed) + 1
}

impl Launch<'_> {
    pub fn run(&self) -> cl::cl_int {
        let give_up = |reason: String, queue: Option<&Arc<Queue>>| {
            self.take(Step::RunUnchecked(unchecked(reason).into()), queue, None)
        };
        let Some(kernel) = KERNELS.get(self.kernel) else {
            let queue = QUEUES.get(self.queue);
            return give_up("clsan did not see this kernel being created".into(), queue.as_ref());
        };
        let state = kernel.state.lock();
        let last = state.borrow_mut().queue.take().filter(|queue| queue.is(self.queue));
        let now = Circumstances::of(&state.borrow().settings, self.shape);
        let is_repeat = last.is_some() && state.borrow().proved.as_ref() == Some(&now);
        let queue = match last.map_or_else(|| Queue::of(self.api, self.queue), Ok) {
            Ok(queue) => queue,
            Err(error) => return give_up(format!("the queue cannot be queried ({error})"), None),
        };
        let status = match is_repeat {
            true => self.take(Step::RunProved, Some(&queue), Some(&kernel)),
            false => self.run_known(&kernel, state.borrow_mut(), &queue, now),
        };
        // A callback may have launched it meanwhile, on another device.
        let mut state = state.borrow_mut();
        if state.queue.replace(queue).is_some() {
            state.proved = None;
        }
        status
    }

    /// Lets go of `state` before the original is enqueued, since a callback may need it there.
    fn run_known(
        &self,
        kernel: &Kernel,
        mut state: RefMut<KernelState>,
        queue: &Arc<Queue>,
        now: Circumstances,
    ) -> cl::cl_int {
        state.proved = None;
        let finish = |step| self.take(step, Some(queue), Some(kernel));
        if !filter::may_choose_any() {
            drop(state);
            return finish(Step::RunSkipped);
        }
        let is_chosen = filter::chooses(&kernel.name);
        let KernelState { settings, placements, .. } = &mut *state;
        let placement = match self.placement(kernel, placements, queue.device) {
            Ok(placement) if is_chosen || placement.is_shared => placement,
            other => {
                let reason = other.err().filter(|_| is_chosen);
                drop(state);
                return finish(reason.map_or(Step::RunSkipped, Step::RunUnchecked));
            }
        };
        let shared = placement.is_shared.then(|| placement.build.clone());
        let side = shared.as_ref().and_then(|build| build.side().get().cloned());
        let outcome = entry::as_clsan(|| {
            if matches!(side, Some(Side::Original)) {
                let reason = "an earlier launch ran unchecked, and the program's variables live on that side";
                return Err(Setback::Unchecked(unchecked(reason).into()));
            }
            if placement.judge(settings, self.shape)? {
                return Ok(Step::RunProved);
            }
            let name = &kernel.name;
            Substitution { launch: self, queue, name, settings, is_chosen }.run(placement)?;
            Ok(Step::Return(cl::CL_SUCCESS))
        });
        let tally = placement.plan.tally.clone().filter(|_| is_chosen);
        if let (Some(tally), Ok(Step::Return(_))) = (&tally, &outcome) {
            tally.count_launch(Some(&placement.verdict));
        }
        let is_proved = matches!(outcome, Ok(Step::RunProved));
        state.proved = (is_proved && tally.is_none() && !filter::counts_launches()).then_some(now);
        drop(state);

        let shared = shared.filter(|_| outcome.is_err());
        let status = finish(outcome.unwrap_or_else(|setback| setback.fall_back(side)));
        if status == cl::CL_SUCCESS {
            shared.inspect(|build| _ = build.side().get_or_init(|| Side::Original));
            tally.filter(|_| is_proved).inspect(|tally| tally.count_launch(None));
        }
        status
    }

    fn placement<'a>(
        &self,
        kernel: &Kernel,
        known: &'a mut Vec<Placement>,
        device: Handle,
    ) -> Checked<&'a mut Placement> {
        if let Some(index) = known.iter().position(|placement| placement.device == device) {
            return Ok(&mut known[index]);
        }
        let program = kernel.program.as_ref().ok_or_else(|| Finding {
            help: Some("clsan checks programs that are built from OpenCL C source".into()),
            ..unchecked("the program was made from SPIR-V or from built-in kernels")
        })?;
        let build = program
            .build_for(self.api, device)
            .ok_or_else(|| unchecked("clsan saw no build of the program for this device"))?;
        Ok(known.push_mut(Placement::new(device, build, &kernel.name)?))
    }

    fn take(&self, step: Step, queue: Option<&Arc<Queue>>, kernel: Option<&Kernel>) -> cl::cl_int {
        if let Step::Return(status) = step {
            return status;
        }
        if !matches!(step, Step::RunProved) && session::settings().hardens {
            let reason = match step {
                Step::RunUnchecked(reason) => *reason,
                _ => unchecked("a filter leaves it out"),
            };
            let kernel = kernel.map(|kernel| kernel.name.clone());
            return crate::harden::refuse_launch(Finding { kernel, ..reason });
        }
        queue.filter(|_| self.has_event).inspect(|queue| queue.expect_wait());
        if !matches!(step, Step::RunProved) {
            let state = kernel.map(|kernel| kernel.state.lock());
            let state = state.as_ref().map(|state| state.borrow());
            shadow::written_unseen(
                state.as_ref().map(|state| &state.settings),
                queue.map(|queue| &**queue),
            );
        }
        let status = shadow::room::with_room(self.enqueue_original, |status| status);
        if status != cl::CL_SUCCESS {
            return status;
        }
        capture::note_launch(count_launch(), false);
        match step {
            Step::RunUnchecked(reason) => {
                logs::settle_at_exit();
                let kernel = kernel.map(|kernel| kernel.name.clone());
                session::report_repeatedly(&Finding { kernel, ..*reason });
            }
            Step::RunProved => session::count(Counter::Proved, 1),
            _ => session::count(Counter::Skipped, 1),
        }
        status
    }
}

impl Setback {
    /// `side` is where the program's variables live, if it has any and that is settled.
    fn fall_back(self, side: Option<Side>) -> Step {
        let reason = match (self, side) {
            (Self::Refused(error), _) if session::settings().hardens => {
                return Step::Return(error.0);
            }
            (setback, _) if session::settings().hardens => setback.into_note(),
            (Self::Refused(error), Some(Side::Twin(_))) => return Step::Return(error.0),
            (setback, Some(Side::Twin(_))) => Finding {
                notes: vec!["this launch used a second copy of the program's variables".into()],
                ..setback.into_note()
            },
            (setback, _) => setback.into_note(),
        };
        Step::RunUnchecked(reason.into())
    }

    fn into_note(self) -> Finding {
        match self {
            Self::Unchecked(reason) => *reason,
            Self::OtherSubGroups(size) => unchecked(format!(
                "the kernel has sub-groups of {size}, and the driver would give clsan's twin others"
            )),
            Self::Refused(error) => unchecked(format!(
                "the driver launches this kernel but not clsan's twin of it ({error})"
            )),
        }
    }
}
