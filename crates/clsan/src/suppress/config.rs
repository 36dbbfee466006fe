//! Finds and reads `clsan.toml`.

use std::env;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clsan_report::{Kind, Location, Snippet, paths};
use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use toml::Spanned;

use super::rule::Rule;
use crate::{suggestion, text_file};

const FILE_NAME: &str = "clsan.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(default)]
    suppress: Vec<Spanned<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `[[suppress]]` table")]
struct Entry {
    kind: Option<Spanned<Kind>>,
    kernel: Option<Spanned<String>>,
    file: Option<Spanned<String>>,
    line: Option<Spanned<NonZeroU32>>,
    message: Option<Spanned<String>>,
    reason: Option<String>,
}

/// In the working folder or above it, but not above a git checkout.
pub fn nearest() -> Option<PathBuf> {
    let here = env::current_dir().ok()?;
    let has = |folder: &Path, name| folder.join(name).symlink_metadata().is_ok();
    let folder = here.ancestors().find(|folder| has(folder, FILE_NAME) || has(folder, ".git"))?;
    has(folder, FILE_NAME).then(|| folder.join(FILE_NAME))
}

pub fn read(path: &Path) -> Result<Vec<Rule>> {
    let here = env::current_dir().unwrap_or_default();
    let name = paths::rebased(&paths::name_of(path), &here, &here);
    let source =
        Source { text: text_file::read_commented(path.strip_prefix(&here).unwrap_or(path))?, name };
    let config: Config = toml::from_str(&source.text).map_err(|error| {
        let message = match error.message() {
            "invalid type: map, expected a sequence" => "write `[[suppress]]`, with two brackets",
            message => message,
        };
        let better = suggestion::for_unknown_name(message);
        source.error(error.span().unwrap_or_default(), better.as_deref().unwrap_or(message))
    })?;
    config.suppress.into_iter().map(|entry| source.rule(entry.span(), entry.into_inner())).collect()
}

struct Source {
    name: String,
    text: String,
}

impl Source {
    fn rule(&self, span: Range<usize>, entry: Entry) -> Result<Rule> {
        let given = [
            ("kind", entry.kind.as_ref().map(Spanned::span)),
            ("kernel", entry.kernel.as_ref().map(Spanned::span)),
            ("file", entry.file.as_ref().map(Spanned::span)),
            ("line", entry.line.as_ref().map(Spanned::span)),
            ("message", entry.message.as_ref().map(Spanned::span)),
        ];
        let term =
            |(key, span): (_, Option<Range<usize>>)| Some(format!("{key} = {}", &self.text[span?]));
        let terms: Vec<_> = given.into_iter().filter_map(term).collect();
        if terms.is_empty() {
            let message =
                "this would suppress everything; give `kind`, `kernel`, `file` or `message`";
            return Err(self.error(span, message));
        }
        if let (Some(line), None) = (&entry.line, &entry.file) {
            return Err(self.error(line.span(), "`line` needs a `file`"));
        }
        if let Some(kind) =
            entry.kind.as_ref().filter(|kind| *kind.get_ref() == Kind::UnusedSuppression)
        {
            return Err(
                self.error(kind.span(), "this kind cannot be suppressed; remove the idle entry")
            );
        }
        let words = |text: &str| GlobBuilder::new(text).build();
        let path_ending = |text: &str| {
            let start = if text.starts_with('/') { "" } else { "**/" };
            let pattern = format!("{start}{}", text.trim_start_matches("./"));
            GlobBuilder::new(&pattern).literal_separator(true).build()
        };
        Ok(Rule {
            kind: entry.kind.map(Spanned::into_inner),
            kernel: self.glob(entry.kernel, words)?,
            file: self.glob(entry.file, path_ending)?,
            line: entry.line.map(|line| line.get_ref().get()),
            message: self.glob(entry.message, words)?,
            reason: entry.reason,
            written_at: self.location(span.start),
            terms: terms.join(", "),
            was_used: false.into(),
        })
    }

    fn glob(
        &self,
        pattern: Option<Spanned<String>>,
        parse: impl Fn(&str) -> Result<globset::Glob, globset::Error>,
    ) -> Result<Option<GlobMatcher>> {
        let Some(pattern) = pattern else { return Ok(None) };
        match parse(pattern.get_ref()) {
            Ok(glob) => Ok(Some(glob.compile_matcher())),
            Err(error) => {
                Err(self.error(pattern.span(), &format!("bad pattern: {}", error.kind())))
            }
        }
    }

    /// From `offset` to the end of its line.
    fn location(&self, offset: usize) -> Location {
        let (line, column) = text_file::position(&self.text, offset);
        let start = self.text[..offset].rfind('\n').map_or(0, |end| end + 1);
        let mut lines = self.text[start..].lines();
        let text = lines.next().unwrap_or_default();
        let entry = lines.take_while(|line| !line.trim().is_empty());
        let snippet = Snippet::new(text.to_owned(), offset - start..text.len());
        let snippet = Some(snippet.between(std::iter::empty::<&str>(), entry));
        Location { file: self.name.clone(), line, column, snippet }
    }

    fn error(&self, span: Range<usize>, message: &str) -> anyhow::Error {
        let (line, column) = text_file::position(&self.text, span.start);
        anyhow!("{}:{line}:{column}: {message}", self.name)
    }
}
