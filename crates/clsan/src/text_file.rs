//! Reads a file that a person may have edited.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// The text, without a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    decode(path, |_| false)
}

/// The same for a format in which `#` starts a comment. Those may be in any encoding.
pub fn read_commented(path: &Path) -> Result<String> {
    decode(path, ends_in_comment)
}

/// `may_be_lost` is asked about bytes that are not UTF-8, and is given their line up to them.
fn decode(path: &Path, may_be_lost: fn(&str) -> bool) -> Result<String> {
    let name = path.display();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    // PowerShell's `>` writes UTF-16.
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..] = bytes[..] {
        bail!("{name}:1:1: the file is UTF-16; save it as UTF-8");
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let mut text = String::new();
    for line in bytes.split_inclusive(|byte| b"\r\n".contains(byte)) {
        if let Some(first) = line.utf8_chunks().next().filter(|it| !it.invalid().is_empty())
            && !may_be_lost(first.valid())
        {
            text += first.valid();
            let (line, column) = position(&text, text.len());
            bail!("{name}:{line}:{column}: the file is not UTF-8; save it as that");
        }
        text += &String::from_utf8_lossy(line);
    }
    Ok(text)
}

fn ends_in_comment(line: &str) -> bool {
    let mut quote = None;
    line.chars().any(|letter| {
        match letter {
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => {}
        }
        letter == '#' && quote.is_none()
    })
}

/// The line and column of a byte, both from 1.
pub fn position(text: &str, offset: usize) -> (u32, u32) {
    let before = &text[..text.floor_char_boundary(offset)];
    let in_line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() as u32 + 1, in_line.chars().count() as u32 + 1)
}
