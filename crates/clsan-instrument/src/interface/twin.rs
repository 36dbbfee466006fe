//! What instrumenting produces.

use clsan_analysis::steering::Luck;
use clsan_lang::builtins::Grouping;
use clsan_lang::{Kind, Program, Space, Span, Storage};

use super::births::Birth;
use super::checks::{Check, CheckKind, Object, UncheckedSite};
use super::log::{Fault, LogLayout};
use super::options::Options;
use super::parameter::{Cells, Parameter};

pub struct Twin {
    pub options: Options,
    /// One for each unit of the program.
    pub sources: Vec<String>,
    pub entries: Vec<Entry>,
    pub checks: Vec<Check>,
    pub objects: Vec<Object>,
    /// The operands that may be unset when they are computed with.
    pub computations: Vec<Span>,
    pub births: Vec<Birth>,
    /// Kernels take a third hidden argument: an [`crate::allocation_table`], or NULL.
    pub searches_allocations: bool,
    pub shadows: Shadows,
}

impl Twin {
    pub fn log_layout(&self) -> LogLayout {
        LogLayout { checks: self.checks.len() as u32 }
    }
}

/// A kernel of the twin. After its own parameters it takes the log and the launch description.
pub struct Entry {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub unchecked_sites: Vec<UncheckedSite>,
    /// About how much private memory each work-item has.
    pub private_bytes: u64,
    /// How much more it has if the twin is not optimized.
    pub draft_bytes: u64,
    pub has_barriers: bool,
    pub grouping: Grouping,
}

/// How many words the shadows add to a launch's description before those of the parameters.
pub const HEADER_WORDS: usize = 9;

/// The shadows that a twin needs whatever the launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shadows {
    pub has_cells: bool,
    /// Of any value or memory.
    pub has_marks: bool,
    pub has_local_marks: bool,
    /// It has shadows of `__local` memory, and keeps them there.
    pub are_near: bool,
    /// It may store unset values to buffers.
    pub publishes_unset: bool,
    pub(crate) is_described: bool,
    /// It keeps a ledger of releases and acquires.
    pub(crate) has_ledger: bool,
    pub(crate) variable_cells: u64,
    pub(crate) local_cells: u64,
    pub(crate) local_marks: u64,
    pub(crate) allocations: Option<Cells>,
}

impl Shadows {
    /// Whether a kernel takes the marks of `__local` memory, or near shadows.
    pub fn has_local_argument(&self) -> bool {
        self.has_local_marks || self.are_near
    }

    /// How many words of a launch's description are theirs.
    pub(crate) fn words(&self, parameters: &[Parameter]) -> usize {
        if self.is_described {
            HEADER_WORDS + parameters.iter().map(Parameter::shadow_words).sum::<usize>()
        } else {
            0
        }
    }
}

/// `None` if one of them is a real fault.
pub fn luck_in(twin: &Twin, faults: &[Fault]) -> Option<Luck> {
    faults.iter().try_fold(Luck::default(), |luck, fault| {
        match twin.checks.get(fault.check)?.kind {
            CheckKind::StoresAgreed => Some(Luck { stores_agreed: true, ..luck }),
            CheckKind::UnsetWasRead => Some(Luck { unset_was_read: true, ..luck }),
            CheckKind::HandedOver => Some(luck),
            _ => None,
        }
    })
}

/// One of a twin's sources, with these attributes on each of its kernels.
pub fn with_kernel_attributes(source: &str, attributes: &[String]) -> String {
    match attributes {
        [] => source.to_owned(),
        _ => format!("#define __CLSAN_KERNEL __attribute__(({}))\n{source}", attributes.join(", ")),
    }
}

/// Whether the program has state that outlives a launch. Each build has its own copy of that, so
/// one twin must then serve all of its kernels and launches.
pub fn has_mutable_globals(program: &Program) -> bool {
    program.variables.values().any(|variable| {
        matches!(variable.storage, Storage::ProgramScope | Storage::Static)
            && variable.ty.space == Space::Global
            && !variable.ty.is_const
            && !matches!(program.types.kind(variable.ty), Kind::Unknown)
    })
}
