//! What the host did for one checked launch, kept until its log is read.

use std::sync::Arc;

use clsan_cl::Handle;
use clsan_instrument::{Binding, Fault, Target};
use clsan_report::Finding;
use clsan_report::trace::Step;

use crate::api::{self, Creations};
use crate::arguments::{Argument, KernelSettings};
use crate::build::BuiltTwin;
use crate::hints;
use crate::launch::Record;
use crate::stack::Stack;

/// Launches in a row whose changing values are kept. Only a site's first fault is explained.
const LAUNCHES_WITH_VALUES: u32 = 64;

pub struct Occasion {
    stack: Stack,
    creations: Option<Creations>,
    /// Of each argument that was set by value. Empty if they were not kept.
    pub values: Vec<Option<Arc<[u8]>>>,
    /// Of the kernel's settings.
    version: u64,
}

impl Occasion {
    /// Makes `latest` describe the launch that is being enqueued, after `index` others in its log.
    pub fn update(
        latest: &mut Option<Arc<Self>>,
        kernel: Handle,
        settings: &KernelSettings,
        index: u32,
    ) -> Arc<Self> {
        let (stack, version) = (Stack::here(), settings.version);
        let last = latest.as_ref().filter(|last| last.stack.is(&stack));
        let keeps_values = index < LAUNCHES_WITH_VALUES;
        if let Some(last) = last.filter(|last| last.version == version) {
            return last.clone();
        }
        let creations = api::creations_of_arguments(kernel);
        let has_same_objects = |last: &Self| {
            last.creations.as_ref().map(Arc::as_ptr) == creations.as_ref().map(Arc::as_ptr)
        };
        if let Some(last) =
            last.filter(|it| !keeps_values && it.values.is_empty() && has_same_objects(it))
        {
            return last.clone();
        }
        let values = settings.arguments.iter().filter(|_| keeps_values).map(|slot| {
            match &slot.as_ref()?.argument {
                Argument::Bytes(bytes, None) => Some(bytes.clone()),
                _ => None,
            }
        });
        let values = values.collect();
        latest.insert(Arc::new(Self { stack, creations, values, version })).clone()
    }
}

/// Adds the host's side to a finding in a kernel: its stacks, and the likely cause. `argument` is
/// the index of the one that the finding is about.
pub fn add_to(
    mut finding: Finding,
    built: &BuiltTwin,
    record: &Record,
    fault: &Fault,
    argument: Option<usize>,
) -> Finding {
    let target = fault.detail.map(|detail| detail.target);
    if let Some((noun, stack)) = creation(record, target, argument) {
        finding.history.noun = noun.into();
        finding.history.steps.push((Step::Created, stack.frames()));
    }
    finding.history.steps.push((Step::Launched, record.occasion.stack.frames()));
    finding.hints.extend(hints::for_fault(built, record, fault, argument, &finding));
    finding
}

fn creation(
    record: &Record,
    target: Option<Target>,
    argument: Option<usize>,
) -> Option<(&'static str, Stack)> {
    let allocation = |base| Some(("allocation", api::creation_of_allocation(base)?));
    if let Some(Target::Allocation(index)) = target {
        return allocation(record.allocations.as_ref()?.get(index)?.base);
    }
    let created = record.occasion.creations.as_ref()?.get(argument?).cloned().flatten();
    match (*record.bindings.get(argument?)?, created) {
        (Binding::Image(_), Some(stack)) => Some(("image", stack)),
        (_, Some(stack)) => Some(("buffer", stack)),
        (Binding::Memory { address: Some(address), offset, .. }, None) => {
            allocation(address - offset)
        }
        _ => None,
    }
}
