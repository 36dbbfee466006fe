//! The front end and the instrumenter of clsan, for OpenCL C source. They need no driver.
//!
//! ```
//! use clsan_source::{Severity, Source};
//!
//! let source = Source::new("pack.cl", "kernel void pack(global uint *p) { *p = mad24(*p, N, *p); }");
//! let diagnostics = source.clone().options("-D N=256").check()?;
//! assert_eq!((diagnostics[0].kind, diagnostics[0].severity), ("ambiguous-call", Severity::Error));
//! assert_eq!(diagnostics[0].help.as_deref(), Some("write `256u` for `256`"));
//!
//! let mended = source.options("-D N=256u");
//! assert!(mended.check()?.is_empty());
//! assert_eq!(mended.kernels()?[0].parameters[0].declaration, "__global uint *p");
//! assert!(mended.instrument()?.text.contains("__clsan_log"));
//! # Ok::<(), clsan_source::Error>(())
//! ```
//!
//! The language is OpenCL C 1.2 unless the options say otherwise, for a device with 64-bit pointers
//! and the common extensions. No input causes a panic, and nothing is printed. Each call works on a
//! thread of its own, so the caller's stack may be small.
//!
//! This crate follows semantic versioning. The wording of messages and the text of instrumented
//! source are no part of that, and later releases may find more.

#![forbid(unsafe_code)]
#![deny(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod results;

use std::collections::BTreeMap;
use std::sync::Arc;

use clsan_lang::{BuildOptions, Environment, Input, Span};
use clsan_lint::Checked;
use clsan_lint::layout::Layout;
use clsan_report::{Finding, Kind};

pub use self::results::{
    Diagnostic, Error, Instrumented, Kernel, Member, Parameter, Record, Severity,
};

/// One program's text, with all that is needed to read it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: Arc<[u8]>,
    options: String,
    headers: BTreeMap<String, Arc<[u8]>>,
    reads_files: bool,
}

impl Source {
    /// `name` is what diagnostics call the text. It need not be a file's.
    pub fn new(name: impl Into<String>, text: impl AsRef<[u8]>) -> Self {
        let (options, headers) = Default::default();
        Self { name: name.into(), text: text.as_ref().into(), options, headers, reads_files: false }
    }

    /// Sets the build options, spelled as for `clBuildProgram`: `-D`, `-I`, `-cl-std=` and so on.
    #[must_use]
    pub fn options(self, options: impl Into<String>) -> Self {
        Self { options: options.into(), ..self }
    }

    /// Adds a header that `#include` finds under `name`.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, text: impl AsRef<[u8]>) -> Self {
        self.headers.insert(name.into(), text.as_ref().into());
        self
    }

    /// Lets `#include` read any file. It then looks beside the including file, in the working folder
    /// and in the `-I` folders. Without this, no file is ever opened.
    #[must_use]
    pub fn reading_files(self) -> Self {
        Self { reads_files: true, ..self }
    }

    /// All that `clsan check` finds, in the order of the text. Suppressions are not applied.
    ///
    /// # Errors
    /// [`Error::Options`] or [`Error::Internal`]. Faults of the source are the result, and no error.
    pub fn check(&self) -> Result<Vec<Diagnostic>, Error> {
        self.read(|checked| Ok(diagnostics(checked.findings())))
    }

    /// Each kernel's parameters, and the layout of its structs.
    ///
    /// # Errors
    /// Also [`Error::Source`], if it does not compile.
    pub fn kernels(&self) -> Result<Vec<Kernel>, Error> {
        self.read(|checked| {
            let layout = Layout::of(&compiled(checked)?.program);
            Ok(layout.kernels.iter().map(|kernel| Kernel::of(kernel, &layout)).collect())
        })
    }

    /// The source with its accesses checked and contained, as `clsan instrument` prints it.
    ///
    /// # Errors
    /// Also [`Error::Source`], if it does not compile or has a construct that cannot be checked.
    pub fn instrument(&self) -> Result<Instrumented, Error> {
        self.read(|checked| {
            let program = &compiled(checked)?.program;
            let unchecked = |severity, reason: &str, span: Span| Finding {
                location: Some(checked.locate(span)),
                ..Finding::new(Kind::Unchecked, severity, reason)
            };
            let kernels: Vec<_> = program.kernels().collect();
            let twin = clsan_instrument::instrument(
                program,
                &kernels,
                Default::default(),
                &Default::default(),
            );
            let twin = twin.map_err(|refusal| {
                Error::Source(diagnostics([unchecked(
                    clsan_report::Severity::Error,
                    &refusal.reason,
                    refusal.span,
                )]))
            })?;
            let sites = twin.entries.iter().flat_map(|entry| &entry.unchecked_sites);
            let notes =
                sites.map(|site| unchecked(clsan_report::Severity::Note, &site.reason, site.span));
            Ok(Instrumented {
                unchecked: diagnostics(clsan_report::merge(notes)),
                text: twin.sources.concat(),
            })
        })
    }

    fn read<T: Send>(
        &self,
        job: impl FnOnce(&Checked) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let options = BuildOptions::parse(&self.options)
            .map_err(|error| Error::Options(error.to_string()))?;
        let input = Input { name: &self.name, source: self.text.clone(), options: &options };
        let mut world = World { source: self, options: &options };
        clsan_lang::with_large_stack(|| {
            job(&clsan_lint::check(input, &mut world, &Default::default()))
        })
        .map_err(|error| Error::Internal(error.to_string()))?
    }
}

fn diagnostics(findings: impl IntoIterator<Item = Finding>) -> Vec<Diagnostic> {
    findings.into_iter().map(Diagnostic::of).collect()
}

fn compiled(checked: &Checked) -> Result<&Checked, Error> {
    if checked.compiles() {
        Ok(checked)
    } else {
        Err(Error::Source(diagnostics(checked.findings())))
    }
}

struct World<'a> {
    source: &'a Source,
    options: &'a BuildOptions,
}

impl Environment for World<'_> {
    fn read(&mut self, path: &str) -> Option<Arc<[u8]>> {
        self.source.reads_files.then(|| clsan_lang::read_header(path))?.map(Arc::from)
    }

    fn embedded_header(&mut self, name: &str) -> Option<Arc<[u8]>> {
        self.source.headers.get(name).cloned()
    }

    fn driver_macro(&mut self, name: &str) -> Option<String> {
        clsan_lint::assumed_macro(self.options, name)
    }
}
