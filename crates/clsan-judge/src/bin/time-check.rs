//! Times `clsan check` beside `clang -fsyntax-only`: one process for each kernel, in turns, with the
//! same options. Kernels that clang refuses do not count. `cargo xtask bench-check` runs this.

use std::process::{Command, Stdio};
use std::time::Instant;

use clsan_judge::packages::{DARKTABLE, HASHCAT, PIGLIT};

/// In seconds: on the clock, and of the processor.
type Times = [f64; 2];

fn children_seconds() -> f64 {
    // SAFETY: a plain system call, which fills in a struct of numbers.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
        .sum()
}

fn time(command: &mut Command) -> (Times, Option<i32>) {
    let (start, used) = (Instant::now(), children_seconds());
    let status = command.stderr(Stdio::null()).status().expect("the command starts");
    ([start.elapsed().as_secs_f64(), children_seconds() - used], status.code())
}

fn print_row(name: &str, files: usize, [clang, clsan]: [Times; 2]) {
    let cells = [0, 1].map(|clock| {
        let [theirs, ours] = [clang, clsan].map(|times| times[clock] * 1e3 / files as f64);
        format!("{theirs:.1} | {ours:.1} | {:.1}x", theirs / ours)
    });
    println!("| {name} | {files} | {} |", cells.join(" | "));
}

fn main() {
    let [clsan, every] =
        [1, 2].map(|index| std::env::args().nth(index).expect("usage: time-check CLSAN EVERY"));
    println!(
        "| Kernels | Files | clang, ms a file | clsan | Ratio | clang, CPU ms | clsan | Ratio |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let (mut all_files, mut total) = (0, [Times::default(); 2]);
    for (package, every) in
        [(PIGLIT, 1), (DARKTABLE, 1), (HASHCAT, every.parse().expect("a number"))]
    {
        let (mut files, mut sums) = (0, [Times::default(); 2]);
        for path in (package.files)().into_iter().step_by(every) {
            let unit = (package.unit)(&path);
            let options = unit.preprocessor_options();
            let (theirs, status) =
                time(unit.clang().command().arg("-fsyntax-only").args(&options).arg(&path));
            if status != Some(0) {
                continue;
            }
            let (ours, status) = time(
                Command::new(&clsan)
                    .arg("check")
                    .args(&unit.options.others)
                    .args(&options)
                    .arg(&path),
            );
            assert!(matches!(status, Some(0 | 1)), "clsan could not check {}", path.display());
            files += 1;
            // A sample stands for all of its package, or small files would count for too much.
            for (sums, weight) in [(&mut sums, 1), (&mut total, every)] {
                let times = [theirs, ours].into_iter().flatten().map(|time| time * weight as f64);
                sums.iter_mut().flatten().zip(times).for_each(|(sum, time)| *sum += time);
            }
        }
        all_files += files * every;
        print_row(package.name, files, sums);
    }
    print_row("all", all_files, total);
}
