//! Prints tokens back as source, with some ranges replaced by other text.

use std::collections::{BTreeMap, BTreeSet};

use crate::token::Directive;
use crate::{TokenRange, Tokens};

/// Edits are made inside out: the text for a range is built from [`Rewriter::take`] of its parts.
#[derive(Clone)]
pub struct Rewriter<'a> {
    tokens: &'a Tokens,
    /// By first token: the token after the last one replaced, and the new text.
    edits: BTreeMap<u32, (u32, String)>,
    /// The tokens whose pragmas have been taken.
    bare: BTreeSet<u32>,
}

impl<'a> Rewriter<'a> {
    pub fn new(tokens: &'a Tokens) -> Self {
        Self { tokens, edits: BTreeMap::new(), bare: BTreeSet::new() }
    }

    /// Replaces a range that is not empty, along with any edits inside it.
    pub fn replace(&mut self, range: TokenRange, text: String) {
        self.remove_edits(range);
        self.edits.insert(range.start, (range.end, text));
    }

    /// Puts text around a range that is not empty.
    pub fn surround(&mut self, range: TokenRange, before: &str, after: &str) {
        let text = self.take(range);
        self.replace(range, [before, &text, after].concat());
    }

    /// Puts text before a token, and before whatever has replaced the range that it starts.
    pub fn insert_before(&mut self, token: u32, text: &str) {
        let own = || (token + 1, self.tokens.spelling(token).to_owned());
        self.edits.entry(token).or_insert_with(own).1.insert_str(0, text);
    }

    /// Puts text first in the block that `brace` opens, but after the pragmas that must be first.
    pub fn open_block(&mut self, brace: u32, text: &str) {
        let lines = self.tokens.directives_in(TokenRange::single(brace + 1));
        let Some(last) = lines.iter().rposition(Directive::must_open_block) else {
            return self.surround(TokenRange::single(brace), "", text);
        };
        let [before, after] = [&lines[..=last], &lines[last + 1..]]
            .map(|lines| joined(lines.iter().filter(|line| self.keeps(line))));
        let end = self.edits.get(&(brace + 1)).map_or(brace + 2, |&(end, _)| end);
        let first = self.take(TokenRange { start: brace + 1, end });
        let opening = format!("{{{before}\n{text}{after}\n{first}");
        self.replace(TokenRange { start: brace, end }, opening);
    }

    /// Removes the pragmas that go with the statement at `token`, and returns each after a newline.
    pub fn take_pragmas_before(&mut self, token: u32) -> String {
        self.bare.insert(token);
        let lines = self.tokens.directives_in(TokenRange::single(token)).iter();
        joined(lines.filter(|line| !self.keeps(line)))
    }

    /// Whether the statement at `token` has pragmas, and they all say how to unroll it.
    pub fn has_only_unrolling_before(&self, token: u32) -> bool {
        let lines = self.tokens.directives_in(TokenRange::single(token));
        !lines.is_empty() && lines.iter().all(|line| line.text.contains("unroll"))
    }

    fn keeps(&self, line: &Directive) -> bool {
        !self.bare.contains(&line.before_token) || line.must_open_block()
    }

    /// The text of `range` with its edits, which are then forgotten.
    pub fn take(&mut self, range: TokenRange) -> String {
        let text = self.text(range);
        self.remove_edits(range);
        text
    }

    /// Moves the edits inside `range` to a rewriter of their own.
    pub fn split_off(&mut self, range: TokenRange) -> Self {
        let edits = self.edits.extract_if(range.start..range.end, |_, _| true).collect();
        Self { edits, ..Self::new(self.tokens) }
    }

    fn remove_edits(&mut self, range: TokenRange) {
        self.edits.extract_if(range.start..range.end, |_, _| true).for_each(drop);
    }

    /// The text of a whole unit, with the directives before and after its tokens.
    pub fn unit_text(&self, unit: TokenRange) -> String {
        let mut text = String::new();
        self.write(TokenRange { end: unit.end + 1, ..unit }, unit.start, &mut text);
        text
    }

    /// The text of `range` with its edits. Directives before its first token are left out.
    pub fn text(&self, range: TokenRange) -> String {
        let mut text = String::new();
        if range.start < range.end {
            self.write(range, range.start + 1, &mut text);
        }
        text
    }

    fn write(&self, range: TokenRange, directives_from: u32, text: &mut String) {
        let mut directives =
            self.tokens.directives_in(TokenRange { start: directives_from, ..range });
        let mut edits = self.edits.range(range.start..range.end).peekable();
        let (mut at, mut depth) = (range.start, 0usize);
        while at < range.end {
            let (token, spelling) = (self.tokens.list[at as usize], self.tokens.spelling(at));
            let mut starts_line = token.starts_line && at > range.start;
            while let [line, rest @ ..] = directives
                && line.before_token <= at
            {
                if line.before_token == at && self.keeps(line) {
                    text.extend(["\n", &line.text]);
                    starts_line = true;
                }
                directives = rest;
            }
            while edits.next_if(|&(&start, _)| start < at).is_some() {}
            let edit = edits.next_if(|&(&start, _)| start == at).map(|(_, edit)| edit);
            let (end, piece) = edit.map_or((at + 1, spelling), |(end, new)| (*end, new));
            let is_single = end == at + 1;
            depth = depth.saturating_sub(usize::from(is_single && spelling == "}"));
            if starts_line && !piece.is_empty() {
                text.push('\n');
                text.extend(std::iter::repeat_n("    ", depth.min(16)));
            } else if starts_line {
                text.extend((!text.ends_with('\n')).then_some('\n'));
            } else if at > range.start && (token.after_space || would_merge(text, piece)) {
                text.push(' ');
            }
            text.push_str(piece);
            depth += usize::from(is_single && spelling == "{");
            at = end;
        }
    }
}

/// Each after a newline.
fn joined<'a>(lines: impl Iterator<Item = &'a Directive>) -> String {
    lines.flat_map(|line| ["\n", &line.text]).collect()
}

/// Whether two pieces might lex differently with no space between them.
pub(crate) fn would_merge(left: &str, right: &str) -> bool {
    let (Some(last), Some(first)) = (left.chars().next_back(), right.chars().next()) else {
        return false;
    };
    let is_word = |letter: char| letter.is_alphanumeric() || "_$\"'".contains(letter);
    let is_separator = |letter: char| "()[]{},;\n".contains(letter);
    let ends_in_number = || {
        let word = left.rsplit(|letter: char| !is_word(letter) && letter != '.').next();
        word.is_some_and(|word| {
            word.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit())
        })
    };
    match (is_word(last), is_word(first)) {
        _ if is_separator(last) || is_separator(first) => false,
        (true, false) => "+-.".contains(first) && ends_in_number(),
        (false, true) => last == '.' && (first.is_ascii_digit() || ends_in_number()),
        _ => true,
    }
}
