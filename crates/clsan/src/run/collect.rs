//! Turns what the processes left in the session's folder into a report.

use std::io;
use std::sync::atomic::Ordering;

use clsan_report::session::{Counter, Event, Session};
use clsan_report::terminal::counted;
use clsan_report::{Ending, Finding, Kind, Launches, Report, Severity, merge, stats};

use super::process::Outcome;
use super::{Arguments, checks, crashed_builds};

pub fn report(session: &Session, outcome: &Outcome, arguments: &Arguments) -> io::Result<Report> {
    let count = |counter| session.counter(counter).load(Ordering::SeqCst);
    // Counters before events, so that a child that still runs cannot have a launch counted as
    // checked whose findings are missing.
    let launches = Launches {
        proved: count(Counter::Proved),
        instrumented: count(Counter::Instrumented),
        skipped: count(Counter::Skipped),
        total: count(Counter::Launched),
    };
    let unread = count(Counter::Unread);

    let (mut findings, mut kernels) = (Vec::new(), Vec::new());
    for (pid, events) in session.events()? {
        findings.extend(crashed_builds::notes(pid, &events, outcome));
        for event in events {
            match event {
                Event::Finding(finding) => findings.push(*finding),
                Event::Stats(kernel) => kernels.push(*kernel),
                Event::BuildStarted { .. } | Event::BuildEnded { .. } => {}
            }
        }
    }
    findings.extend(checks::missing(&arguments.checks));

    let needing_a_reason = launches.unchecked().saturating_sub(launches.skipped + unread);
    if needing_a_reason > 0 && !findings.iter().any(|finding| finding.kind == Kind::Unchecked) {
        findings.push(unexplained_launches(needing_a_reason));
    }
    if unread > 0 {
        findings.push(unread_launches(unread, outcome.ending));
    }
    if arguments.strict {
        for finding in findings.iter_mut().filter(|finding| finding.kind == Kind::Unchecked) {
            finding.severity = Severity::Error;
        }
    }
    let stats = arguments.stats.then(|| stats::merge(kernels));
    Ok(Report { ending: outcome.ending, launches, findings: merge(findings), stats })
}

fn unread_launches(count: u64, ending: Ending) -> Finding {
    let message = format!(
        "the results of {} were never read: the program ended, or a child is still running, \
         before they finished or were waited for",
        counted(count, "launch", "launches")
    );
    Finding {
        count,
        help: matches!(ending, Ending::Exited(_)).then(|| {
            "call `clFinish` on every queue, and wait for children, before exiting".into()
        }),
        ..Finding::new(Kind::Unchecked, Severity::Note, message)
    }
}

/// The counters are in shared memory and survive what an event may not, such as a full disk.
fn unexplained_launches(count: u64) -> Finding {
    let message = format!(
        "{} ran unchecked, and the reason could not be recorded",
        counted(count, "launch", "launches")
    );
    Finding { count, ..Finding::new(Kind::Unchecked, Severity::Note, message) }
}
