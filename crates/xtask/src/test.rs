//! `cargo xtask test`: every test on PoCL, and then the kernels on each of the other drivers.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::{system, test_tools};

/// How many generated kernels `--thorough` runs on each driver.
const THOROUGH_SEEDS: &str = "0..200";

struct Driver {
    name: &'static str,
    /// A folder for `OCL_ICD_VENDORS`.
    vendors: PathBuf,
    /// What the driver needs before it offers a device.
    variables: &'static [(&'static str, &'static str)],
}

impl Driver {
    /// Some tests run faulty kernels unchecked, which must not happen on somebody's GPU.
    fn cargo_test<'a>(&self, shell: &'a Shell, is_thorough: bool) -> Cmd<'a> {
        // With `--package` in place of `--workspace`, Cargo would build it again with other features.
        cmd!(shell, "cargo test --locked --workspace")
            .env("OCL_ICD_VENDORS", &self.vendors)
            .env_remove("OCL_ICD_FILENAMES")
            .envs(self.variables.iter().copied())
            .envs(is_thorough.then_some(("CLSAN_UNHARMED_SEEDS", THOROUGH_SEEDS)))
    }
}

pub fn run(shell: &Shell, is_thorough: bool) -> Result<()> {
    let others = set_up(shell)?;
    let pocl = system_driver(shell, "PoCL", system::POCL_ICD, &[])?;
    pocl.cargo_test(shell, is_thorough)
        // Unrolling a twin over a small group takes PoCL several times as long as all the rest.
        .env("POCL_WORK_GROUP_SPECIALIZATION", if is_thorough { "1" } else { "0" })
        .run()?;
    for driver in others {
        match driver {
            Ok(driver) => {
                eprintln!("Running kernels on {}.", driver.name);
                let test = || driver.cargo_test(shell, is_thorough);
                let sample = (!is_thorough).then_some(("CLSAN_CASES", "sample"));
                test().args(["--test", "kernels"]).envs(sample).run()?;
                test().args(["--test", "end_to_end", "unharmed::"]).run()?;
            }
            Err(reason) => eprintln!("The kernels did NOT run on every driver: {reason:#}."),
        }
    }
    Ok(())
}

pub fn only_set_up(shell: &Shell) -> Result<()> {
    set_up(shell).map(drop)
}

/// Gives the drivers beside the system's PoCL. The tests can do without those that are errors.
fn set_up(shell: &Shell) -> Result<Vec<Result<Driver>>> {
    system::install(shell, system::missing_for_tests(shell))?;
    test_tools::fetch_cuda_loader(shell)?;
    test_tools::fetch_sarif_schema(shell)?;
    let plain = |name, vendors| Driver { name, vendors, variables: &[] };
    let newer_pocl = test_tools::fetch_newer_pocl(shell)
        .inspect_err(|reason| eprintln!("Going on without a newer PoCL: {reason:#}."));
    let intel = match cfg!(target_arch = "x86_64") {
        true => Ok(test_tools::fetch_intel_runtime(shell)?),
        false => Err(anyhow::anyhow!("Intel's CPU runtime is for x86-64 alone")),
    };
    // Mesa 22 wants the first, and later releases the second.
    let llvmpipe = &[("LP_CL", "1"), ("RUSTICL_ENABLE", "llvmpipe")];
    Ok(vec![
        newer_pocl.map(|vendors| plain("the newer PoCL", vendors)),
        intel.map(|vendors| plain("Intel's CPU runtime", vendors)),
        system_driver(shell, "rusticl", system::RUSTICL_ICD, llvmpipe),
    ])
}

/// Hides the system's other drivers.
fn system_driver(
    shell: &Shell,
    name: &'static str,
    icd_file: &str,
    variables: &'static [(&'static str, &'static str)],
) -> Result<Driver> {
    anyhow::ensure!(shell.path_exists(icd_file), "this system's packages have no {name}");
    let vendors = shell.create_dir(format!("target/test-tools/vendors/{name}/"))?;
    shell.copy_file(icd_file, &vendors)?;
    Ok(Driver { name, vendors, variables })
}
