//! The lints, with clang as their judge.

mod cases;
mod corpus;
mod damage;
mod mutations;
mod statements;

use std::collections::BTreeSet;
use std::sync::Arc;

use clsan_judge::Unit;
use clsan_lang::{BuildOptions, Environment, Input};
use clsan_lint::{Checked, Device};
use clsan_report::{Finding, Severity};

/// As `clsan check` has it without a device.
struct NoDevice<'a>(&'a BuildOptions);

impl Environment for NoDevice<'_> {
    fn read(&mut self, path: &str) -> Option<Arc<[u8]>> {
        std::fs::read(path).ok().map(Arc::from)
    }

    fn driver_macro(&mut self, name: &str) -> Option<String> {
        clsan_lint::assumed_macro(self.0, name)
    }
}

fn check(unit: &Unit) -> Checked {
    let input = Input { name: &unit.name, source: unit.source[..].into(), options: &unit.options };
    let job = || clsan_lint::check(input, &mut NoDevice(&unit.options), &Device::default());
    clsan_lang::with_large_stack(job).unwrap_or_else(|panic| panic!("{}: {panic}", unit.name))
}

fn errors(unit: &Unit) -> Vec<Finding> {
    let mut findings = check(unit).findings();
    findings.retain(|finding| finding.severity == Severity::Error);
    findings
}

fn line_of(finding: &Finding) -> u32 {
    finding.location.as_ref().expect("a lint has a place").line
}

fn describe(finding: &Finding) -> String {
    let at = finding.location.as_ref().expect("a lint has a place");
    format!("{}:{}: {}: {}", at.file, at.line, finding.kind.name(), finding.message)
}

/// Each with clang's message.
fn lines_that_clang_refuses(unit: &Unit) -> BTreeSet<(u32, String)> {
    let flags = [
        "-fsyntax-only",
        "-w",
        "-ferror-limit=0",
        "-fno-caret-diagnostics",
        "-fno-spell-checking",
        "-fshow-overloads=best",
    ];
    let log = unit.run_clang(&flags).err().unwrap_or_default();
    let error = |line: &str| {
        let (place, message) = line.strip_prefix("<stdin>:")?.split_once("error: ")?;
        Some((place.split(':').next()?.parse().ok()?, message.to_owned()))
    };
    log.lines().filter_map(error).collect()
}

/// How many cases to try: `usual`, unless `CLSAN_BATCH` says otherwise.
fn batch(usual: usize) -> usize {
    std::env::var("CLSAN_BATCH").map_or(usual, |count| count.parse().expect("a number"))
}

/// Runs `job` on each item, on all cores.
fn on_all_cores<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let share = |core| {
            let job = &job;
            scope.spawn(move || Vec::from_iter(items.iter().skip(core).step_by(cores).map(job)))
        };
        let threads: Vec<_> = (0..cores).map(share).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}
