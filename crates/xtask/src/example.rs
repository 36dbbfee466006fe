//! The buggy program in `examples/`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::system;

pub fn run(shell: &Shell) -> Result<()> {
    system::install(shell, system::missing_for_example(shell))?;
    compile(shell, &shell.create_dir("target/example")?.join("squares"))?;
    // With an example among the targets, Cargo picks the tests' features, so one build serves both.
    cmd!(shell, "cargo build --locked --workspace --bin clsan --example inspect").run()?;
    let clsan = std::env::current_exe()?.with_file_name("clsan");

    let _in_examples = shell.push_dir("examples");
    eprintln!("$ cd examples");
    expect_bug(cmd!(shell, "{clsan} run -- ../target/example/squares"))?;
    eprintln!("\nThat bug is there on purpose: see `size` in examples/squares.c.");
    Ok(())
}

pub fn compile(shell: &Shell, program: &Path) -> Result<()> {
    Ok(cmd!(shell, "cc -g examples/squares.c -o {program} -lOpenCL").run()?)
}

pub fn expect_bug(run: Cmd) -> Result<()> {
    eprintln!("$ {run}");
    // The example fails with another status, so 1 can only be clsan's verdict.
    let status = std::process::Command::from(run).status().context("cannot start clsan")?;
    ensure!(status.code() == Some(1), "clsan did not report the example's bug ({status})");
    Ok(())
}
