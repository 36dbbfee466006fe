//! `clsan run --capture` and `clsan replay`, on PoCL, Oclgrind and the fault-injecting driver.

mod capturing;
mod sim;
mod trace;
mod verdicts;

use std::path::PathBuf;

use crate::support::host::Host;
use crate::support::sandbox::{CLSAN, Run, Sandbox};
use serde_json::Value;

/// A host that has captured a scenario of `hosts/replayed.c` into the folder `captures`.
fn captured(scenario: &str) -> Host {
    let mut host = Host::new("replayed");
    // It runs its groups in order, so that even a race always ends the same way.
    host.sandbox.set("POCL_DEVICES", "basic");
    host.check_with(&["--capture", "captures"], scenario).mentions("captured in captures.");
    host
}

fn captures_in(sandbox: &Sandbox, folder: &str) -> Vec<PathBuf> {
    crate::support::files_under(&sandbox.path().join(folder), &["clcap"])
}

#[track_caller]
fn replay(sandbox: &Sandbox, arguments: &[&str], status: i32) -> Run {
    let run = sandbox.run(CLSAN, &[&["replay"], arguments].concat());
    assert_eq!(run.status, status, "{run}");
    run
}

fn json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name)).unwrap()
}

impl Run {
    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "no mention of `{words}`\n{self}");
        self
    }

    /// Each line of standard output, with two spaces between a table's cells.
    fn rows(&self) -> Vec<String> {
        let cells = |line: &str| {
            let cells = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
            cells.collect::<Vec<_>>().join("  ")
        };
        self.stdout.lines().map(cells).collect()
    }
}
