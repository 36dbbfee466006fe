//! Arguments that were fit when they were set, and are not at the launch.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use clsan_cl::{Handle, Query};
use clsan_report::trace::Step;
use clsan_report::{Finding, Kind, Severity};
use opencl_sys as cl;

use super::arguments::{Arguments, Slot};
use super::call::{Call, handle_from};
use super::mappings;
use super::objects::{self, Object};
use super::report::{self, Verdict, with_article};
use super::signature::{self, Signature};
use crate::{entry, session, user_events};

/// Every device of the full profile has at least this much.
const LEAST_LOCAL_MEMORY: u64 = 16 << 10;

#[inline]
pub fn vet(call: &Call, kernel: &Object) -> Result<(), Verdict> {
    match &kernel.arguments {
        Some(arguments) if session::settings().checks_api && !arguments.are_sound() => {
            entry::as_clsan(|| look_again(call, kernel.handle, arguments))
        }
        _ => Ok(()),
    }
}

fn look_again(call: &Call, kernel: Handle, arguments: &Arguments) -> Result<(), Verdict> {
    let era = objects::era();
    // A launch that waits for a user event may start after an unmap that is still to come.
    let (has_mappings, mut local) = (mappings::exist(), 0u64);
    let minds_mappings = has_mappings && !user_events::is_any_unset();
    for (index, slot) in arguments.slots().iter().enumerate() {
        match slot {
            Slot::Object(object) if !object.is_alive() => {
                return Err(released(kernel, index, object));
            }
            Slot::Object(object) if minds_mappings => report_mapping(call, kernel, index, object),
            Slot::Local(size) => local = local.saturating_add(*size),
            _ => {}
        }
    }
    if local > LEAST_LOCAL_MEMORY {
        // The next launch may be on another device.
        return vet_local_memory(call, local);
    }
    if !has_mappings {
        arguments.sound_in.store(era, Ordering::Relaxed);
    }
    Ok(())
}

#[cold]
fn released(kernel: Handle, index: usize, object: &Object) -> Verdict {
    let message = format!(
        "{} is {} that was released before the launch",
        signature::title(Signature::of(kernel).as_ref(), index),
        with_article(object.noun()),
    );
    let help = "a kernel does not retain its arguments: release it after the launch is enqueued";
    let finding = Finding::new(Kind::UseAfterRelease, Severity::Error, message);
    let finding = report::about(object, Finding { help: Some(help.into()), ..finding });
    Verdict::refuse(finding, cl::CL_INVALID_KERNEL_ARGS)
}

/// A kernel may read what is mapped for reading, and nothing else (OpenCL 3.0, section 5.5.3).
fn report_mapping(call: &Call, kernel: Handle, index: usize, object: &Arc<Object>) {
    for mapping in mappings::over(object, handle_from(call.word(0))) {
        let signature = Signature::of(kernel);
        let (is_at_odds, purpose) = match mapping.is_for_writing {
            true => (signature.as_ref().is_none_or(|it| it.mentions(index)), "writing"),
            false => (
                signature.as_ref().is_some_and(|it| it.writes_through(index)),
                "reading, and the kernel writes to it",
            ),
        };
        if is_at_odds {
            let title = signature::title(signature.as_ref(), index);
            let message = format!("{title} is still mapped for {purpose}");
            let help = "call `clEnqueueUnmapMemObject` first: on a device with memory of its own, \
                        the host and the kernel work on different copies";
            let finding = Finding::new(Kind::ApiError, Severity::Warning, message);
            let mut finding = report::about(object, Finding { help: Some(help.into()), ..finding });
            finding.history.steps.push((Step::Mapped, mapping.stack.frames()));
            return report::send(call, finding);
        }
    }
}

/// PoCL 3.1 accepts such a launch, and then aborts the process.
fn vet_local_memory(call: &Call, needed: u64) -> Result<(), Verdict> {
    let limit = call.handle("command_queue").and_then(|queue| {
        let device = call.api.get(Query::Queue(queue), cl::CL_QUEUE_DEVICE).ok()?;
        call.api.get::<u64>(Query::Device(device), cl::CL_DEVICE_LOCAL_MEM_SIZE).ok()
    });
    let Some(limit) = limit.filter(|&limit| needed > limit) else { return Ok(()) };
    let cause = format!("the `__local` arguments take {needed} bytes, and the device has {limit}");
    let status = cl::CL_OUT_OF_RESOURCES;
    Err(Verdict::refuse(super::refusal::warning(call, status, &cause), status))
}
