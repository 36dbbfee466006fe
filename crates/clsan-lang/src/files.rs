//! Reads files for an [`Environment`](crate::Environment). The front end itself never calls these.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::limits::SOURCE_BYTES;

/// Reads no more than the front end needs to refuse it, since a file such as `/dev/zero` never ends.
pub fn read_source(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// For a name that a source chose. Only a regular file is read, since a pipe might never answer.
pub fn read_header(path: impl AsRef<Path>) -> Option<Vec<u8>> {
    path.as_ref().is_file().then(|| read_source(path).ok())?
}
