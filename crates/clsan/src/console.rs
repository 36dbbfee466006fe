//! What clsan writes to standard error. A closed stream must not change the exit status, so
//! failures to write are ignored.

use std::io::Write;

use clsan_report::printable;

/// Prints a renderer's text, without its styles unless they are wanted.
pub fn rendered(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Prints one line in clsan's name.
pub fn remark(text: &str) {
    rendered(&format!("clsan: {}", printable(text)));
}

pub fn failure(error: &anyhow::Error) {
    remark(&format!("{error:#}"));
}
