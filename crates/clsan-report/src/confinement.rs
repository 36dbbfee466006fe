//! The files that an untrusted kernel may include, for `clsan` and its layer alike.

use std::path::{Path, PathBuf};

pub struct Confinement(Vec<PathBuf>);

impl Confinement {
    /// To the `-I` folders, as they are found from `directory`.
    pub fn to(folders: &[String], directory: &Path) -> Self {
        Self(
            folders
                .iter()
                .filter_map(|folder| directory.join(folder).canonicalize().ok())
                .collect(),
        )
    }

    /// The real path, if it is that of a regular file in one of the folders once links are followed.
    pub fn admit(&self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok().filter(|real| real.is_file())?;
        self.0.iter().any(|folder| real.starts_with(folder)).then_some(real)
    }
}
