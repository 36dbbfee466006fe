//! A folder and an environment of its own for each test, and runs of programs inside them.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs};

use tempfile::TempDir;

use super::report::Report;

pub const CLSAN: &str = env!("CARGO_BIN_EXE_clsan");

/// Only ends hangs: a cold build on a busy machine takes far less.
const PATIENCE: &str = "300s";
/// The status with which `timeout` says that the time ran out.
const TIMED_OUT: i32 = 124;

pub struct Sandbox {
    folder: TempDir,
    working_folder: PathBuf,
    environment: Vec<(&'static str, OsString)>,
}

pub struct Run {
    /// As a shell gives it: 128 + n for a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct CheckedRun {
    pub run: Run,
    pub report: Report,
}

impl Sandbox {
    /// clsan's cache starts empty. The driver's is shared by all tests, since builds are slow.
    pub fn new() -> Self {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let folder = TempDir::new_in(shared).unwrap();
        let environment = vec![
            ("XDG_CACHE_HOME", folder.path().join("cache").into()),
            ("POCL_CACHE_DIR", shared.join("pocl-cache").into()),
        ];
        Self { working_folder: folder.path().into(), folder, environment }
    }

    /// For tests that do not care what clsan remembers, and so need not unpack the layer again.
    pub fn with_shared_cache() -> Self {
        let mut sandbox = Self::new();
        sandbox.set("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        sandbox
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn set(&mut self, variable: &'static str, value: impl Into<OsString>) {
        self.environment.push((variable, value.into()));
    }

    pub fn work_in(&mut self, folder: &Path) {
        self.working_folder = folder.into();
    }

    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Run {
        let program = program.as_ref();
        let output = Command::new("timeout")
            .args(["--kill-after=10s", PATIENCE])
            .arg(program)
            .args(arguments)
            .envs(self.environment.iter().cloned())
            .current_dir(&self.working_folder)
            .stdin(Stdio::null())
            .output()
            .expect("`timeout` from coreutils should be on PATH");
        let run = Run {
            status: output.status.code().unwrap_or_else(|| 128 + output.status.signal().unwrap()),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        };
        assert_ne!(run.status, TIMED_OUT, "{} {arguments:?} hung\n{run}", program.display());
        run
    }

    /// Like [`Self::run`], for a program that must succeed. Gives its standard output.
    pub fn output_of(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> String {
        let run = self.run(&program, arguments);
        assert_eq!(run.status, 0, "{} {arguments:?} failed\n{run}", program.as_ref().display());
        run.stdout
    }

    /// `clsan run OPTIONS -- PROGRAM ARGUMENTS`
    pub fn check(&self, options: &[&str], program: &Path, arguments: &[&str]) -> CheckedRun {
        let json = self.path().join("report.json");
        let (json_text, program) = (json.to_str().unwrap(), program.to_str().unwrap());
        let run = self.run(
            CLSAN,
            &[&["run", "--json", json_text], options, &["--", program], arguments].concat(),
        );
        let text = fs::read_to_string(&json).unwrap_or_else(|_| panic!("no report\n{run}"));
        // The next run must not find this one's report.
        fs::remove_file(&json).unwrap();
        let report = serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        CheckedRun { run, report }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { status, stdout, stderr } = self;
        write!(formatter, "--- status {status}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}
