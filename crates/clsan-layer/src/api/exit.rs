//! What can be told only as the process ends: leaks, and refusals that nothing made up for.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering};

use clsan_report::session::Event;
use clsan_report::trace::Leak;
use rustc_hash::FxHashMap;

use super::objects::OBJECTS;
use super::probing;
use crate::stack::Stack;
use crate::{entry, session};

/// A forked child has a copy of the objects, and no duty to release them.
static OWNER: AtomicU32 = AtomicU32::new(0);

pub fn report_at_exit() {
    OWNER.store(std::process::id(), Ordering::Relaxed);
}

/// Libraries release objects in their destructors, which may run after ours. A handler that is
/// registered now, and for no library, runs after them all.
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = {
    unsafe extern "C" {
        fn __cxa_atexit(
            run: extern "C" fn(*mut c_void),
            data: *mut c_void,
            library: *mut c_void,
        ) -> c_int;
    }
    extern "C" fn last(_: *mut c_void) {
        entry::contained(|| {
            session::send_repeats();
            probing::report_the_rest();
            report_leaks();
            session::send(&Event::Exiting);
        });
    }
    extern "C" fn destructor() {
        // SAFETY: the library is never unloaded.
        let register = || unsafe { __cxa_atexit(last, null_mut(), null_mut()) } == 0;
        if OWNER.load(Ordering::Relaxed) == std::process::id() && !register() {
            last(null_mut());
        }
    }
    destructor
};

fn report_leaks() {
    if !session::settings().checks_leaks {
        return;
    }
    let held: Vec<_> = OBJECTS.lock().all().filter(|it| it.references() > 0).cloned().collect();
    let mut leaks = FxHashMap::default();
    for object in &held {
        let Some(birth) = &object.birth else { continue };
        let leak = leaks.entry((&birth.stack, birth.made_by)).or_insert_with(|| Leak {
            noun: object.noun().into(),
            made_by: birth.made_by.into(),
            released_by: object.kind.traits().released_by.into(),
            count: 0,
            bytes: 0,
            was_retained: false,
            frames: birth.stack.as_ref().map(Stack::frames).unwrap_or_default(),
        });
        leak.count += 1;
        leak.bytes += birth.storage.bytes;
        leak.was_retained |= object.was_retained.load(Ordering::Relaxed);
    }
    if !leaks.is_empty() {
        session::send(&Event::Leaks(leaks.into_values().collect()));
    }
}
