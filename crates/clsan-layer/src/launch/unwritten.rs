//! What the unwritten bytes of a launch's arguments ask of it.

use std::sync::Arc;

use clsan_instrument::Ranges;
use clsan_prove::{Launch, Needs, Proof};

use crate::proof::Plan;
use crate::shadow::{InOrderQueue, Piece};

/// As the latest launch found them.
#[derive(Default)]
pub struct Unwritten {
    /// For each argument, those that may be unwritten.
    bytes: Vec<Ranges>,
    pub fills: Fills,
}

/// For some arguments, the unwritten bytes that a launch writes with no twin to note it.
#[derive(Clone, Default)]
pub struct Fills(Vec<(usize, Ranges)>);

impl Fills {
    pub fn with(&self, more: impl IntoIterator<Item = (usize, Ranges)>) -> Self {
        Self(self.0.iter().cloned().chain(more).filter(|(_, bytes)| !bytes.is_empty()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Call it once the driver has taken the launch.
    pub fn note(&self, pieces: &[Option<Piece>], queue: Option<InOrderQueue>) {
        for (index, bytes) in &self.0 {
            pieces[*index]
                .iter()
                .for_each(|piece| piece.write(bytes.parts().iter().cloned(), queue));
        }
    }
}

fn needs_of(plan: &Plan, proof: &Proof, launch: &Launch, unwritten: &[Ranges]) -> Needs {
    match proof.obstacle.is_some() || unwritten.iter().all(Ranges::is_empty) {
        true => Needs::default(),
        false => Needs::of(proof, &plan.footprints(launch), unwritten),
    }
}

impl Unwritten {
    /// Tells whether anything has changed.
    pub fn update(&mut self, pieces: &[Option<Piece>]) -> bool {
        self.bytes.resize(pieces.len(), Ranges::default());
        let mut has_changed = false;
        for (own, piece) in self.bytes.iter_mut().zip(pieces) {
            let now = piece.as_ref().map(Piece::possibly_unwritten).unwrap_or_default();
            has_changed |= std::mem::replace(own, now) != *own;
        }
        has_changed
    }

    pub fn arguments(&self) -> impl Iterator<Item = usize> {
        (0..self.bytes.len()).filter(|&index| !self.bytes[index].is_empty())
    }

    /// Works out `fills`, and adds to a proof the arguments that a twin must follow.
    pub fn judge(
        &mut self,
        plan: &Plan,
        proof: &Arc<Proof>,
        launch: &Launch,
        pieces: &[Option<Piece>],
    ) -> Arc<Proof> {
        let Needs { mut tracked, mut fills } = needs_of(plan, proof, launch, &self.bytes);
        let is_dear = |(index, bytes): &mut (usize, Ranges)| {
            pieces[*index].as_ref().is_some_and(|piece| !piece.can_note_cheaply(bytes))
        };
        tracked.extend(fills.extract_if(.., is_dear).map(|(index, _)| index));
        self.fills = Fills(fills);
        plan.with_tracked(proof, &tracked)
    }

    /// The same proof once the twins that are filling some of the arguments have ended, if any are.
    pub fn once_filled(
        &self,
        plan: &Plan,
        proof: &Arc<Proof>,
        launch: &Launch,
        pieces: &[Option<Piece>],
    ) -> Option<Arc<Proof>> {
        self.arguments().next()?;
        let later = |(bytes, piece): (&Ranges, &Option<Piece>)| match piece
            .as_ref()
            .is_some_and(Piece::has_marks)
        {
            true => Ranges::default(),
            false => bytes.clone(),
        };
        let later: Vec<_> = self.bytes.iter().zip(pieces).map(later).collect();
        (later != self.bytes)
            .then(|| plan.with_tracked(proof, &needs_of(plan, proof, launch, &later).tracked))
    }
}
