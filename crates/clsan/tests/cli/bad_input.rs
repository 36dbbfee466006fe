//! Mistakes on the command line are caught before the program runs.

use crate::sandbox::{Ran, Sandbox};

#[test]
fn a_program_that_cannot_run_gets_one_line_and_no_report() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "not a program");
    for program in ["no-such-program", "./text", "./tmp"] {
        let ran = sandbox.run(&["run", "--json", "report.json", program]).exits(2);
        let ran = ran.says(&format!("clsan: cannot run {program}: "));
        assert_eq!(ran.stderr.lines().count(), 1, "{ran:?}");
        assert!(!sandbox.path("report.json").exists());
    }
}

#[test]
fn a_bad_report_path_gets_one_line_before_the_program_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    for path in ["missing/r.json", "file/r.json", "tmp", "new/", "%x", "%q{NOT_SET}", "%q{HOME"] {
        let ran = sandbox.run(&["run", "--json", path, "echo", "ran"]).exits(2).says(path);
        assert_eq!((ran.stderr.lines().count(), &*ran.stdout), (1, ""), "{ran:?}");
    }
}

#[test]
fn wrong_usage_names_the_wrong_word() {
    let sandbox = Sandbox::new();
    for [option, value] in [
        ["--checks", "bonds"],
        ["--kernel", "a["],
        ["--skip-kernel", "{a"],
        ["--launch-count", "many"],
        ["--error-exitcode", "256"],
    ] {
        let ran = sandbox.run(&["run", option, value, "echo", "ran"]).exits(2).says(value);
        assert_eq!(ran.stdout, "");
    }
    sandbox.run(&["run", "--strickt", "true"]).exits(2).says("--strict");
    sandbox.run(&["run"]).exits(2).says("<PROGRAM>");
    sandbox.run(&[]).exits(2).says("Usage");
}

#[test]
fn a_machine_without_a_platform_is_told_how_to_get_one() {
    let sandbox = Sandbox::new();
    sandbox.write("vendors/README", "");
    let mut clsan = sandbox.clsan(&["run", "true"]);
    clsan.env("OCL_ICD_VENDORS", sandbox.path("vendors")).env_remove("OCL_ICD_FILENAMES");
    Ran::from(&mut clsan).exits(2).says("no OpenCL platform").says("pocl-opencl-icd");

    sandbox.write("vendors/some.icd", "libsome.so");
    Ran::from(&mut clsan).exits(2).never_says("no OpenCL platform");
}
