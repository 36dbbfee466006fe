//! `clsan run`: starts an application with the layer inside, and reports what the layer found.

mod arguments;
pub mod capture;
mod checks;
mod collect;
mod crashed_builds;
mod failed_builds;
mod leaks;
mod not_reached;
pub mod process;
mod stacks;
pub mod stop;
mod symbols;
mod watch;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use clsan_report::session::Session;
use clsan_report::{Ending, Report, Run, terminal, wording};

pub use self::arguments::Arguments;
pub use self::checks::Check;
use self::collect::Collector;
use self::watch::Watch;
use crate::reporting::{Files, Printer};
use crate::suppress::Suppressions;
use crate::{TROUBLE, cache, console, layer};

pub fn run(arguments: &Arguments) -> Result<u8> {
    // A bad path or setting must not come to light only after a long run.
    let options = &arguments.reporting;
    arguments.refuse_conflicts()?;
    let mut suppressions = Suppressions::load(&options.suppressions)?;
    suppressions.obeys_comments = !arguments.harden;
    let files = Files::prepare(options, suppressions.file().as_slice())?;

    let folder = tempfile::Builder::new()
        .prefix("clsan-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .context("cannot create a temporary folder (set TMPDIR)")?;
    let (cache, cache_limit) = (cache::folder(), cache::limit()?);
    let library = layer::unpack(cache.as_deref(), folder.path())?;
    let session = Session::create(folder.path(), &arguments.settings(cache.clone())?)
        .with_context(|| format!("cannot write to {}", folder.path().display()))?;

    let mut command = Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]).envs(layer::variables(&library, folder.path())?);
    let watch = Watch::new(Collector::new(&session, arguments, &suppressions), arguments.fail_fast);
    let mut printer = Printer::new(options);
    let (report, written) = thread::scope(|scope| {
        let (is_running, has_ended) = mpsc::channel();
        scope.spawn(|| watch.until(has_ended, &mut printer));
        let outcome = process::run(command)?;
        drop(is_running);
        let report = watch
            .report(outcome)
            .with_context(|| format!("cannot read the findings in {}", folder.path().display()))?;
        // The files come first, as the watcher may be blocked on a terminal or a pipe.
        let written = files.write(&report);
        anyhow::Ok((report, written))
    })?;

    let run = &report.runs[0];
    printer.print_rest(&report);
    capture::sum_up(&session);
    print_ending(&report, run, arguments);
    let status = match written {
        Ok(()) => options.status(&report),
        Err(error) => {
            console::failure(&error);
            TROUBLE
        }
    };
    cache.inspect(|cache| cache::trim(cache, cache_limit));
    Ok(application_failure(run).unwrap_or(status))
}

fn print_ending(report: &Report, run: &Run, arguments: &Arguments) {
    if run.has_failed() || run.was_stopped {
        console::remark(&format!("the program {}.", wording::ending(run)));
    }
    if run.reached_opencl {
        console::rendered(&terminal::summary(report));
    } else {
        not_reached::explain(arguments.reporting.allow_no_opencl);
    }
}

/// The status that a shell would give, if the application failed by itself.
fn application_failure(run: &Run) -> Option<u8> {
    run.has_failed().then(|| match run.ending {
        Ending::Exited(code) => code as u8,
        Ending::Signalled(signal) => 128 + signal as u8,
    })
}
