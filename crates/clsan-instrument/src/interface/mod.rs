//! What the host and a twin exchange, and the tables that give it its meaning.

pub mod births;
pub mod buffer_marks;
pub mod checks;
pub mod launch;
pub mod log;
pub mod marks;
pub mod object_word;
pub mod options;
pub mod parameter;
pub mod partner;
pub mod shadow;
pub mod twin;

pub(crate) use checks::{Check, CheckKind, Element, Object, ObjectKind, Refusal, UncheckedSite};
pub(crate) use checks::{Verdict, refuse};
pub(crate) use launch::ALLOCATION_UNIT;
pub(crate) use log::LogLayout;
pub(crate) use marks::Slices;
pub(crate) use options::Options;
pub(crate) use parameter::{Cells, Parameter, ParameterKind, parameters};
pub(crate) use shadow::{cell_word, mark_bytes, unaligned_cell_bytes};
pub(crate) use twin::{Entry, HEADER_WORDS, Shadows, Twin};
