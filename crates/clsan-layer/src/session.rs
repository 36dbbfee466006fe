//! This process's link to `clsan run`.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use clsan_report::session::{Counter, Event, FOLDER_VARIABLE, Session, Settings};
use clsan_report::{Finding, Kind, Severity};
use parking_lot::Mutex;

static SESSION: OnceLock<Option<Session>> = OnceLock::new();

/// Findings that may recur with every launch, and how many repeats are not yet sent.
static REPEATS: Mutex<Vec<(Finding, u64, u64)>> = Mutex::new(Vec::new());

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
    current().is_some_and(|session| session.send(event).is_ok())
}

/// Returns whether it got through.
pub fn report(finding: Finding) -> bool {
    send(&Event::Finding(Box::new(finding)))
}

/// Sends a finding at once the first time, and then ever more rarely with the count of its repeats.
pub fn report_repeatedly(finding: Finding) {
    let mut repeats = REPEATS.lock();
    let index = repeats.iter().position(|(known, ..)| *known == finding).unwrap_or_else(|| {
        repeats.push((finding.clone(), 0, 0));
        repeats.len() - 1
    });
    let (_, total, unsent) = &mut repeats[index];
    (*total, *unsent) = (*total + 1, *unsent + 1);
    if *total <= 64 || total.is_power_of_two() {
        report(Finding { count: std::mem::take(unsent), ..finding });
    }
}

pub fn send_repeats() {
    for (finding, _, unsent) in REPEATS.lock().iter_mut().filter(|(.., unsent)| *unsent > 0) {
        report(Finding { count: std::mem::take(unsent), ..finding.clone() });
    }
}

/// Says why something was not checked.
pub fn unchecked(reason: impl Into<String>) -> Finding {
    Finding::new(Kind::Unchecked, Severity::Note, reason)
}
