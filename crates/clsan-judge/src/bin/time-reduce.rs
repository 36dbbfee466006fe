//! Times `clsan reduce` on real kernels, with a driver that crashes on a construct planted in each.
//!
//! `time-reduce CLSAN POCL_LIBRARY [FILTER]`, which `cargo xtask bench-reduce` starts.

use std::env;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clsan_judge::packages::{DARKTABLE, HASHCAT, Package};
use clsan_judge::{Clang, Unit, planted};
use xshell::{Shell, cmd};

const LEAST_LINES_BEFORE: usize = 1001;
const MOST_LINES_AFTER: usize = 24;
const MOST_TIME: Duration = Duration::from_secs(300);

const PACKAGED: [(Package, &str); 4] = [
    (DARKTABLE, "basic.cl"),
    (DARKTABLE, "blendop.cl"),
    (HASHCAT, "m01500_a3-pure.cl"),
    (HASHCAT, "m17220_a3-pure.cl"),
];

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [clsan, pocl, filter @ ..] = &arguments[..] else {
        bail!("use `cargo xtask bench-reduce`")
    };
    let (shell, clsan) = (&Shell::new()?, Path::new(clsan));
    let folder = shell.current_dir().join("target/bench-reduce");
    shell.remove_path(&folder)?;
    let (vendors, driver) =
        (shell.create_dir(folder.join("vendors/"))?, folder.join("libfaulty.so"));
    cmd!(shell, "cc -shared -fPIC crates/clsan/tests/hosts/faulty_driver.c -o {driver} -ldl")
        .run()?;
    shell.write_file(vendors.join("faulty.icd"), format!("{}\n", driver.display()))?;
    shell.change_dir(&folder);

    let mut kernels = Vec::new();
    for (package, file) in PACKAGED {
        let path = (package.files)().into_iter().find(|path| path.ends_with(file));
        let path = path.with_context(|| format!("{} has no {file}", package.name))?;
        kernels.push((format!("{}-{file}", package.name), (package.unit)(&path)));
    }
    let is_wanted = |name: &str| filter.iter().all(|text| name.contains(text));
    kernels.retain(|(name, _)| is_wanted(name));
    const FFT: &str = "clfft-4096.cl";
    if is_wanted(FFT) {
        cmd!(shell, "clFFT-client -c -x 4096 -p 1 -d").ignore_stdout().run()?;
        kernels.push((FFT.into(), Unit::read(&folder.join("clfft.kernel.Stockham1.cl"), "")));
    }

    shell.set_var("OCL_ICD_VENDORS", vendors);
    shell.set_var("REAL_DRIVER", pocl);
    shell.set_var("DRIVER_FAULT", "compiler-crashes");
    shell.set_var("DRIVER_TRIGGER", planted::CONSTRUCT);
    let rows: Result<Vec<_>> =
        kernels.iter().map(|(name, unit)| reduce(shell, clsan, name, unit)).collect();
    println!("\n| Kernel | Lines | Reduced to | Seconds |\n|---|---|---|---|");
    let mut has_met_target = true;
    for ((name, _), (before, after, time)) in kernels.iter().zip(rows?) {
        println!("| {name} | {before} | {after} | {} |", time.as_secs());
        has_met_target &= after <= MOST_LINES_AFTER && time <= MOST_TIME;
    }
    ensure!(
        has_met_target,
        "the target is {MOST_LINES_AFTER} lines or fewer, within {MOST_TIME:?}"
    );
    Ok(())
}

/// The lines before and after, and the time.
fn reduce(
    shell: &Shell,
    clsan: &Path,
    name: &str,
    unit: &Unit,
) -> Result<(usize, usize, Duration)> {
    let source =
        planted::plant(&unit.source, 50).with_context(|| format!("{name} has no assignment"))?;
    let before = source.iter().filter(|&&byte| byte == b'\n').count();
    ensure!(before >= LEAST_LINES_BEFORE, "{name} has only {before} lines");
    shell.write_file(name, source)?;
    let definitions = unit.options.directives.iter().filter_map(|it| it.strip_prefix("#define "));
    let definitions =
        definitions.map(|definition| format!("-D{}", definition.replacen(' ', "=", 1)));
    let folders = unit.options.include_folders.iter().map(|folder| format!("-I{folder}"));
    let options = definitions.chain(folders).chain(unit.options.others.iter().cloned());
    let (output, start) = (format!("{name}.reduced"), Instant::now());
    cmd!(shell, "{clsan} reduce --crash {name} -o {output} {options...}").quiet().run()?;
    let time = start.elapsed();

    let result = shell.read_file(format!("{output}/kernel.cl"))?;
    ensure!(result.contains(planted::CONSTRUCT), "the construct is gone from {name}");
    Clang::new(&unit.options).check(result.as_bytes()).map_err(anyhow::Error::msg)?;
    Ok((before, result.lines().count(), time))
}
