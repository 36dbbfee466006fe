//! Files in the user's cache. Any of them may be missing or damaged, and writing may fail.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::session;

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

/// Other processes share the cache, so a file appears whole or not at all.
fn write(folder: &str, name: &str, bytes: &[u8]) -> Option<()> {
    let path = path(folder, name)?;
    std::fs::create_dir_all(path.parent()?).ok()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
    file.write_all(bytes).ok()?;
    file.persist(path).ok().map(drop)
}

pub fn load<T: DeserializeOwned>(folder: &str, key: &str) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path(folder, key)?).ok()?).ok()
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
    if load_text(&name).is_none() {
        write("sources", &name, bytes)?;
    }
    Some(name)
}

pub fn load_text(name: &str) -> Option<Vec<u8>> {
    std::fs::read(path("sources", name)?).ok().filter(|bytes| key([bytes]) == name)
}
