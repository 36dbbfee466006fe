//! The application's callbacks, wrapped so that clsan knows when one is running.

use std::ffi::{c_char, c_void};

use super::{HOOKED, Raw, Status};
use crate::entry::{self, Next};

pub type ContextCallback = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, Raw)>;
pub type EventCallback = Option<unsafe extern "C" fn(Raw, Status, Raw)>;
pub type ObjectCallback = Option<unsafe extern "C" fn(Raw, Raw)>;

/// Keeps the errors that clsan's own calls provoke from the context's callback.
pub fn filtered(notify: ContextCallback, data: Raw) -> (ContextCallback, Raw) {
    unsafe extern "C" fn relay(
        message: *const c_char,
        details: *const c_void,
        size: usize,
        own: Raw,
    ) {
        if let (Some(notify), data) = *own.cast::<(ContextCallback, Raw)>()
            && !entry::is_own_call()
        {
            entry::as_callback(|| notify(message, details, size, data));
        }
    }
    // Drivers before 3.0 do not tell when a context ends, so these two words are never freed.
    if notify.is_some() {
        (Some(relay), Box::into_raw(Box::new((notify, data))).cast())
    } else {
        (notify, data)
    }
}

/// Registers a callback that fires once, with `own` boxed as its data.
unsafe fn register<T>(next: &Next<Status>, own: T, set: impl FnOnce(Raw) -> Status) -> Status {
    let own = Box::into_raw(Box::new(own));
    let status = next.made(set(own.cast()));
    if status != opencl_sys::CL_SUCCESS {
        drop(Box::from_raw(own));
    }
    status
}

pub unsafe fn set_event_callback(
    next: &Next<Status>,
    event: Raw,
    when: Status,
    notify: EventCallback,
    data: Raw,
) -> Status {
    unsafe extern "C" fn relay(event: Raw, status: Status, own: Raw) {
        if let (Some(notify), data) = *Box::from_raw(own.cast::<(EventCallback, Raw)>()) {
            entry::as_callback(|| notify(event, status, data));
        }
    }
    let set = next.api.table().clSetEventCallback.expect(HOOKED);
    if notify.is_none() {
        next.call()
    } else {
        register(next, (notify, data), |own| set(event, when, Some(relay), own))
    }
}

pub unsafe fn set_destructor(
    next: &Next<Status>,
    object: Raw,
    notify: ObjectCallback,
    data: Raw,
) -> Status {
    unsafe extern "C" fn relay(object: Raw, own: Raw) {
        if let (Some(notify), data) = *Box::from_raw(own.cast::<(ObjectCallback, Raw)>()) {
            entry::as_callback(|| notify(object, data));
        }
    }
    let set = next.api.table().clSetMemObjectDestructorCallback.expect(HOOKED);
    if notify.is_none() {
        next.call()
    } else {
        register(next, (notify, data), |own| set(object, Some(relay), own))
    }
}
