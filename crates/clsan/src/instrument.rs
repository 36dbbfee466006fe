//! `clsan instrument`: the checked source of one file, made without a driver.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clsan_instrument::{Options, Tracked, Twin};
use clsan_lang::{
    BuildOptions, Diagnostic, Environment, Input, Problem, Program, Span, Tokens, with_large_stack,
};
use clsan_report::confinement::Confinement;
use clsan_report::{Kind, Location, Severity, Snippet, terminal};

use crate::output_file::{self, OutputFile};
use crate::{build_options, console, manifest};

const MOST_ERRORS: usize = 100;
const POINTER_BYTES: u64 = 8;
/// The exit status for source that has errors.
const REJECTED: u8 = 1;
/// A buffer for the launch's description is the simplest for a host, and fits every device's limits.
const HARDENED: Options = Options {
    is_hardened: true,
    avoids_bypasses: false,
    checks_arguments: true,
    has_description_buffer: true,
    has_alarm: false,
    tracked: Tracked::NONE,
    may_alias: false,
    checks_restrict: false,
    has_near_shadows: false,
};

#[derive(clap::Args)]
#[command(
    override_usage = "clsan instrument [BUILD OPTIONS] [OPTIONS] <FILE.cl>",
    after_help = build_options::HELP
)]
pub struct Arguments {
    /// The OpenCL C source
    #[arg(value_name = "FILE.cl")]
    file: PathBuf,

    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Do not trust the source: refuse what cannot be fully checked, zero local and private memory,
    /// and read headers only from the -I folders
    #[arg(long)]
    harden: bool,

    /// Write a JSON description of the kernels' extra arguments to this file [default: the -o file, ending in .json]
    #[arg(long, value_name = "FILE", requires = "harden")]
    manifest: Option<PathBuf>,

    #[command(flatten)]
    color: console::Color,
}

pub fn run(arguments: &Arguments, build_options: Vec<OsString>) -> Result<u8> {
    arguments.color.apply();
    let options = build_options::parse(build_options)?;
    let name = arguments.file.to_string_lossy();
    let source =
        clsan_lang::read_source(&arguments.file).with_context(|| format!("cannot read {name}"))?;
    let output = arguments.output.as_deref().map(OutputFile::prepare).transpose()?;

    let manifest_file = arguments.manifest_file(output.as_ref())?;

    let confinement =
        arguments.harden.then(|| Confinement::to(&options.include_folders, Path::new(".")));
    let mut files =
        Files { confinement, options: &options, paths_read: vec![arguments.file.clone()] };
    let input = Input { name: &name, source: source.into(), options: &options };
    let checks = if arguments.harden { HARDENED } else { Options::default() };
    let checked = with_large_stack(|| checked_source(input, &mut files, checks));
    let Some((twin, program)) = checked? else { return Ok(REJECTED) };

    for file in output.iter().chain(&manifest_file) {
        file.refuse_to_replace(&files.paths_read)?;
    }
    match manifest_file {
        Some(file) => file.write(manifest::of(&twin, &program, &options)?)?,
        None if arguments.harden => {
            console::remark("no manifest was written; use --manifest FILE.")
        }
        None => {}
    }
    let text = twin.sources.concat();
    match output {
        Some(output) => output.write(&text)?,
        None => output_file::print(&text)?,
    }
    Ok(0)
}

impl Arguments {
    fn manifest_file(&self, source: Option<&OutputFile>) -> Result<Option<OutputFile>> {
        let source = source.and_then(OutputFile::target).filter(|_| self.harden);
        let beside = source.as_ref().map(|source| source.with_extension("json"));
        let file =
            self.manifest.clone().or(beside).as_deref().map(OutputFile::prepare).transpose()?;
        let is_shared = source.is_some() && source == file.as_ref().and_then(OutputFile::target);
        ensure!(!is_shared, "the source and the manifest would be the same file; use --manifest");
        Ok(file)
    }
}

/// Prints what is wrong with the source or left unchecked in it. `None` after an error.
fn checked_source(
    input: Input,
    files: &mut dyn Environment,
    options: Options,
) -> Option<(Twin, Program)> {
    let name = input.name;
    let mut tokens = Tokens::default();
    tokens.add_unit(input, files).map_err(|error| print_error(&tokens, &error)).ok()?;
    let program = clsan_lang::parse(tokens, POINTER_BYTES)
        .map_err(|failure| print_error(&failure.1, &failure.0))
        .ok()?;
    let tokens = &program.tokens;

    let errors: Vec<_> =
        program.diagnostics.iter().filter(|d| d.problem != Problem::UnknownFunction).collect();
    if !errors.is_empty() {
        errors.iter().take(MOST_ERRORS).for_each(|error| print_error(tokens, error));
        if errors.len() > MOST_ERRORS {
            console::remark(&format!("there are {} errors in all.", errors.len()));
        }
        return None;
    }

    let kernels: Vec<_> = program.kernels().collect();
    if kernels.is_empty() {
        console::remark(&format!("{name} defines no kernel, so there is nothing to check."));
    }
    let unchecked = Kind::Unchecked.name();
    let twin = clsan_instrument::instrument(&program, &kernels, options, &Default::default())
        .map_err(|refusal| print(tokens, Severity::Error, unchecked, &refusal.reason, refusal.span))
        .ok()?;

    // Kernels that share a helper share its sites.
    let mut sites: Vec<_> = twin.entries.iter().flat_map(|entry| &entry.unchecked_sites).collect();
    sites.sort_by_key(|&site| (site.span.start, &site.reason));
    sites.dedup_by_key(|site| (site.span.start, site.reason.clone()));
    for site in sites {
        print(tokens, Severity::Note, unchecked, &site.reason, site.span);
    }
    Some((twin, program))
}

fn print_error(tokens: &Tokens, error: &Diagnostic) {
    let id = match error.problem {
        Problem::Syntax | Problem::Fatal => "syntax",
        Problem::Type | Problem::Undeclared | Problem::UnknownFunction => "type-error",
        Problem::AddressSpace => "address-space-mismatch",
        Problem::AmbiguousCall => "ambiguous-call",
    };
    print(tokens, Severity::Error, id, &error.message, error.span);
}

fn print(tokens: &Tokens, severity: Severity, id: &str, message: &str, span: Span) {
    let position = tokens.sources.position(span);
    let location = Location {
        file: position.name,
        line: position.line,
        column: position.column,
        snippet: Some(Snippet::new(position.text, position.highlight)),
    };
    console::rendered(&(terminal::diagnostic(severity, id, message, &location) + "\n"));
}

/// Headers from disk, and the macros of a compiler that has nothing beyond the standard.
pub struct Files<'a> {
    pub options: &'a BuildOptions,
    /// With one, no header is found outside the `-I` folders, whether it exists or not.
    pub confinement: Option<Confinement>,
    pub paths_read: Vec<PathBuf>,
}

impl Environment for Files<'_> {
    fn read(&mut self, path: &str) -> Option<Arc<[u8]>> {
        let path = match &self.confinement {
            Some(confinement) => {
                confinement.admit(path.as_ref()).filter(|it| it.to_str().is_some())?
            }
            None => path.into(),
        };
        let bytes = clsan_lang::read_source(&path).ok()?;
        self.paths_read.push(path);
        Some(bytes.into())
    }

    fn driver_macro(&mut self, name: &str) -> Option<String> {
        self.options.standard_macro(name)
    }
}
