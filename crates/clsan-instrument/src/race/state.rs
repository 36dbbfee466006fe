//! Which accesses are tracked, and where the cells of variables lie.

use clsan_analysis::sharing::{Shared, Sharing};
use clsan_analysis::{Manner, Object as Source, Reach};
use clsan_lang::{ExprId, Program, Space, VariableId};
use rustc_hash::FxHashMap;

use super::events::{Keeper, event_keepers};
use crate::interface::{Cells, CheckKind, cell_word, unaligned_cell_bytes};
use crate::runtime::RaceFeatures;
use crate::writer::Writer;

#[derive(Default)]
pub struct Race {
    pub sharing: Sharing,
    pub has_local_cells: bool,
    /// The bytes of cells for program-scope variables, and for one group's `__local` ones.
    pub variable_cells: u64,
    pub local_cells: u64,
    pub event_keepers: Option<FxHashMap<ExprId, Keeper>>,
    /// Of the variables that have cells.
    cell_words: FxHashMap<VariableId, u64>,
}

impl Race {
    pub fn new(program: &Program, reach: &Reach, sharing: Sharing) -> Self {
        let mut race = Self { sharing, ..Self::default() };
        race.has_local_cells = race.sharing.memory.keys().any(|&memory| {
            matches!(memory, Shared::Object(object) if object.space(program) == Space::Local)
        });
        race.event_keepers = race.has_cells().then(|| event_keepers(program, reach)).flatten();
        for (id, variable) in program.variables.iter() {
            if let Some(Cells { shift, .. }) = race.cells_of(Shared::Object(Source::Variable(id))) {
                let is_local = variable.ty.space == Space::Local;
                let end = if is_local { &mut race.local_cells } else { &mut race.variable_cells };
                race.cell_words.insert(id, cell_word(*end, shift));
                *end +=
                    unaligned_cell_bytes(program.types.size_of(variable.ty).unwrap_or(0), shift);
            }
        }
        race
    }

    pub fn has_cells(&self) -> bool {
        !(self.sharing.accesses.is_empty() && self.sharing.texels.is_empty())
    }

    pub fn cells_of(&self, memory: Shared) -> Option<Cells> {
        self.sharing.memory.get(&memory).map(|&usage| usage.into())
    }

    pub fn with_variable_cells(&self, program: &Program, bounds: String, id: VariableId) -> String {
        let Some(word) = self.cell_words.get(&id) else { return bounds };
        with_cells(&bounds, program[id].ty.space == Space::Local, &format!("{word}UL"))
    }

    fn tracks(&self, manner: Manner) -> bool {
        self.sharing.accesses.values().any(|access| access.manner == manner)
    }

    pub fn tracks_copies(&self) -> bool {
        self.tracks(Manner::AsyncCopy)
    }

    /// Call it once all the checks have been entered.
    pub fn features(&self, out: &Writer) -> RaceFeatures {
        let check_of = |subject: ExprId| {
            let first = *out
                .first_checks
                .get(&subject.into())
                .filter(|_| self.sharing.accesses.contains_key(&subject))?;
            (first..out.checks.len())
                .find(|&at| matches!(out.checks[at].kind, CheckKind::Race { .. }))
        };
        let idioms = self.sharing.idioms.iter();
        RaceFeatures {
            order: self.sharing.order,
            has_copies: self.tracks_copies(),
            has_atomics: self.tracks(Manner::Atomic) || self.tracks(Manner::NarrowAtomic),
            has_narrow_atomics: self.tracks(Manner::NarrowAtomic),
            has_texels: !self.sharing.texels.is_empty(),
            idioms: idioms
                .filter_map(|&[peek, write]| Some([check_of(peek)?, check_of(write)?]))
                .collect(),
        }
    }
}

pub fn with_cells(bounds: &str, is_local: bool, word: &str) -> String {
    let (cells, space) =
        if is_local { ("local_cells", "__CLSAN_IS_LOCAL") } else { ("cells", "0") };
    format!("__clsan_with_cells({bounds}, __clsan->{cells}, {word}, {space})")
}
