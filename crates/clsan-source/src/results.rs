//! What the library gives back. These types are apart from clsan's own, so that only a change here
//! changes them.

use std::fmt;

use clsan_lint::layout::{self, Layout, Passing};
use clsan_report::{Finding, printable};

/// Why there is no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The build options are faulty, as this sentence says.
    Options(String),
    /// The source is faulty. At least one of these is an error.
    Source(Vec<Diagnostic>),
    /// A thread could not be started, or clsan has a bug.
    Internal(String),
}

/// Something about one place in the source. It displays as `file:line:column: error[kind]: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// As `clsan explain` takes it, such as `type-error`.
    pub kind: &'static str,
    /// How much it weighs.
    pub severity: Severity,
    /// One line.
    pub message: String,
    /// Further facts, such as the candidates of an ambiguous call.
    pub notes: Vec<String>,
    /// A change that would mend it.
    pub help: Option<String>,
    /// The name of the source, or of a header.
    pub file: String,
    /// From 1. Inside a macro, that of the macro's use.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
}

/// How much a [`Diagnostic`] weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// A compiler refuses it, or it goes wrong whenever it is reached.
    Error,
    /// It may well work, but not everywhere.
    Warning,
    /// It could not be checked.
    Note,
}

/// A kernel, as its host needs to know it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// For `clCreateKernel`.
    pub name: String,
    /// In order.
    pub parameters: Vec<Parameter>,
    /// The structs and unions that its parameters are, hold or point to.
    pub records: Vec<Record>,
}

/// One parameter of a [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Empty if it has none.
    pub name: String,
    /// Such as `__global const float *in`.
    pub declaration: String,
    /// In bytes, of one that is passed by value. `None` for a pointer, an image and the like.
    pub size: Option<u64>,
}

/// The layout of a struct or a union, in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// Its typedef, or else such as `struct body`.
    pub name: String,
    /// Padding included.
    pub size: u64,
    /// A power of two.
    pub alignment: u64,
    /// In order.
    pub members: Vec<Member>,
}

/// One member of a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    /// Such as `float3`, `int [4]` or the name of a [`Record`].
    pub type_name: String,
    /// From the start of the record.
    pub offset: u64,
    /// A vector of three lanes is as large as one of four.
    pub size: u64,
}

/// Checked source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instrumented {
    /// OpenCL C that needs no header and no `-D`. Its kernels take clsan's own arguments after theirs.
    pub text: String,
    /// A note for each place that it leaves unchecked.
    pub unchecked: Vec<Diagnostic>,
}

impl Diagnostic {
    pub(crate) fn of(finding: Finding) -> Self {
        let (file, line, column) =
            finding.location.map(|at| (at.file, at.line, at.column)).unwrap_or_default();
        let severity = match finding.severity {
            clsan_report::Severity::Error => Severity::Error,
            clsan_report::Severity::Warning => Severity::Warning,
            clsan_report::Severity::Note => Severity::Note,
        };
        let notes = finding.label.into_iter().chain(finding.notes).collect();
        let Finding { kind, message, help, .. } = finding;
        Self { kind: kind.name(), severity, message, notes, help, file, line, column }
    }
}

impl Kernel {
    pub(crate) fn of(kernel: &layout::Kernel, layout: &Layout) -> Self {
        let parameter = |parameter: &layout::Parameter| Parameter {
            name: parameter.name.clone(),
            declaration: parameter.declaration.clone(),
            size: match parameter.passing {
                Passing::Value(size) => size,
                Passing::Handle(_) | Passing::LocalMemory => None,
            },
        };
        let member =
            |layout::Member { name, type_name, offset, size, .. }: &layout::Member| Member {
                name: name.clone(),
                type_name: type_name.clone(),
                offset: *offset,
                size: *size,
            };
        let record = |record: &layout::Record| Record {
            name: record.name.clone(),
            size: record.size,
            alignment: record.alignment,
            members: record.members.iter().map(member).collect(),
        };
        Self {
            name: kernel.name.clone(),
            parameters: kernel.parameters.iter().map(parameter).collect(),
            records: layout.records_of(kernel).map(record).collect(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { kind, message, file, line, column, .. } = self;
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        out.write_str(&printable(&format!("{file}:{line}:{column}: {severity}[{kind}]: {message}")))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Options(reason) | Self::Internal(reason) => out.write_str(reason),
            Self::Source(diagnostics) => {
                let lines: Vec<_> = diagnostics.iter().map(Diagnostic::to_string).collect();
                out.write_str(&lines.join("\n"))
            }
        }
    }
}

impl std::error::Error for Error {}
