//! Makes the user's text safe and short enough to show.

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

/// What stands before, in and after the highlight. Generated kernels are often one enormous line.
pub(crate) fn printable_parts(snippet: &Snippet) -> [String; 3] {
    let text = &snippet.text;
    let start = text.floor_char_boundary(snippet.highlight.start);
    let end = text.ceil_char_boundary(snippet.highlight.end).max(start);
    let parts = [
        // A renderer may count the column in this part, so it must trim it itself.
        text[..start].to_owned(),
        shorten_middle(&text[start..end], SOURCE_LIMIT),
        shorten(&text[end..], SOURCE_LIMIT, 0),
    ];
    parts.map(|part| part.chars().map(harmless).collect())
}

fn shorten_middle(text: &str, limit: usize) -> String {
    shorten(text, limit / 2, limit / 2)
}

/// Keeps the first `head` and the last `tail` characters.
pub(crate) fn shorten(text: &str, head: usize, tail: usize) -> String {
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
    let breaks_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
    let is_no_text = crate::paths::raw_byte(character).is_some();
    if reorders || breaks_xml || is_no_text || character.is_control() && character != '\t' {
        char::REPLACEMENT_CHARACTER
    } else {
        character
    }
}
