//! Has the instrumenter write a twin that suits a device.

use clsan_cl::Query;
use clsan_instrument::{Options, Tracked, Twin};
use clsan_lang::FunctionId;
use clsan_report::Finding;

use super::log::alarm_test_source;
use super::twin::TwinKey;
use crate::base::{Checked, Device, Driver, Target, on_large_stack, unchecked};
use crate::source::Parsed;

pub fn write(parsed: &Parsed, target: Target, device: &Device, key: &TwinKey) -> Checked<Twin> {
    let program = &parsed.program;
    let kernels: Vec<_> = match &key.kernel {
        Some(name) => vec![parsed.kernel_named(name)?],
        None => program.kernels().collect(),
    };
    let mut options = Options {
        checks_arguments: key.checks_arguments,
        tracked: key.tracked,
        may_alias: key.may_alias,
        checks_restrict: key.checks_restrict,
        has_near_shadows: key.has_near_shadows,
        is_hardened: target.session.settings().hardens,
        avoids_bypasses: device.driver == Driver::Pocl && device.is_cpu,
        ..Options::default()
    };
    for &kernel in &kernels {
        options.has_description_buffer |=
            needs_description_buffer(target, program, kernel, key.tracked)?;
    }
    options.has_alarm = device.alarm.is_some() && !options.has_description_buffer;
    let left_out = key.left_out.iter().copied().collect();
    let mut twin = on_large_stack(|| {
        clsan_instrument::instrument(program, &kernels, options, &left_out).map_err(|refusal| {
            let location = Some(parsed.locate(refusal.span));
            Box::new(Finding { location, ..unchecked(refusal.reason) })
        })
    })?;
    if let Some(alarm) = device.alarm.filter(|_| options.has_alarm) {
        twin.sources[0] += &alarm_test_source(alarm);
    }
    Ok(twin)
}

/// Holds the twin's hidden parameters against the device's limit on their size.
fn needs_description_buffer(
    target: Target,
    program: &clsan_lang::Program,
    kernel: FunctionId,
    tracked: Tracked,
) -> Checked<bool> {
    const WORD: u64 = 8;
    let (types, parameters) = (&program.types, &program[kernel].parameter_types);
    let place = |end: u64, &ty| {
        end.next_multiple_of(types.align_of(ty)) + types.size_of(ty).unwrap_or(WORD)
    };
    let own = parameters.iter().fold(0, place).next_multiple_of(WORD);
    let query = Query::Device(target.device);
    let limit = target.api.size(query, opencl_sys::CL_DEVICE_MAX_PARAMETER_SIZE).unwrap_or(1024);
    let pointers = parameters.iter().filter(|&&ty| types.pointee(ty).is_some()).count() as u64;
    let (races, unset) = (u64::from(tracked.races), u64::from(tracked.has_marks()));
    let shadows = races + (races | unset) + unset * pointers;
    let shadow_words = (races | unset) * clsan_instrument::shadow::HEADER_WORDS as u64
        + (races + unset) * pointers;
    // A limit that the original already exceeds is evidently not enforced.
    if own <= limit && own + (2 + shadows) * WORD > limit {
        return Err(Box::new(unchecked(format!(
            "the instrumented kernel's arguments do not fit the device's limit of {limit} bytes"
        ))));
    }
    Ok(own + (4 + 2 * parameters.len() as u64 + shadows + shadow_words) * WORD > limit)
}
