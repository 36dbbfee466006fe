//! Puts a unit's headers on disk, so that the driver's own preprocessor finds them.
//!
//! A scratch folder stands for the root of the file system, and [`Unit::folder`] inside it for the
//! working folder. Absolute paths in options and directives are made to climb to that root.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clsan_lang::BuildOptions;

use crate::Unit;

/// The source goes there too, so that the checks name their findings after a known file.
const SOURCE_FILE: &str = "clsan-source.cl";

/// What to give the driver.
pub struct LaidOut {
    pub working_folder: PathBuf,
    pub source: Vec<u8>,
    pub options: String,
}

/// The way from the root to `path`. `None` if it leaves the tree.
pub(crate) fn resolve<'a>(folder: &'a str, path: &'a str) -> Option<Vec<&'a str>> {
    let start = if path.starts_with('/') { "" } else { folder };
    let mut way = Vec::new();
    for step in start.split('/').chain(path.split('/')) {
        match step {
            "" | "." => {}
            ".." => _ = way.pop()?,
            _ if step.contains('\0') => return None,
            name => way.push(name),
        }
    }
    Some(way)
}

impl Unit {
    /// `root` is a new folder. The capture must be valid.
    pub fn lay_out(&self, root: &Path) -> io::Result<LaidOut> {
        let on_disk = |path: &str| {
            let way = resolve(&self.folder, path).ok_or(io::ErrorKind::InvalidFilename)?;
            io::Result::Ok(root.join(way.join("/")))
        };
        let working_folder = on_disk("")?;
        fs::create_dir_all(&working_folder)?;
        let mut texts = DefaultHasher::new();
        for header in &self.headers {
            // `a/../b.h` needs `a` to exist.
            for (end, _) in header.path.match_indices('/') {
                fs::create_dir_all(on_disk(&header.path[..=end])?)?;
            }
            fs::write(on_disk(&header.path)?, self.with_moved_includes(&header.text))?;
            header.text.hash(&mut texts);
        }
        let source = self.with_moved_includes(&self.source);
        fs::write(working_folder.join(SOURCE_FILE), &source)?;
        let mut options = self.options.clone();
        for (link, folder) in self.links() {
            symlink(on_disk(&folder)?, working_folder.join(&link))?;
            for spelling in ["-I \"{}\"", "-I\"{}\"", "\"-I{}\""] {
                options = options.replace(&spelling.replace("{}", &folder), &format!("-I {link}"));
            }
        }
        let mut options = String::from_utf8_lossy(&self.moved(options.as_bytes())).into_owned();
        if !self.headers.is_empty() {
            // A driver's cache may look at source and options alone.
            options = format!("-I . {options} -D__clsan_headers_{:016x}", texts.finish());
        }
        Ok(LaidOut { working_folder, source, options })
    }

    /// Plain names for the `-I` folders with a space in theirs, which PoCL 3.1 does not find.
    fn links(&self) -> Vec<(String, String)> {
        let folders = BuildOptions::parse(&self.options).unwrap_or_default().include_folders;
        let is_wanted = |it: &String| it.contains(' ') && resolve(&self.folder, it).is_some();
        let names = (1..).map(|number| format!("clsan-headers-{number}"));
        names.zip(folders.into_iter().filter(is_wanted)).collect()
    }

    /// The user's name for a line of a file in the tree. `path` starts at the tree's root.
    pub fn original_place(&self, path: &str, line: u32) -> Option<(&str, u32)> {
        let way = resolve("", path)?;
        let is_it = |known: &str| resolve(&self.folder, known).as_ref() == Some(&way);
        if is_it(SOURCE_FILE) {
            return Some(self.file_at(line).unwrap_or((Self::UNNAMED, line)));
        }
        let links = self.links();
        let is_linked = |path: &str| {
            links.iter().any(|(link, folder)| {
                path.strip_prefix(folder).is_some_and(|rest| is_it(&format!("{link}/{rest}")))
            })
        };
        let mut paths = self.headers.iter().map(|header| &*header.path);
        paths.find(|path| is_it(path) || is_linked(path)).map(|path| (path, line))
    }

    /// What a source string is called where no file is known to hold it.
    pub const UNNAMED: &str = "<source>";

    fn with_moved_includes(&self, text: &[u8]) -> Vec<u8> {
        let line = |line: &[u8]| match line.trim_ascii_start().strip_prefix(b"#") {
            Some(rest) if is_include_or_define(rest.trim_ascii_start()) => self.moved(line),
            _ => line.to_vec(),
        };
        text.split_inclusive(|&byte| byte == b'\n').flat_map(line).collect()
    }

    /// Makes each absolute path that leads to one of the headers start at the tree's root.
    fn moved(&self, text: &[u8]) -> Vec<u8> {
        let depth = resolve(&self.folder, "").map_or(0, |way| way.len());
        let to_root = format!(".{}", "/..".repeat(depth));
        let is_border = |byte: &u8| byte.is_ascii_whitespace() || b"\"'\\<>=".contains(byte);
        let mut moved = Vec::with_capacity(text.len());
        for (at, &byte) in text.iter().enumerate() {
            let (before, rest) = text.split_at(at);
            if byte == b'/' && (before.last().is_none_or(is_border) || before.ends_with(b"-I")) {
                let path = rest.split(is_border).next().unwrap_or_default();
                let leads_to = |header: &crate::Header| header.path.as_bytes().starts_with(path);
                if path.len() > 1 && self.headers.iter().any(leads_to) {
                    moved.extend(to_root.bytes());
                }
            }
            moved.push(byte);
        }
        moved
    }
}

fn is_include_or_define(directive: &[u8]) -> bool {
    directive.starts_with(b"include") || directive.starts_with(b"define")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Header;

    #[test]
    fn absolute_paths_lead_into_the_tree() {
        let source = "#include \"/opt/k/a.h\"\n#define HALF 1 / 2\nint a = b /opt;\n";
        let mut unit = Unit::new(source, "-I/opt/k -I /other -D WHERE=/opt/k");
        unit.folder = "/_/_".into();
        for path in ["/opt/k/a.h", "../empty/../b.h"] {
            unit.headers.push(Header { path: path.into(), text: path.into() });
        }
        let root = tempfile::tempdir().unwrap();
        let laid_out = unit.lay_out(root.path()).unwrap();
        assert_eq!(laid_out.source, source.replace("\"/", "\"./../../").as_bytes());
        let options = "-I . -I./../../opt/k -I /other -D WHERE=./../../opt/k -D__clsan_headers_";
        assert!(laid_out.options.starts_with(options), "{}", laid_out.options);
        let read = |path| fs::read_to_string(laid_out.working_folder.join(path)).unwrap();
        assert_eq!(read("./../../opt/k/a.h"), "/opt/k/a.h");
        assert_eq!(read("../empty/../b.h"), "../empty/../b.h");
        assert_eq!(unit.original_place("_/b.h", 3), Some(("../empty/../b.h", 3)));
    }
}
