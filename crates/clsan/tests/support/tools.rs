//! The compilers that tests call.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Compiles one C file. `flags` come last, so that they may name libraries.
pub fn compile_c(source: &Path, output: &Path, flags: &[&str]) {
    let compiler = Command::new("cc")
        .args(["-std=gnu11", "-g", "-Wall", "-Wextra", "-pthread", "-o"])
        .args([output, source])
        .args(flags)
        .output()
        .expect("no C compiler: run `cargo xtask setup`");
    let log = String::from_utf8_lossy(&compiler.stderr);
    assert!(compiler.status.success(), "cannot compile {}:\n{log}", source.display());
}

/// `clang`, or else the newest `clang-N` on `PATH`.
pub fn clang() -> PathBuf {
    let rank = |path: &Path| match path.file_name()?.to_str()? {
        "clang" => Some(u32::MAX),
        name => name.strip_prefix("clang-")?.parse().ok(),
    };
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten())
        .filter_map(|entry| Some((rank(&entry.path())?, entry.path())))
        .max_by_key(|&(rank, _)| rank)
        .expect("no clang on PATH: run `cargo xtask setup`")
        .1
}
