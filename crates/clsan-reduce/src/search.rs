//! Runs the passes in rounds, until a whole round gains nothing.
//!
//! Candidates are judged in parallel, on the guess that those before them fail. The first in order
//! that holds is taken, so the result does not depend on the number of jobs.

use std::ops::Range;
use std::{io, thread};

use clsan_capture::Capture;
use clsan_lang::with_large_stack;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::Pass;
use crate::passes::{Changes, SCHEDULE};
use crate::specimen::{Form, Specimen};

pub trait Judge: Sync {
    /// What shows that the condition holds.
    type Evidence: Send;

    /// Called from several threads at once.
    fn holds_for(&self, candidate: &Capture) -> Option<Self::Evidence>;

    /// Only the passes on text apply, until what is left can be parsed.
    fn lacks_tree(&self, _reason: &str) {}

    fn began(&self, _pass: Pass) {}

    fn improved(&self, _best: &Capture, _evidence: Self::Evidence) {}

    /// Once this is true, no verdict counts, not even one that was under way.
    fn has_stopped(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub passes: &'a [Pass],
    pub jobs: usize,
}

/// The condition must hold for `start`, which has no recorded outputs. Fails only for an internal error.
pub fn reduce(start: Capture, settings: Settings, judge: &impl Judge) -> io::Result<Capture> {
    with_large_stack(|| {
        let best = Specimen::new(start, Form::Written);
        let mut search = Search { best, rejected: Mutex::default(), jobs: settings.jobs, judge };
        search.run(Pass::Preprocess)?;
        if search.best.tree().is_none() && !judge.has_stopped() {
            judge.lacks_tree(&search.best.why_not_parsed());
        }
        let is_chosen = |pass: &&Pass| **pass == Pass::Preprocess || settings.passes.contains(pass);
        loop {
            let before = search.best.size;
            SCHEDULE.iter().filter(is_chosen).try_for_each(|&pass| search.run(pass))?;
            if search.best.size == before || judge.has_stopped() {
                return Ok(search.best.capture);
            }
        }
    })?
}

struct Search<'a, J> {
    best: Specimen,
    rejected: Mutex<FxHashSet<u64>>,
    jobs: usize,
    judge: &'a J,
}

/// Which changes to try together.
#[derive(Clone, Copy)]
struct Chunk {
    start: usize,
    length: usize,
}

impl Chunk {
    /// This one and those after it, down to the last single change.
    fn onwards(self, count: usize) -> impl Iterator<Item = Self> + Send {
        let settle = move |chunk: Self| match chunk.length {
            _ if chunk.start < count => Some(chunk),
            _ if count == 0 => None,
            ..=1 => None,
            // Pairs seldom save a test.
            2..=4 => Some(Self { start: 0, length: 1 }),
            length => Some(Self { start: 0, length: length.min(count).div_ceil(2) }),
        };
        std::iter::successors(settle(self), move |&chunk| {
            settle(Self { start: chunk.start + chunk.length, ..chunk })
        })
    }

    fn range(self, count: usize) -> Range<usize> {
        self.start..count.min(self.start + self.length)
    }
}

impl<J: Judge> Search<'_, J> {
    fn run(&mut self, pass: Pass) -> io::Result<()> {
        self.judge.began(pass);
        let (mut level, mut resume) = (0, None);
        let mut levels = pass.changes(&self.best);
        while let Some(changes) = levels.get(level).filter(|_| !self.judge.has_stopped()) {
            let whole = Chunk { start: 0, length: changes.most_at_once() };
            match self.first_that_holds(changes, resume.unwrap_or(whole))? {
                Some((chunk, specimen, evidence)) => {
                    self.judge.improved(&specimen.capture, evidence);
                    // The changes that were made are gone, and the next ones are in their place.
                    (self.best, resume) = (specimen, Some(chunk));
                    levels = pass.changes(&self.best);
                }
                None => (level, resume) = (level + 1, None),
            }
        }
        Ok(())
    }

    fn first_that_holds(
        &self,
        changes: &Changes,
        from: Chunk,
    ) -> io::Result<Option<(Chunk, Specimen, J::Evidence)>> {
        let (chunks, found) =
            (Mutex::new(from.onwards(changes.len()).enumerate()), Mutex::new(Vec::new()));
        let next = || {
            let is_wanted = found.lock().is_empty() && !self.judge.has_stopped();
            is_wanted.then(|| chunks.lock().next()).flatten()
        };
        let work = || {
            while let Some((order, chunk)) = next() {
                let candidate = changes.make(&self.best, chunk.range(changes.len()));
                if let Some((specimen, evidence)) = candidate.and_then(|it| self.judged(it)) {
                    found.lock().push((order, (chunk, specimen, evidence)));
                }
            }
        };
        thread::scope(|scope| {
            let start = |_| thread::Builder::new().spawn_scoped(scope, || with_large_stack(work));
            let workers: Vec<_> =
                (0..self.jobs.clamp(1, 2 * changes.len() + 1)).map(start).collect();
            let lost = |_| io::Error::other("internal error: a worker was lost");
            workers.into_iter().try_for_each(|worker| worker?.join().map_err(lost)?)
        })?;
        let first = found.into_inner().into_iter().min_by_key(|&(order, _)| order);
        Ok(first.filter(|_| !self.judge.has_stopped()).map(|(_, found)| found))
    }

    fn judged(&self, candidate: Specimen) -> Option<(Specimen, J::Evidence)> {
        let fingerprint = (candidate.size < self.best.size).then(|| candidate.fingerprint())?;
        if self.rejected.lock().contains(&fingerprint) {
            return None;
        }
        let evidence = self.judge.holds_for(&candidate.capture);
        self.rejected.lock().extend(evidence.is_none().then_some(fingerprint));
        Some((candidate, evidence?))
    }
}
