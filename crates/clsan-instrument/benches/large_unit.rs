//! Time and peak memory to preprocess, parse and instrument one of hashcat's units, and to do the
//! same for one that is ten times as large.
//!
//! Each measurement is a process of its own, since a process's peak memory never falls.

use std::collections::HashSet;
use std::process::Command;
use std::time::Instant;

use clsan_judge::packages::{HASHCAT, hashcat_folder};
use clsan_judge::{ORDINARY, Unit, parse_cleanly, twin_of};
use clsan_lang::{Program, Rewriter, Storage, with_large_stack};

const RUNS: usize = 5;

fn hashcat_unit() -> Unit {
    (HASHCAT.unit)(&hashcat_folder().join("m00000_a3-optimized.cl"))
}

/// The preprocessed text `copies` times over, each copy with its own program-scope names.
fn repeated(program: &Program, copies: usize) -> String {
    let globals = program.variables.values().filter(|v| v.storage == Storage::ProgramScope);
    let records = program.types.records.values().flat_map(|record| record.tag);
    let functions = program.functions.values().map(|function| function.name);
    let names = globals.flat_map(|variable| variable.name).chain(records).chain(functions);
    let mut names: HashSet<_> = names.map(|name| program.name(name)).collect();
    names
        .extend(program.types.records.values().filter_map(|r| Some(program.name(r.typedef_name?))));
    let unit = program.units[0].tokens;
    let copy = |number| {
        let mut text = Rewriter::new(&program.tokens);
        for token in
            (unit.start..unit.end).filter(|&at| names.contains(program.tokens.spelling(at)))
        {
            text.insert_before(token, &format!("copy{number}_"));
        }
        text.unit_text(unit)
    };
    (0..copies).map(copy).collect()
}

fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect("a peak is kept");
    line.trim().trim_end_matches(" kB").parse::<f64>().expect("a number") * 1024.0 / 1e6
}

/// Prints the seconds until the tree is built, the seconds in all, and the peak in megabytes.
fn measure(unit: Unit) {
    // Clang is asked for its macros once, as a driver is, and that is not timed.
    parse_cleanly(&[Unit { source: Vec::new(), ..unit.clone() }]).unwrap();
    let start = Instant::now();
    let program = parse_cleanly(&[unit]).unwrap();
    let parsed = start.elapsed().as_secs_f64();
    twin_of(&program, ORDINARY).unwrap();
    println!("{parsed} {} {}", start.elapsed().as_secs_f64(), peak_megabytes());
}

fn report(label: &str, bytes: usize, argument: &str) {
    let run = |_| -> Vec<f64> {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.args(["measure", argument]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).split_whitespace().flat_map(str::parse).collect()
    };
    let mut runs: Vec<_> = (0..RUNS).map(run).collect();
    runs.sort_by(|first, second| first[1].total_cmp(&second[1]));
    let [parsed, total, peak] = runs[RUNS / 2][..] else { panic!("three numbers are printed") };
    println!("{label:<24} {:>7.1} {parsed:>10.3} {total:>9.3} {peak:>9.0}", bytes as f64 / 1e6);
}

fn compare_sizes() {
    let program = parse_cleanly(&[hashcat_unit()]).unwrap();
    println!("median of {RUNS}              text MB  parsed (s)  twin (s)   peak MB");
    report("m00000_a3-optimized", repeated(&program, 1).len(), "original");
    for copies in [1, 10] {
        let (path, text) =
            (format!("{}/large_unit.cl", env!("CARGO_TARGET_TMPDIR")), repeated(&program, copies));
        std::fs::write(&path, &text).unwrap();
        report(&format!("preprocessed, {copies} times"), text.len(), &path);
    }
}

fn main() -> std::io::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    with_large_stack(|| match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["measure", "original"] => measure(hashcat_unit()),
        ["measure", path] => measure(Unit::read(path.as_ref(), "")),
        _ => compare_sizes(),
    })
}
