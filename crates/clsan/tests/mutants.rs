//! Takes the correct kernels in `mutants/`, removes one barrier or one initialization at a time, and
//! holds clsan's verdict against Oclgrind's. The cases are those of `kernels.rs`.
//!
//! A line that ends in `// remove` is one mutant. `// remove, differs: REASON` says why the two tools
//! disagree on it, and then they must.

mod support;

use std::fs;

use libtest_mimic::{Arguments, Failed, Trial};
use support::sandbox::Sandbox;
use support::tools::KERNEL_HOST;

/// A read that races is often early too, and then clsan names only the race.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Clean,
    Race,
    Uninitialized,
}

impl Verdict {
    fn of(has: impl Fn(&str) -> bool, [race, uninitialized]: [&str; 2]) -> Self {
        match () {
            () if has(race) => Self::Race,
            () if has(uninitialized) => Self::Uninitialized,
            () => Self::Clean,
        }
    }
}

/// clsan's, Oclgrind's, and all that they said.
fn verdicts(source: &str) -> (Verdict, Verdict, String) {
    let sandbox = Sandbox::with_shared_cache();
    fs::write(sandbox.path().join("case.cl"), source).unwrap();
    let checked =
        sandbox.check(&["--strict", "--checks", "default,race,uninit"], &KERNEL_HOST, &["case.cl"]);
    let findings = &checked.report.findings;
    let kinds = ["data-race", "uninitialized"];
    assert!(findings.iter().all(|finding| kinds.contains(&&*finding.kind)), "{}", checked.run);
    assert_eq!(checked.report.program.exit_code, Some(0), "{}", checked.run);

    let options = ["--data-races", "--uninitialized", "--build-options", "-cl-opt-disable"];
    let simulated = sandbox
        .run("oclgrind", &[&options[..], &[KERNEL_HOST.to_str().unwrap(), "case.cl"]].concat());
    assert_eq!(simulated.status, 0, "is Oclgrind installed? Run `cargo xtask setup`\n{simulated}");
    let said = simulated.stderr.to_lowercase();
    (
        Verdict::of(|kind| findings.iter().any(|finding| finding.kind == kind), kinds),
        Verdict::of(|words| said.contains(words), ["data race", "uninitialized"]),
        format!(
            "{}\n{}",
            checked.run.stderr,
            simulated.stderr.lines().take(30).collect::<Vec<_>>().join("\n")
        ),
    )
}

fn is_clean(source: &str) -> Result<(), Failed> {
    match verdicts(source) {
        (Verdict::Clean, Verdict::Clean, _) => Ok(()),
        (ours, theirs, said) => {
            Err(format!("clsan: {ours:?}, Oclgrind: {theirs:?}\n{said}").into())
        }
    }
}

fn compare(source: &str, differs: bool) -> Result<(), Failed> {
    match verdicts(source) {
        (ours, theirs, _) if (ours != theirs) == differs => Ok(()),
        (ours, theirs, said) => {
            Err(format!("clsan: {ours:?}, Oclgrind: {theirs:?}\n{said}").into())
        }
    }
}

fn main() {
    let mut trials = Vec::new();
    for path in support::files_under(&support::tests_folder().join("mutants"), &["cl"]) {
        let (name, source) =
            (path.file_stem().unwrap().display(), fs::read_to_string(&path).unwrap());
        for (index, line) in
            source.lines().enumerate().filter(|(_, line)| line.contains("// remove"))
        {
            let kept =
                source.lines().enumerate().map(|(at, line)| if at == index { "" } else { line });
            let (mutant, differs) =
                (kept.collect::<Vec<_>>().join("\n"), line.contains("differs: "));
            trials.push(Trial::test(format!("{name} without line {}", index + 1), move || {
                compare(&mutant, differs)
            }));
        }
        trials.push(Trial::test(name.to_string(), move || is_clean(&source)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
