//! Lets a launch that was checked and clean speak for later ones that are like it.

use std::ops::Range;
use std::sync::Arc;

use clsan_cl::{Api, Owned};
use clsan_instrument::{Luck, Ranges};
use clsan_prove::{Launch, Proof};

use super::bindings::Bound;
use super::steering_data::SteeringData;
use crate::base::Device;
use crate::objects::{Editions, Extent};
use crate::proof::{Fills, Likeness, Lookup, Plan, Relief};
use crate::shadow::{Imprint, InOrderQueue, Lease};

/// No built-in type is aligned to more.
const LARGEST_ALIGNMENT: u64 = 128;

/// What earlier launches say of one.
#[derive(Clone, Default)]
pub struct Standing {
    pub settled: Option<(Arc<Relief>, Fills)>,
    /// What it would settle if it is clean.
    pub candidacy: Option<Arc<Candidacy>>,
}

pub struct Candidacy {
    plan: Arc<Plan>,
    /// The best first, each with the unwritten bytes of the arguments that it fills.
    reliefs: Vec<(Arc<Relief>, Likeness, Vec<Ranges>)>,
    /// From before the data that some of them rest on was looked at.
    editions_ended: Option<u64>,
}

/// How each argument is aligned, and where it starts in those that it overlaps.
fn geometry(extents: &[Extent]) -> Vec<(usize, usize, u64)> {
    let spans = || {
        extents.iter().enumerate().filter_map(|(index, extent)| match *extent {
            Extent::Span { whole, start, end } => Some((index, whole, start..end)),
            Extent::Nowhere | Extent::Anywhere => None,
        })
    };
    let mut facts = Vec::new();
    for (index, whole, Range { start, end }) in spans() {
        facts.push((index, index, start % LARGEST_ALIGNMENT));
        let overlapping = spans()
            .take_while(|it| it.0 < index)
            .filter(|it| it.1 == whole && it.2.start < end && start < it.2.end);
        facts.extend(
            overlapping.map(|(other, _, bytes)| (index, other, start.wrapping_sub(bytes.start))),
        );
    }
    facts
}

impl Standing {
    /// While an earlier twin is filling its input, a launch can still speak for those that find that
    /// written. `later` gives their proof.
    pub fn of(
        plan: &Arc<Plan>,
        proof: &Arc<Proof>,
        launch: &Launch,
        bound: &Bound,
        data: &SteeringData,
        later: impl FnOnce() -> Option<Arc<Proof>>,
    ) -> Self {
        let own = Self::exactly(plan, proof, launch, bound, data);
        if own.settled.is_some() || own.candidacy.is_some() {
            return own;
        }
        let later = later().filter(|later| !later.is_complete() && later.proves_as_much_as(proof));
        Self {
            settled: None,
            candidacy: later.and_then(|it| Self::exactly(plan, &it, launch, bound, data).candidacy),
        }
    }

    fn exactly(
        plan: &Arc<Plan>,
        proof: &Arc<Proof>,
        launch: &Launch,
        bound: &Bound,
        data: &SteeringData,
    ) -> Self {
        let (mut settled, mut reliefs) = (None, Vec::<(Arc<Relief>, Likeness, _)>::new());
        for relief in plan.reliefs(proof).iter().filter(|relief| plan.can_describe(relief, launch))
        {
            let unwritten = |&index: &usize| {
                bound.pieces[index]
                    .as_ref()
                    .map_or(Some(Ranges::default()), |it| it.exactly_unwritten())
            };
            let Some(unwritten) = relief.filled.iter().map(unwritten).collect::<Option<Vec<_>>>()
            else {
                if relief.steering.is_empty() { break } else { continue }
            };
            let Some(steering) = data.of(&relief.steering) else { continue };
            let likeness = relief.likeness((
                relief.clearance.essence(launch),
                geometry(&bound.extents),
                &unwritten,
                steering,
            ));
            match plan.settlements.find(likeness) {
                // Only a launch with all its checks can settle more.
                Lookup::Settled(_) if reliefs.iter().any(|it| it.1.rests_on_data) => break,
                Lookup::Settled(fills) if fills.len() == unwritten.len() => {
                    let work_items = launch.range.work_items();
                    let is_used =
                        relief.rest.is_complete() || plan.settlements.is_worth_a_twin(work_items);
                    (settled, reliefs) = (is_used.then(|| (relief.clone(), fills)), Vec::new());
                    break;
                }
                Lookup::Open => reliefs.push((relief.clone(), likeness, unwritten)),
                _ => {}
            }
        }
        Self {
            settled,
            candidacy: (!reliefs.is_empty()).then(|| {
                Candidacy { plan: plan.clone(), reliefs, editions_ended: data.editions_ended() }
                    .into()
            }),
        }
    }

    /// For some arguments, the unwritten bytes that the launch is known to write.
    pub fn fills(&self) -> impl Iterator<Item = (usize, Ranges)> {
        self.settled
            .iter()
            .flat_map(|(relief, fills)| relief.filled.iter().copied().zip(fills.iter().cloned()))
    }
}

/// A launch that will settle something if it is clean.
pub struct Trial {
    candidacy: Arc<Candidacy>,
    /// The launch's own. One that the driver has failed leaves a clean log too.
    event: Arc<Owned>,
    /// Each with the index of its argument.
    imprints: Vec<(usize, Imprint)>,
    /// The arguments that it only reads, and that needed no marks.
    tails: Vec<usize>,
    /// No other thread has written to a buffer between the look at its data and the enqueue.
    had_its_data: bool,
}

impl Trial {
    /// Call it right after the enqueue. Each lease comes with the index of its argument.
    pub fn begin(
        candidacy: &Arc<Candidacy>,
        event: Arc<Owned>,
        leases: &[(usize, Lease)],
        tails: Vec<usize>,
        device: &Device,
        queue: Option<InOrderQueue>,
        editions: &Editions,
    ) -> Self {
        let is_wanted =
            |index| candidacy.reliefs.iter().any(|(relief, ..)| relief.filled.contains(index));
        let wanted = leases.iter().filter(|(index, _)| is_wanted(index));
        let imprints =
            wanted.filter_map(|(index, lease)| Some((*index, lease.imprint(device, queue)?)));
        let had_its_data = candidacy.editions_ended == Some(editions.ended());
        Self {
            candidacy: candidacy.clone(),
            event,
            imprints: imprints.collect(),
            tails,
            had_its_data,
        }
    }

    /// For a launch that was checked in full and clean.
    pub fn settle(self, api: Api, luck: Luck) {
        if !matches!(api.event_status(self.event.handle()), Ok(0..)) {
            return;
        }
        self.settle_best(luck, false);
        if self.had_its_data {
            self.settle_best(luck, true);
        }
    }

    fn settle_best(&self, luck: Luck, rests_on_data: bool) -> Option<()> {
        let Candidacy { plan, reliefs, .. } = &*self.candidacy;
        let best = reliefs.iter().find(|(relief, likeness, _)| {
            likeness.rests_on_data == rests_on_data && relief.clearance.holds_despite(luck)
        });
        let (relief, likeness, unwritten) =
            best.filter(|(_, likeness, _)| !plan.settlements.has(*likeness))?;
        let filled = |(index, before): (&usize, &Ranges)| match before.is_empty()
            || self.tails.contains(index)
        {
            true => Some(Ranges::default()),
            false => self.imprints.iter().find(|(argument, _)| argument == index)?.1.filled(before),
        };
        plan.settlements.add(
            *likeness,
            relief.filled.iter().zip(unwritten).map(filled).collect::<Option<_>>()?,
        );
        Some(())
    }
}
