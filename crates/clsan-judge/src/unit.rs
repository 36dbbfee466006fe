//! A source with its options, given alike to clsan and to clang.

use std::path::Path;

use clsan_lang::{BuildOptions, Input, Program, Span, Tokens};

use crate::Clang;

#[derive(Clone)]
pub struct Unit {
    pub name: String,
    pub source: Vec<u8>,
    pub options: BuildOptions,
}

impl Unit {
    pub fn new(source: impl Into<Vec<u8>>, options: &str) -> Self {
        let options = BuildOptions::parse(options).unwrap_or_else(|error| panic!("{error}"));
        Self { name: "<stdin>".into(), source: source.into(), options }
    }

    /// Headers are also looked for in the file's folder.
    pub fn read(path: &Path, options: &str) -> Self {
        let source = std::fs::read(path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
        let mut unit = Self { name: path.display().to_string(), ..Self::new(source, options) };
        unit.options.include_folders.extend(path.parent().map(|at| at.display().to_string()));
        unit
    }

    /// A case file, once for each of its `// options: ...` lines, or once if it has none.
    pub fn variants(path: &Path) -> Vec<Self> {
        let plain = Self::read(path, "");
        let text = String::from_utf8_lossy(&plain.source);
        let listed = text.lines().filter_map(|line| line.strip_prefix("// options:"));
        let units: Vec<_> = listed.map(|options| Self::read(path, options)).collect();
        if units.is_empty() { vec![plain] } else { units }
    }

    pub fn clang(&self) -> Clang {
        Clang::new(&self.options)
    }

    /// The preprocessor's options, as words of a command line.
    pub fn preprocessor_options(&self) -> Vec<String> {
        let mut all: Vec<_> =
            self.options.include_folders.iter().map(|folder| format!("-I{folder}")).collect();
        for directive in &self.options.directives {
            all.push(match directive.split_once(' ').expect("a directive has an operand") {
                ("#define", rest) => format!("-D{}", rest.replacen(' ', "=", 1)),
                ("#undef", name) => format!("-U{name}"),
                (_, header) => format!("-include{}", header.trim_matches('"')),
            });
        }
        all
    }

    /// Runs clang on the source as it is, with the preprocessor's options too.
    pub fn run_clang(&self, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let options = self.preprocessor_options();
        let all: Vec<_> =
            arguments.iter().copied().chain(options.iter().map(String::as_str)).collect();
        self.clang().run(&all, &self.source)
    }

    pub fn check_with_clang(&self) -> Result<(), String> {
        self.run_clang(&["-fsyntax-only", "-w"]).map(drop)
    }

    pub fn add_to(&self, tokens: &mut Tokens) -> Result<(), String> {
        let input =
            Input { name: &self.name, source: self.source[..].into(), options: &self.options };
        let added = tokens.add_unit(input, &mut self.clang());
        added.map_err(|error| describe(tokens, error.span, &error.message))
    }
}

pub fn describe(tokens: &Tokens, span: Span, message: &str) -> String {
    let at = tokens.sources.position(span);
    let line: String = at.text.chars().take(200).collect();
    format!("{}:{}:{}: {message}\n{line}", at.name, at.line, at.column)
}

/// Parses units that are linked together. Call it on a large stack.
pub fn parse_units(units: &[Unit]) -> Result<Program, String> {
    let mut tokens = Tokens::default();
    units.iter().try_for_each(|unit| unit.add_to(&mut tokens))?;
    clsan_lang::parse(tokens, units[0].clang().pointer_size)
        .map_err(|failure| describe(&failure.1, failure.0.span, &failure.0.message))
}

/// The same, where any diagnostic is a failure.
pub fn parse_cleanly(units: &[Unit]) -> Result<Program, String> {
    let program = parse_units(units)?;
    let first = program.diagnostics.iter().take(5);
    let lines: Vec<_> = first.map(|d| describe(&program.tokens, d.span, &d.message)).collect();
    if lines.is_empty() { Ok(program) } else { Err(lines.join("\n")) }
}
