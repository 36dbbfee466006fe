//! Whatever the prover calls safe must be clean in the twin that checks everything.
//!
//! Each seed gives a kernel, which is compiled once and launched at the edges of its sites.
//! `CLSAN_SEEDS=1000..2000` chooses other seeds, for a long batch or to repeat a failure.

mod case;
mod device;
mod edges;
mod judge;
mod oracle;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::{env, thread};

use clsan_soundness::{Kernel, Style, seeds_in};
use libtest_mimic::{Arguments, Failed, Trial};

use device::Device;
use judge::Tally;

const SEEDS: Range<u64> = 0..18;
/// Kernels run in child processes, so that a crash still has its seed. This tells one its seeds.
const WORKER: &str = "CLSAN_WORKER_SEEDS";
const SEEDS_PER_WORKER: u64 = 3;
/// Only ends hangs.
const PATIENCE: &str = "600s";

fn main() {
    if let Some(seeds) = seeds_in(WORKER) {
        return clsan_lang::with_large_stack(|| work(seeds)).unwrap();
    }
    let trial = Trial::test("proved_sites_never_fail", proved_sites_never_fail);
    libtest_mimic::run(&Arguments::from_args(), vec![trial]).exit();
}

fn kernel(seed: u64) -> Kernel {
    Kernel::generate(seed, if seed.is_multiple_of(3) { Style::Menu } else { Style::Wild })
}

/// Prints a line for each seed.
fn work(seeds: Range<u64>) {
    let device = Device::open_pocl();
    for seed in seeds {
        let verdict = judge::judge(&device, seed, &kernel(seed));
        println!("{}", serde_json::to_string(&verdict).unwrap());
    }
}

fn verdicts(seeds: Range<u64>) -> Vec<Result<Tally, String>> {
    let output = Command::new("timeout")
        .args(["--kill-after=10s", PATIENCE])
        .arg(env::current_exe().unwrap())
        .env(WORKER, format!("{seeds:?}"))
        // The basic device runs kernels on the caller's thread, and one build serves every size.
        .env("POCL_DEVICES", "basic")
        .env("POCL_WORK_GROUP_SPECIALIZATION", "0")
        .env("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl-cache"))
        .output()
        .expect("`timeout` from coreutils should be on PATH");
    let lines = String::from_utf8_lossy(&output.stdout);
    let mut all: Vec<_> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let unfinished = seeds.start + all.len() as u64;
    if unfinished < seeds.end {
        all.push(Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr))));
        all.extend(verdicts(unfinished + 1..seeds.end));
    }
    all
}

fn proved_sites_never_fail() -> Result<(), Failed> {
    let seeds = seeds_in("CLSAN_SEEDS").unwrap_or(SEEDS);
    let starts = Mutex::new(seeds.clone().step_by(SEEDS_PER_WORKER as usize));
    let next_start = || starts.lock().unwrap().next();
    let outcome = Mutex::new((Tally::default(), Vec::new()));
    let share = || {
        while let Some(start) = next_start() {
            for (seed, verdict) in
                (start..).zip(verdicts(start..seeds.end.min(start + SEEDS_PER_WORKER)))
            {
                let (total, failed) = &mut *outcome.lock().unwrap();
                match verdict {
                    Ok(tally) => *total += tally,
                    Err(problem) => {
                        failed.push(seed);
                        eprintln!("\n{}", report(seed, &problem));
                    }
                }
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(share)));

    let (total, failed) = outcome.into_inner().unwrap();
    eprintln!("{total:?}");
    if !failed.is_empty() {
        return Err(format!("these seeds failed: {failed:?}").into());
    }
    // The shares of a few kernels say little.
    if seeds.count() >= SEEDS.count() { ensure_not_vacuous(total) } else { Ok(()) }
}

fn report(seed: u64, problem: &str) -> String {
    let source = kernel(seed).source;
    let lines: Vec<_> =
        (1..).zip(source.lines()).map(|(number, line)| format!("{number:3} {line}")).collect();
    format!("{}\nCLSAN_SEEDS={seed}..{} fails: {problem}", lines.join("\n"), seed + 1)
}

fn ensure_not_vacuous(total: Tally) -> Result<(), Failed> {
    for (what, count, least) in [
        ("proved sites", total.proved_sites, total.clean_sites / 4),
        ("faulty launches", total.faulty_launches, total.launches / 4),
        ("proofs without slack", total.tight_sites, total.kernels * 20),
        ("launches with a divergent barrier", total.divergent_launches, 1),
    ] {
        if count < least {
            return Err(format!("the test shows too little: {count} {what}, not {least}").into());
        }
    }
    Ok(())
}
