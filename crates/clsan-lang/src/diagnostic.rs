use crate::Span;

/// Something wrong with the source.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub problem: Problem,
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Preprocessing or parsing cannot go on.
    Syntax,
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
    Err(Diagnostic { problem: Problem::Syntax, message: message.into(), span })
}
