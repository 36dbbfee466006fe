//! What the application's calls, apart from launches, do to the editions of its buffers.

use std::sync::Arc;

use clsan_report::Check;
use opencl_sys as cl;

use super::access::Place;
use super::call::Call;
use super::command::Command;
use super::function::Action;
use super::user_events::UserEvents;
use crate::base::memory_checkers::Checker;
use crate::objects::memory::has_vendor_flags;
use crate::objects::{Editions, Kind, Object, Upload, Writing, handle_from};

/// Call it once the call has made `object`.
pub fn note_created(editions: &Editions, call: &Call, object: &Arc<Object>) {
    let flags = call.get("flags").unwrap_or(0);
    // Properties may import the memory of another API.
    let has_properties = call
        .index_of("properties")
        .is_some_and(|index| call.items::<u64>(index, 1).any(|name| name != 0));
    let is_shared =
        has_properties || has_vendor_flags(flags) || flags & cl::CL_MEM_USE_HOST_PTR != 0;
    if call.function.name.starts_with("clCreateBuffer") && !is_shared {
        editions.follow(object);
        if let Some(upload) = upload_from(editions, call, "host_ptr") {
            editions.begin_writing([object.clone()]).note_upload(upload);
        }
    }
}

/// Call it before the driver has the command. A map counts as a write, whatever its flags.
pub fn begin<'a>(editions: &'a Editions, command: Command) -> Writing<'a> {
    let call = command.call;
    let discards = |flags| flags & cl::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0;
    let handles = match command.action {
        Action::Map | Action::Unmap => vec![handle_from(call.word(1))],
        Action::Migrate if call.get("flags").is_some_and(discards) => {
            call.handles(Kind::Memory).to_vec()
        }
        Action::Download => Vec::new(),
        _ => Vec::from_iter(command.accesses().iter().filter_map(|access| {
            let Place::Object(handle) = access.bytes.place else { return None };
            access.is_write.then_some(handle)
        })),
    };
    editions.begin_writing(handles.into_iter().filter_map(|handle| call.objects.find(handle)))
}

/// For a command that the driver has taken.
pub fn end(editions: &Editions, writing: Writing, command: Command, user_events: &UserEvents) {
    let call = command.call;
    match command.action {
        Action::Map => writing.note_mappings(1),
        Action::Unmap => writing.note_mappings(-1),
        // Only then is the host's memory sure to hold what the buffer got, and no earlier write still to come.
        Action::Upload if command.is_blocking && !user_events.is_any_unset() => {
            let upload =
                (call.get("offset") == Some(0)).then(|| upload_from(editions, call, "ptr"));
            upload.flatten().into_iter().for_each(|upload| writing.note_upload(upload));
        }
        _ => {}
    }
}

fn upload_from(editions: &Editions, call: &Call, pointer: &str) -> Option<Upload> {
    let size = call.get("size").filter(|&size| editions.wants_upload_of(size))?;
    // Each of these would take clsan's reading for the application's.
    let is_watched = call.session.is_on(Check::Readback) || Checker::of_process().is_some();
    let bytes = call.bytes(call.index_of(pointer)?, size);
    (!is_watched && !bytes.is_empty()).then(|| Upload::of(bytes))
}
