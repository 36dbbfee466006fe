//! What decides the outcome at each site.
//!
//! A site that no data steers does the same in every launch that has the same NDRange, the same shape
//! of memory, and the same values for the arguments that do steer it. One checked launch then speaks
//! for all of them. A buffer that the kernel only reads counts as such an argument, and not as data.

mod graph;
mod walk;
mod written;

use clsan_lang::{FunctionId, Program, Space};
use rustc_hash::FxHashMap;

pub use self::graph::Inputs;
use self::walk::{Subject, Walk};
pub use self::written::written_arguments;
use crate::images::image_accesses;
use crate::sharing::{Order, has_first_guesses};
use crate::unset::{Lapses, unset_sites};
use crate::{Object, Origins, Reach, Site, Tracked};

/// What a clean launch has shown, beside that it was clean, which may be different with other data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Luck {
    /// Work-items stored to one place with nothing to order them, and their values were the same.
    pub stores_agreed: bool,
    /// Something unset was read or something undefined was computed, and did no harm.
    pub unset_was_read: bool,
}

#[derive(Default)]
pub struct Steering(FxHashMap<Site, Inputs>);

impl Steering {
    /// Call it on a large stack.
    pub fn of(program: &Program, kernel: FunctionId, tracked: Tracked, sites: &[Site]) -> Self {
        let reach = &Reach::of(program, &[kernel]);
        let (origins, lapses) = (&Origins::of(program, reach, false), Lapses::of(program, reach));
        let lacks_result = || {
            unset_sites(program, reach, &lapses).iter().any(|site| matches!(site, Site::Result(_)))
        };
        let has_lapses = lapses.variables().next().is_some() || (!tracked.unset && lacks_result());
        let Some(walk) = Walk::through(program, reach, origins, tracked).filter(|_| !has_lapses)
        else {
            return Self::default();
        };
        let (subjects, inputs) = (walk.subjects, walk.graph.solve());
        let of = |subject| subjects.get(&subject).map(|&node| inputs(node));
        let mut images = FxHashMap::<_, Inputs>::default();
        for access in image_accesses(program, reach) {
            let own = of(Subject::Operation(access.call)).unwrap_or(Inputs::DATA);
            access.images.into_iter().for_each(|id| {
                _ = images.entry(id).and_modify(|all| *all = *all | own).or_insert(own)
            });
        }
        let is_timed = Order::of(program, reach, origins).has_handovers
            || has_first_guesses(program, reach, origins);
        let (group_calls, parameters) =
            (of(Subject::Order).unwrap_or_default(), program.parameters_of(kernel));
        let order = if is_timed { Inputs::DATA } else { group_calls };
        let steering = |site| match site {
            Site::Access(expr)
            | Site::Format(expr)
            | Site::Lane(expr)
            | Site::Arithmetic(expr)
            | Site::SubGroupCall(expr) => of(Subject::Operation(expr)),
            Site::GroupCall(call) | Site::Copy(call) | Site::Wait(call) => {
                Some(of(Subject::Operation(call))? | group_calls)
            }
            Site::Race(expr) => Some(of(Subject::Operation(expr))? | order),
            Site::Contents(id) if parameters.contains(&id) => Some(
                images
                    .get(&id)
                    .copied()
                    .or(of(Subject::Object(Object::Argument(id))))
                    .unwrap_or_default()
                    | order,
            ),
            Site::Contents(id) if program[id].ty.space == Space::Private => {
                of(Subject::Object(Object::Variable(id)))
            }
            Site::Contents(id) => Some(of(Subject::Object(Object::Variable(id)))? | order),
            Site::Loop(_) | Site::Result(_) | Site::Float(_) => None,
        };
        let known = sites.iter().filter_map(|&site| Some((site, steering(site)?)));
        Self(known.filter(|(_, inputs)| !inputs.has(Inputs::DATA)).collect())
    }

    /// The arguments and the buffers that steer a site. `None` if other data may.
    pub fn arguments_of(&self, site: Site) -> Option<Inputs> {
        self.0.get(&site).copied()
    }
}
