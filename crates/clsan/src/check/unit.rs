//! Checks one file with its headers.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clsan_lang::{Environment, Input, Tokens, read_source, with_large_stack};
use clsan_lint::layout::{self, Layout};
use clsan_report::{Finding, paths};

use super::Target;

pub struct Checked {
    pub findings: Vec<Finding>,
    /// Canonical paths.
    pub headers: Vec<PathBuf>,
    /// Only of a file that compiles, since an error may have cost a struct a member.
    pub layout: Option<String>,
}

pub fn check(path: &Path, target: &Target, wants_layout: bool) -> Result<Checked> {
    let name = paths::name_of(path);
    let source: Arc<[u8]> =
        read_source(path).with_context(|| format!("cannot read {name}"))?.into();
    let job = || loop {
        let (headers, assumed, mentioned, unreadable) = Default::default();
        let mut world = World { target, headers, assumed, mentioned, unreadable };
        let (mut tokens, input) = (
            Tokens::default(),
            Input { name: &name, source: source.clone(), options: &target.options },
        );
        let errors = tokens.add_unit_despite_errors(input, &mut world);
        if !world.assumed.is_empty() {
            target.ask(world.assumed.iter().chain(&world.mentioned).map(String::as_str))?;
            if world.assumed.iter().any(|name| target.known_macro(name).flatten().is_some()) {
                continue;
            }
        }
        world.unreadable.map_or(Ok(()), Err)?;
        let checked = clsan_lint::check_tokens(tokens, &errors, &target.device);
        let program = &checked.program;
        let layout = (wants_layout && checked.compiles())
            .then(|| layout::header(&name, program, &Layout::of(program)));
        return Ok(Checked { findings: checked.findings(), headers: world.headers, layout });
    };
    with_large_stack(job).with_context(|| format!("cannot check {name}"))?
}

/// Takes each macro that the driver has not been asked about for undefined, and remembers that.
struct World<'a> {
    target: &'a Target,
    headers: Vec<PathBuf>,
    assumed: BTreeSet<String>,
    mentioned: BTreeSet<String>,
    /// A header that is there, and must not pass for missing.
    unreadable: Option<anyhow::Error>,
}

impl Environment for World<'_> {
    fn read(&mut self, path: &str) -> Option<Arc<[u8]>> {
        let file = &paths::path_of(path);
        fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        self.headers.extend(fs::canonicalize(file).ok());
        let bytes = read_source(file).map(Arc::from).with_context(|| format!("cannot read {path}"));
        bytes.map_err(|error| self.unreadable = Some(error)).ok()
    }

    fn driver_macro(&mut self, name: &str) -> Option<String> {
        self.target.known_macro(name).unwrap_or_else(|| {
            self.assumed.insert(name.to_owned());
            None
        })
    }

    fn may_ask_later(&mut self, name: &str) {
        self.mentioned.insert(name.to_owned());
    }
}
