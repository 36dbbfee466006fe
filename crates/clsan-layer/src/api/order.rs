//! Tells [`crate::user_events`] what each command waits for.

use clsan_cl::Handle;

use super::call::{Call, Role};
use super::objects::Kind;
use crate::launch::QUEUES;
use crate::user_events::{self, Fence, Order};

/// In an in-order queue every command is a barrier.
pub fn fence_in(queue: Handle, own: Fence) -> Fence {
    match QUEUES.get(queue).is_none_or(|queue| queue.is_in_order) {
        true => Fence { follows_all: true, precedes_all: true },
        false => own,
    }
}

/// Call it for each call that succeeds.
pub fn note(call: &Call) {
    let name = call.function.name;
    let is_command = user_events::is_any_unset() && name.starts_with("clEnqueue");
    let Some(queue) = is_command.then(|| call.handle("command_queue")).flatten() else { return };
    let list =
        call.position(Role::Handles(Kind::Event)).map(|at| call.items(at, call.word(at - 1)));
    let waits: Vec<Handle> = list.into_iter().flatten().collect();
    let is_barrier = name.contains("Barrier") || name.ends_with("WaitForEvents");
    let follows_all = (is_barrier || name.contains("Marker")) && waits.is_empty();
    let fence = fence_in(queue, Fence { follows_all, precedes_all: is_barrier });
    let event = call.position(Role::NewEvent).and_then(|at| call.items(at, 1).next());
    user_events::note_command(Order { queue, waits: &waits }, fence, event);
}
