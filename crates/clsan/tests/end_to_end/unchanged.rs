//! Launches that are settled because the buffers that steer them hold what they did before.

use crate::support::host::Host;

const OVERRUN: &str = "out-of-bounds kernel=gather mode=read offset=16 count=1";

#[test]
fn a_launch_that_data_steers_is_settled_while_that_stays_the_same() {
    let host = Host::new("unchanged");
    host.check("settle").finds(&[]).proves(3, 5);
    host.check_with(&["--checks", "bounds"], "settle").finds(&[]).proves(3, 5);
    host.check_with(&["--no-prove"], "settle").finds(&[]).proves(0, 5);
}

#[test]
fn any_change_to_the_data_brings_the_checks_back() {
    let host = Host::new("unchanged");
    for (scenario, proved, launches) in [
        ("uploaded", 3, 6),
        ("uploaded_without_blocking", 3, 6),
        ("uploaded_to_sub_buffer", 3, 6),
        ("uploaded_to_parent", 3, 6),
        ("uploaded_to_image", 3, 6),
        ("uploaded_before_user_event", 3, 6),
        ("filled", 3, 6),
        ("copied", 3, 6),
        ("mapped", 3, 6),
        ("replaced", 3, 6),
        ("written_under_another_name", 3, 7),
        ("written_by_repeated_launch", 9, 14),
        ("written_by_the_host", 0, 6),
    ] {
        for checks in ["default", "bounds"] {
            println!("{scenario} with {checks}");
            let run = host.check_with(&["--checks", checks], scenario);
            run.finds(&[OVERRUN]).proves(proved, launches);
        }
    }
}

#[test]
fn equal_uploads_are_the_same_data_as_far_as_they_reach() {
    let host = Host::new("unchanged");
    host.check("equal_uploads").finds(&[]).proves(6, 10);
    host.check("equal_uploads_of_a_part").finds(&[OVERRUN]).proves(3, 10);
}
