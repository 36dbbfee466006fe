//! `clsan instrument`.

use std::os::unix::fs::symlink;

use crate::sandbox::{Ran, Sandbox};

const KERNEL: &str = "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }\n";

#[test]
fn the_twin_goes_to_standard_output_or_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KERNEL);
    let printed = sandbox.run(&["instrument", "k.cl"]).exits(0);
    assert!(printed.stdout.contains("void fill(") && printed.stdout.contains("__clsan_store"));
    assert_eq!(printed.stderr, "");
    assert_eq!(sandbox.run(&["instrument", "k.cl", "-o", "twin.cl"]).exits(0).stdout, "");
    assert_eq!(sandbox.read("twin.cl"), printed.stdout);
}

#[test]
fn build_options_are_spelled_as_for_a_compiler() {
    let sandbox = Sandbox::new();
    sandbox.write("headers/name.h", "#define NAME named_in_header\n");
    sandbox.write(
        "k.cl",
        "#include <name.h>
         #if __OPENCL_C_VERSION__ == 200 && A == 2 && B && !defined C && __FAST_RELAXED_MATH__
         kernel void NAME(global int *out) { *out = 1; }
         #endif",
    );
    let line = "instrument -D A=2 -DB -DC -UC k.cl -I headers -cl-std=CL2.0 -cl-fast-relaxed-math";
    let ran = sandbox.run(&line.split(' ').collect::<Vec<_>>()).exits(0);
    assert!(ran.stdout.contains("void named_in_header("), "{ran:?}");
    sandbox.run(&["instrument", "-Iheaders", "k.cl"]).exits(0).says("defines no kernel");
}

#[test]
fn errors_in_the_source_are_shown_at_their_line() {
    let sandbox = Sandbox::new();
    sandbox.write("twin.cl", "old");
    for (line, id) in [
        ("#include \"missing.h\"", "error[syntax]"),
        ("kernel void k( { }", "error[syntax]"),
        ("kernel void k(global int *out) { *out = undeclared; }", "error[type-error]"),
    ] {
        sandbox.write("k.cl", &format!("\n{line}\n"));
        let ran = sandbox.run(&["instrument", "k.cl", "-o", "twin.cl"]).exits(1);
        ran.says(id).says("--> k.cl:2:").says(line);
        assert_eq!(sandbox.read("twin.cl"), "old");
    }
}

#[test]
fn an_unchecked_site_is_a_note() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int *out) { vendor_builtin(out); }");
    let ran =
        sandbox.run(&["instrument", "k.cl"]).exits(0).says("note[unchecked]").says("k.cl:1:34");
    assert!(ran.stdout.contains("vendor_builtin("));
}

#[test]
fn bad_files_and_options_are_wrong_usage() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KERNEL);
    sandbox.run(&["instrument", "missing.cl"]).exits(2).says("cannot read missing.cl");
    sandbox.run(&["instrument", "k.cl", "-cl-std=CL9"]).exits(2).says("-cl-std=CL9");
    sandbox.run(&["instrument", "k.cl", "-D"]).exits(2).says("needs a value");
    sandbox.run(&["instrument", "k.cl", "--fast"]).exits(2).says("--fast");
    sandbox.run(&["instrument", "k.cl", "-o", "missing/twin.cl"]).exits(2).says("cannot write");
}

#[test]
fn no_input_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "#include \"k.h\"");
    sandbox.write("k.h", KERNEL);
    symlink("k.cl", sandbox.path("link.cl")).unwrap();
    for output in ["./k.cl", "link.cl", "k.h"] {
        sandbox.run(&["instrument", "k.cl", "-o", output]).exits(2).says("will not overwrite");
    }
    assert_eq!([sandbox.read("k.cl"), sandbox.read("k.h")], ["#include \"k.h\"", KERNEL]);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KERNEL);
    let (_, writer) = std::io::pipe().unwrap();
    let ran = Ran::from(sandbox.clsan(&["instrument", "k.cl"]).stdout(writer)).exits(0);
    assert_eq!(ran.stderr, "");
}
