//! `clsan run`: starts an application with the layer inside, and reports what the layer found.

mod arguments;
mod checks;
mod collect;
mod crashed_builds;
mod not_reached;
mod process;
mod report_path;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use clsan_report::session::{Counter, Session};
use clsan_report::{Ending, Report, Severity, json, terminal};

pub use self::arguments::Arguments;
use crate::output_file::OutputFile;
use crate::{TROUBLE, cache, console, layer};

pub fn run(arguments: &Arguments) -> Result<u8> {
    // A bad path must not come to light only after a long run.
    let json_path = arguments.json.as_deref().map(report_path::expand).transpose()?;
    let json_file = json_path.as_deref().map(OutputFile::prepare).transpose()?;

    let folder = tempfile::Builder::new()
        .prefix("clsan-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .context("cannot create a temporary folder (set TMPDIR)")?;
    let cache = cache::folder();
    let library = layer::unpack(cache.as_deref(), folder.path())?;
    let session = Session::create(folder.path(), &arguments.settings(cache))
        .with_context(|| format!("cannot write to {}", folder.path().display()))?;

    let mut command = Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]).envs(layer::variables(&library, folder.path())?);
    let outcome = process::run(command)?;

    let report = collect::report(&session, &outcome, arguments)
        .with_context(|| format!("cannot read the findings in {}", folder.path().display()))?;
    let was_reached = session.counter(Counter::Attached).load(Ordering::Relaxed) > 0;
    // The file comes first, as writing to a terminal or a pipe can block.
    let written = json_file.map_or(Ok(()), |file| file.write(&json::render(&report)));
    print(&report, was_reached, arguments);

    let failure = application_failure(report.ending);
    if let Err(error) = written {
        console::failure(&error);
        return Ok(failure.unwrap_or(TROUBLE));
    }
    let has_errors = report.count(Severity::Error) > 0;
    Ok(match failure {
        Some(status) => status,
        None if has_errors && arguments.error_exitcode != 0 => arguments.error_exitcode,
        None if !was_reached && !arguments.allow_no_opencl => TROUBLE,
        None => 0,
    })
}

fn print(report: &Report, was_reached: bool, arguments: &Arguments) {
    for kernel in report.stats.iter().flatten() {
        console::rendered(&(terminal::stats(kernel) + "\n"));
    }
    for finding in &report.findings {
        console::rendered(&(terminal::finding(finding) + "\n"));
    }
    if let Some(remark) = checks::meaning_of_groups(&arguments.checks) {
        console::remark(&remark);
    }
    match report.ending {
        Ending::Exited(0) => {}
        Ending::Exited(code) => console::remark(&format!("the program exited with status {code}.")),
        Ending::Signalled(signal) => {
            console::remark(&format!("the program was ended by {}.", process::signal_name(signal)));
        }
    }
    if was_reached {
        console::rendered(&terminal::summary(report));
    } else {
        not_reached::explain(arguments.allow_no_opencl);
    }
}

/// The status that a shell would give, unless the application succeeded.
fn application_failure(ending: Ending) -> Option<u8> {
    match ending {
        Ending::Exited(0) => None,
        Ending::Exited(code) => Some(code as u8),
        Ending::Signalled(signal) => Some(128 + signal as u8),
    }
}
