//! What the targets share.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use clsan_lang::{BuildOptions, Diagnostic, Environment, Input, Tokens};

/// Every header whose name ends in `.h` is the source itself, so nothing is read from the disk.
pub struct World<'a> {
    pub source: &'a [u8],
    pub options: &'a BuildOptions,
}

impl Environment for World<'_> {
    fn read(&mut self, path: &str) -> Option<Arc<[u8]>> {
        path.ends_with(".h").then(|| self.source.into())
    }

    fn driver_macro(&mut self, name: &str) -> Option<String> {
        clsan_lint::assumed_macro(self.options, name)
    }
}

impl<'a> World<'a> {
    pub fn input(&self) -> Input<'a> {
        Input { name: "k.cl", source: self.source.into(), options: self.options }
    }

    /// An error must have a place that can be shown.
    pub fn preprocess(&mut self) -> Result<Tokens, Diagnostic> {
        let mut tokens = Tokens::default();
        let outcome = tokens.add_unit(self.input(), self);
        outcome.inspect_err(|error| _ = tokens.sources.position(error.span))?;
        Ok(tokens)
    }
}

/// The length chooses the language, so that every input is plain source.
pub fn options_for(source: &[u8]) -> BuildOptions {
    BuildOptions::parse(["-cl-std=CL1.2", "-cl-std=CL2.0"][source.len() % 2]).unwrap()
}

/// Every panic is a finding, even one that a command would catch.
pub fn on_large_stack(job: impl FnOnce() + Send) {
    clsan_lang::with_large_stack(job).unwrap();
}

/// A path in a folder of this process's own.
pub fn scratch(name: &str) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    FOLDER.path().join(name)
}
