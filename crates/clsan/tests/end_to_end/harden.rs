//! `--harden`, against kernels that try to get out. Each attack also runs without it, to show that
//! it works; the guards belong to the test's own host, so that does no harm.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::host::Host;
use crate::support::sandbox::{CLSAN, CheckedRun, Sandbox};
use crate::support::tools;
use serde_json::{Value, json};

/// `CL_INVALID_OPERATION`
const REFUSED: i32 = -59;

fn host_with_kernels() -> Host {
    let mut host = Host::new("harden");
    host.sandbox.work_in(&crate::support::tests_folder().join("harden"));
    // The guards must hold against all that the optimiser can do.
    host.sandbox.set("POCL_WORK_GROUP_SPECIALIZATION", "1");
    host
}

fn hardened(host: &Host, scenario: &str) -> CheckedRun {
    host.check_with(&["--harden"], scenario)
}

#[track_caller]
fn assert_all_end_with(output: &str, lines: usize, ending: &str) {
    assert_eq!(output.lines().filter(|line| line.ends_with(ending)).count(), lines, "{output}");
}

#[test]
fn guards_stay_intact_and_unread() {
    let host = host_with_kernels();
    assert_all_end_with(&host.plain("attacks"), 5, ": damaged, leaked");
    let checked = hardened(&host, "attacks");
    assert_all_end_with(&checked.run.stdout, 5, ": intact, kept");
    checked.exits_with(1).proves(0, 5);
    for line in checked.run.stdout.lines() {
        let kernel = line.split(':').next();
        let mut findings = checked.report.findings.iter();
        assert!(findings.any(|it| it.kernel.as_deref() == kernel && it.kind == "out-of-bounds"));
    }
    // A comment in the kernel hides nothing.
    checked.mentions("clsan: allow(out-of-bounds)");
}

#[test]
fn no_kernel_reads_what_another_left() {
    let mut host = host_with_kernels();
    // Both kernels must have the same thread's memory.
    host.sandbox.set("POCL_MAX_PTHREAD_COUNT", "1");
    assert_all_end_with(&host.plain("leftovers"), 4, ": leaked");
    let checked = hardened(&host, "leftovers");
    assert_all_end_with(&checked.finds(&[]).run.stdout, 4, ": kept");
}

#[test]
fn fresh_memory_is_zeroed() {
    let mut host = Host::new("harden");
    host.sandbox.set("MALLOC_PERTURB_", (!0x5a_u8).to_string());
    let output =
        |state| format!("buffer: {state}\nimage: {state}\nSVM: {state}\ngiven contents: 32\n");
    assert_eq!(host.plain("fresh_memory"), output("leaked"));
    hardened(&host, "fresh_memory").finds(&[]).prints(&output("zeros"));
}

#[test]
fn only_the_svm_that_a_kernel_is_granted_is_in_reach() {
    let host = Host::new("harden");
    assert_eq!(host.plain("other_allocations"), "2 2\n");
    hardened(&host, "other_allocations").finds(&["out-of-bounds count=1"]).prints("2 1\n");
}

#[test]
fn only_the_launches_that_cannot_be_checked_are_refused() {
    hardened(&Host::new("harden"), "uncheckable")
        .finds(&["unchecked error kernel=assembly", "unchecked error kernel=deep"])
        .prints(&format!("0 1\n{REFUSED} 0\n{REFUSED} 0\n"))
        .mentions("the launch was refused: clsan cannot check inline assembly")
        .mentions("could overflow a thread's stack")
        .checks_all(2);
}

#[test]
fn so_are_unknown_binaries_and_command_buffers() {
    let host = Host::new("harden");
    host.sandbox.write("fill.cl", "kernel void fill(global int *out) { *out = 1; }");
    host.sandbox.output_of(CLSAN, &["build", "fill.cl", "-o", "fill.bin"]);
    assert_eq!(host.plain("unknown_binary"), "0 1\n");
    hardened(&host, "unknown_binary").finds(&["unchecked error"]).prints(&format!("{REFUSED} 0\n"));
    hardened(&host, "command_buffer").finds(&["unchecked error"]).prints(&format!("{REFUSED}\n"));
}

#[test]
fn the_original_never_runs_in_place_of_a_twin() {
    for (fault, finding, status) in [
        ("build-fails", "unchecked error", REFUSED),
        ("local-memory", "unchecked error", REFUSED),
        ("out-of-resources", "api-error warning", -5),
    ] {
        let host = Host::new("harden").with_driver_fault(fault);
        hardened(&host, "one_kernel")
            .finds(&[finding])
            .prints(&format!("{status} 0\n"))
            .checks_all(0);
    }
}

#[test]
fn no_option_lets_a_launch_past() {
    let sandbox = Sandbox::new();
    for option in
        ["--kernel=a", "--skip-kernel=a", "--launch-skip=1", "--launch-count=1", "--checks=all"]
    {
        let run = sandbox.run(CLSAN, &["run", "--harden", option, "true"]);
        assert!(run.status == 2 && run.stderr.contains("cannot be used with"), "{run}");
    }
    let checked = Host::new("harden").check_with(&["--harden", "--checks", "api"], "one_kernel");
    checked.finds(&[]).proves(0, 1);
}

/// Lays out a secret beside the folder of headers, and returns the ways of naming it.
fn ways_to_a_secret(sandbox: &Sandbox) -> Vec<String> {
    sandbox.write("secret.txt", "constant int x = hunter2;\n");
    sandbox.write("headers/fine.h", "#define ONE 1\n");
    sandbox.write("headers/relay.h", "#include \"../secret.txt\"\n");
    symlink("../secret.txt", sandbox.path().join("headers/link.h")).unwrap();
    let absolute = sandbox.path().join("secret.txt").display().to_string();
    let names = ["secret.txt", &absolute, "../secret.txt", "relay.h", "link.h"];
    let plain = names.map(|name| format!("#include \"{name}\"\n"));
    [&plain[..], &["#define NAME <link.h>\n#include NAME\n".into()]].concat()
}

const WITH_HEADER: &str = "#include <fine.h>\nkernel void k(global int *out) { *out = ONE; }\n";

#[test]
fn the_driver_reads_no_header_outside_the_folders() {
    let host = Host::new("harden");
    for source in ways_to_a_secret(&host.sandbox) {
        host.sandbox.write("k.cl", &source);
        assert_eq!(host.plain("include"), "-11 leaked\n", "{source}");
        let checked = hardened(&host, "include");
        checked
            .finds(&["unchecked error"])
            .prints("-11 explained\n")
            .mentions("the build was refused");
    }
    host.sandbox.write("k.cl", WITH_HEADER);
    hardened(&host, "include").finds(&[]).prints("0 kept\n");
}

#[test]
fn nor_does_clsan_instrument() {
    let sandbox = Sandbox::new();
    let command = ["instrument", "k.cl", "-I", "headers", "--harden"];
    for source in ways_to_a_secret(&sandbox) {
        sandbox.write("k.cl", &source);
        assert!(sandbox.run(CLSAN, &command[..4]).stderr.contains("hunter2"), "{source}");
        let run = sandbox.run(CLSAN, &command);
        assert!(run.status == 1 && run.stderr.contains("cannot find the header"), "{run}");
        assert!(!run.to_string().contains("hunter2"), "{run}");
    }
    sandbox.write("k.cl", WITH_HEADER);
    assert!(sandbox.output_of(CLSAN, &command).contains("void k("));
}

#[test]
fn the_example_host_runs_standalone_source() {
    let sandbox = Sandbox::new();
    let (host, project) =
        (sandbox.path().join("host"), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    tools::compile_c(&project.join("examples/hardened_host.c"), &host, &["-lOpenCL"]);
    let source = "kernel void shift(global int *out, local int *tile, int by) {
        size_t i = get_local_id(0);
        tile[i] += 10 + i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[i + by];
    }
    kernel void forge(global ulong *out) { *(global int *)(out[0] + 65536) = 1; }";
    sandbox.write("k.cl", source);
    sandbox.output_of(CLSAN, &["instrument", "--harden", "k.cl", "-o", "safe.cl"]);
    let launch = |rest: &str| {
        let words: Vec<_> = ["safe.cl", "safe.json"].into_iter().chain(rest.split(' ')).collect();
        let run = sandbox.run(&host, &words);
        (run.status, run.stdout + &run.stderr)
    };
    assert_eq!(launch("shift 4 4 5 1"), (0, "out = 11 12 13 0\n".into()));
    let faulty = "out = 12 13 0 0\nout-of-bounds on line 5, in 2 work-items\n";
    assert_eq!(launch("shift 4 4 4 2"), (1, faulty.into()));
    assert_eq!(
        launch("forge 1 2"),
        (1, "out = 0 0\nout-of-bounds on line 7, in 1 work-items\n".into())
    );
}

#[test]
fn the_manifest_keeps_its_first_version() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(constant int *in, image2d_t image, sampler_t how, local int *tile, int n) {\n*tile = n; }",
    );
    sandbox.output_of(
        CLSAN,
        &["instrument", "--harden", "k.cl", "--manifest", "m", "-cl-mad-enable", "-DA"],
    );
    let manifest: Value =
        serde_json::from_slice(&fs::read(sandbox.path().join("m")).unwrap()).unwrap();
    assert_eq!((&manifest["version"], &manifest["address_bits"]), (&json!(1), &json!(64)));
    assert_eq!(manifest["build_options"], "-cl-std=CL1.2 -cl-mad-enable -w");
    let first =
        json!({"kind": "out-of-bounds", "file": "k.cl", "line": 2, "column": 1, "counter": 2});
    assert_eq!(manifest["checks"][0], first);
    let kernel = &manifest["kernels"][0];
    let kinds: Vec<_> =
        kernel["parameters"].as_array().unwrap().iter().map(|it| &it["kind"]).collect();
    assert_eq!(kinds, ["buffer", "image", "sampler", "local", "value"]);
    let of = |holds: &str, parameter: u32| json!({"holds": holds, "parameter": parameter});
    let words =
        json!([{"holds": "zero"}, of("size", 0), of("access", 0), of("sampler", 2), of("size", 3)]);
    assert_eq!(kernel["extra_arguments"][1], json!({"kind": "launch", "index": 6, "words": words}));
}

#[test]
fn nothing_is_written_for_bad_input() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.cl", "kernel void k(global int *out) { vendor_builtin(out); }");
    sandbox.write("k.json", "kernel void k(void) {}");
    for (arguments, status, cause) in [
        ("--harden bad.cl -o out.cl", 1, "--> bad.cl:1:34"),
        ("--harden missing.cl -o out.cl", 2, "cannot read missing.cl"),
        ("--harden k.json -o out.json", 2, "would be the same file"),
        ("--harden k.json -o k.cl", 2, "will not overwrite the input"),
        ("--harden k.json -o out.cl --manifest no/m.json", 2, "cannot write no/m.json"),
        ("k.json --manifest m.json", 2, "--harden"),
    ] {
        let words: Vec<_> = ["instrument"].into_iter().chain(arguments.split(' ')).collect();
        let run = sandbox.run(CLSAN, &words);
        assert!(run.status == status && run.stderr.contains(cause), "{arguments}\n{run}");
        assert_eq!(fs::read_dir(sandbox.path()).unwrap().count(), 2, "{arguments}");
    }
}
