//! The race and uninit checks, with the host's commands and with drivers that run short.

use crate::support::host::Host;

const BOTH: &[&str] = &["--checks", "default,race,uninit"];

#[test]
fn every_way_to_write_counts_for_just_its_bytes() {
    let host = Host::new("shadows");
    host.check_with(BOTH, "rectangles").finds(&["uninitialized offset=240 count=4"]);
    host.check_with(BOTH, "texels").finds(&["uninitialized offset=252 count=1"]);
    host.check_with(BOTH, "svm").finds(&["uninitialized offset=224 count=8"]);
    host.check_with(BOTH, "fine_grained_svm").finds(&[]).checks_all(1);
}

#[test]
fn marks_that_share_a_byte_stay_apart() {
    let host = Host::new("mark_bits");
    let unwritten = host.plain("any_bytes");
    let finding = format!("uninitialized kernel=use_unwritten count={}", unwritten.trim());
    host.check_with(&["--checks", "default,-race"], "any_bytes").finds(&[&finding]);
}

#[test]
fn stored_pointers_are_followed_for_races_and_named_for_the_rest() {
    let findings =
        ["data-race kernel=follow offset=0", "unchecked says=now_counts_as_written count=1"];
    Host::new("shadows").check_with(BOTH, "stored_pointers").finds(&findings).checks_all(3);
}

#[test]
fn a_buffer_that_a_twin_has_filled_needs_no_more_marks() {
    let run =
        Host::new("shadows").check_with(&["--checks", "uninit", "--stats"], "scatter_and_use");
    run.finds(&[]).proves(3, 4).mentions("up to 0 extra bytes for race, 32 for uninit");
}

#[test]
fn an_unchecked_launch_counts_as_writing() {
    let host = Host::new("shadows");
    host.check_with(&["--checks", "uninit", "--skip-kernel", "fill"], "fill_and_use")
        .finds(&[])
        .counts(3, 1, 1);
    let host = host.with_driver_fault("build-fails");
    host.check_with(&["--checks", "uninit"], "scatter_and_use")
        .finds(&["unchecked kernel=scatter"])
        .counts(3, 1, 0);
}

#[test]
fn commands_count_in_the_order_in_which_they_run() {
    let host = Host::new("shadows");
    host.check_with(BOTH, "written_meanwhile").finds(&[]).checks_all(1);
    let findings = ["uninitialized offset=252 count=1", "data-race count=1"];
    host.check_with(&["--checks", "race,uninit", "--no-prove"], "out_of_order")
        .finds(&findings)
        .checks_all(10);
}

#[test]
fn a_race_shadow_is_twice_what_is_written() {
    let run =
        Host::new("shadows").check_with(&["--checks", "race", "--stats"], "race_on_fresh_memory");
    run.finds(&["data-race"]).mentions("up to 8388608 extra bytes for race");
}

#[test]
fn what_the_driver_cannot_do_costs_only_those_checks() {
    for (fault, findings) in [
        ("no-wide-atomics", &["uninitialized", "unchecked says=no_64-bit_atomics"][..]),
        ("shadows-fail", &["unchecked says=race_and_uninit_checks_were_dropped"]),
        ("memory=6000000", &["uninitialized", "unchecked says=race_check_was_dropped_for_`at`"]),
        (
            "memory=4550000",
            &["unchecked says=no_longer_checked", "unchecked says=race_check_was_dropped"],
        ),
    ] {
        let host = Host::new("shadows").with_driver_fault(fault);
        host.check_with(BOTH, "race_on_fresh_memory")
            .finds(findings)
            .checks_all(1)
            .prints("done\n");
    }
}

#[test]
fn the_application_gets_the_room_of_the_shadows() {
    let host = Host::new("shadows").with_driver_fault("memory=17000000");
    host.check_with(BOTH, "needs_the_room").finds(&["data-race", "unchecked says=needed_the_room"]);
}
