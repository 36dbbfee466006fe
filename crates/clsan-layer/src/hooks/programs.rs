//! Creating, building and linking programs.

use std::ffi::{CStr, c_char};
use std::sync::{Arc, OnceLock};

use clsan_cl::{Handle, Query};
use opencl_sys as cl;

use super::callbacks::ObjectCallback;
use super::{Question, Raw, Sizes, Status, adopted, answer_with, list, text};
use crate::build::{self, Build, Builds, Checked, Files, PROGRAMS, Program, Recipe, Target, Unit};
use crate::entry::{self, Next};
use crate::harden;
use crate::session::{settings, unchecked};

unsafe fn register(program: Raw, context: Raw, source: Option<Arc<[u8]>>, builds: Builds) {
    let record = Program {
        context: Handle::new(context),
        source,
        builds: builds.into(),
        refusal: None.into(),
    };
    entry::as_clsan(|| PROGRAMS.insert(Handle::new(adopted(context, program)), Arc::new(record)));
}

pub unsafe fn from_source(
    next: &Next<Raw>,
    context: Raw,
    count: u32,
    strings: *const *const c_char,
    lengths: Sizes,
) -> Raw {
    let program = next.call();
    if !program.is_null() {
        let piece =
            |(index, &string): (usize, &*const c_char)| match list(lengths, count).get(index) {
                Some(&length @ 1..) => std::slice::from_raw_parts(string.cast(), length),
                _ => CStr::from_ptr(string).to_bytes(),
            };
        // Drivers stop at a NUL, and hosts often count it in the length.
        let pieces = list(strings, count).iter().enumerate().map(piece);
        let source = pieces
            .flat_map(|piece: &[u8]| piece.iter().copied().take_while(|&byte| byte != 0))
            .collect();
        register(program, context, Some(source), Builds::default());
    }
    program
}

pub unsafe fn from_binaries(
    next: &Next<Raw>,
    context: Raw,
    count: u32,
    devices: *const Raw,
    lengths: Sizes,
    binaries: *const *const u8,
    statuses: *mut Status,
    status: *mut Status,
) -> Raw {
    let recall = |(&binary, &length): (&*const u8, &usize)| {
        build::recall(if binary.is_null() {
            &[]
        } else {
            std::slice::from_raw_parts(binary, length)
        })
    };
    let recipes: Vec<_> =
        list(binaries, count).iter().zip(list(lengths, count)).map(recall).collect();
    // A binary whose source is known is checked as it is, and its application may have no other way.
    if settings().rejects_binaries && recipes.iter().any(Result::is_err) {
        let outputs =
            (0..recipes.len()).filter(|_| !statuses.is_null()).map(|index| statuses.add(index));
        outputs
            .chain([status])
            .filter_map(|output| output.as_mut())
            .for_each(|output| *output = cl::CL_INVALID_BINARY);
        return std::ptr::null_mut();
    }
    let program = next.call();
    if !program.is_null() {
        let build = |(&device, recipe): (&Raw, _)| {
            let (context, device) = (Handle::new(context), Handle::new(device));
            (device, Build::new(Target { api: next.api, context, device }, recipe))
        };
        register(
            program,
            context,
            None,
            list(devices, count).iter().zip(recipes).map(build).collect(),
        );
    }
    program
}

/// The first of several headers with one name wins.
pub unsafe fn headers(programs: *const Raw, names: *const *const c_char, count: u32) -> Files {
    let header = |(&program, &name): (&Raw, &*const c_char)| {
        Some((
            text(name).trim_start_matches("./").to_owned(),
            PROGRAMS.get(Handle::new(program))?.source.clone()?,
        ))
    };
    list(programs, count).iter().zip(list(names, count)).rev().filter_map(header).collect()
}

/// `clBuildProgram` and `clCompileProgram`. The build is recorded first, since its callback may
/// launch a kernel before the call returns.
pub unsafe fn build(
    next: &Next<Status>,
    program: Raw,
    devices: &[Raw],
    options: *const c_char,
    headers: Files,
    (notify, data): (ObjectCallback, Raw),
) -> Status {
    let (api, handle) = (next.api, Handle::new(program));
    let Some(record) = PROGRAMS.get(handle) else { return next.call() };
    let devices = match devices {
        [] => api.list(Query::Program(handle), cl::CL_PROGRAM_DEVICES).unwrap_or_default(),
        chosen => chosen.iter().map(|&device| Handle::new(device)).collect(),
    };
    let unit = |source: &Arc<[u8]>| {
        let folder = std::env::current_dir().unwrap_or_default();
        Unit::new(source.clone(), text(options), headers.clone(), folder)
    };
    if let Some(source) = record.source.as_ref().filter(|_| settings().hardens) {
        // After a panic the application's call would be made as it is.
        let status = next.made(cl::CL_BUILD_PROGRAM_FAILURE);
        let reason = harden::includes::vet(&unit(source)).err();
        *record.refusal.lock() = reason.as_ref().map(|reason| reason.message.clone());
        if let Some(reason) = reason {
            harden::report_refusal("build", *reason);
            notify.inspect(|notify| entry::as_callback(|| notify(program, data)));
            return status;
        }
    }
    let before = record.builds.lock().clone();
    for (source, &device) in
        record.source.iter().flat_map(|source| devices.iter().map(move |device| (source, device)))
    {
        let recipe = Recipe { units: vec![Arc::new(unit(source))], link_options: String::new() };
        record.builds.lock().insert(
            device,
            Build::new(Target { api, context: record.context, device }, Ok(recipe)),
        );
    }
    let status = next.call();
    entry::as_clsan(|| match status {
        cl::CL_SUCCESS => {
            let builds = devices.iter().filter_map(|&device| record.build_for(api, device));
            builds.filter(|_| settings().needs_source()).for_each(|build| build.prepare());
            drop(before);
        }
        // The build may have succeeded for some of its devices.
        cl::CL_BUILD_PROGRAM_FAILURE | cl::CL_COMPILE_PROGRAM_FAILURE => {
            let builds = devices.iter().filter_map(|&device| record.build_for(api, device));
            builds.for_each(|build| build.explain_failure(handle));
            drop(before);
        }
        _ => *record.builds.lock() = before,
    });
    status
}

/// Answers for a build that the driver never saw.
pub unsafe fn query_build(
    next: &Next<Status>,
    program: Raw,
    name: u32,
    question: Question,
) -> Status {
    let refusal =
        PROGRAMS.get(Handle::new(program)).and_then(|record| record.refusal.lock().clone());
    let answer = match (refusal, name) {
        (Some(reason), cl::CL_PROGRAM_BUILD_LOG) => {
            format!("clsan: error: {reason}\n\0").into_bytes()
        }
        (Some(_), cl::CL_PROGRAM_BUILD_STATUS) => cl::CL_BUILD_ERROR.to_ne_bytes().into(),
        _ => return next.call(),
    };
    answer_with(&answer, question)
}

/// Hidden parameters are an ABI between units, so all of them are instrumented or none.
unsafe fn linked_builds(next: &Next<Raw>, context: Raw, options: &str, inputs: &[Raw]) -> Builds {
    let inputs: Vec<_> = inputs.iter().map(|&input| PROGRAMS.get(Handle::new(input))).collect();
    let devices = inputs
        .iter()
        .flatten()
        .flat_map(|input| input.builds.lock().keys().copied().collect::<Vec<_>>());
    let build = |device| {
        let units = |input: &Option<Arc<Program>>| -> Checked<_> {
            let build = input.as_ref().and_then(|input| input.build_for(next.api, device));
            Ok(build
                .ok_or_else(|| {
                    unchecked("the program was linked with one that has no OpenCL C source")
                })?
                .recipe
                .clone()?
                .units)
        };
        let units: Checked<Vec<_>> = inputs.iter().map(units).collect();
        let recipe =
            units.map(|units| Recipe { units: units.concat(), link_options: options.to_owned() });
        (
            device,
            Build::new(Target { api: next.api, context: Handle::new(context), device }, recipe),
        )
    };
    devices.map(build).collect()
}

/// The new program is registered by whoever sees it first: the callback, or we.
struct Linking {
    context: Raw,
    builds: Builds,
    registered: OnceLock<()>,
    callback: (ObjectCallback, Raw),
}

impl Linking {
    unsafe fn register(&self, program: Raw) {
        if !program.is_null() {
            self.registered
                .get_or_init(|| register(program, self.context, None, self.builds.clone()));
        }
    }
}

pub unsafe fn link(
    next: &Next<Raw>,
    context: Raw,
    options: *const c_char,
    inputs: &[Raw],
    callback: (ObjectCallback, Raw),
    link_with: &dyn Fn(ObjectCallback, Raw) -> Raw,
) -> Raw {
    unsafe extern "C" fn relay(program: Raw, own: Raw) {
        let linking = Arc::from_raw(own.cast::<Linking>());
        entry::contained(|| linking.register(program));
        if let (Some(notify), data) = linking.callback {
            notify(program, data);
        }
    }
    let builds = linked_builds(next, context, &text(options), inputs);
    // The driver may run the callback on another thread; only the `OnceLock` is written there.
    #[allow(clippy::arc_with_non_send_sync)]
    let linking = Arc::new(Linking { context, builds, registered: OnceLock::new(), callback });
    let program = match callback.0 {
        Some(_) => {
            next.made(link_with(Some(relay), Arc::into_raw(linking.clone()).cast_mut().cast()))
        }
        None => next.call(),
    };
    linking.register(program);
    program
}

/// Notes which source each binary that the application takes was made from.
pub unsafe fn query(
    next: &Next<Status>,
    program: Raw,
    name: u32,
    size: usize,
    value: Raw,
) -> Status {
    let (api, handle, status) = (next.api, Handle::new(program), next.call());
    if name == cl::CL_PROGRAM_BINARIES
        && status == cl::CL_SUCCESS
        && let Some(record) = PROGRAMS.get(handle)
        && let Ok(devices) = api.list(Query::Program(handle), cl::CL_PROGRAM_DEVICES)
        && let Ok(lengths) = api.list(Query::Program(handle), cl::CL_PROGRAM_BINARY_SIZES)
    {
        let binaries = list(value.cast::<*const u8>(), (size / size_of::<Raw>()) as u32);
        for ((&binary, length), device) in binaries.iter().zip(lengths).zip(devices) {
            if let Some(build) =
                record.build_for(api, device).filter(|_| !binary.is_null() && length > 0)
                && let Ok(recipe) = &build.recipe
            {
                build.prepare();
                build::remember(std::slice::from_raw_parts(binary, length), recipe);
            }
        }
    }
    status
}
