//! The layer under load, and at its limits.

use crate::support::host::Host;

#[test]
fn eight_threads_lose_none_of_100_000_launches() {
    let run = Host::new("stress").check("threads");
    run.finds(&["out-of-bounds offset=16 count=1000"])
        .checks_all(100_000)
        .prints(&"12375 0\n".repeat(8));
}

#[test]
fn a_million_faults_are_one_finding() {
    let run = Host::new("stress").check("million_faults");
    run.finds(&["out-of-bounds offset=16 count=1000000"]).prints("1 0\n");
}

#[test]
fn findings_survive_a_kill() {
    let run = Host::new("stress").check("killed");
    run.reports(&["out-of-bounds offset=16"]).exits_with(137).mentions("SIGKILL");
}

#[test]
fn a_thread_with_64_kib_of_stack_launches_a_sum_of_3000_terms() {
    let host = Host::new("stress");
    assert_eq!(host.plain("small_stack"), "1 1\n");
    host.check("small_stack").finds(&["out-of-bounds offset=16"]).prints("1 0\n");
}

#[test]
fn a_source_past_the_limit_runs_unchecked() {
    let run = Host::new("stress").check("too_large");
    run.finds(&["unchecked says=larger_than_32_MiB"]).leaves_unchecked(1).prints("1 0\n");
}
