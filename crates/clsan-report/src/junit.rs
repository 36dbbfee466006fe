//! JUnit XML: a test case for each run and each finding, so that a CI server lists them.

use std::collections::HashMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::printable::printable_lines;
use crate::{Finding, Report, Run, Severity, printable, terminal, wording};

pub fn render(report: &Report) -> String {
    let findings = report.findings.iter().chain(&report.suppressed);
    let runs = report.runs.iter().map(|each| run(report, each));
    let mut cases: Vec<_> = runs.chain(findings.map(finding)).collect();
    if report.runs.is_empty() {
        let mut case = TestCase::new("clsan check", TestCaseStatus::success());
        case.set_classname("clsan.runs");
        cases.insert(0, case);
    }
    number_namesakes(&mut cases);
    let mut suite = TestSuite::new("clsan");
    suite.add_test_cases(cases).set_system_out(terminal::summary(report));
    let mut xml = quick_junit::Report::new("clsan");
    xml.add_test_suite(suite).to_string().expect("XML can be written to memory")
}

/// A clean run needs a case too: some servers take an empty report for a failure.
fn run(report: &Report, run: &Run) -> TestCase {
    let mut status = match run.reached_opencl {
        true if run.has_failed() && run.verdict.is_some() => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        _ if run.has_failed() => TestCaseStatus::non_success(NonSuccessKind::Error),
        false => TestCaseStatus::skipped(),
        true if report.is_inconclusive() => TestCaseStatus::skipped(),
        true => TestCaseStatus::success(),
    };
    status.set_message(wording::outcome(run));
    if let Some(verdict) = &run.verdict {
        status.set_description(printable_lines(&verdict.evidence.join("\n")));
    }
    let mut case = TestCase::new(wording::run_name(run), status);
    case.set_classname("clsan.runs");
    case
}

fn finding(finding: &Finding) -> TestCase {
    let message = printable(&finding.message.replace('\n', " "));
    let (mut status, message) = match finding.severity {
        _ if !finding.suppressed_by.is_empty() => {
            (TestCaseStatus::skipped(), wording::suppression(finding))
        }
        Severity::Error => (TestCaseStatus::non_success(NonSuccessKind::Failure), message),
        // JUnit has no warnings, and a case that passes would not be looked at.
        severity => (TestCaseStatus::skipped(), format!("{}: {message}", severity.name())),
    };
    status.set_type(finding.kind.name()).set_message(message);
    status.set_description(terminal::plain_finding(finding));
    let mut case = TestCase::new(wording::title(finding), status);
    case.set_classname(match &finding.kernel {
        Some(kernel) => format!("clsan.kernels.{}", printable(kernel)),
        None if finding.kind.is_of_source() => "clsan.source".to_owned(),
        None => "clsan.host".to_owned(),
    });
    case
}

/// Servers keep only one case of each name, and one place may have both a bad read and a bad write.
fn number_namesakes(cases: &mut [TestCase]) {
    let mut seen = HashMap::<_, u32>::new();
    for case in cases {
        let class = case.classname.as_deref().map(str::to_owned);
        let times = seen.entry((class, case.name.as_str().to_owned())).or_default();
        *times += 1;
        if *times > 1 {
            case.name = format!("{} ({times})", case.name.as_str()).into();
        }
    }
}
