//! Prints tokens a statement a line, since a macro may have put hundreds on one. Within a line the
//! author's spacing stays, so that a pattern that matched the source still matches.

use clsan_lang::{TokenRange, Tokens};

const INDENT: &str = "    ";
const DEEPEST_INDENT: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Block,
    /// Parentheses, square brackets, and the braces of an initializer.
    Inline,
}

/// The text of each unit.
pub fn units(tokens: &Tokens) -> Vec<String> {
    tokens.unit_ranges().map(|unit| text_of(tokens, unit)).collect()
}

fn text_of(tokens: &Tokens, unit: TokenRange) -> String {
    let (mut text, mut open) = (String::new(), Vec::new());
    let mut directives =
        tokens.directive_lines(TokenRange { end: unit.end + 1, ..unit }).peekable();
    let (mut previous, mut has_ended_line) = ("", false);
    // For the last `)`: whether what follows is a compound literal, if it is a brace.
    let (mut may_be_casts, mut closed_cast) = (Vec::new(), false);
    for at in unit.start..unit.end {
        let spelling = tokens.spelling(at);
        let closed = if matches!(spelling, ")" | "]" | "}") { open.pop() } else { None };
        let ends_block = closed == Some(Bracket::Block);
        let continues = match previous {
            "{" => spelling == "}",
            "}" => matches!(spelling, "else" | ";" | "," | ")"),
            _ => false,
        };
        let mut starts_line = (has_ended_line || ends_block) && !continues;
        while let Some((_, line)) = directives.next_if(|&(before, _)| before <= at) {
            end_line(&mut text);
            text.extend([line.trim_end(), "\n"]);
            starts_line = true;
        }
        if starts_line {
            end_line(&mut text);
            let depth = open.iter().filter(|&&it| it == Bracket::Block).count();
            text.push_str(&INDENT.repeat(depth.min(DEEPEST_INDENT)));
        } else if at > unit.start
            && tokens.needs_space_before(at)
            && !matches!(previous, "(" | "[")
            && !matches!(spelling, ")" | "]" | "," | ";")
            && (previous, spelling) != ("{", "}")
        {
            text.push(' ');
        }
        text.push_str(spelling);

        let in_block = open.last().is_none_or(|&it| it == Bracket::Block);
        match spelling {
            "(" => {
                may_be_casts.push(previous == "return" || !crate::tree::is_name(previous));
                open.push(Bracket::Inline);
            }
            ")" => closed_cast = may_be_casts.pop().unwrap_or(false),
            "[" => open.push(Bracket::Inline),
            "{" if previous == "(" => open.push(Bracket::Block),
            "{" if !in_block || previous == "=" || previous == ")" && closed_cast => {
                open.push(Bracket::Inline)
            }
            "{" => open.push(Bracket::Block),
            _ => {}
        }
        has_ended_line = match spelling {
            ";" => in_block,
            "{" => open.last() == Some(&Bracket::Block),
            "}" => ends_block && !names_a_type(tokens, at + 1, unit.end),
            _ => false,
        };
        previous = spelling;
    }
    end_line(&mut text);
    directives.for_each(|(_, line)| text.extend([line.trim_end(), "\n"]));
    // A driver takes a length of zero to mean that it must look for the end.
    if text.is_empty() { "\n".into() } else { text }
}

/// Whether the tokens after a closing brace are like those in `typedef struct { ... } name;`.
fn names_a_type(tokens: &Tokens, at: u32, end: u32) -> bool {
    let spelling = |at: u32| if at < end { tokens.spelling(at) } else { "" };
    let is_jump = matches!(spelling(at), "break" | "continue" | "return");
    crate::tree::is_name(spelling(at)) && !is_jump && matches!(spelling(at + 1), ";" | ",")
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}
