//! Oclgrind's `.sim` files, with `oclgrind-kernel` as the judge.

use std::fs;

use super::replay;
use crate::support::sandbox::Sandbox;
use crate::support::{files_under, tests_folder};

fn with_samples() -> Sandbox {
    let sandbox = Sandbox::with_shared_cache();
    for file in files_under(&tests_folder().join("end_to_end/replay/sim"), &["sim", "cl", "h"]) {
        fs::copy(&file, sandbox.path().join(file.file_name().unwrap())).unwrap();
    }
    sandbox
}

#[test]
fn dumps_are_those_of_oclgrind_however_the_file_was_saved() {
    let sandbox = with_samples();
    for (name, flags) in [
        ("decimal.sim", &[][..]),
        ("hex.sim", &[]),
        ("retyped.sim", &[]),
        ("mixed.sim", &["--build-options", "-DSCALE=3 -DBIAS=1"]),
    ] {
        let expected = sandbox.output_of("oclgrind-kernel", &[flags, &[name]].concat());
        assert!(expected.contains("\nArgument '"), "{expected}");
        assert_eq!(replay(&sandbox, &[name], 0).stdout, expected, "{name}");
        let text = sandbox.read(name).replace('\n', " \r\n").replace(' ', "\t");
        let text = format!("\u{feff}{}", text.replace("3\t-D", "3 -D"));
        sandbox.write("Windows.SIM", [text.as_bytes(), b"# caf\xe9"].concat());
        assert_eq!(replay(&sandbox, &["Windows.SIM", "--no-checks"], 0).stdout, expected, "{name}");
    }
}

#[test]
fn a_faulty_kernel_is_contained_as_oclgrind_does_and_flags_choose_checks() {
    let sandbox = Sandbox::with_shared_cache();
    fs::create_dir(sandbox.path().join("tests")).unwrap();
    let source = "kernel void k(global int *out, global int *in, global int *last) {\n\
                  int i = get_global_id(0); *last = i;\n out[i] = in[i + 1] + 1;\n in[0] = i;\n }";
    sandbox.write("tests/k.cl", source);
    let launch = "k 3 1 1 1 1 1\n<size=8 fill=0 dump>\n<size=16 ro> 5 6 7 8\n<size=4 noinit>\n";
    sandbox.write("plain.sim", format!("tests/k.cl {launch}"));
    sandbox.write("tests/k.sim", format!("# ARGS: --data-races --num-threads 1\nk.cl {launch}"));
    let run = replay(&sandbox, &["tests"], 1);
    run.says("`out-of-bounds` at tests/k.cl:3").says("`access-violation` at tests/k.cl:4");
    run.says("`data-race` at tests/k.cl:2").says("option --num-threads has no meaning here");
    assert_eq!(run.stdout, sandbox.output_of("oclgrind-kernel", &["plain.sim"]));
    replay(&sandbox, &["tests", "--junit", "tests/k.cl"], 2).says("will not overwrite the input");
}

#[test]
fn what_oclgrind_refuses_is_refused_with_its_line() {
    let sandbox = Sandbox::with_shared_cache();
    let source = "typedef struct { int x; } S;\n\
                  kernel void k(global uchar *a, constant S *s, local int *l, float f) {}";
    sandbox.write("k.cl", source);
    let good = [
        "k.cl",
        "k",
        "1 1 1",
        "1 1 1",
        "<size=2> 1 2",
        "<size=4 int fill=0>",
        "<size=4>",
        "<size=4> 1",
        "",
    ];
    for (line, text, cause) in [
        (1, "gone.cl", "gone.cl is neither in the working folder nor beside this file"),
        (2, "other", "the source has no kernel `other`"),
        (4, "1 1 x", "three local sizes above zero, and found `x`"),
        (5, "size=2", "expected the header of `a`"),
        (5, "<size=2 fill=0", "expected the header of `a`"),
        (5, "<fill=0>", "`a` needs a `size=`"),
        (5, "<size=4 int char fill=0>", "more than one type"),
        (5, "<size=2 fill=0 noinit>", "more than one of `fill`, `range` and `noinit`"),
        (5, "<size=2 fill=0 ro wo>", "more than one of `ro` and `wo`"),
        (5, "<size=2 fill=0 bump>", "unknown word `bump`"),
        (5, "<size=2 int fill=0>", "has 2 bytes, and each element takes 4"),
        (5, "<size=2 null>", "is `null`, so it has no size"),
        (5, "<size=2> 1 256", "has `256`, which is no uchar"),
        (5, "<size=2 range=0:1:2>", "a length of 2, which `range=0:1:2` does not give"),
        (5, "<size=2 range=0:1>", "not `range=START:STEP:END`"),
        (5, "<size=2> 1", "`a` has a length of 2, and values for only 1"),
        (6, "<size=4 fill=0>", "`__constant S *`, so it needs a type"),
        (6, "<size=4 int fill=0 ro>", "is no `__global` pointer"),
        (8, "<size=4 dump> 1", "`f` is no buffer"),
        (5, "<size=8 float> 1,5 2", "has `1,5`, which is no float"),
        (9, "2", "`2` follows the last argument"),
    ] {
        let mut lines = good;
        lines[line - 1] = text;
        sandbox.write("k.sim", lines.join("\n") + "\n");
        replay(&sandbox, &["k.sim"], 2).says(&format!("k.sim:{line}: ")).says(cause);
        let judge = sandbox.run("oclgrind-kernel", &["k.sim"]);
        assert_ne!(judge.status, 0, "Oclgrind takes {text}");
    }
    sandbox.write("k.sim", "k.cl k 1 1 1 1 1 1 <size=99999999999 fill=0>");
    replay(&sandbox, &["k.sim"], 2).says("past --capture-limit");
    sandbox.write("k.cl", b"BC\xc0\xde");
    replay(&sandbox, &["k.sim"], 2).says("k.cl is LLVM bitcode");
}
