//! A word that changes whenever clsan forgets the source of a binary.
//!
//! It goes into the driver's version, by which applications key their caches of binaries. So they
//! build from source at their first run under clsan, and again when clsan needs them to.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};

const LETTERS: usize = 8;

fn file(cache: &Path) -> PathBuf {
    cache.join("generation")
}

/// Without a cache it is new each time.
pub fn current(cache: Option<&Path>) -> String {
    // No digits, which a program could take for a part of the version.
    let letter = |byte: u8| char::from(b'a' + byte % 26);
    let new: String = RandomState::new().hash_one(()).to_ne_bytes().map(letter).iter().collect();
    cache.and_then(|cache| stored(cache).or_else(|| store(cache, &new))).unwrap_or(new)
}

fn stored(cache: &Path) -> Option<String> {
    let word = fs::read_to_string(file(cache)).ok()?;
    (word.len() == LETTERS && word.bytes().all(|byte| byte.is_ascii_lowercase())).then_some(word)
}

fn store(cache: &Path, word: &str) -> Option<String> {
    let mut draft = tempfile::NamedTempFile::new_in(cache).ok()?;
    draft.write_all(word.as_bytes()).ok()?;
    // Runs that start together must agree, so only a damaged file is replaced.
    if let Err(taken) = draft.persist_noclobber(file(cache)) {
        stored(cache).map(drop).or_else(|| taken.file.persist(file(cache)).ok().map(drop))?;
    }
    stored(cache)
}

pub fn end(cache: &Path) {
    let _ = fs::remove_file(file(cache));
}
