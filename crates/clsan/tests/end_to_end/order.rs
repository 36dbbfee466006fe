//! The `order` and `readback` checks. Each test runs a scenario of `hosts/order.c`.

use crate::marked::{check_with, marks};
use crate::support::host::Host;

#[test]
fn a_launch_touches_what_its_footprint_says() {
    let host = Host::new("order");
    let line = marks("order", "footprints")[0].0;
    for options in [&[][..], &["--no-prove", "--checks", "order"]] {
        let run = check_with(&host, options, "footprints");
        run.mentions("this is on queue 2, and the other on queue 1")
            .mentions("put the event of the other launch of `fill`");
        let [other] = &run.report.findings[0].related[..] else { panic!("{}", run.run) };
        assert!(other.stack.iter().any(|frame| frame.line == Some(line - 6)), "{}", run.run);
    }
}

#[test]
fn a_launch_with_a_new_value_counts_apart_if_it_touches_other_bytes() {
    check_with(&Host::new("order"), &[], "changing_values");
}

#[test]
fn every_kind_of_command_takes_part() {
    check_with(&Host::new("order"), &[], "every_kind_of_command");
}

#[test]
fn every_way_to_order_commands_counts_on_two_makers_drivers() {
    check_with(&Host::new("order"), &[], "every_way_to_order");
    check_with(&Host::new("order").on_intels_runtime(), &[], "every_way_to_order");
}

#[test]
fn host_memory_belongs_to_its_command_until_the_host_has_waited() {
    let host = Host::new("order");
    check_with(&host, &[], "sources_in_flight");
    check_with(&host, &["--checks", "default,readback"], "sources_left_alone").finds(&[]);
    check_with(&host, &[], "sources_left_alone").finds(&[]);
}

#[test]
fn address_sanitizer_knows_where_an_array_ends() {
    // It must find the C++ runtime at the start, before a driver throws.
    let mut host = Host::compiled_with(
        "order",
        &["-fsanitize=address", "-Wl,--no-as-needed", "-l:libstdc++.so.6"],
    );
    host.sandbox.set("ASAN_OPTIONS", "detect_leaks=0");
    check_with(&host, &[], "short_arrays").mentions("as AddressSanitizer says");
}

#[test]
fn valgrind_knows_where_an_array_ends() {
    let host = Host::new("order");
    let words =
        ["--quiet", "--undef-value-errors=no", host.program.to_str().unwrap(), "short_arrays"];
    let run = host.sandbox.check(&[], "valgrind".as_ref(), &words);
    run.finds(&["host-out-of-bounds"; 3]).mentions("only 4092 are valid, as Valgrind says");
}

#[test]
fn readback_leaves_signal_handlers_and_system_calls_alone() {
    let host = Host::new("order");
    check_with(&host, &["--checks", "default,readback"], "downloads");
    host.check("downloads").finds(&[]);
    host.check_with(&["--checks", "default,readback"], "downloads_of_whole_pages").finds(&[]);
}

#[test]
fn a_command_that_is_never_waited_for_is_named_and_blamed_for_a_crash() {
    let host = Host::new("order");
    host.check("exits_early")
        .finds(&["unfinished-command note"])
        .mentions("without waiting for `clEnqueueFillBuffer`\n");
    host.check("exits_early_and_crashes").mentions("and then crashed. That is the likely cause");
    host.check("waits_in_an_exit_handler").finds(&[]);
}
