//! Proofs change nothing that a user sees: on generated kernels, `clsan run` gives the findings and
//! the results of `clsan run --no-prove`. `CLSAN_SEEDS=100..200` chooses other kernels.

use std::collections::BTreeSet;

use crate::support::report::Finding;
use crate::support::sandbox::Sandbox;
use crate::support::tools;
use clsan_judge::Random;
use clsan_soundness::{Buffer, Kernel, MAX_ITEMS, Plan, Style};

const LAUNCHES: usize = 3;

#[test]
fn proofs_change_no_finding_and_no_result() {
    let mut sandbox = Sandbox::with_shared_cache();
    // One build then serves every size of work-group.
    sandbox.set("POCL_WORK_GROUP_SPECIALIZATION", "0");
    let host = tools::KERNEL_HOST.clone();

    let (mut findings, mut failed) = (0, Vec::new());
    for seed in clsan_soundness::seeds_in("CLSAN_SEEDS").unwrap_or(0..4) {
        let case = case(seed);
        sandbox.write("case.cl", &case);
        let [proving, checking] =
            [&[][..], &["--no-prove"]].map(|options| sandbox.check(options, &host, &["case.cl"]));
        let mut problems = Vec::new();
        for checked in [&proving, &checking] {
            if checked.report.program.exit_code != Some(0)
                || checked.report.launches.checked() != LAUNCHES as u64
            {
                problems.push(format!("not every launch was checked\n{}", checked.run));
            }
        }
        let [some, all] = [&proving, &checking]
            .map(|checked| BTreeSet::from_iter(checked.report.findings.iter().map(essence)));
        problems.extend(all.difference(&some).map(|finding| format!("lost to a proof: {finding}")));
        problems
            .extend(some.difference(&all).map(|finding| format!("only with proofs: {finding}")));
        let results = proving.run.stdout.lines().zip(checking.run.stdout.lines());
        problems.extend(
            results
                .filter(|(a, b)| a != b)
                .map(|(a, b)| format!("with proofs {a}\n    without {b}")),
        );
        if !problems.is_empty() {
            eprintln!("{case}\nCLSAN_SEEDS={seed}..{} fails:\n{}\n", seed + 1, problems.join("\n"));
            failed.push(seed);
        }
        findings += all.len();
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(findings > 0, "no launch was faulty, so the test shows nothing");
}

/// Leaves out the offset and its object: a twin with more checks has room for fewer of those.
fn essence(finding: &Finding) -> String {
    let Finding { kind, severity, location, count, access, .. } = finding;
    let access = access.as_ref().map(|access| (&access.mode, &access.space));
    format!("{kind} {severity} {location:?} {access:?} count={count}")
}

/// In the format of `kernels.rs`. The launches differ in which sites can be proved.
fn case(seed: u64) -> String {
    let (kernel, mut random) = (Kernel::generate(seed, Style::Tame), Random(!seed));
    let mut text = format!("{}// options: -w -DWATCHED=0\n", kernel.source);
    for launch in 0..LAUNCHES {
        let plan = Plan::generate(&mut random, &kernel, true);
        let contents = plan.contents.map(|value| value.to_string()).join(" ");
        let mut arguments = Vec::new();
        for buffer in Buffer::ALL {
            let (size, name) = (kernel.element_size(buffer).min(8), format!("{buffer:?}{launch}"));
            let count =
                (plan.extents[buffer as usize].bytes_after / size).max(plan.contents.len() as u64);
            if buffer == Buffer::Scratch {
                arguments.push(format!("local[{}]", count * size));
            } else {
                let ty = ["uchar", "ushort", "int", "long"][size.ilog2() as usize];
                text += &format!("// buffer: {name} {ty}[{count}] = {contents}\n");
                arguments.push(name);
            }
        }
        text += &format!("// buffer: sums{launch} int[{MAX_ITEMS}]\n");
        arguments.push(format!("sums{launch}"));
        arguments.extend(plan.words().map(|word| format!("{word}L")));
        let [global, local, offset] = [plan.global(), plan.local, plan.offset]
            .map(|sizes| sizes.map(|size| size.to_string())[..plan.dimensions as usize].join("x"));
        text += &format!(
            "// launch: test({}) global={global} local={local} offset={offset}\n",
            arguments.join(", ")
        );
    }
    text
}
