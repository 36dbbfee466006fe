//! Random kernels that are valid by construction. Each must be clean and compute what it does without
//! clsan. Then one index is moved out of its object, and clsan must name that line and no other.
//! `CLSAN_SEEDS=100..200` chooses other kernels.

use clsan_judge::Random;

use crate::random_kernel::{Form, generate};
use crate::support::sandbox::Sandbox;
use crate::support::tools::KERNEL_HOST;

#[test]
fn valid_kernels_are_clean_and_unchanged_and_a_planted_fault_is_found() {
    let sandbox = Sandbox::with_shared_cache();
    for seed in clsan_soundness::seeds_in("CLSAN_SEEDS").unwrap_or(0..2) {
        let write = |form| {
            let (text, objects) = generate([seed], form);
            sandbox.write("case.cl", &text);
            (format!("{text}\nCLSAN_SEEDS={seed}..{}", seed + 1), objects)
        };
        let plain = || sandbox.output_of(&*KERNEL_HOST, &["case.cl"]);
        let check = |options: &[&str]| sandbox.check(options, &KERNEL_HOST, &["case.cl"]);

        let (text, objects) = write(Form::Valid);
        let results = plain();
        let run = check(&["--strict"]).run;
        assert_eq!((run.status, &run.stdout), (0, &results), "{text}\n{run}");

        write(Form::Census);
        let census = plain();
        let counts = census
            .lines()
            .find_map(|line| line.strip_prefix(&format!("reached{seed} = ")))
            .unwrap();
        let reached = counts.split(' ').enumerate().filter(|&(_, count)| count != "0");
        let &(site, _) = Random(seed).pick(&Vec::from_iter(reached));

        let (text, _) = write(Form::FaultAt(site));
        let line = text.lines().position(|line| line.contains(&format!("/* site {site} */")));
        let expected =
            format!("out-of-bounds at=case.cl:{} object={}", line.unwrap() + 1, objects[site]);
        println!("{text}");
        check(&[]).finds(&[&expected]);
    }
}
