//! Allocating and freeing SVM, and Intel's unified shared memory.

use clsan_cl::Handle;
use opencl_sys as cl;

use super::memory::failure;
use super::{HOOKED, Raw, Status, handles, list, queues};
use crate::entry::{self, Next};
use crate::harden::fresh;
use crate::launch::QUEUES;
use crate::pointers::{self, Kind, Ticket};
use crate::session::settings;
use crate::shadow::room;
use crate::user_events::{self, Cue, Effect, Order};

pub unsafe fn allocate_svm(next: &Next<Raw>, context: Raw, flags: u64, size: usize) -> Raw {
    let pointer = room::with_room(|| next.call(), |pointer| failure(pointer, std::ptr::null()));
    let (api, is_made) = (next.api, !pointer.is_null());
    let clear = |queue| api.clear_shared(queue, pointer, size);
    if is_made && settings().hardens && !fresh::zero(api, Handle::new(context), clear) {
        api.table().clSVMFree.inspect(|free| entry::as_clsan(|| free(context, pointer)));
        return next.made(std::ptr::null_mut());
    }
    add(next, context, pointer, size, Kind::Svm { flags })
}

/// For the allocators of extensions. `--harden` does not zero such memory, and so must not know it.
pub unsafe fn allocate(next: &Next<Raw>, context: Raw, size: usize, kind: Kind) -> Raw {
    let pointer = next.call();
    if settings().hardens { pointer } else { add(next, context, pointer, size, kind) }
}

unsafe fn add(next: &Next<Raw>, context: Raw, pointer: Raw, size: usize, kind: Kind) -> Raw {
    if !pointer.is_null() {
        let base = pointer.expose_provenance() as u64;
        entry::as_clsan(|| pointers::add(next.api, Handle::new(context), base, size as u64, kind));
    }
    pointer
}

pub fn free_svm(next: &Next<()>, pointer: Raw) {
    match Ticket::of(pointer.addr() as u64).filter(Ticket::is_for_quarantine) {
        Some(ticket) => {
            next.made(());
            ticket.quarantine();
        }
        None => free(next, pointer),
    }
}

/// The books go first, since another thread may get the address as soon as the driver lets go.
pub fn free<R: Copy>(next: &Next<R>, pointer: Raw) -> R {
    Ticket::of(pointer.addr() as u64).into_iter().for_each(Ticket::end);
    next.call()
}

/// `clEnqueueSVMFree` with no callback. Launches that are already enqueued keep the table as it was.
pub unsafe fn free_later(
    next: &Next<Status>,
    queue: Raw,
    (pointers, count): (*mut Raw, u32),
    (wait_list, waits): (*const Raw, u32),
    event: *mut Raw,
) -> Status {
    unsafe extern "C" fn quarantine(_: Raw, _: u32, _: *mut Raw, tickets: Raw) {
        let tickets = *Box::from_raw(tickets.cast::<Vec<Ticket>>());
        let run = || tickets.into_iter().for_each(Ticket::quarantine);
        entry::as_callback(|| entry::contained(run));
    }
    let ticket = |pointer: &Raw| Ticket::of(pointer.addr() as u64);
    let tickets: Vec<_> = list(pointers, count).iter().filter_map(ticket).collect();
    let are_all_kept =
        tickets.len() == count as usize && tickets.iter().all(Ticket::is_for_quarantine);
    let status = if are_all_kept {
        QUEUES.get(Handle::new(queue)).filter(|_| !event.is_null()).inspect(|it| it.expect_wait());
        let (own, enqueue) = (
            Box::into_raw(Box::new(tickets.clone())),
            next.api.table().clEnqueueSVMFree.expect(HOOKED),
        );
        let status = next.made(enqueue(
            queue,
            count,
            pointers,
            Some(quarantine),
            own.cast(),
            waits,
            wait_list,
            event,
        ));
        if status != cl::CL_SUCCESS {
            drop(Box::from_raw(own));
        }
        status
    } else {
        queues::command(next, queue, 0, event)
    };
    if status == cl::CL_SUCCESS {
        let end = if are_all_kept { Ticket::mark_freed } else { Ticket::end };
        let run = move |cue| tickets.into_iter().filter(|_| cue == Cue::Ready).for_each(end);
        let order = Order { queue: Handle::new(queue), waits: handles(wait_list, waits) };
        user_events::when_ready(order, Effect { run: Box::new(run), may_come_early: false });
    }
    status
}
