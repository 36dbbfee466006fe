//! `clsan run --capture` and `clsan replay`, on PoCL, Oclgrind and the fault-injecting driver.

mod capturing;
mod sim;
#[path = "../support/mod.rs"]
mod support;
mod trace;
mod verdicts;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use support::host::Host;
use support::sandbox::{CLSAN, Run, Sandbox};

/// A host that has captured a scenario of `hosts/replayed.c` into the folder `captures`.
fn captured(scenario: &str) -> Host {
    let mut host = Host::new("replayed");
    // It runs its groups in order, so that even a race always ends the same way.
    host.sandbox.set("POCL_DEVICES", "basic");
    host.check_with(&["--capture", "captures"], scenario).mentions("captured in captures.");
    host
}

fn captures_in(sandbox: &Sandbox, folder: &str) -> Vec<PathBuf> {
    support::files_under(&sandbox.path().join(folder), &["clcap"])
}

#[track_caller]
fn replay(sandbox: &Sandbox, arguments: &[&str], status: i32) -> Run {
    let run = sandbox.run(CLSAN, &[&["replay"], arguments].concat());
    assert_eq!(run.status, status, "{run}");
    run
}

fn write(sandbox: &Sandbox, name: &str, text: impl AsRef<[u8]>) {
    fs::write(sandbox.path().join(name), text).unwrap();
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path().join(name)).unwrap()
}

fn json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&read(sandbox, name)).unwrap()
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
