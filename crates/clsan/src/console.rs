//! What clsan writes to standard error, or to the log in its place. A closed stream must not change
//! the exit status, so failures to write are ignored.

use std::fs::File;
use std::io::{self, Write};
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};
use clsan_report::printable;

static LOG: OnceLock<(File, ColorChoice)> = OnceLock::new();

#[derive(clap::Args)]
pub struct Color {
    /// `auto` colours only a terminal, and obeys NO_COLOR and CLICOLOR_FORCE
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

impl Color {
    pub fn apply(&self) {
        ColorChoice::write_global(match self.color {
            clap::ColorChoice::Auto => ColorChoice::Auto,
            clap::ColorChoice::Always => ColorChoice::Always,
            clap::ColorChoice::Never => ColorChoice::Never,
        });
    }
}

pub fn log_to(file: File) {
    let color = AutoStream::choice(&file);
    LOG.get_or_init(|| (file, color));
}

/// Prints a renderer's text, without its styles unless they are wanted.
pub fn rendered(text: &str) {
    let is_logged = LOG.get().is_some_and(|(log, color)| write(log, *color, text).is_ok());
    // What a full disk will not take must not be lost.
    if !is_logged {
        to_standard_error(text);
    }
}

/// Prints one line in clsan's name.
pub fn remark(text: &str) {
    rendered(&format!("clsan: {}", printable(text)));
}

/// Never to the log: whoever started clsan must see why it failed.
pub fn failure(error: &anyhow::Error) {
    to_standard_error(&format!("clsan: {}", printable(&format!("{error:#}"))));
}

fn to_standard_error(text: &str) {
    let _ = write(io::stderr(), AutoStream::choice(&io::stderr()), text);
}

/// In one piece, since the program and other ranks may be writing to the same stream.
fn write(mut stream: impl Write, color: ColorChoice, text: &str) -> io::Result<()> {
    let mut styled = AutoStream::new(Vec::new(), color);
    writeln!(styled, "{text}")?;
    stream.write_all(&styled.into_inner())
}
