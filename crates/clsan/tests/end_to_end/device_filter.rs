//! `--device`, on a machine with PoCL's two CPU devices and another driver's GPU.

use crate::support::host::Host;

fn host() -> Host {
    let mut host = Host::new("choosing").with_second_driver();
    host.sandbox.set("POCL_DEVICES", "basic pthread");
    host
}

fn assert_only_the_match_is_seen(host: &Host) {
    assert_eq!(host.plain("list").lines().count(), 3);
    host.check("list").finds(&[]).prints(&host.plain("list"));
    host.check_with(&["--device", "PTHREAD"], "list").finds(&[]).prints("pthread CPU\n");
    host.check_with(&["--device", "pocl"], "list").prints("basic CPU\npthread CPU\n");
    host.check_with(&["--device", "gpu"], "list").prints("idle GPU\n");
    for scenario in ["first_gpu", "context_of_gpus"] {
        let checked = host.check_with(&["--device", "pthread"], scenario);
        checked.finds(&[]).checks_all(1).prints("pthread GPU\n");
    }
    let checked = host.check_with(&["--device", "abacus"], "list");
    checked.finds(&["unchecked error"]).prints("").mentions("there is idle (GPU");
}

#[test]
fn only_the_match_is_seen_whichever_type_is_asked_for() {
    assert_only_the_match_is_seen(&host());
}

#[cfg(target_arch = "x86_64")]
#[test]
fn so_it_is_through_a_loader_without_layers() {
    assert_only_the_match_is_seen(&host().with_cuda_loader());
}

#[test]
fn a_device_can_claim_a_type_that_was_not_asked_for() {
    let options = ["--device", "basic", "--device-type", "gpu"];
    host().check_with(&options, "list").prints("basic GPU\n");
}

#[test]
fn a_program_that_finds_no_device_is_told_of_the_option() {
    let checked = Host::new("choosing").check("first_gpu");
    checked.finds(&["api-error warning"]).mentions("the platform has no GPU").mentions("--device");
}
