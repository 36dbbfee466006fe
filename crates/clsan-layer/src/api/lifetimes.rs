//! Enters what a call made, retained and released in the table of objects.

use std::sync::Arc;

use clsan_cl::{Handle, Query};
use opencl_sys as cl;

use super::call::{Action, Call, Role, handle_from};
use super::objects::{self, Birth, Kind, OBJECTS, Object, Storage};
use super::report::Verdict;
use super::{arguments, handles, mappings};
use crate::stack::Stack;
use crate::{entry, session};

/// Events come with launches, which must stay cheap.
fn stack_for(kind: Kind) -> Option<Stack> {
    (kind != Kind::Event || session::settings().checks_leaks).then(Stack::here)
}

pub fn creation_of_allocation(base: u64) -> Option<Stack> {
    objects::find(handle_from(base)).filter(|object| object.kind == Kind::Svm)?.created().cloned()
}

/// Whether the application has a reference to it.
pub fn is_held(handle: Handle) -> bool {
    objects::find(handle).is_some_and(|object| object.references() > 0)
}

/// Call it before the driver, which may give the handle to another thread at once.
pub fn release(object: &Object) {
    let is_last = OBJECTS.lock().release(object);
    if is_last && let Some(stack) = stack_for(object.kind) {
        let _ = object.released.set(stack);
    }
}

/// `clSVMFree` and `clEnqueueSVMFree`. With a callback, the application does the freeing there.
pub fn free(call: &Call) -> Result<(), Verdict> {
    handles::expect_callbacks(call);
    let allocations: Result<Vec<_>, _> = match call.get("svm_pointer") {
        Some(pointer) => vec![("`svm_pointer`".to_owned(), handle_from(pointer))],
        None if call.get("pfn_free_func") != Some(0) => Vec::new(),
        None => (call.items(2, call.word(1)).enumerate())
            .map(|(item, pointer)| (format!("`svm_pointers[{item}]`"), pointer))
            .collect(),
    }
    .into_iter()
    .map(|(place, pointer)| handles::vet_allocation(call, &place, pointer))
    .collect();
    allocations?.iter().flatten().for_each(|allocation| release(allocation));
    Ok(())
}

/// `subject` is the object of the first parameter, or of the second in a launch or a map.
pub fn record(call: &Call, subject: Option<&Arc<Object>>, result: u64, status: cl::cl_int) {
    let last = call.function.roles.len() - 1;
    let listed = || {
        let count = call.items::<u32>(last, 1).next().unwrap_or(0);
        call.items::<Handle>(last - 1, call.word(last - 2).min(count.into()))
    };
    match (call.function.action, subject) {
        // A link that fails may still give a program, for its log.
        (Action::Make(kind), _)
            if result != 0 && (status == cl::CL_SUCCESS || kind == Kind::Program) =>
        {
            make(call, handle_from(result), kind, subject)
        }
        _ if status != cl::CL_SUCCESS => return,
        (Action::MakeSeveral(kind), _) => listed().for_each(|new| make(call, new, kind, subject)),
        (Action::ListDevices, _) => {
            listed().for_each(|device| _ = OBJECTS.lock().insert(device, Kind::Device, None));
        }
        (Action::Retain, Some(object)) => OBJECTS.lock().retain(object),
        (Action::LookUp, _) if result != 0 => {
            handles::expect_objects_from(&call.text("funcname").unwrap_or_default());
        }
        (Action::Map, Some(object)) => mappings::add(call, object, result),
        (Action::Unmap, Some(object)) => mappings::remove(object, call.word(2)),
        _ => {}
    }
    if let Some(event) = call.position(Role::NewEvent).and_then(|at| call.items(at, 1).next()) {
        make(call, event, Kind::Event, objects::find(handle_from(call.word(0))).as_ref());
    }
}

fn make(call: &Call, handle: Handle, kind: Kind, subject: Option<&Arc<Object>>) {
    let original = subject.filter(|subject| subject.kind == Kind::Kernel);
    let parent = match original {
        Some(original) => original.parent().cloned(),
        None if kind == Kind::Memory => {
            call.image_source().and_then(objects::find).or(subject.cloned())
        }
        None => subject.filter(|subject| subject.kind != Kind::Platform).cloned(),
    };
    let storage = match kind {
        Kind::Memory => entry::as_clsan(|| storage_of(call, handle)),
        Kind::Svm => Storage { bytes: call.get("size").unwrap_or(0), ..Storage::default() },
        _ => Storage::default(),
    };
    // The callback of a link may have retained or released the program already.
    let is_counted = kind != Kind::Program || call.get("pfn_notify").unwrap_or(0) == 0;
    let birth = is_counted.then(|| Birth {
        made_by: call.function.name,
        stack: stack_for(kind),
        parent,
        storage,
    });

    let mut table = OBJECTS.lock();
    // Asking for a device's default queue again retains it.
    let is_same = |known: &&Arc<Object>| known.kind == Kind::Queue && known.references() > 0;
    match table.get(handle).filter(|_| kind == Kind::Queue).filter(is_same).cloned() {
        Some(known) => table.retain(&known),
        None => {
            let object = table.insert(handle, kind, birth);
            drop(table);
            original.inspect(|original| arguments::copy(original, &object));
        }
    }
}

fn storage_of(call: &Call, memory: Handle) -> Storage {
    let (api, query) = (call.api, Query::Memory(memory));
    let number = |name| api.get::<usize>(query, name).unwrap_or(0) as u64;
    Storage {
        form: api.get(query, cl::CL_MEM_TYPE).unwrap_or(0),
        flags: api.get(query, cl::CL_MEM_FLAGS).unwrap_or(0),
        offset: number(cl::CL_MEM_OFFSET),
        bytes: number(cl::CL_MEM_SIZE),
    }
}
