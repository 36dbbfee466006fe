//! Runs clang as an OpenCL C compiler.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use clsan_lang::{BuildOptions, Environment, Version};

type Macros = Arc<HashMap<String, String>>;

/// The newest `clang-N` on the `PATH`, or else `clang`, which may be older than all of those.
static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let files = std::env::split_paths(&path).flat_map(std::fs::read_dir).flatten().flatten();
    let ranked = files.filter_map(|file| match file.file_name().to_str()? {
        "clang" => Some((0u32, file.path())),
        name => Some((name.strip_prefix("clang-")?.parse().ok()?, file.path())),
    });
    let best = ranked.min_by_key(|&(version, _)| std::cmp::Reverse(version));
    best.expect("these tests need clang 15 or newer on the PATH (run `cargo xtask setup`)").1
});

pub fn clang_executable() -> &'static Path {
    &EXECUTABLE
}

/// Clang with one set of options, less those for the preprocessor: a twin is built without them.
#[derive(Clone)]
pub struct Clang {
    arguments: Vec<String>,
    pub pointer_size: u64,
}

impl Clang {
    /// SPIR is the target unless the options name another, as it has every extension.
    pub fn new(options: &BuildOptions) -> Self {
        let version = options.version.unwrap_or(Version::CL1_2).0;
        let fixed = "-x cl --target=spir64 -cl-std=CL1.2 \
                     -fno-color-diagnostics -ferror-limit=5 -D__IMAGE_SUPPORT__=1";
        let mut arguments: Vec<_> = fixed.split_whitespace().map(str::to_owned).collect();
        arguments.push(format!("-D__OPENCL_VERSION__={version}"));
        arguments.extend(options.others.iter().cloned());
        let is_narrow = options.others.iter().any(|option| option == "--target=spir");
        Self { arguments, pointer_size: if is_narrow { 4 } else { 8 } }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(clang_executable());
        command.args(&self.arguments);
        command
    }

    /// Gives what clang printed, or its errors.
    pub fn run(&self, arguments: &[&str], source: &[u8]) -> Result<Vec<u8>, String> {
        let mut child = self
            .command()
            .args(arguments)
            .arg("-")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("clang starts");
        // Clang reads all its input before it prints. If it ends early, its errors tell why.
        let _ = child.stdin.take().expect("the input is piped").write_all(source);
        let output = child.wait_with_output().expect("clang ends");
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
        }
    }

    pub fn check(&self, source: &[u8]) -> Result<(), String> {
        self.run(&["-fsyntax-only", "-w"], source).map(drop)
    }

    fn macros(&self) -> Macros {
        static KNOWN: Mutex<BTreeMap<Vec<String>, Macros>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let ask = || {
            let listing = self.run(&["-E", "-dM"], b"").unwrap_or_else(|error| panic!("{error}"));
            let listing = String::from_utf8_lossy(&listing);
            let definitions = listing.lines().filter_map(|line| {
                let (head, body) = line.strip_prefix("#define ")?.split_once(' ')?;
                Some((head.split('(').next()?.to_owned(), body.to_owned()))
            });
            Arc::new(definitions.collect())
        };
        known.entry(self.arguments.clone()).or_insert_with(ask).clone()
    }
}

impl Environment for Clang {
    fn read(&mut self, path: &str) -> Option<Arc<[u8]>> {
        std::fs::read(path).ok().map(Arc::from)
    }

    fn driver_macro(&mut self, name: &str) -> Option<String> {
        if name.contains('(') {
            let probe = format!("#if !{name}\n#error\n#endif\n");
            return self.check(probe.as_bytes()).ok().map(|()| "1".to_owned());
        }
        let macros = self.macros();
        let aliases = std::iter::successors(macros.get(name), |&body| macros.get(body));
        aliases.take(16).last().cloned()
    }
}
