//! Random loops must do the same with a fast version as without one. A label in a loop's body
//! keeps it to one version, so each loop is written twice, and work-items run both with bounds
//! around the ends of a buffer. Its parent is not zero there, so a missed check changes the sum.
//!
//! `CLSAN_HOISTING_SEEDS` sets how many kernels are made.

use crate::support::report::Finding;
use crate::support::sandbox::Sandbox;
use clsan_judge::Random;

const LOOPS: usize = 24;

const OPENING: &str = "\
// buffer: all int[512] iota
// buffer: in int[24] inside all 1024
// buffer: picks int[16] = 0 5 23 7 1 2 3 22 9 4 24 8 -1 6 3 11
// buffer: sink int[1]
// buffer: differences int[1]
// launch: loops(in, picks, sink, differences) global=24000 local=40
kernel void loops(global const int *in, global const int *picks, global int *sink, global int *differences) {
    uint id = get_global_id(0), bits = id * 2654435761u >> 8;
    int a = bits % 12 - 2, b = bits / 12 % 29 - 2, c = bits / 348 % 6 - 1, sums[2];
    global const int *p = in + (bits / 2088 % 2 ? c : 0);";

fn index(random: &mut Random, depth: usize) -> String {
    if depth == 0 {
        return random.pick(&["k", "k", "k", "j", "m", "a", "c", "1", "3", "2u", "1L"]).to_string();
    }
    #[rustfmt::skip]
    let forms = [
        "X", "X", "(X + Y)", "(X + Y)", "(X - Y)", "(b - X)", "(X * c + Y)", "(X / 2)", "(X >> 1)",
        "(X % 25)", "(X & 31)", "(X & b)", "(X * 2)", "(-X)", "(uchar)X", "(char)(X * 16)",
        "(uint)X", "(int)X", "(size_t)X", "(int)(X * 0x40000000u)", "min((int)X, b)",
        "max((int)X, c)", "mad24(c, 2, (int)(char)X)", "picks[X]", "picks[k & 7]",
    ];
    let form = *random.pick(&forms);
    form.replace('X', &index(random, depth - 1)).replace('Y', &index(random, depth - 1))
}

/// With `LABEL` where a label may stand.
fn random_loop(random: &mut Random) -> String {
    let ty = *random.pick(&["int", "int", "int", "uint", "long", "size_t", "uchar"]);
    #[rustfmt::skip]
    let header = *random.pick(&[
        "k = a; k < b; k++", "k = 0; k < b; k++", "k = a; k <= b; k += 3", "k = a; b > k; k += c",
        "k = b; k > a; k--", "k = b; k >= a; k -= 2", "k = a; k < (uint)b; k++",
        "k = a; k < picks[c]; k++", "k = a; k != b; k++", "k = a; k < b && k < 20; k++",
        "k = a; k < b; k++, m += c", "k = b; k > a; q--, k -= 2", "k = a; k < b;", "k = a; k < b;",
    ]);
    #[rustfmt::skip]
    let inner = *random.pick(&[
        "int j = k + 1;", "uint j = k - 1;", "int j = a; j += c;", "for (int j = 0; j < c; j++)",
        "for (int j = 2; j >= c; j--)", "for (int j = k; j < k + 2; j++)",
    ]);
    #[rustfmt::skip]
    let access = *random.pick(&[
        "in[I]", "in[I]", "p[I]", "*(p + I)", "*(in + 23 - I)", "vload2(I, p).y",
        "((global const int2 *)in)[I].y", "(k > 2 ? p[I] : 1)", "q[I]", "*q++", "*--q", "in[m++]",
    ]);
    let depth = random.below(3);
    let access = access.replace('I', &index(random, depth));
    let effect = if random.one_in(3) { "*sink = 0;" } else { "" };
    let moves = ["", "", "", "m += 2;", "if (k & 1) q += c;", "m--, q++;"];
    let count = if header.ends_with(';') { "k++;" } else { "" };
    let (before, after) = match (*random.pick(&moves), random.one_in(3)) {
        (change, true) => (format!("{change} {count}"), String::new()),
        (change, false) => (String::new(), format!("{change} {count}")),
    };
    format!(
        "for ({ty} {header}) {{ LABEL {effect} {before} {inner} \
         sum = sum * 3 + {access}; {after} if (++rounds > 30) break; }}"
    )
}

fn kernel(seed: u64) -> String {
    let (mut random, mut text) = (Random(seed), OPENING.to_owned());
    for number in 0..LOOPS {
        let body = random_loop(&mut random);
        for (version, label) in ["".to_owned(), format!("once_{number}:;")].iter().enumerate() {
            text += &format!(
                "\n    if (id % {LOOPS} == {number}) {{ uint sum = 0, rounds = 0; int m = a; \
                 global const int *q = p + b / 4; {} sums[{version}] = sum + m + (q - p); }}",
                body.replace("LABEL", label)
            );
        }
    }
    text + "\n    if (sums[0] != sums[1]) *differences = 1 + id;\n}\n"
}

#[test]
fn a_fast_version_changes_neither_results_nor_reports() {
    let sandbox = Sandbox::with_shared_cache();
    let (host, case) =
        (crate::support::tools::KERNEL_HOST.clone(), sandbox.path().join("loops.cl"));
    let seeds = std::env::var("CLSAN_HOISTING_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let source = kernel(seed);
        std::fs::write(&case, &source).unwrap();
        let checked = sandbox.check(&["--no-prove"], &host, &[case.to_str().unwrap()]);
        let verdict = checked.run.stdout.lines().find(|line| line.starts_with("differences"));
        assert_eq!(verdict, Some("differences = 0"), "seed {seed}:\n{source}\n{}", checked.run);

        let on_line = |line: usize| {
            let is_here = |finding: &&Finding| finding.location.as_ref().unwrap().line == line;
            let facts = |found: &Finding| {
                let first = found.work_item.as_ref().map(|ids| ids.global);
                (found.kind.clone(), found.count, first)
            };
            let mut all = Vec::from_iter(checked.report.findings.iter().filter(is_here).map(facts));
            all.sort();
            all
        };
        for line in (OPENING.lines().count() + 1..).step_by(2).take(LOOPS) {
            assert_eq!(on_line(line), on_line(line + 1), "seed {seed}, line {line}:\n{source}");
        }
    }
}
