//! What PoCL compiles when a twin is tried in another process.

use crate::support::sandbox::Sandbox;
use crate::support::tools::KERNEL_HOST;
use crate::support::{files_under, test_tool};

const KERNELS: &str = "// buffer: out int[8]
// image: picture 2d 2x2
// launch: plain(out, 3, 4L, local[16]) global=8 local=4
// launch: sampled(out, picture, sampler[edge]) global=6 local=2 offset=1
kernel void plain(global int *out, int a, long b, local int *tile) {
    tile[get_local_id(0)] = out[out[0]] + a + b;
}
kernel void sampled(global int *out, read_only image2d_t picture, sampler_t sampler) {
    if (read_imagef(picture, sampler, (int2)(0)).x < out[out[0]]) out[0] = 1;
}
";

#[test]
fn each_twin_is_compiled_only_for_the_shape_of_its_launch() {
    let mut sandbox = Sandbox::new();
    let cache = sandbox.path().join("pocl");
    sandbox.set("POCL_CACHE_DIR", &cache);
    sandbox.set("POCL_WORK_GROUP_SPECIALIZATION", "1");
    sandbox.write("k.cl", KERNELS);
    sandbox.check(&[], &KERNEL_HOST, &["k.cl"]).finds(&[]).proves(0, 2);
    for (kernel, shape) in [("plain", "4-1-1-goffs0-smallgrid"), ("sampled", "2-1-1-smallgrid")] {
        let mut code = files_under(&cache, &["so"]);
        code.retain(|path| path.ends_with(format!("{kernel}.so")));
        assert!(matches!(&code[..], [only] if only.parent().unwrap().ends_with(shape)), "{code:?}");
    }
}

#[test]
fn a_trial_ends_on_the_device_that_has_no_threads() {
    let mut sandbox = Sandbox::new();
    sandbox.set("POCL_DEVICES", "basic");
    sandbox.set("POCL_WORK_GROUP_SPECIALIZATION", "1");
    sandbox.write("k.cl", KERNELS);
    sandbox.check(&[], &KERNEL_HOST, &["k.cl"]).finds(&[]).proves(0, 2);
}

const LOOPING: &str = "// buffer: in int[64]
// buffer: out int[64]
// launch: sum(in, out, ROUNDS) global=64
kernel void sum(global const int *in, global int *out, int rounds) {
    int total = 0;
    for (int k = 0; k < rounds; k++) total += in[in[k & 63]];
    out[get_global_id(0)] = total;
}
";

/// For each twin that PoCL has compiled, whether it is a draft. Only those keep the runtime's functions.
fn drafts(options: &[&str], source: &str) -> Vec<bool> {
    let mut sandbox = Sandbox::new();
    let cache = sandbox.path().join("pocl");
    sandbox.set("POCL_CACHE_DIR", &cache);
    sandbox.write("k.cl", source);
    sandbox.check(options, &KERNEL_HOST, &["k.cl"]).finds(&[]);
    let code = files_under(&cache, &["so"]).into_iter().filter(|path| path.ends_with("sum.so"));
    let symbols = code.map(|path| sandbox.output_of("nm", &[path.to_str().unwrap()]));
    let mut drafts = Vec::from_iter(symbols.map(|all| all.contains("__clsan_mark")));
    drafts.sort();
    drafts
}

#[test]
fn only_short_launches_get_a_draft() {
    let [short, middling, long] =
        ["10", "50000", "1000000"].map(|it| LOOPING.replace("ROUNDS", it));
    assert_eq!(drafts(&[], &short), [true]);
    assert_eq!(drafts(&["--no-drafts"], &short), [false]);
    for loose in [
        "// options: -cl-fast-relaxed-math",
        "// options: -cl-denorms-are-zero",
        "// options: -cl-no-signed-zeros",
        "#pragma  clang  fp contract(fast)",
    ] {
        assert_eq!(drafts(&[], &format!("{loose}\n{short}")), [false], "{loose}");
    }
    assert_eq!(drafts(&[], &long), [false]);
    let repeats = "// launch: sum(in, out, 50000) global=64\n".repeat(2);
    assert_eq!(drafts(&[], &(middling + &repeats)), [false, true]);
}

/// Without optimization, PoCL 7 builds these and then fails their launches.
#[test]
fn a_draft_that_does_not_load_is_not_used() {
    let source = "// options: -cl-std=CL3.0
// buffer: in int[4] = 3 2 1 0
// buffer: out int[8]
// launch: copies(in, out) global=4 local=4
// launch: counts(in, out) global=4 local=4
kernel void copies(global const int *in, global int *out) {
    local int tile[4];
    event_t done = async_work_group_copy(tile, in, 4, 0);
    wait_group_events(1, &done);
    out[in[get_global_id(0)]] = tile[get_local_id(0)] + 1;
}
kernel void counts(global const int *in, global int *out) {
    out[4 + in[get_global_id(0)]] = get_sub_group_size() > 0;
}
";
    let mut sandbox = Sandbox::new();
    sandbox.set("OCL_ICD_VENDORS", test_tool("pocl/etc/OpenCL/vendors/"));
    sandbox.write("k.cl", source);
    let run = sandbox.check(&[], &KERNEL_HOST, &["k.cl"]);
    run.finds(&[]).proves(0, 2).prints("in = 3 2 1 0\nout = 1 2 3 4 1 1 1 1\n");
}
