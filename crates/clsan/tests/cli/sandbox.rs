//! A folder to run clsan in, and a program whose layer is played by the test.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::Ordering;

use clsan_report::session::{Counter, Event, Session};
use clsan_report::{Finding, Kind, Severity};
use serde_json::Value;
use tempfile::TempDir;

pub const CLSAN: &str = env!("CARGO_BIN_EXE_clsan");

/// A file of the repository.
pub fn project_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox
    }

    /// It holds the example's program, `squares`.
    pub fn with_example() -> Self {
        let sandbox = Self::new();
        crate::example::build_in(sandbox.folder());
        sandbox
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder()).env("NO_COLOR", "1");
        command.env("XDG_CACHE_HOME", self.path("cache")).env("TMPDIR", self.path("tmp"));
        // Shared by all tests, since builds are slow.
        command.env("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl-cache"));
        command
    }

    pub fn clsan(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(CLSAN);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::from(&mut self.clsan(arguments))
    }

    /// Starts a shell under `clsan run`, attached and waiting for [`Running::finish`].
    pub fn start(&self, options: &[&str]) -> Running {
        Running::start(self.clsan(&["run"]).args(options))
    }

    /// A whole `clsan run` of a program that has these findings.
    pub fn run_finding(
        &self,
        options: &[&str],
        findings: impl IntoIterator<Item = Finding>,
    ) -> Ran {
        findings.into_iter().fold(self.start(options), Running::find).finish("")
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, part: &str) -> Self {
        assert!(!self.stderr.contains(part), "{part:?} in:\n{}", self.stderr);
        self
    }
}

pub struct Running {
    pub clsan: Child,
    pub shell_pid: u32,
    pub session: Session,
}

impl Running {
    /// `command` lacks only the program.
    pub fn start(command: &mut Command) -> Self {
        command.args(["sh", "-c", r#"echo $$ "$CLSAN_SESSION"; read -r last; eval "$last""#]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut clsan = command.spawn().unwrap();
        let mut line = String::new();
        BufReader::new(clsan.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let (pid, folder) = line.trim_end().split_once(' ').unwrap();
        let session = Session::open(folder.as_ref()).unwrap();
        Self { clsan, shell_pid: pid.parse().unwrap(), session }.count(Counter::Attached, 1)
    }

    pub fn count(self, counter: Counter, amount: u64) -> Self {
        self.session.counter(counter).fetch_add(amount, Ordering::SeqCst);
        self
    }

    pub fn find(self, finding: Finding) -> Self {
        self.send(Event::Finding(finding.into()))
    }

    /// Sends an event in the shell's name.
    pub fn send(self, event: Event) -> Self {
        self.session.send(self.shell_pid, &event).unwrap();
        self
    }

    /// Has the shell start its one last line.
    pub fn tell(&self, line: &str) {
        writeln!(self.clsan.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    /// The same, and waits for its end.
    pub fn finish(mut self, line: &str) -> Ran {
        self.tell(line);
        drop(self.clsan.stdin.take());
        self.wait()
    }

    /// Waits for something else to end the shell.
    pub fn wait(mut self) -> Ran {
        let _kept_open = self.clsan.stdin.take();
        self.clsan.wait_with_output().unwrap().into()
    }
}

pub fn overflow() -> Finding {
    Finding::new(Kind::OutOfBounds, Severity::Error, "write of 4 bytes past the end of `out`")
}
