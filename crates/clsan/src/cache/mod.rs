//! The user's cache folder.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;

use etcetera::BaseStrategy;

/// Applications load code from the cache, so nobody else may write there.
const PRIVATE: u32 = 0o700;

/// Creates the folder if need be. `None` if it cannot be written or is someone else's.
pub fn folder() -> Option<PathBuf> {
    let folder = etcetera::choose_base_strategy().ok()?.cache_dir().join("clsan");
    let folder = std::path::absolute(folder).ok()?;
    // The path travels to the layer as JSON.
    folder.to_str()?;
    DirBuilder::new().recursive(true).mode(PRIVATE).create(&folder).ok()?;
    let metadata = fs::metadata(&folder).ok()?;
    // SAFETY: `geteuid` has no preconditions.
    if metadata.uid() != unsafe { libc::geteuid() } {
        return None;
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(&folder, Permissions::from_mode(PRIVATE)).ok()?;
    }
    tempfile::tempfile_in(&folder).ok()?;
    Some(folder)
}
