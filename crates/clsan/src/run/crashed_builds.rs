//! Owns up to a twin that took the driver's compiler down, and keeps it from doing so again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clsan_report::{Ending, Finding, Kind, Severity};

use super::process::{self, Outcome};

/// The twins that are being compiled, each with the id of its process.
#[derive(Default)]
pub struct Builds(Vec<(u32, Build)>);

pub struct Build {
    pub kernel: String,
    pub source: PathBuf,
    pub quarantine: Option<PathBuf>,
}

impl Builds {
    pub fn start(&mut self, pid: u32, build: Build) {
        self.0.push((pid, build));
    }

    pub fn end(&mut self, pid: u32, source: &Path) {
        let is_it = |(owner, build): &(u32, Build)| *owner == pid && build.source == source;
        if let Some(index) = self.0.iter().position(is_it) {
            self.0.remove(index);
        }
    }

    /// A note for each twin that was being compiled when its process died.
    pub fn notes(&self, outcome: &Outcome) -> Vec<Finding> {
        let crashed = self.0.iter().filter(|&&(pid, _)| {
            // A program may well finish while another of its threads is still building.
            let succeeded = pid == outcome.pid && outcome.ending == Ending::Exited(0);
            !(succeeded || outcome.was_interrupted || process::is_running(pid))
        });
        crashed
            .map(|(_, build)| note(&build.kernel, &build.source, build.quarantine.as_deref()))
            .collect()
    }
}

fn note(kernel: &str, source: &Path, quarantine: Option<&Path>) -> Finding {
    let message =
        format!("the process died while the driver compiled clsan's own twin of `{kernel}`");
    let mut finding = Finding::new(Kind::Unchecked, Severity::Note, message);
    finding.kernel = Some(kernel.to_owned());
    // The path is part of the message so that the JSON report has it too.
    let saved_at = |path: &Path| format!("; the twin's source is saved at {}", path.display());
    if let Some(quarantine) = quarantine.filter(|path| copy_to(source, path).is_ok()) {
        finding.message += &saved_at(quarantine);
        finding.notes.push("this program runs unchecked next time, while that file exists".into());
        return finding;
    }
    match copy_to_temporary_file(source) {
        Ok(path) => finding.message += &saved_at(&path),
        Err(error) => finding.notes.push(format!("its source could not be saved: {error}")),
    }
    finding.notes.push("clsan cannot write to its cache, so it will try again next time".into());
    finding.help = Some(format!("`--skip-kernel {kernel}` leaves this kernel unchecked"));
    finding
}

fn copy_to(source: &Path, destination: &Path) -> io::Result<()> {
    destination.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(source, destination).map(drop)
}

fn copy_to_temporary_file(source: &Path) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("clsan-twin-").suffix(".cl").tempfile()?;
    file.write_all(&fs::read(source)?)?;
    Ok(file.keep()?.1)
}
