//! The JSON report. Its types are apart from the model's, so that only a change here changes it.

use serde::Serialize;

use crate::stats::KernelStats;
use crate::{Ending, Mode};

/// Goes up when a field is removed or changes its meaning.
const VERSION: u32 = 1;

pub fn render(report: &crate::Report) -> String {
    let launches = report.launches;
    let report = Report {
        version: VERSION,
        program: match report.ending {
            Ending::Exited(code) => Program { exit_code: Some(code), signal: None },
            Ending::Signalled(signal) => Program { exit_code: None, signal: Some(signal) },
        },
        launches: Launches {
            total: launches.total,
            proved: launches.proved,
            instrumented: launches.instrumented,
            unchecked: launches.unchecked(),
            skipped: launches.skipped,
        },
        findings: report.findings.iter().map(Finding::from).collect(),
        stats: report.stats.as_ref().map(|kernels| kernels.iter().map(Stats::from).collect()),
    };
    serde_json::to_string_pretty(&report).expect("structs of strings and numbers serialize") + "\n"
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    program: Program,
    launches: Launches,
    findings: Vec<Finding<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Vec<Stats<'a>>>,
}

#[derive(Serialize)]
struct Program {
    exit_code: Option<i32>,
    signal: Option<i32>,
}

#[derive(Serialize)]
struct Launches {
    total: u64,
    proved: u64,
    instrumented: u64,
    unchecked: u64,
    skipped: u64,
}

#[derive(Serialize)]
struct Finding<'a> {
    kind: &'static str,
    severity: &'static str,
    message: &'a str,
    help: Option<&'a str>,
    kernel: Option<&'a str>,
    location: Option<Location<'a>>,
    count: u64,
    access: Option<Access<'a>>,
    work_item: Option<WorkItem>,
    related: Vec<Related<'a>>,
    stack: Vec<Frame<'a>>,
    hints: Vec<Hint<'a>>,
}

#[derive(Serialize)]
struct Frame<'a> {
    function: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
}

#[derive(Serialize)]
struct Hint<'a> {
    id: &'a str,
    message: &'a str,
}

#[derive(Serialize)]
struct Location<'a> {
    file: &'a str,
    line: u32,
    column: u32,
}

#[derive(Serialize)]
struct Access<'a> {
    mode: &'static str,
    space: &'a str,
    object: Option<&'a str>,
    offset: Option<i64>,
    size: Option<u64>,
    object_size: Option<u64>,
}

#[derive(Serialize)]
struct WorkItem {
    global: [u64; 3],
    local: [u64; 3],
    group: [u64; 3],
}

#[derive(Serialize)]
struct Related<'a> {
    file: &'a str,
    line: u32,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    work_item: Option<WorkItem>,
}

#[derive(Serialize)]
struct Stats<'a> {
    kernel: &'a str,
    location: Location<'a>,
    proved: u64,
    instrumented: u64,
    sites: u64,
    proved_sites: u64,
    doubts: Vec<Doubt<'a>>,
    proofs: u64,
    proving_seconds: f64,
    twins: u64,
    compiling_seconds: f64,
}

#[derive(Serialize)]
struct Doubt<'a> {
    location: Location<'a>,
    reason: &'a str,
    all_sites: bool,
    launches: u64,
}

impl<'a> From<&'a crate::Location> for Location<'a> {
    fn from(location: &'a crate::Location) -> Self {
        Self { file: &location.file, line: location.line, column: location.column }
    }
}

impl From<crate::WorkItem> for WorkItem {
    fn from(item: crate::WorkItem) -> Self {
        Self { global: item.global, local: item.local, group: item.group }
    }
}

impl<'a> From<&'a KernelStats> for Stats<'a> {
    fn from(stats: &'a KernelStats) -> Self {
        let doubts = stats.doubts.iter().map(|doubt| Doubt {
            location: (&doubt.location).into(),
            reason: &doubt.reason,
            all_sites: doubt.site.is_none(),
            launches: doubt.launches,
        });
        Self {
            kernel: &stats.kernel,
            location: (&stats.location).into(),
            proved: stats.effort.proved_launches,
            instrumented: stats.effort.instrumented_launches,
            sites: stats.sites,
            proved_sites: stats.proved_sites(),
            doubts: doubts.collect(),
            proofs: stats.effort.proofs,
            proving_seconds: stats.effort.proving.as_secs_f64(),
            twins: stats.effort.twins,
            compiling_seconds: stats.effort.compiling.as_secs_f64(),
        }
    }
}

impl<'a> From<&'a crate::Finding> for Finding<'a> {
    fn from(finding: &'a crate::Finding) -> Self {
        let related = finding.related.iter().map(|related| Related {
            file: &related.location.file,
            line: related.location.line,
            message: &related.message,
            work_item: related.work_item.map(WorkItem::from),
        });
        let stack = finding.stack.iter().map(|frame| Frame {
            function: frame.function.as_deref(),
            file: frame.file.as_deref(),
            line: frame.line,
        });
        let hints = finding.hints.iter().map(|hint| Hint { id: &hint.id, message: &hint.message });
        Self {
            kind: finding.kind.name(),
            severity: finding.severity.name(),
            message: &finding.message,
            help: finding.help.as_deref(),
            kernel: finding.kernel.as_deref(),
            location: finding.location.as_ref().map(Location::from),
            count: finding.count,
            access: finding.access.as_ref().map(|access| Access {
                mode: match access.mode {
                    Mode::Read => "read",
                    Mode::Write => "write",
                },
                space: &access.space,
                object: access.object.as_deref(),
                offset: access.offset,
                size: access.size,
                object_size: access.object_size,
            }),
            work_item: finding.work_item.map(WorkItem::from),
            related: related.collect(),
            stack: stack.collect(),
            hints: hints.collect(),
        }
    }
}
