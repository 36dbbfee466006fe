//! Launches that need no check because one like them was clean. `kernels/*/settled.cl` has those that differ.

use crate::support::host::Host;
use crate::support::sandbox::Sandbox;
use crate::support::tools::KERNEL_HOST;

const CASE: &str = "// buffer: first int[16] unset
// buffer: second int[16] unset
// buffer: out int[16]
// launch: partners(first, 5, 1) global=16
// launch: partners(second, 5, 2) global=16
// launch: doubled(second, out) global=16
kernel void partners(global int *out, int mask, int value) {
    out[rotate((uint)get_global_id(0), 32u) ^ mask] = value;
}
kernel void doubled(global const int *in, global int *out) {
    out[get_global_id(0)] = 2 * in[get_global_id(0)];
}
";

/// How many launches of `partners` were settled, and how many ran its twin.
fn settled_and_checked(sandbox: &Sandbox, more: &[&str]) -> [u64; 2] {
    let options = [&["--stats"], more].concat();
    let run = sandbox.check(&options, &KERNEL_HOST, &["case.cl"]);
    run.finds(&[]).prints(&format!("out ={}\n", " 4".repeat(16)));
    let stats = run.report.stats.iter().flatten().find(|it| it.kernel == "partners").unwrap();
    [stats.settled, stats.instrumented]
}

#[test]
fn a_clean_launch_settles_its_like_in_this_run_and_the_next() {
    let sandbox = Sandbox::new();
    sandbox.write("case.cl", CASE);
    assert_eq!(settled_and_checked(&sandbox, &[]), [1, 1]);
    assert_eq!(settled_and_checked(&sandbox, &[]), [2, 0]);
    assert_eq!(settled_and_checked(&sandbox, &["--no-prove"]), [0, 2]);
    assert_eq!(settled_and_checked(&sandbox, &["--uniform-writes"]), [1, 1]);

    sandbox.write("case.cl", CASE.replace("^ mask", "& mask"));
    let run = sandbox.check(&["--checks", "default,-race"], &KERNEL_HOST, &["case.cl"]);
    run.finds(&["uninitialized kernel=doubled count=12"]);
}

#[test]
fn a_launch_that_the_driver_fails_settles_nothing() {
    let host = Host::new("execution").with_driver_fault("first-twin-fails");
    host.check("overrun_twice_without_events").finds(&["out-of-bounds count=1"]).proves(0, 2);
}

#[test]
fn stats_say_how_a_launch_that_needs_no_settling_was_proved() {
    let sandbox = Sandbox::new();
    let plain = CASE.replace("rotate((uint)get_global_id(0), 32u)", "get_global_id(0)");
    sandbox.write("case.cl", plain.replace("= value;", "= value + get_global_id(0);"));
    let run = sandbox.check(&["--stats"], &KERNEL_HOST, &["case.cl"]);
    run.finds(&[]).proves(3, 3).mentions("proved work-item by work-item at case.cl:8:5");
    run.mentions("proved from the bytes that the launch touches at case.cl:7:34");
}
