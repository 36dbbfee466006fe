//! The C compiler.

use std::path::Path;
use std::process::Command;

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
