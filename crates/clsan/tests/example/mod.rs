//! The program in `examples/`, and what clsan must say about it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// Leaves `squares` and its kernel in `folder`.
pub fn build_in(folder: &Path) {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    fs::copy(examples.join("squares.cl"), folder.join("squares.cl")).unwrap();
    let mut cc = Command::new("cc");
    cc.arg(examples.join("squares.c")).arg("-o").arg(folder.join("squares")).arg("-lOpenCL");
    assert!(cc.status().unwrap().success(), "cannot build the example: run `cargo xtask setup`");
}

/// Runs the example that was built in `folder`.
pub fn assert_bug_is_found(mut clsan: Command, folder: &Path) {
    clsan.current_dir(folder).args(["run", "--strict", "--json", "report.json", "./squares"]);
    let output = clsan.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert!(output.stdout.starts_with(b"0 1 "), "{output:?}");
    for part in ["error[out-of-bounds]", "squares.cl:4:9", "out[i] = i * i;"] {
        assert!(stderr.contains(part), "no {part:?} in:\n{stderr}");
    }

    let report: Value =
        serde_json::from_slice(&fs::read(folder.join("report.json")).unwrap()).unwrap();
    assert_eq!(
        report["launches"],
        json!({"total": 1, "proved": 0, "instrumented": 1, "unchecked": 0, "skipped": 0})
    );
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(finding["kind"], "out-of-bounds");
    assert_eq!(finding["kernel"], "squares");
    assert_eq!(finding["location"], json!({"file": "squares.cl", "line": 4, "column": 9}));
    // Ten bytes hold two ints, and the other eight work-items miss.
    assert_eq!(finding["count"], 8);
    let offset = 4 * finding["work_item"]["global"][0].as_u64().unwrap();
    assert_eq!(
        finding["access"],
        json!({
            "mode": "write", "space": "global", "object": "out",
            "offset": offset, "size": 4, "object_size": 10,
        })
    );
}
