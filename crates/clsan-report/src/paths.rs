//! The names of files in findings. They are worked on as text, since a saved report may be from
//! another machine.

use std::path::{Component, Path, PathBuf};

/// False for `<source 1a2b3c4d>` and the like.
pub fn is_path(file: &str) -> bool {
    !(file.starts_with('<') && file.ends_with('>'))
}

/// `file` as found from `directory`, without `.` and `..`.
pub fn resolved(file: &str, directory: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in directory.join(file).components() {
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
    path.strip_prefix(to).unwrap_or(&path).to_string_lossy().into_owned()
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
