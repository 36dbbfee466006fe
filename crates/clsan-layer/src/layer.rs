//! All the state of one process, and the way of each call through it.

use std::sync::Once;

use clsan_cl::{Error, Handle};
use clsan_report::session::question::REVIEWER_VARIABLE;
use clsan_report::session::{Counter, Event, SYCL_RUNTIMES};
use opencl_sys as cl;
use parking_lot::Mutex;

use crate::base::{Session, has_library};
use crate::calls::{Action, Call, Command, handles, lifetimes, writes};
use crate::capture::Capturer;
use crate::checks::order::Order;
use crate::checks::{self, FaultExplainer, HostCheck};
use crate::device_filter::DeviceFilter;
use crate::launch::{Launcher, Queue, Record};
use crate::objects::Objects;
use crate::program::BuiltTwin;
use crate::shadow::is_shortage;

pub struct Layer {
    pub session: &'static Session,
    pub objects: &'static Objects,
    pub launcher: &'static Launcher,
    pub capturer: Option<&'static Capturer>,
    pub order: Option<&'static Order>,
    pub device_filter: DeviceFilter,
    /// Functions that the application has looked up, and that may change a command buffer unseen.
    /// Each has its platform, or NULL for any.
    pub unseen_recorders: Mutex<Vec<(Handle, String)>>,
    checks: Vec<Box<dyn HostCheck>>,
    attached: Once,
}

/// A driver may call back, and a destructor may call in, until the very end of the process.
fn for_ever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl Layer {
    pub fn new(session: Session) -> &'static Self {
        let (session, objects) = (for_ever(session), for_ever(Objects::default()));
        let capturer = session.settings().capture.as_ref().map(Capturer::new).map(for_ever);
        let explainer = FaultExplainer::new(objects);
        let explain = move |built: &BuiltTwin, records: &[Record], faults: &[_]| {
            let findings = explainer.findings(built, records, faults);
            capturer.inspect(|capturer| findings.iter().for_each(|it| capturer.note_finding(it)));
            findings
        };
        let launcher = for_ever(Launcher::new(session, objects, for_ever(explain)));
        let (device_filter, checks) = (DeviceFilter::new(session), checks::of_the_host(launcher));
        for_ever(Self {
            session,
            objects,
            launcher,
            capturer,
            order: Order::if_wanted(launcher).map(for_ever),
            device_filter,
            unseen_recorders: Mutex::default(),
            checks,
            attached: Once::new(),
        })
    }

    /// Tells `clsan run` that the process has reached a platform through the layer.
    pub fn attach(&self) {
        self.attached.call_once(|| {
            self.session.count(Counter::Attached, 1);
            self.session.send(&Event::Attached);
            if let Ok(Ok(reviewer)) = std::env::var(REVIEWER_VARIABLE).map(|pid| pid.parse()) {
                self.session.send(&Event::ReviewedBy(reviewer));
            }
            if has_library(&SYCL_RUNTIMES) {
                self.session.send(&Event::HasSycl);
            }
        });
    }

    pub fn is_attached(&self) -> bool {
        self.attached.is_completed()
    }

    /// Returns what the application gets. `make` makes the call.
    #[inline]
    pub fn watch(&self, call: &mut Call, make: &dyn Fn(&Call) -> u64) -> u64 {
        if !handles::resolve_kernel(call) || !self.checks.iter().all(|it| it.can_overlook(call)) {
            handles::resolve(call);
            return self.watch_closely(call, make);
        }
        let result = self.in_order(call, || make(call));
        if result as cl::cl_int != cl::CL_SUCCESS {
            self.checks.iter().for_each(|check| check.conclude(call, result));
        }
        result
    }

    #[inline(never)]
    fn watch_closely(&self, call: &Call, make: &dyn Fn(&Call) -> u64) -> u64 {
        if let Err(status) = self.checks.iter().try_for_each(|check| check.vet(call)) {
            return call.refused(status);
        }
        lifetimes::prepare(call);
        let result = self.in_order(call, || {
            let result = match Command::of(call) {
                Some(command) => self.enqueue(command, make),
                None => make(call),
            };
            lifetimes::record(call, result);
            result
        });
        self.checks.iter().for_each(|check| check.conclude(call, result));
        result
    }

    #[inline]
    fn in_order(&self, call: &Call, make: impl FnOnce() -> u64) -> u64 {
        match self.order {
            Some(order) => order.watch(call, make),
            None => make(),
        }
    }

    fn enqueue(&self, command: Command, make: &dyn Fn(&Call) -> u64) -> u64 {
        let (Command { call, action, order, has_event, is_blocking }, launcher) =
            (command, self.launcher);
        self.checks.iter().for_each(|check| check.command(command));
        let queue = || self.objects.state::<Queue>(order.queue);
        let attempt = || {
            // A launch sees to that itself, since a twin's own event will do.
            if (is_blocking || has_event) && action != Action::Launch {
                queue().inspect(|queue| queue.expect_wait());
            }
            let result = make(call);
            if is_blocking {
                launcher.logs.collect();
            }
            result
        };
        // Some drivers allocate memory only when a command first writes to it.
        let is_short = |&result: &u64| {
            is_shortage(Error(call.status(result)))
                && action != Action::Download
                && command.accesses().iter().any(|access| access.is_write)
        };
        let writing =
            (action != Action::Launch).then(|| writes::begin(&launcher.editions, command));
        let result = launcher.shadows.with_room(attempt, is_short);
        if let Some(writing) = writing.filter(|_| call.status(result) == cl::CL_SUCCESS) {
            writes::end(&launcher.editions, writing, command, &launcher.user_events);
        }
        if launcher.user_events.is_any_unset() && call.status(result) == cl::CL_SUCCESS {
            let fence = command.fence(queue().is_none_or(|queue| queue.is_in_order));
            launcher.user_events.note_command(order, fence, call.new_event());
        }
        result
    }

    /// May be called more than once. The driver may crash at any time from here on.
    pub fn begin_exit(&self) {
        self.order.filter(|_| self.session.owns_launches()).inspect(|order| order.at_exit());
        self.launcher.wait_at_exit();
    }

    /// The last look at the logs, while the driver is still whole.
    pub fn settle(&self) {
        self.begin_exit();
        self.session.disown_launches();
    }

    /// Reports what can be told only as the process ends.
    pub fn end(&self) {
        self.order.inspect(|order| order.at_exit());
        self.session.send_repeats();
        self.checks.iter().for_each(|check| check.at_exit(self.session, self.objects));
        self.session.send(&Event::Exiting);
    }
}
