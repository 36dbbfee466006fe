use crate::Span;

/// Something wrong with the source.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub problem: Problem,
    pub message: String,
    pub span: Span,
    /// A change that would mend it.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(problem: Problem, span: Span, message: impl Into<String>) -> Self {
        Self { problem, message: message.into(), span, help: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The text is broken, and the tree lacks a part.
    Syntax,
    /// Nothing after it can be read, as when a header is missing.
    Fatal,
    /// The tree is whole, but standard OpenCL C forbids this. A driver may be more lenient.
    Type,
    AddressSpace,
    /// A name that nothing declares. A driver may know it.
    Undeclared,
    /// A call of a function that nothing declares: taken for a vendor's builtin.
    UnknownFunction,
    /// A call that fits several of the program's overloads equally well.
    AmbiguousCall,
}

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

pub(crate) fn syntax_error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(Problem::Syntax, span, message))
}

pub(crate) fn fatal_error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(Problem::Fatal, span, message))
}
