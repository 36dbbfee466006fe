//! Runs `cell_model.c`, which tries the race check's state machine on every short trace.

use std::path::Path;
use std::process::Command;

#[test]
fn the_cell_agrees_with_happens_before() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cell_model.c");
    let model = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cell-model");
    let compiler = Command::new("cc").args(["-O2", "-o"]).args([&model, &source]).status();
    assert!(compiler.expect("no C compiler: run `cargo xtask setup`").success());
    let explore = |last_epoch: &str, extra_bits: &str| -> [u64; 3] {
        let run = Command::new(&model).args(["6", last_epoch, extra_bits]).output().unwrap();
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        let counts = String::from_utf8_lossy(&run.stdout);
        Vec::from_iter(counts.split_whitespace().map(|count| count.parse().unwrap()))
            .try_into()
            .unwrap()
    };

    let [races, named, notes] = explore("15", "20");
    assert!(
        named > races / 10 * 8 && notes == 0,
        "{named} of {races} races name both, with {notes} notes"
    );
    let [cramped_races, _, notes] = explore("2", "5");
    assert!(cramped_races > races / 2 && notes > 0, "{cramped_races} races, with {notes} notes");
}
