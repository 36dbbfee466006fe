//! The names of files in findings. They are worked on as text, since a saved report may be from
//! another machine.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

/// A byte that is not UTF-8 is written as the private-use character at this distance from it.
const RAW_BYTES: u32 = 0x10_fe00;

/// The byte that a character of a name stands for, if it stands for one.
pub(crate) fn raw_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(RAW_BYTES)?).ok().filter(|byte| !byte.is_ascii())
}

/// A path as text, from which [`path_of`] gets it back whatever its bytes.
pub fn name_of(path: impl AsRef<Path>) -> String {
    let raw = |&byte: &u8| char::from_u32(RAW_BYTES + u32::from(byte));
    let chunks = path.as_ref().as_os_str().as_bytes().utf8_chunks();
    chunks.flat_map(|it| it.valid().chars().chain(it.invalid().iter().filter_map(raw))).collect()
}

pub fn path_of(name: &str) -> PathBuf {
    let mut bytes = Vec::new();
    for character in name.chars() {
        match raw_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

/// For serde, which refuses a path that is not UTF-8.
pub(crate) mod optional {
    use std::path::PathBuf;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
        path.as_ref().map(super::name_of).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<PathBuf>, D::Error> {
        Ok(Option::<String>::deserialize(from)?.as_deref().map(super::path_of))
    }
}

/// False for `<source 1a2b3c4d>` and the like.
pub fn is_path(file: &str) -> bool {
    !(file.starts_with('<') && file.ends_with('>'))
}

/// `file` as found from `directory`, without `.` and `..`.
pub fn resolved(file: &str, directory: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in directory.join(path_of(file)).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            _ => path.push(component),
        }
    }
    path
}

/// The name in the folder `to` of what is called `file` in the folder `from`. It is absolute if
/// the file is not under `to`.
pub fn rebased(file: &str, from: &Path, to: &Path) -> String {
    if !is_path(file) {
        return file.to_owned();
    }
    let path = resolved(file, from);
    name_of(path.strip_prefix(to).unwrap_or(&path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_relative_only_under_its_new_folder() {
        for (file, expected) in [
            ("./k.cl", "build/k.cl"),
            ("../src/k.cl", "src/k.cl"),
            ("/project/src/k.cl", "src/k.cl"),
            ("../../project-2/k.cl", "/project-2/k.cl"),
            ("<source 1a2b3c4d>", "<source 1a2b3c4d>"),
        ] {
            assert_eq!(rebased(file, "/project/build".as_ref(), "/project".as_ref()), expected);
        }
    }
}
