//! Finds case files, and reports all the failures among them at once.

use std::path::{Path, PathBuf};

use crate::Unit;

/// The files with this extension in and below `folder`, in order. There must be some.
pub fn case_files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let (mut pending, mut files) = (vec![folder.to_owned()], Vec::new());
    while let Some(path) = pending.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => {
                files.extend(path.extension().is_some_and(|e| e == extension).then_some(path))
            }
        }
    }
    assert!(!files.is_empty(), "{} holds no .{extension} file", folder.display());
    files.sort();
    files
}

/// Every variant of every `.cl` file in and below `folder`.
pub fn cases_in(folder: &str) -> Vec<Unit> {
    case_files(Path::new(folder), "cl").iter().flat_map(|path| Unit::variants(path)).collect()
}

/// Runs `judge` on each unit, on a large stack, and panics if any fails.
pub fn judge_all(units: &[Unit], judge: impl Fn(&Unit) -> Result<(), String> + Sync) {
    assert!(!units.is_empty(), "there is nothing to judge");
    let failure = |unit: &Unit| {
        let verdict = clsan_lang::with_large_stack(|| judge(unit));
        let error = verdict.unwrap_or_else(|panic| Err(panic.to_string())).err()?;
        Some(format!("--- {} {}\n{error}", unit.name, unit.options.others.join(" ")))
    };
    let failures: Vec<_> = units.iter().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} failed\n{}",
        failures.len(),
        units.len(),
        failures.join("\n")
    );
}
