//! The host's stacks in findings, for programs with more and less debug information.

use std::path::Path;

use crate::support::host::Host;
use crate::support::report::Finding;
use crate::support::sandbox::{CheckedRun, Sandbox};

/// The number of the line that ends in this comment.
fn line(file: &str, comment: &str) -> usize {
    let text =
        std::fs::read_to_string(crate::support::tests_folder().join("hosts").join(file)).unwrap();
    text.lines().position(|line| line.ends_with(&format!(" {comment}"))).unwrap() + 1
}

#[track_caller]
fn assert_both_places_are_named(checked: &CheckedRun, file: &str) {
    let [creation, launch, caller] = ["creation", "launch", "caller"].map(|it| line(file, it));
    let overrun = checked.report.findings.iter().find(|it| it.kind == "out-of-bounds").unwrap();
    assert_eq!(overrun.lines_in(file)[..2], [launch, caller], "{}", checked.run);
    let [created] = &overrun.related[..] else { panic!("{}", checked.run) };
    assert_eq!((created.line, &*created.message), (creation, "buffer created here"));
    let path = &created.file;
    checked.mentions(&format!(
        "`out` is argument 0, created at {path}:{creation}, launched at {path}:{launch}"
    ));
}

fn functions(finding: &Finding) -> Vec<&str> {
    finding.stack.iter().filter_map(|frame| frame.function.as_deref()).collect()
}

/// The launches before and after it are checked too, from the same depth of the stack.
#[test]
fn the_faulty_launch_has_its_own_caller() {
    let checked = Host::new("stacks").without_proofs().check("second_caller_overruns");
    assert_both_places_are_named(checked.finds(&["out-of-bounds"]), "stacks.c");
    let expected = ["enqueue", "second_caller_overruns", "main"];
    assert_eq!(functions(&checked.report.findings[0]), expected);
}

#[test]
fn optimised_code_with_its_debug_information_apart_does_as_well() {
    let host = Host::compiled_with("stacks", &["-O2"]).without_proofs();
    host.sandbox.output_of("objcopy", &["--only-keep-debug", "stacks", "stacks.debug"]);
    host.sandbox
        .output_of("objcopy", &["--strip-all", "--add-gnu-debuglink=stacks.debug", "stacks"]);
    assert_both_places_are_named(&host.check("second_caller_overruns"), "stacks.c");
}

#[test]
fn without_debug_information_there_are_functions_or_addresses() {
    let host = Host::compiled_with("stacks", &["-g0"]);
    host.check("second_caller_overruns").mentions("created in `four_ints`, launched in `enqueue`");
    host.sandbox.output_of("objcopy", &["--strip-all", "stacks"]);
    host.check("second_caller_overruns").mentions("launched in `stacks+0x");
}

#[test]
fn an_svm_argument_names_its_allocation() {
    let checked = Host::new("stacks").check("allocation_overrun");
    assert_eq!(checked.report.findings[0].related[0].line, line("stacks.c", "allocation"));
}

#[test]
fn python_programs_show_python_lines() {
    let script = crate::support::tests_folder().join("hosts/stacks.py");
    let checked =
        Sandbox::new().check(&[], Path::new("/usr/bin/python3"), &[script.to_str().unwrap()]);
    let refusal = format!("api-error at=stacks.py:{}", line("stacks.py", "call"));
    assert_both_places_are_named(checked.finds(&["out-of-bounds", &refusal]), "stacks.py");
}
