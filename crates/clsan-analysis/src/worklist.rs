//! Reruns only the tasks that read something which has since changed.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Tasks are numbered from zero, and each first runs in that order.
pub(crate) struct Worklist<Cell> {
    pending: VecDeque<usize>,
    is_pending: Vec<bool>,
    running: usize,
    readers: FxHashMap<Cell, Vec<usize>>,
}

impl<Cell: Eq + Hash> Worklist<Cell> {
    pub fn new(tasks: usize) -> Self {
        let (pending, is_pending) = ((0..tasks).collect(), vec![true; tasks]);
        Self { pending, is_pending, running: 0, readers: FxHashMap::default() }
    }

    pub fn start_next(&mut self) -> Option<usize> {
        self.running = self.pending.pop_front()?;
        self.is_pending[self.running] = false;
        Some(self.running)
    }

    pub fn note_read(&mut self, cell: Cell) {
        let readers = self.readers.entry(cell).or_default();
        if readers.last() != Some(&self.running) {
            readers.push(self.running);
        }
    }

    /// The readers are forgotten, as each will note its reads again when it reruns.
    pub fn note_change(&mut self, cell: Cell) {
        for task in self.readers.remove(&cell).unwrap_or_default() {
            if !std::mem::replace(&mut self.is_pending[task], true) {
                self.pending.push_back(task);
            }
        }
    }
}
