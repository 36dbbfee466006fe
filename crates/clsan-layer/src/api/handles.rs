//! Handles that are garbage, released or of another type. Few drivers survive them.
//!
//! Extensions make objects behind clsan's back, even at the address of a released one. So a handle
//! that the table does not vouch for is refused only if no such object can be there.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use clsan_cl::Handle;
use clsan_report::{Finding, Kind as FindingKind, Severity};
use opencl_sys as cl;

use super::call::{Action, Call, Given, Role, handle_from};
use super::objects::{self, Kind, OBJECTS, Object};
use super::report::{self, Verdict, with_article};
use super::{host_memory, refusal};
use crate::entry;
use crate::memory::ALLOCATIONS;

/// A bit for each kind of object that may come about unseen. Platforms and devices always do.
static UNSEEN: AtomicU32 = AtomicU32::new(1 << Kind::Platform as u32 | 1 << Kind::Device as u32);

pub fn expect_unseen(kind: Kind) {
    UNSEEN.fetch_or(1 << kind as u32, Ordering::Relaxed);
}

pub fn may_be_unseen(kind: Kind) -> bool {
    UNSEEN.load(Ordering::Relaxed) & 1 << kind as u32 != 0
}

/// The application has got hold of an extension's function.
pub fn expect_objects_from(function: &str) {
    let says = |words: &[&str]| words.iter().any(|word| function.contains(word));
    if says(&["Create", "Import"]) {
        let kinds = [Kind::Context, Kind::Queue, Kind::Memory, Kind::Sampler, Kind::Program];
        kinds.into_iter().for_each(expect_unseen);
    }
    if says(&["Enqueue", "Event"]) {
        [Kind::Event, Kind::Queue].into_iter().for_each(expect_unseen);
    }
    if says(&["Alloc", "Free"]) {
        expect_unseen(Kind::Svm);
    }
}

pub enum Flaw {
    Garbage,
    Released(Arc<Object>),
    OtherType(Arc<Object>),
}

fn is_fit(object: &Object, kind: Kind, action: Action) -> bool {
    object.kind == kind
        && object.is_alive()
        && (action != Action::Release || object.references() > 0 || object.birth.is_none())
}

/// The object behind a handle that is not NULL.
pub fn vet(handle: Handle, kind: Kind, action: Action) -> Result<Arc<Object>, Flaw> {
    let looks_alive = || host_memory::looks_like_an_object(handle, kind.traits().slot);
    let adopt = || Ok(OBJECTS.lock().insert(handle, kind, None));
    let Some(object) = objects::find(handle) else {
        return if looks_alive() { adopt() } else { Err(Flaw::Garbage) };
    };
    let is_certain = match object.kind {
        Kind::Platform | Kind::Device => object.is_alive(),
        Kind::Svm => false,
        _ => object.references() > 0,
    };
    // The driver keeps an object for the callbacks that it is handed to.
    let is_lent = || object.kind == kind && action != Action::Release && entry::is_in_callback();
    if is_fit(&object, kind, action) || is_lent() && looks_alive() {
        Ok(object)
    } else if !is_certain && (object.birth.is_none() || may_be_unseen(kind)) && looks_alive() {
        adopt()
    } else if object.kind == kind {
        Err(Flaw::Released(object))
    } else {
        Err(Flaw::OtherType(object))
    }
}

/// Vets all the handles of a call, and returns the object of the parameter at `subject`.
pub fn vet_all(call: &Call, subject: usize) -> Result<Option<Arc<Object>>, Verdict> {
    let (action, mut found) = (call.function.action, None);
    let table = OBJECTS.lock();
    // NULL may stand for a default, or for nothing to release. Elsewhere it crashes PoCL 3.1.
    let takes_null = matches!(action, Action::Ask | Action::Release | Action::Free);
    let matters = |it: Given| !(it.handle.is_null() && (takes_null || it.kind == Kind::Platform));
    let has_doubt = call.find_handle(|given| {
        match table.get(given.handle).filter(|object| is_fit(object, given.kind, action)) {
            Some(object) if given.parameter == subject => found = Some(object.clone()),
            None if matters(given) => return Some(()),
            _ => {}
        }
        None
    });
    drop(table);
    if has_doubt.is_none() {
        return Ok(found);
    }
    let verdict = call.find_handle(|given| {
        let Given { handle, kind, parameter, .. } = Some(given).filter(|&given| matters(given))?;
        let status = match call.function.parameters[parameter] {
            "event_wait_list" => cl::CL_INVALID_EVENT_WAIT_LIST,
            "event_list" if call.word(parameter) == 0 => cl::CL_INVALID_VALUE,
            _ => kind.traits().invalid,
        };
        let finding = match (!handle.is_null()).then(|| vet(handle, kind, action)) {
            Some(Ok(object)) => {
                found = found.take().or((parameter == subject).then_some(object));
                return None;
            }
            Some(Err(flaw)) => describe(call, &call.name_of(given), handle, kind, flaw),
            None => refusal::finding(call, status),
        };
        Some(Verdict::refuse(finding, status))
    });
    verdict.map_or(Ok(found), Err)
}

/// Drivers hand a callback its object when they like.
pub fn expect_callbacks(call: &Call) {
    for (index, role) in call.function.roles.iter().enumerate() {
        if let (&Role::Callback(kind), 1..) = (role, call.word(index)) {
            expect_unseen(kind);
        }
    }
}

/// `place` says where the handle was given, such as "`buffer`".
#[cold]
pub fn describe(call: &Call, place: &str, handle: Handle, kind: Kind, flaw: Flaw) -> Finding {
    let (function, wanted) = (call.function.name, with_article(kind.traits().noun));
    let error = |kind, what: String| {
        Finding::new(kind, Severity::Error, format!("`{function}`: {place} {what}"))
    };
    match flaw {
        Flaw::Garbage => Finding {
            help: Some(help_with_garbage(handle, kind)),
            ..error(FindingKind::ApiError, format!("is {:p}, which is not {wanted}", handle.raw()))
        },
        Flaw::OtherType(object) => {
            let state = if object.is_alive() { "" } else { " that was released" };
            let what = format!("is {}{state}, not {wanted}", with_article(object.noun()));
            report::about(&object, error(FindingKind::ApiError, what))
        }
        Flaw::Released(object) => {
            let (when, help) = match (call.function.action, kind) {
                (_, Kind::Svm) => ("freed already", "free each allocation once"),
                (Action::Release, _) => (
                    "released already",
                    "release an object once for its creation and once for each retain. \
                     Copying a handle, or getting it from a query, does not retain it",
                ),
                _ => ("released", "release it after its last use, or retain it for this one"),
            };
            let what = format!("is {} that was {when}", with_article(object.noun()));
            let finding = error(FindingKind::UseAfterRelease, what);
            report::about(&object, Finding { help: Some(help.into()), ..finding })
        }
    }
}

fn help_with_garbage(handle: Handle, kind: Kind) -> String {
    let address = handle.raw().addr() as u64;
    let pointee = host_memory::words(address, 1)
        .and_then(|words| objects::find(handle_from(words[0] as u64)))
        .filter(|object| object.kind == kind && object.is_alive());
    match ALLOCATIONS.lock().binding(address) {
        _ if pointee.is_some() => "it is the address of a handle: pass the handle itself",
        clsan_instrument::Binding::Memory { .. } => {
            "it points into SVM, which kernels are given with `clSetKernelArgSVMPointer`"
        }
        _ => "pass a handle that OpenCL returned. If this was meant to be one, the call that was to set it may have failed",
    }
    .into()
}

/// The allocation that a pointer to be freed stands for, if clsan saw it made.
pub fn vet_allocation(
    call: &Call,
    place: &str,
    pointer: Handle,
) -> Result<Option<Arc<Object>>, Verdict> {
    let finding = match objects::find(pointer).filter(|object| object.kind == Kind::Svm) {
        Some(object) if object.is_alive() => return Ok(Some(object)),
        _ if pointer.is_null() || may_be_unseen(Kind::Svm) => return Ok(None),
        Some(object) => describe(call, place, pointer, Kind::Svm, Flaw::Released(object)),
        None => Finding {
            help: Some("pass the very pointer that `clSVMAlloc` returned".into()),
            ..describe(call, place, pointer, Kind::Svm, Flaw::Garbage)
        },
    };
    Err(Verdict::refuse(finding, cl::CL_INVALID_VALUE))
}
