//! Turns what the processes leave in the session's folder into a report.

use std::io;
use std::sync::atomic::Ordering;

use clsan_report::session::{Counter, Event, Inbox, Session, Settings};
use clsan_report::stats::{self, KernelStats};
use clsan_report::terminal::counted;
use clsan_report::{Ending, Finding, Kind, Launches, Report, Run, Severity, Site, Sites, merge};

use super::crashed_builds::{Build, Builds};
use super::process::Outcome;
use super::stacks::Stacks;
use super::{Arguments, capture, failed_builds, leaks};
use crate::suppress::{Comments, Suppressions};

pub struct Collector<'a> {
    session: &'a Session,
    arguments: &'a Arguments,
    suppressions: &'a Suppressions,
    comments: Comments,
    inbox: Inbox,
    builds: Builds,
    stacks: Stacks,
    captures: capture::Messages,
    kernels: Vec<KernelStats>,
    findings: Sites,
    suppressed: Sites,
    failed_builds: Vec<Finding>,
    has_unchecked_note: bool,
}

impl<'a> Collector<'a> {
    pub fn new(
        session: &'a Session,
        arguments: &'a Arguments,
        suppressions: &'a Suppressions,
    ) -> Self {
        Self {
            session,
            arguments,
            suppressions,
            comments: Comments::default(),
            inbox: Inbox::default(),
            builds: Builds::default(),
            stacks: Stacks::default(),
            captures: capture::Messages::default(),
            kernels: Vec::new(),
            findings: Sites::default(),
            suppressed: Sites::default(),
            failed_builds: Vec::new(),
            has_unchecked_note: false,
        }
    }

    /// Reads what has arrived. Returns the sites that are new and not suppressed.
    pub fn catch_up(&mut self) -> io::Result<Vec<Site>> {
        let mut findings = Vec::new();
        for (pid, event) in self.inbox.take(self.session)? {
            match event {
                Event::Finding(mut finding) if self.arguments.omits_host_stacks => {
                    finding.history.steps.clear();
                    findings.push(self.stacks.resolve(*finding));
                }
                Event::Capture(event) => self.captures.show(event),
                Event::Finding(finding) => findings.push(self.stacks.resolve(*finding)),
                Event::Leaks(all) => findings.extend(leaks::findings(all, &mut self.stacks)),
                Event::Commented(places) => places.iter().for_each(|at| self.comments.look_at(at)),
                Event::Stats(kernel) => self.kernels.push(*kernel),
                Event::BuildStarted { kernel, source, quarantine } => {
                    self.builds.start(pid, Build { kernel, source, quarantine });
                }
                Event::BuildFailed(findings) => self.failed_builds.extend(findings),
                Event::BuildEnded { source } => self.builds.end(pid, &source),
            }
        }
        Ok(findings.into_iter().filter_map(|finding| self.add(finding)).collect())
    }

    pub fn findings(&self) -> &Sites {
        &self.findings
    }

    fn add(&mut self, mut finding: Finding) -> Option<Site> {
        if finding.kind == Kind::Unchecked {
            self.has_unchecked_note = true;
            if self.arguments.strict {
                finding.severity = Severity::Error;
            }
        }
        if self.suppressions.apply(&mut finding, self.session.settings.directory.as_deref()) {
            self.comments.count_use_by(&finding);
            self.suppressed.add(finding);
            return None;
        }
        let site = Site::of(&finding);
        self.findings.add(finding).then_some(site)
    }

    /// Call it once, when the program has ended.
    pub fn report(&mut self, outcome: &Outcome, was_stopped: bool) -> io::Result<Report> {
        let (session, arguments) = (self.session, self.arguments);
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
        self.catch_up()?;

        for note in self.builds.notes(outcome) {
            self.add(note);
        }
        let needing_a_reason = launches.unchecked().saturating_sub(launches.skipped + unread);
        if needing_a_reason > 0 && !self.has_unchecked_note {
            self.add(unexplained_launches(needing_a_reason));
        }
        if unread > 0 {
            self.add(unread_launches(unread, outcome.ending));
        }

        let run = Run {
            program: Some(arguments.command[0].to_string_lossy().into_owned()),
            report: None,
            ending: outcome.ending,
            reached_opencl: count(Counter::Attached) > 0,
            was_stopped,
            verdict: None,
        };
        for finding in failed_builds::weighed(std::mem::take(&mut self.failed_builds), &run) {
            self.add(finding);
        }
        // A run that was cut short may not have come to what a suppression is for.
        let is_whole = run.reached_opencl && !was_stopped && !run.has_failed();
        let had_its_chance = |kind| is_whole && is_looked_for(kind, &session.settings);
        let mut unused = self.suppressions.unused(had_its_chance);
        if self.suppressions.heeds_comments() {
            unused.extend(self.comments.unused(had_its_chance));
        }
        Ok(Report {
            directory: session.settings.directory.clone(),
            runs: vec![run],
            launches,
            findings: merge(self.findings.findings().cloned().chain(unused)),
            suppressed: self.suppressed.findings().cloned().collect(),
            stats: arguments.stats.then(|| stats::merge(self.kernels.drain(..))),
        })
    }
}

/// Whether a check that finds this kind is on. `None` stands for any kind.
fn is_looked_for(kind: Option<Kind>, settings: &Settings) -> bool {
    use Kind::*;
    match kind {
        Some(OutOfBounds | NullPointer | Misaligned | AccessViolation) => settings.checks_bounds,
        Some(UseAfterRelease) => settings.checks_bounds || settings.checks_api,
        Some(BarrierDivergence | AsyncCopyNotAwaited) => settings.checks_divergence,
        Some(DataRace) => settings.checks_races,
        Some(Uninitialized) => settings.checks_unset,
        Some(ArgumentMismatch | ApiError) => settings.checks_api,
        Some(Leak) => settings.checks_leaks,
        Some(ResultMismatch | ArgumentCorrupted | LaunchFailed) => false,
        // These are for `clsan check`, and for builds that fail.
        Some(Syntax | TypeError | AddressSpaceMismatch | AmbiguousCall | OldStyleDefinition) => {
            false
        }
        Some(Unchecked | UnusedSuppression) | None => true,
    }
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
