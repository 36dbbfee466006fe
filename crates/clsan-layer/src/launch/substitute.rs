//! Enqueues a twin in the original's place.

use std::sync::Arc;

use clsan_cl::{Error, Handle, Query};
use clsan_instrument::{Binding, Tracked};
use clsan_report::stats::Effort;
use clsan_report::{Finding, Kind, Severity};
use opencl_sys as cl;

use super::bindings::unknown_pointers;
use super::choice::entry_named;
use super::placement::{Choice, Placement, Twins};
use super::queue::Queue;
use super::record::{HostSnapshot, Record};
use super::request::Launch;
use super::setback::Setback;
use super::settling::Trial;
use super::shadows::{Preparation, ShadowArgument};
use super::twin_kernel::TwinKernel;
use super::{groups, hardened, thread_stack};
use crate::base::{Checked, Target, unchecked};
use crate::objects::KernelArguments;
use crate::program::{Build, Side};
use crate::shadow::is_shortage;

/// One launch of a twin.
pub struct Substitution<'a> {
    pub launch: &'a Launch<'a>,
    pub queue: &'a Arc<Queue>,
    pub name: &'a str,
    pub arguments: &'a KernelArguments,
    pub is_chosen: bool,
}

/// Such as "the race and uninit checks were dropped".
fn dropped(Tracked { races, unset, arithmetic, floats }: Tracked) -> String {
    let all = [(races, "race"), (unset, "uninit"), (arithmetic, "arithmetic"), (floats, "float")];
    match &Vec::from_iter(all.into_iter().filter_map(|(is_on, name)| is_on.then_some(name)))[..] {
        [others @ .., last] if !others.is_empty() => {
            format!("the {} and {last} checks were dropped", others.join(", "))
        }
        only => format!("the {} check was dropped", only.concat()),
    }
}

impl Substitution<'_> {
    /// Runs the twin with all the checks that it can have, and returns the launch's number.
    pub(super) fn run(&self, placement: &mut Placement) -> Result<u64, Setback> {
        let (wanted, tracked) =
            (self.launch.launcher.session.tracked(), placement.build.device().trackable);
        let setback = match self.run_with(placement, tracked) {
            Ok(number) if tracked == wanted || !placement.may_race() => return Ok(number),
            Ok(number) => {
                let reason = unchecked("the device has no 64-bit atomics");
                self.report_dropped("the race check was dropped", reason);
                return Ok(number);
            }
            Err(setback) if tracked == Tracked::default() => return Err(setback),
            // Another twin would have another copy of the program's variables.
            Err(refusal @ Setback::Refused(_)) if placement.is_shared => return Err(refusal),
            Err(setback) => setback,
        };
        let number = self.run_with(placement, Tracked::default())?;
        self.report_dropped(&dropped(wanted), setback.into_note());
        Ok(number)
    }

    fn report(&self, finding: Finding) {
        self.launch.launcher.session.report_for_kernel(Some(self.name), finding);
    }

    fn report_dropped(&self, dropped: &str, reason: Finding) {
        if self.is_chosen {
            self.report(Finding { message: format!("{dropped}: {}", reason.message), ..reason });
        }
    }

    fn run_with(&self, placement: &mut Placement, tracked: Tracked) -> Result<u64, Setback> {
        let mut choice = placement.choose(self.name, tracked, self.launch)?;
        let mut outcome = self.enqueue(placement, &choice, false);
        if self.is_chosen && matches!(outcome, Err(Setback::Refused(_))) {
            self.report_freed_arguments(placement);
        }
        if let Err(Setback::OtherSubGroups(size)) = outcome
            && placement.build.device().can_require_sub_group_size
            && !placement.is_shared
        {
            choice.key.sub_group_size = Some(size);
            outcome = self.rebuild_and_enqueue(placement, &mut choice);
            placement.twins.sub_group_size = Some(size).filter(|_| outcome.is_ok());
        }
        if let Err(Setback::Refused(Error(
            cl::CL_OUT_OF_RESOURCES | cl::CL_INVALID_WORK_GROUP_SIZE,
        ))) = outcome
            && let limit @ Some(_) = self.register_limit(choice.built.target)
            && !placement.is_shared
            && limit != choice.key.register_limit
        {
            choice.key.register_limit = limit;
            outcome = self.rebuild_and_enqueue(placement, &mut choice);
            placement.twins.register_limit = limit.filter(|_| outcome.is_ok());
        }
        if matches!(outcome, Err(Setback::Refused(error)) if is_shortage(error))
            && tracked != Tracked::default()
        {
            self.launch.launcher.shadows.give_back();
            outcome = self.enqueue(placement, &choice, true);
        }
        if outcome.is_ok() {
            placement.fills().note(&placement.bound.pieces, self.queue.in_order());
        }
        if placement.is_shared && outcome.is_ok() {
            placement.build.side.get_or_init(|| Side::Twin(choice.built.clone()));
        }
        placement.twins.latest = Some(choice).filter(|_| outcome.is_ok());
        outcome
    }

    fn rebuild_and_enqueue(
        &self,
        placement: &mut Placement,
        choice: &mut Choice,
    ) -> Result<u64, Setback> {
        let shape = self.launch.shape.for_trial();
        choice.built = placement.build.built_twin(&choice.key, &placement.plan, Some(shape))?;
        self.enqueue(placement, choice, false)
    }

    /// How many registers each work-item of this launch can have, on a device that tells.
    fn register_limit(&self, Target { api, device, .. }: Target) -> Option<u32> {
        let size = self.launch.shape.group_size().filter(|size| (257..=1024).contains(size))?;
        let total: u32 =
            api.get(Query::Device(device), cl::CL_DEVICE_REGISTERS_PER_BLOCK_NV).ok()?;
        Some(total / size.next_multiple_of(128) as u32 / 8 * 8)
    }

    fn enqueue(
        &self,
        placement: &mut Placement,
        Choice { built, bindings, .. }: &Choice,
        is_cramped: bool,
    ) -> Result<u64, Setback> {
        let may_race = placement.may_race();
        let Placement {
            twins: Twins { kernels, .. }, build, bound, plan, standing, ancestry, ..
        } = placement;
        let (api, twin, context) = (self.launch.api, &*built.twin, built.target.context);
        let launcher = self.launch.launcher;
        let objects = launcher.objects;
        kernels.retain(|known| !known.holds_only_freed_pointers(objects, self.arguments));
        let substitute = match kernels.iter().position(|known| Arc::ptr_eq(&known.twin, built)) {
            Some(index) => &mut kernels[index],
            None => {
                let entry = entry_named(&twin.entries, self.name)?;
                kernels.push_mut(TwinKernel::new(api, built.clone(), entry)?)
            }
        };
        substitute.replay(api, objects, self.arguments)?;
        let (handle, entry) = (substitute.kernel.handle(), &twin.entries[substitute.entry]);
        let hidden = entry.parameters.len();
        if !substitute.fits {
            self.check_local_memory(handle, build)?;
            substitute.fits = true;
        }
        let group = groups::suggested_group(self.launch, build, entry);
        if let Some(size) = groups::lost_sub_group_size(self.launch, build, entry, handle, group) {
            return Err(Setback::OtherSubGroups(size));
        }
        let is_hardened = twin.options.is_hardened;
        thread_stack::check(build, twin, entry, self.launch.shape)?;
        if is_hardened {
            unknown_pointers(entry, bindings).try_for_each(|note| Err(Box::new(note)))?;
            self.check_local_memory(handle, build)?;
        }
        let allocations = twin.searches_allocations.then(|| match is_hardened {
            true => hardened::granted_allocations(objects, self.arguments),
            false => objects.allocations.lock().snapshot(),
        });
        if let Some(current) = &allocations
            && !substitute
                .allocations
                .as_ref()
                .is_some_and(|(given, _)| Arc::ptr_eq(given, current))
        {
            let table = api.create_buffer(context, &clsan_instrument::allocation_table(current))?;
            api.set_argument(handle, hidden + 2, &[table.handle()])?;
            substitute.allocations = Some((current.clone(), table));
        }

        let (queue, device) = (self.queue, build.device());
        let range = self.launch.shape.range(device.largest_group);
        let known = allocations.as_deref().unwrap_or_default();
        let mut shadows = Preparation {
            shadows: &launcher.shadows,
            built,
            entry,
            device,
            queue,
            bound,
            range,
            allocations: known,
            is_cramped,
            may_be_held_up: launcher.user_events.is_any_unset(),
        }
        .run()?;
        for (index, &shadow) in (twin.first_shadow_argument(entry)..).zip(&shadows.arguments) {
            match shadow {
                ShadowArgument::Buffer(buffer) => api.set_argument(handle, index, &[buffer]),
                ShadowArgument::LocalBytes(size) => {
                    api.set_empty_argument(handle, index, size as usize)
                }
            }?;
        }

        if self.launch.has_event {
            self.queue.expect_event();
        }
        let may_never_start = launcher.user_events.is_any_unset();
        let turn = queue.take_turn(built, substitute.entry, self.is_chosen, may_never_start)?;
        let (index, log) = (turn.batch.launches() as u32, &turn.batch.log);
        let is_open_world = self.arguments.is_open_world(objects, device);
        let mut words = entry.describe(twin.options, index, is_open_world, bindings);
        words.extend(&shadows.words);
        let host = HostSnapshot::update(&mut substitute.host, self.arguments, index);
        let needs_event = turn.needs_event || standing.candidacy.is_some();
        let mut enqueue = || {
            let in_buffer = twin.options.has_description_buffer;
            let description = in_buffer.then(|| api.create_buffer(context, &words)).transpose()?;
            match &description {
                Some(buffer) => api.set_argument(handle, hidden + 1, &[buffer.handle()])?,
                None => api.set_argument(handle, hidden + 1, &words)?,
            }
            if substitute.log.take() != Some(log.id) {
                log.give_to(handle, hidden)?;
            }
            substitute.log = Some(log.id);
            (self.launch.enqueue_twin)(handle, group.as_ref(), needs_event)
        };
        let event = enqueue().map(|event| (launcher.count_launch(), event));
        let outcome = event.as_ref().map(|&(number, _)| number).map_err(|&error| error);
        let launched = event.ok().map(|(number, event)| {
            let (entry, bindings) = (substitute.entry, bindings.clone());
            let leases = std::mem::take(&mut shadows.leases);
            let event = event.map(Arc::new);
            let trial = standing.candidacy.as_ref().zip(event.clone()).map(|(it, event)| {
                Trial::begin(
                    it,
                    event,
                    &leases,
                    shadows.tails.clone(),
                    device,
                    queue.in_order(),
                    &launcher.editions,
                )
            });
            let lacks = |has: bool, is_needed: bool| is_needed && !has;
            let is_partial =
                lacks(twin.options.tracked.has_marks(), launcher.session.tracked().has_marks())
                    || lacks(twin.options.tracked.races, may_race)
                    || shadows.leaves_something_out()
                    || !built.unchecked_sites[entry].is_empty()
                    || bindings.contains(&Binding::UnknownPointer);
            let record = Record {
                number,
                entry,
                bindings,
                allocations,
                range,
                leases,
                trial,
                host,
                is_partial,
                ancestry: *ancestry,
            };
            (record, event.filter(|_| turn.needs_event))
        });
        if queue.end_turn(turn, launched) {
            launcher.logs.list(queue);
        }
        let number = outcome?;
        shadows.commit(&launcher.shadows, queue, self.is_chosen.then_some(self.name));
        plan.spent(Effort {
            race_bytes: shadows.cell_bytes,
            uninit_bytes: shadows.mark_bytes,
            ..Effort::default()
        });
        if self.is_chosen {
            built.unchecked_sites[substitute.entry].iter().for_each(|note| note.repeat());
            unknown_pointers(entry, bindings).for_each(|note| self.report(note));
        }
        Ok(number)
    }

    /// PoCL accepts a launch with too much local memory, and then aborts the process.
    fn check_local_memory(&self, twin: Handle, build: &Build) -> Checked<()> {
        let Target { api, device, .. } = build.target;
        let used = |kernel| {
            api.get::<u64>(Query::WorkGroup { kernel, device }, cl::CL_KERNEL_LOCAL_MEM_SIZE)
                .unwrap_or(0)
        };
        let (needed, limit) = (used(twin), build.device().local_memory);
        match needed > limit
            && (needed > used(self.launch.kernel) || build.target.session.settings().hardens)
        {
            true => Err(Box::new(unchecked(format!(
                "the instrumented kernel needs {needed} bytes of local memory, and the device has {limit}"
            )))),
            false => Ok(()),
        }
    }

    /// Some drivers refuse such a launch, so the twin never gets to report the access.
    fn report_freed_arguments(&self, Placement { plan, bound, .. }: &Placement) {
        let arguments = plan.parameters.iter().zip(&*bound.bindings);
        for (parameter, _) in arguments.filter(|(_, binding)| binding.is_freed()) {
            let message = format!("the argument `{}` was freed before the launch", parameter.name);
            self.report(Finding::new(Kind::UseAfterRelease, Severity::Error, message));
        }
    }
}
