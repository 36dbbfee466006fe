//! Makes a program of a kernel and a few lines of host code.

use crate::sandbox::{Ran, Sandbox, project_path};

/// Runs the sandbox's `kernel.cl` and `host.c` under clsan.
pub fn run(sandbox: &Sandbox, options: &[&str]) -> Ran {
    let mut cc = sandbox.command("cc");
    cc.arg(project_path("crates/clsan/tests/cli/fragment.c"));
    Ran::from(cc.args(["-g", "-Wall", "-Werror", "-I.", "-o", "host", "-lOpenCL"])).exits(0);
    sandbox.run(&[&["run"], options, &["./host"]].concat())
}
