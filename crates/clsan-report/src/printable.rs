//! Makes the user's text safe and short enough for a terminal.

use crate::Snippet;

/// Characters kept of one line of prose. Enough for a long path with words around it.
const PROSE_LIMIT: usize = 600;
/// Characters kept of a source line's highlight, and of what follows it.
const SOURCE_LIMIT: usize = 80;
const ELLIPSIS: &str = "...";

/// One line in which no character can move the cursor, start an escape code or reorder text.
pub fn printable(text: &str) -> String {
    shorten_middle(text, PROSE_LIMIT).chars().map(harmless).collect()
}

/// Like [`printable`], for text that may have several lines, such as a driver's build log.
pub(crate) fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Generated kernels are often one enormous line.
pub(crate) fn printable_snippet(snippet: &Snippet) -> Snippet {
    let text = &snippet.text;
    let start = text.floor_char_boundary(snippet.highlight.start);
    let end = text.ceil_char_boundary(snippet.highlight.end).max(start);
    let parts = [
        // The renderer counts the column in this part, and then trims it.
        text[..start].to_owned(),
        shorten_middle(&text[start..end], SOURCE_LIMIT),
        shorten(&text[end..], SOURCE_LIMIT, 0),
    ];
    let [before, inside, after] = parts.map(|part| part.chars().map(harmless).collect::<String>());
    Snippet {
        highlight: before.len()..before.len() + inside.len(),
        text: [before, inside, after].concat(),
    }
}

fn shorten_middle(text: &str, limit: usize) -> String {
    shorten(text, limit / 2, limit / 2)
}

/// Keeps the first `head` and the last `tail` characters.
fn shorten(text: &str, head: usize, tail: usize) -> String {
    let length = text.chars().count();
    if length <= head + ELLIPSIS.len() + tail {
        return text.to_owned();
    }
    text.chars()
        .take(head)
        .chain(ELLIPSIS.chars())
        .chain(text.chars().skip(length - tail))
        .collect()
}

fn harmless(character: char) -> char {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if reorders || character.is_control() && character != '\t' {
        char::REPLACEMENT_CHARACTER
    } else {
        character
    }
}
