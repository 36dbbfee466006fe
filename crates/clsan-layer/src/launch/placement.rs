//! What one kernel object remembers of its launches on one device, to make the next one cheap.

use std::mem::take;
use std::sync::Arc;

use clsan_cl::Handle;
use clsan_instrument::{Binding, Site};
use clsan_prove::{Bytes, Footprint, Launch, Overlap, Proof};
use clsan_report::Check;

use super::bindings::{Bound, Change};
use super::launcher::Launcher;
use super::lineage::{Ancestry, Lineage};
use super::range::Shape;
use super::settling::Standing;
use super::steering_data::SteeringData;
use super::twin_kernel::TwinKernel;
use super::unwritten::{Fills, Unwritten};
use super::{describe, restrict};
use crate::base::Checked;
use crate::objects::KernelArguments;
use crate::program::{Build, BuiltTwin, TwinKey};
use crate::proof::{Judgement, Plan, Verdict, is_instance};

pub struct Placement {
    pub device: Handle,
    pub build: Arc<Build>,
    pub plan: Arc<Plan>,
    /// Each build has its own copy of mutable program-scope variables, so all the launches of a
    /// program that has any must use the same one.
    pub is_shared: bool,
    pub bound: Bound,
    verdict: Verdict,
    unwritten: Unwritten,
    /// The verdict's, with the doubts that unwritten bytes add.
    full_proof: Option<Arc<Proof>>,
    pub may_violate_restrict: bool,
    pub standing: Standing,
    pub twins: Twins,
    /// Of the latest launch, with the `float` or the `arithmetic` check.
    pub ancestry: Ancestry,
    launch: Option<Launch>,
    /// Whether `launch` is about what is in `bound`, and whether `verdict` is too.
    is_described: bool,
    is_judged: bool,
    /// Whether it differs from the one before only in values that its proof does not need.
    has_only_spare_changes: bool,
}

/// One launch, as much of it as its footprints depend on.
pub struct Described {
    pub plan: Arc<Plan>,
    pub launch: Launch,
}

/// The twins that one kernel object has used on one device.
#[derive(Default)]
pub struct Twins {
    pub kernels: Vec<TwinKernel>,
    /// The most registers that a twin may use, once a launch has shown that it needs a limit.
    pub register_limit: Option<u32>,
    /// Likewise, the size of sub-groups that a twin must ask for.
    pub sub_group_size: Option<usize>,
    pub latest: Option<Box<Choice>>,
}

/// A twin, and all that it was chosen by.
pub struct Choice {
    pub proof: Option<Arc<Proof>>,
    /// Where nothing was proved, the arguments that have no unwritten byte.
    pub written: Vec<usize>,
    pub bindings: Arc<[Binding]>,
    pub key: TwinKey,
    pub built: Arc<BuiltTwin>,
}

impl Placement {
    pub fn new(device: Handle, build: Arc<Build>, name: &str) -> Checked<Self> {
        Ok(Self {
            device,
            plan: build.plan(name)?,
            is_shared: build.parsed()?.has_mutable_globals,
            build,
            bound: Bound::default(),
            verdict: Verdict::Unproved("it has not been launched"),
            unwritten: Unwritten::default(),
            full_proof: None,
            may_violate_restrict: false,
            standing: Standing::default(),
            twins: Twins::default(),
            ancestry: Ancestry::default(),
            launch: None,
            is_described: false,
            is_judged: false,
            has_only_spare_changes: false,
        })
    }

    /// Brings `bound` and `verdict` up to date, and returns whether the original kernel may run.
    pub fn judge(
        &mut self,
        launcher: &Launcher,
        given: &KernelArguments,
        shape: Shape,
    ) -> Checked<bool> {
        let (settings, objects) = (launcher.session.settings(), launcher.objects);
        let (plan, device) = (&self.plan, self.build.device());
        (self.standing, self.has_only_spare_changes) = (Standing::default(), false);
        let (was_described, was_judged) = (take(&mut self.is_described), take(&mut self.is_judged));
        let change = self.bound.update(self.build.target.api, objects, given, &plan.parameters)?;
        let change = if was_described { change } else { Change::Anything };
        let (range, mut is_repeat) = (shape.range(device.largest_group), false);
        if let Some(range) = range.filter(|_| device.is_little_endian) {
            let empty = || Launch { range, arguments: Vec::new(), overlap: Overlap::None };
            let launch = self.launch.get_or_insert_with(empty);
            is_repeat = was_judged && change == Change::Nothing && launch.range == range;
            (launch.range, self.is_described) = (range, true);
            describe::set_arguments(
                launch,
                change,
                given,
                &self.bound,
                &plan.parameter_sizes,
                device,
            );
        }
        let launch = match self.launch.as_ref().filter(|_| self.is_described) {
            _ if !settings.proves => Err("proofs are turned off"),
            _ if self.is_shared => Err("the program has mutable program-scope variables"),
            _ if !device.is_little_endian => Err("the device is big-endian"),
            _ if shape.is_empty() => {
                self.unwritten.fills = Fills::default();
                return Ok(true);
            }
            // Drivers refuse freed memory, or crash on it. The twin's path deals with both.
            _ if self.bound.has_freed_memory || given.lists_freed_pointers(objects) => {
                Err("the kernel was given memory that has been freed")
            }
            launch => launch.ok_or("the NDRange is not a valid one"),
        };
        let launch = match launch {
            Ok(launch) => launch,
            Err(reason) => {
                (self.verdict, self.full_proof) = (Verdict::Unproved(reason), None);
                self.unwritten.fills = Fills::default();
                self.may_violate_restrict = settings.checks.has(Check::Bounds)
                    && restrict::may_be_violated(&plan.parameters, &self.bound, None);
                return Ok(false);
            }
        };
        if matches!(&self.verdict, Verdict::Known(known) if is_repeat || known.settles(launch)) {
            self.has_only_spare_changes = was_judged && change != Change::Anything;
        } else {
            self.verdict = plan.judge(launch);
        }
        let (bound, proof) = (&self.bound, self.verdict.proof());
        if !is_repeat {
            let may_be_violated =
                |footprints| restrict::may_be_violated(&plan.parameters, bound, footprints);
            let footprints;
            self.may_violate_restrict =
                settings.checks.has(Check::Bounds) && may_be_violated(None) && {
                    footprints = plan.footprints(launch);
                    may_be_violated(Some(&footprints))
                };
        }
        let has_changed =
            settings.checks.has(Check::Uninit) && self.unwritten.update(&bound.pieces);
        if !is_repeat || has_changed || self.full_proof.is_none() {
            self.unwritten.fills = Fills::default();
            self.full_proof =
                proof.map(|proof| self.unwritten.judge(plan, proof, launch, &bound.pieces));
        }
        self.is_judged = true;
        if let Some((full, proof)) =
            self.full_proof.as_ref().filter(|it| !it.is_complete()).zip(proof)
        {
            let later = || self.unwritten.once_filled(plan, proof, launch, &bound.pieces);
            let data = SteeringData::new(
                &launcher.editions,
                &launcher.user_events,
                plan,
                launch,
                given,
                bound,
            );
            self.standing = Standing::of(plan, full, launch, bound, &data, later);
        }
        Ok(self.proof().is_some_and(|proof| proof.is_complete()) && !self.may_violate_restrict)
    }

    /// For the launch that was last judged.
    pub fn note_lineage(&mut self, lineage: &Lineage, name: &str) {
        let footprints = self.launch().map(|it| self.plan.footprints(it));
        let touched = |part: fn(&Footprint) -> &Bytes| {
            let is_touched = |index: usize| {
                footprints.as_ref().is_none_or(|all| !part(&all[index]).may.is_empty())
            };
            Vec::from_iter(
                self.bound.extents.iter().enumerate().filter(|it| is_touched(it.0)).map(|it| *it.1),
            )
        };
        self.ancestry = lineage.launch(name, &touched(|it| &it.read), &touched(|it| &it.written));
    }

    /// Without the doubts that an earlier launch has settled.
    pub fn proof(&self) -> Option<&Arc<Proof>> {
        self.standing.settled.as_ref().map(|(relief, _)| &relief.rest).or(self.full_proof.as_ref())
    }

    /// Whether the race check is on, and has anything left to check in this launch.
    pub fn may_race(&self) -> bool {
        let has_doubt =
            |proof: &Arc<Proof>| proof.doubts.iter().any(|(site, _)| matches!(site, Site::Race(_)));
        self.build.target.session.is_on(Check::Race) && self.proof().is_none_or(has_doubt)
    }

    /// Of the launch that was last judged. `before` is that of the one before, if it had the same objects.
    ///
    /// It is handed on where the footprints are the same, as when only a time step has changed. The `order` check
    /// then needs no new entry.
    pub fn described(
        &self,
        before: Option<Arc<Described>>,
        is_same_call: bool,
    ) -> Option<Arc<Described>> {
        let launch = self.launch()?;
        let before = before.filter(|it| Arc::ptr_eq(&it.plan, &self.plan));
        let launch = match before {
            Some(before) if is_same_call => return Some(before),
            Some(before) if self.has_only_spare_changes => {
                match is_instance(launch, &before.launch) {
                    true => return Some(before),
                    false => self.plan.widened(launch),
                }
            }
            _ => launch.clone(),
        };
        Some(Described { plan: self.plan.clone(), launch }.into())
    }

    /// For `--stats`.
    pub fn judgement(&self) -> Judgement {
        let proof = match self.verdict {
            Verdict::Unproved(reason) => Err(reason),
            Verdict::Known(ref known) => {
                Ok(self.full_proof.as_ref().unwrap_or(&known.proof).clone())
            }
        };
        let relief = self.standing.settled.as_ref().map(|(relief, _)| relief.clone());
        Judgement { proof, relief, unwritten: self.unwritten.arguments().collect() }
    }

    pub fn fills(&self) -> Fills {
        self.unwritten.fills.with(self.standing.fills())
    }

    /// The launch that was last judged, unless the prover has no words for it.
    pub fn launch(&self) -> Option<&Launch> {
        self.launch.as_ref().filter(|_| self.is_described)
    }
}
