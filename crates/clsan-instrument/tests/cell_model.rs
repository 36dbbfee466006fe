//! Runs `cell_model.c`, which tries the race check on random traces against happens-before.

use std::path::{Path, PathBuf};
use std::process::Command;

const TRACES: &str = "300000";
/// The bits for the epoch, for each other count, and for the hash or the witness.
const ROOMY: [&str; 3] = ["8", "8", "20"];
const CRAMPED: [&str; 3] = ["2", "1", "5"];

#[derive(Debug)]
struct Tally {
    races: u64,
    found: u64,
    named: u64,
    warned: u64,
    noted: u64,
    shortcuts: u64,
}

/// Each test has its own `name`, since they run side by side.
fn model(name: &str, has_laps: bool, has_handovers: bool) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cell_model.c");
    let [laps, handovers] = [has_laps, has_handovers].map(u8::from);
    let model =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("cell-model-{name}-{laps}{handovers}"));
    let defines = [format!("-D__CLSAN_LAPS={laps}"), format!("-D__CLSAN_HANDOVERS={handovers}")];
    let compiler =
        Command::new("cc").args(defines).args(["-O2", "-o"]).args([&model, &source]).status();
    assert!(compiler.expect("no C compiler: run `cargo xtask setup`").success());
    model
}

/// The model itself fails on a false alarm, and on a miss that the manual does not admit to.
fn explore(model: &Path, bits: [&str; 3], features: &str) -> Tally {
    let run = Command::new(model).arg(TRACES).args(bits).arg(features).output().unwrap();
    assert!(run.status.success(), "{features}: {}", String::from_utf8_lossy(&run.stderr));
    let counts = String::from_utf8_lossy(&run.stdout);
    let counts = Vec::from_iter(counts.split_whitespace().map(|count| count.parse().unwrap()));
    let [races, found, named, warned, noted, shortcuts] = counts.try_into().unwrap();
    Tally { races, found, named, warned, noted, shortcuts }
}

#[test]
fn with_barriers_every_race_is_found() {
    let model = model("barriers", false, false);
    for features in ["", "n"] {
        let tally = explore(&model, ROOMY, features);
        assert!(tally.found == tally.races && tally.noted == 0, "{tally:?}");
        assert!(tally.named > tally.found / 10 * 8 && tally.warned > 0, "{tally:?}");
    }
    let cramped = explore(&model, CRAMPED, "n");
    assert!(cramped.found > cramped.races / 2 && cramped.noted > 0, "{cramped:?}");
    let with_loads = explore(&model, ROOMY, "nl");
    assert!(with_loads.found > with_loads.races / 100 * 97, "{with_loads:?}");
}

#[test]
fn a_shortcut_gives_what_judging_does() {
    let model = model("shortcuts", false, false);
    for (bits, features) in [(ROOMY, ""), (ROOMY, "l"), (CRAMPED, "l")] {
        let tally = explore(&model, bits, features);
        // The model compares the two. This only shows that it had many to compare.
        assert!(tally.shortcuts > 100_000, "{tally:?}");
    }
}

#[test]
fn with_sub_groups_every_race_is_found() {
    let model = model("laps", true, false);
    let tally = explore(&model, ROOMY, "s");
    assert!(tally.found == tally.races && tally.noted == 0, "{tally:?}");
    let with_all = explore(&model, ROOMY, "snl");
    assert!(with_all.found > with_all.races / 100 * 97, "{with_all:?}");
    assert!(explore(&model, CRAMPED, "snl").noted > 0);
}

#[test]
fn with_releases_and_acquires_there_is_no_false_alarm() {
    for (has_laps, features) in [(false, "hnl"), (true, "hsnl")] {
        let model = model("handovers", has_laps, true);
        let tally = explore(&model, ROOMY, features);
        assert!(tally.found > tally.races / 10 * 9 && tally.noted == 0, "{tally:?}");
        explore(&model, CRAMPED, features);
    }
}
