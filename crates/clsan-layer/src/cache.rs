//! Files in the user's cache. Any of them may be missing or damaged, and writing may fail.
//!
//! What cannot be made again is also kept in the run's own folder, so that a run does not depend on
//! the cache.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::session;

pub const BINARIES: &str = "binaries";
pub const SOURCES: &str = "sources";

/// A name for a list of byte strings.
pub fn key<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes()).update(part.as_ref());
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

pub fn path(folder: &str, name: &str) -> Option<PathBuf> {
    Some(session::settings().cache.as_ref()?.join(folder).join(name))
}

fn places(folder: &str, name: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let own = session::current().filter(|_| [BINARIES, SOURCES].contains(&folder));
    own.map(|own| own.folder().join(folder).join(name)).into_iter().chain(path(folder, name))
}

/// Other processes share the folder, so a file appears whole or not at all.
fn write_to(path: &Path, bytes: &[u8]) -> Option<()> {
    // A cache that has been removed stays so: clsan alone makes it, with the right permissions.
    let _ = std::fs::create_dir(path.parent()?);
    let mut file = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
    file.write_all(bytes).ok()?;
    file.persist(path).ok().map(drop)
}

pub fn write(folder: &str, name: &str, bytes: &[u8]) -> Option<()> {
    places(folder, name).filter_map(|path| write_to(&path, bytes)).last()
}

pub fn load<T: DeserializeOwned>(folder: &str, key: &str) -> Option<T> {
    places(folder, key).find_map(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok())
}

pub fn store(folder: &str, key: &str, value: &impl Serialize) -> Option<()> {
    write(folder, key, &serde_json::to_vec(value).ok()?)
}

/// With a checksum, since a driver may trust what it is given.
pub fn store_bytes(folder: &str, name: &str, bytes: &[u8]) -> Option<()> {
    write(folder, name, &[bytes, blake3::hash(bytes).as_bytes()].concat())
}

pub fn load_bytes(folder: &str, name: &str) -> Option<Vec<u8>> {
    let mut bytes = std::fs::read(path(folder, name)?).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::hash(&bytes) == checksum[..]).then_some(bytes)
}

/// Stores a source or a header once, however many programs use it. Returns its key.
pub fn store_text(bytes: &[u8]) -> Option<String> {
    let name = key([bytes]);
    let keep = |path: PathBuf| text_at(&path, &name).map(drop).or_else(|| write_to(&path, bytes));
    places(SOURCES, &name).filter_map(keep).last().map(|()| name)
}

pub fn load_text(name: &str) -> Option<Vec<u8>> {
    places(SOURCES, name).find_map(|path| text_at(&path, name))
}

fn text_at(path: &Path, name: &str) -> Option<Vec<u8>> {
    std::fs::read(path).ok().filter(|bytes| key([bytes]) == name)
}
