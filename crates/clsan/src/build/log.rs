//! Puts a driver's log at the user's own files and lines.

use std::sync::LazyLock;

use clsan_report::{Location, Severity, Snippet, printable, terminal};
use regex_lite::{Captures, Regex};

use super::submission::Submission;

/// A place in the source string, under the name that a driver makes up for it: PoCL's temporary
/// file, NVIDIA's and Apple's brackets, Mesa's, AMD's new and old ones, and Intel's number.
static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?<before>^|[ ="])(?:"#,
        r"(?:(?:\./|/)[^:]*/)?(?:tempfile[-_][\w-]+\.cl|Compile(?:CL)?Source|OCL\w+\.cl)",
        r"|<(?:kernel|source|program source|stdin)>|input\.cl|[0-9]+",
        r#")(?<between>:|", line )(?<line>[0-9]+)(?<after>:[0-9]+(?:[:>]| <)|: |:$)"#,
    ))
});

/// PoCL puts the severity before the place, and clang after it.
static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:(?<first>error|warning|note): )?(?<file>.+?):(?<line>[0-9]+):(?<column>[0-9]+)",
        r"(?: <Spelling=.*?>)?: (?:(?:fatal )?(?<second>error|warning|note): )?(?<message>.*)$",
    ))
});

/// The line under clang's own excerpt.
static CARET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[ \t|~]*\^[ ~]*$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns above are valid")
}

/// Styled text. A line of a form that is not known stays, with only the file's name put right.
pub fn render(log: &str, submission: &Submission) -> String {
    let log = submission.without_links(log);
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let (mut rest, mut shown) = (&lines[..], Vec::new());
    while let [line, following @ ..] = rest {
        let line = with_own_name(line, &submission.name, submission.added_lines);
        rest = following;
        let Some((severity, message, mut location)) = diagnostic(&line) else {
            shown.push(printable(&line));
            continue;
        };
        location.snippet = excerpt(&location);
        if location.snippet.is_some() && rest.get(1).is_some_and(|line| CARET.is_match(line)) {
            rest = &rest[2..];
        }
        shown.push(terminal::diagnostic(severity, "driver", &message, &location));
    }
    shown.join("\n")
}

/// A driver that obeys the added `#line` uses no stand-in, so one that does has counted those lines.
pub fn with_own_name(line: &str, name: &str, added_lines: u32) -> String {
    let own = |found: &Captures| {
        let number = found["line"].parse::<u32>().unwrap_or(u32::MAX);
        let (name, number) = match number.checked_sub(added_lines) {
            Some(number @ 1..) => (name, number),
            _ => ("<command line>", number),
        };
        format!("{}{name}{}{number}{}", &found["before"], &found["between"], &found["after"])
    };
    STAND_IN.replace_all(line, own).into_owned()
}

fn diagnostic(line: &str) -> Option<(Severity, String, Location)> {
    let found = DIAGNOSTIC.captures(line)?;
    let severity = match found.name("first").or(found.name("second"))?.as_str() {
        "error" => Severity::Error,
        "warning" => Severity::Warning,
        _ => Severity::Note,
    };
    let location = Location {
        file: found["file"].trim_start_matches("./").to_owned(),
        line: found["line"].parse().ok()?,
        column: found["column"].parse().ok()?,
        snippet: None,
    };
    Some((severity, found["message"].to_owned(), location))
}

fn excerpt(at: &Location) -> Option<Snippet> {
    static RENUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*#\s*(line|[0-9])"));
    // `#line` may name anything, such as a device that never ends.
    let bytes = clsan_lang::read_header(&at.file)?;
    let text = String::from_utf8_lossy(&bytes);
    if RENUMBERS.is_match(&text) {
        return None;
    }
    let line = text.lines().nth(at.line.checked_sub(1)? as usize)?;
    // clang counts columns in bytes.
    let start = line.floor_char_boundary(at.column.checked_sub(1)? as usize);
    let word = line[start..].find(|it: char| !it.is_alphanumeric() && it != '_');
    let end = line.ceil_char_boundary(start + word.unwrap_or(line.len() - start).max(1));
    Some(Snippet::new(line.to_owned(), start..end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stand_in_becomes_the_file() {
        for name in [
            "/home/a b/.cache/pocl/kcache/tempfile_Ab3dE9.cl",
            "/tmp/pocl/tempfile-1f-2e-3d.cl",
            "<kernel>",
            "<program source>",
            "input.cl",
            "/tmp/comgr-5c1b0a/input/CompileSource",
            "1",
        ] {
            let renamed = with_own_name(&format!("{name}:4:9: error: no"), "k.cl", 0);
            assert_eq!(renamed, "k.cl:4:9: error: no");
            let line = format!("error: {name}:4:9 <Spelling={name}:1:2>: no");
            assert_eq!(with_own_name(&line, "k.cl", 0), "error: k.cl:4:9 <Spelling=k.cl:1:2>: no");
        }
        let old = with_own_name("\"/tmp/OCL41T1.cl\", line 4: error: no", "k.cl", 0);
        assert_eq!(old, "\"k.cl\", line 4: error: no");
    }

    #[test]
    fn headers_and_prose_are_left_alone() {
        for line in [
            "lib/input.cl:4:9: error: no",
            "v1:4:9: error: no",
            "<built-in>:1:1: note",
            "built at 12:30:45 today",
            "x = c ? 1:2;",
        ] {
            assert_eq!(with_own_name(line, "k.cl", 0), line);
        }
    }

    #[test]
    fn added_lines_are_taken_off_where_the_driver_counts_them() {
        assert_eq!(with_own_name("<kernel>:7:1: error: no", "k.cl", 3), "k.cl:4:1: error: no");
        assert_eq!(with_own_name("<kernel>:1:9: no", "k.cl", 3), "<command line>:1:9: no");
    }

    #[test]
    fn the_severity_may_stand_before_or_after_the_place() {
        for line in ["warning: ./k.cl:4:9: a: b", "k.cl:4:9: warning: a: b"] {
            let (severity, message, at) = diagnostic(line).unwrap();
            assert_eq!((severity, &*message), (Severity::Warning, "a: b"));
            assert_eq!((&*at.file, at.line, at.column), ("k.cl", 4, 9));
        }
        assert!(diagnostic("In file included from k.cl:4:").is_none());
    }
}
