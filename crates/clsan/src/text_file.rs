//! Reads a file that a person may have edited.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

/// The text, without a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let name = path.display();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    // PowerShell's `>` writes UTF-16.
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..] = bytes[..] {
        bail!("{name}:1:1: the file is UTF-16; save it as UTF-8");
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let text = str::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
        let (line, column) = position(&valid, valid.len());
        anyhow!("{name}:{line}:{column}: the file is not UTF-8; save it as that")
    })?;
    Ok(text.to_owned())
}

/// The bytes of a kernel or a header, up to the front end's limit.
pub fn read_source(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    File::open(path).and_then(clsan_lang::read_source)
}

/// The line and column of a byte, both from 1.
pub fn position(text: &str, offset: usize) -> (u32, u32) {
    let before = &text[..text.floor_char_boundary(offset)];
    let in_line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() as u32 + 1, in_line.chars().count() as u32 + 1)
}
