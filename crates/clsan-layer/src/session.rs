//! This process's link to `clsan run`.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use clsan_report::session::{Counter, Event, FOLDER_VARIABLE, RunningTwin, Session, Settings};
use clsan_report::{Finding, Kind, Severity};
use parking_lot::Mutex;

static SESSION: OnceLock<Option<Session>> = OnceLock::new();

static REPEATS: Mutex<Vec<Arc<Repeated>>> = Mutex::new(Vec::new());

/// `None` outside `clsan run`, where the library does nothing.
pub fn current() -> Option<&'static Session> {
    SESSION.get_or_init(|| Session::open(std::env::var_os(FOLDER_VARIABLE)?.as_ref()).ok()).as_ref()
}

pub fn settings() -> &'static Settings {
    &current().expect("hooks are installed only in a session").settings
}

pub fn count(counter: Counter, amount: i64) {
    if let Some(session) = current() {
        session.counter(counter).fetch_add(amount as u64, Ordering::Relaxed);
    }
}

pub fn send(event: &Event) -> bool {
    current().is_some_and(|session| session.send(std::process::id(), event).is_ok())
}

pub fn note_running(kernel: &str) -> Option<RunningTwin<'static>> {
    // Asking each time would be a system call, and a forked child cannot launch.
    static PID: LazyLock<u32> = LazyLock::new(std::process::id);
    current()?.running_twins.add(*PID, kernel)
}

/// Returns whether it got through.
pub fn report(finding: Finding) -> bool {
    send(&Event::Finding(Box::new(finding)))
}

/// A finding that may recur with every launch. It is sent at once the first time, and then ever
/// more rarely with the count of its repeats.
pub struct Repeated {
    finding: Finding,
    total: AtomicU64,
    unsent: AtomicU64,
}

impl Repeated {
    pub fn of(finding: &Finding) -> Arc<Self> {
        let mut repeats = REPEATS.lock();
        repeats.iter().find(|known| known.finding == *finding).cloned().unwrap_or_else(|| {
            let new = Self { finding: finding.clone(), total: 0.into(), unsent: 0.into() };
            repeats.push_mut(new.into()).clone()
        })
    }

    pub fn repeat(&self) {
        self.unsent.fetch_add(1, Ordering::Relaxed);
        let total = self.total.fetch_add(1, Ordering::Relaxed) + 1;
        if total <= 64 || total.is_power_of_two() {
            self.send();
        }
    }

    fn send(&self) {
        if let count @ 1.. = self.unsent.swap(0, Ordering::Relaxed) {
            report(Finding { count, ..self.finding.clone() });
        }
    }
}

pub fn report_repeatedly(finding: &Finding) {
    Repeated::of(finding).repeat();
}

pub fn send_repeats() {
    REPEATS.lock().iter().for_each(|repeated| repeated.send());
}

/// Says why something was not checked.
pub fn unchecked(reason: impl Into<String>) -> Finding {
    Finding::new(Kind::Unchecked, Severity::Note, reason)
}
