//! What is wrong with the source of the application's own builds that failed.
//!
//! A correct program may try a build to see what the driver can do, so these findings are only notes
//! unless it fails.

use clsan_report::{Finding, Kind, Run, Severity};

pub fn weighed(mut findings: Vec<Finding>, run: &Run) -> Vec<Finding> {
    // Nothing of it ran, so nothing of it ran unchecked.
    findings.retain(|finding| finding.kind != Kind::Unchecked);
    for finding in &mut findings {
        finding.notes.push("the driver refused to build this program".into());
        if !run.has_failed() {
            finding.severity = Severity::Note;
        }
    }
    findings
}
