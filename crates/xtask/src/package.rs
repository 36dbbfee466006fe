//! Makes the crates and the wheel, and runs the example with each, outside the checkout.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{example, system};

const FOLDER: &str = "target/packages";

pub fn run(shell: &Shell) -> Result<()> {
    system::install(shell, system::missing_for_packaging(shell))?;
    let elsewhere = shell.create_temp_dir()?;
    let installed = elsewhere.path();

    // Verifying builds the executable from the packaged crates alone.
    cmd!(shell, "cargo package --locked --workspace --allow-dirty --target-dir {FOLDER}").run()?;
    shell.copy_file(format!("{FOLDER}/debug/clsan"), installed)?;
    try_out(shell, &installed.join("clsan"))?;

    let (venv, wheels) = (installed.join("venv"), format!("{FOLDER}/wheels"));
    shell.remove_path(&wheels)?;
    cmd!(shell, "python3 -m venv {venv}").run()?;
    cmd!(shell, "{venv}/bin/pip install --quiet maturin").run()?;
    cmd!(shell, "{venv}/bin/maturin build --release --out {wheels}").run()?;
    let wheel = shell.read_dir(&wheels)?.pop().context("maturin made no wheel")?;
    cmd!(shell, "{venv}/bin/pip install --quiet {wheel}").run()?;
    try_out(shell, &venv.join("bin/clsan"))?;
    eprintln!("\nThe crates are in {FOLDER}/package, and the wheel is in {wheels}.");
    Ok(())
}

fn try_out(shell: &Shell, clsan: &Path) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let program = folder.path().join("squares");
    example::compile(shell, &program)?;
    shell.copy_file("examples/squares.cl", folder.path())?;
    let _outside = shell.push_dir(folder.path());
    example::expect_bug(
        cmd!(shell, "{clsan} run -- {program}").env("XDG_CACHE_HOME", folder.path()),
    )
}
