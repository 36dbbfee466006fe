//! The files under `docs/` that are made from the code. `CLSAN_UPDATE_DOCS=1` writes them anew.

use std::{env, fs};

use crate::sandbox::project_path;

#[track_caller]
fn assert_is_current(name: &str, text: &str) {
    if env::var_os("CLSAN_UPDATE_DOCS").is_some() {
        fs::write(project_path(name), text).unwrap();
    }
    let is_current = fs::read_to_string(project_path(name)).is_ok_and(|found| found == text);
    assert!(is_current, "{name} is stale: run this test with CLSAN_UPDATE_DOCS=1");
}

#[test]
fn the_published_schema_is_the_codes() {
    assert_is_current("docs/report.schema.json", &clsan_report::json::schema());
}
