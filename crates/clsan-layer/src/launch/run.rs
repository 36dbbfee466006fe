//! Decides which kernel takes a launch, and counts what became of it.

use std::cell::RefMut;
use std::sync::Arc;

use clsan_cl::Error;
use clsan_report::Finding;
use clsan_report::session::Counter;
use opencl_sys as cl;

use super::hardened;
use super::kernel::{Kernel, KernelState, LaunchKey};
use super::queue::Queue;
use super::request::Launch;
use super::setback::Setback;
use super::shadows::written_unseen;
use super::steering_data::begin_writing;
use super::substitute::Substitution;
use crate::base::{as_clsan, unchecked};
use crate::program::Side;
use crate::shadow::is_shortage;

#[derive(Clone, Copy)]
pub enum Outcome {
    Launched {
        number: u64,
        is_twin: bool,
    },
    Failed(Error),
    /// By `--harden`, which has said why.
    Refused,
}

impl Outcome {
    pub fn status(self) -> cl::cl_int {
        match self {
            Self::Launched { .. } => cl::CL_SUCCESS,
            Self::Failed(error) => error.0,
            Self::Refused => hardened::REFUSED,
        }
    }
}

/// What is left to do for a launch.
enum Step {
    /// A twin took it, or the driver refused the only kernel that could.
    Return(Outcome),
    RunProved,
    RunSkipped,
    RunUnchecked(Box<Finding>),
}

/// `kernel` is the state of the one that is launched.
pub fn run(launch: &Launch, kernel: Option<&Kernel>) -> Outcome {
    let launcher = launch.launcher;
    let give_up = |reason: String, queue: Option<&Arc<Queue>>| {
        take(launch, Step::RunUnchecked(unchecked(reason).into()), queue, None)
    };
    let Some(kernel) = kernel else {
        let queue = launcher.objects.state(launch.queue);
        return give_up("clsan did not see this kernel being created".into(), queue.as_ref());
    };
    let state = kernel.state.lock();
    let last = state.borrow_mut().queue.take().filter(|queue| queue.is(launch.queue));
    let now = LaunchKey::of(launcher.objects, &state.borrow().arguments, launch.shape);
    let is_repeat = last.is_some() && state.borrow().proved.as_ref() == Some(&now);
    let queue = match last.map_or_else(|| launcher.queue(launch.api, launch.queue), Ok) {
        Ok(queue) => queue,
        Err(error) => return give_up(format!("the queue cannot be queried ({error})"), None),
    };
    let outcome = match is_repeat {
        true => take(launch, Step::RunProved, Some(&queue), Some(kernel)),
        false => run_known(launch, kernel, state.borrow_mut(), &queue, now),
    };
    // A callback may have launched it meanwhile, on another device.
    let mut state = state.borrow_mut();
    if state.queue.replace(queue).is_some() {
        state.proved = None;
    }
    outcome
}

/// Lets go of `state` before the original is enqueued, since a callback may need it there.
fn run_known(
    launch: &Launch,
    kernel: &Kernel,
    mut state: RefMut<KernelState>,
    queue: &Arc<Queue>,
    now: LaunchKey,
) -> Outcome {
    state.proved = None;
    let before = state.described_key.replace(now).filter(|key| key.differs_only_in_values(now));
    let described = state.described.take().filter(|_| before.is_some());
    let (launcher, settings) = (launch.launcher, launch.launcher.session.settings());
    let finish = |step| take(launch, step, Some(queue), Some(kernel));
    if !settings.checks_kernels() {
        drop(state);
        return finish(Step::RunSkipped);
    }
    let is_chosen = launcher.filter.chooses(&kernel.name);
    let KernelState { arguments, placements, .. } = &mut *state;
    let placement = match kernel.placement(launch.api, placements, queue.device) {
        Ok(placement) if is_chosen || placement.is_shared => placement,
        other => {
            let reason = other.err().filter(|_| is_chosen);
            drop(state);
            return finish(reason.map_or(Step::RunSkipped, Step::RunUnchecked));
        }
    };
    let shared = placement.is_shared.then(|| placement.build.clone());
    let side = shared.as_ref().and_then(|build| build.side.get().cloned());
    let follows_lineage = launcher.session.tracked().has_numerics();
    let _writing = as_clsan(|| begin_writing(&launcher.editions, arguments, Some(&placement.plan)));
    let outcome = as_clsan(|| {
        let is_proved = placement.judge(launcher, arguments, launch.shape);
        if follows_lineage && is_proved.is_ok() {
            placement.note_lineage(&launcher.lineage, &kernel.name);
        }
        if matches!(side, Some(Side::Original)) {
            let reason =
                "an earlier launch ran unchecked, and the program's variables live on that side";
            return Err(Setback::Unchecked(unchecked(reason).into()));
        }
        if is_proved? {
            return Ok(Step::RunProved);
        }
        let name = &kernel.name;
        let number = Substitution { launch, queue, name, arguments, is_chosen }.run(placement)?;
        Ok(Step::Return(Outcome::Launched { number, is_twin: true }))
    });
    let tally = placement.plan.tally.clone().filter(|_| is_chosen);
    if let (Some(tally), Ok(Step::Return(_))) = (&tally, &outcome) {
        tally.count_launch(&placement.judgement(), true);
    }
    let is_proved = matches!(outcome, Ok(Step::RunProved));
    let judgement = tally.as_ref().map(|_| placement.judgement());
    let filling = is_proved.then(|| placement.fills()).filter(|fills| !fills.is_empty());
    let filling = filling.map(|fills| (fills, placement.bound.pieces.clone()));
    state.described = (is_chosen && settings.follows_commands())
        .then(|| placement.described(described, before == Some(now)))
        .flatten();
    state.proved = (is_proved
        && !launcher.session.tracked().floats
        && filling.is_none()
        && tally.is_none()
        && !launcher.filter.counts_launches())
    .then_some(now);
    drop(state);

    let shared = shared.filter(|_| outcome.is_err());
    let outcome =
        finish(outcome.unwrap_or_else(|setback| fall_back(setback, side, settings.hardens)));
    if let Outcome::Launched { .. } = outcome {
        shared.inspect(|build| _ = build.side.get_or_init(|| Side::Original));
        filling.inspect(|(fills, pieces)| as_clsan(|| fills.note(pieces, queue.in_order())));
        tally
            .zip(judgement)
            .filter(|_| is_proved)
            .inspect(|(tally, judgement)| tally.count_launch(judgement, false));
    }
    outcome
}

fn take(
    launch: &Launch,
    step: Step,
    queue: Option<&Arc<Queue>>,
    kernel: Option<&Kernel>,
) -> Outcome {
    if let Step::Return(outcome) = step {
        return outcome;
    }
    let (launcher, session) = (launch.launcher, launch.launcher.session);
    if !matches!(step, Step::RunProved) && session.settings().hardens {
        let reason = match step {
            Step::RunUnchecked(reason) => *reason,
            _ => unchecked("a filter leaves it out"),
        };
        let kernel = kernel.map(|kernel| kernel.name.clone());
        hardened::report_refusal(session, "launch", Finding { kernel, ..reason });
        return Outcome::Refused;
    }
    queue.filter(|_| launch.has_event).inspect(|queue| queue.expect_wait());
    let mut _writing = None;
    if !matches!(step, Step::RunProved) {
        let (state, queue) = (kernel.map(|it| it.state.lock()), queue.and_then(|it| it.in_order()));
        let state = state.as_ref().map(|state| state.borrow());
        written_unseen(&launcher.shadows, state.as_ref().map(|it| &it.arguments), queue);
        match state {
            Some(state) => {
                _writing = Some(begin_writing(&launcher.editions, &state.arguments, None))
            }
            None => launcher.editions.go_blind(),
        }
    }
    let status =
        launcher.shadows.with_room(launch.enqueue_original, |&status| is_shortage(Error(status)));
    if let Err(error) = Error::check(status) {
        return Outcome::Failed(error);
    }
    let number = launcher.count_launch();
    match step {
        Step::RunUnchecked(reason) => {
            session.settle_at_exit();
            session.report_for_kernel(kernel.map(|kernel| &*kernel.name), *reason);
        }
        Step::RunProved => session.count(Counter::Proved, 1),
        _ => session.count(Counter::Skipped, 1),
    }
    Outcome::Launched { number, is_twin: false }
}

/// `side` is where the program's variables live, if it has any and that is settled.
fn fall_back(setback: Setback, side: Option<Side>, hardens: bool) -> Step {
    let has_home = matches!(side, Some(Side::Twin(_)));
    if let (Setback::Refused(error), true) = (&setback, hardens || has_home) {
        return Step::Return(Outcome::Failed(*error));
    }
    let mut reason = setback.into_note();
    if has_home && !hardens {
        reason.notes = vec!["this launch used a second copy of the program's variables".into()];
    }
    Step::RunUnchecked(reason.into())
}
