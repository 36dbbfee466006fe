//! Creating kernels, setting their arguments, and launching them.

use std::ffi::c_void;
use std::sync::Arc;

use clsan_cl::{Api, Error, Handle, Query};
use opencl_sys as cl;

use super::{HOOKED, Raw, Sizes, Status, adopted, handles, list};
use crate::arguments::{Argument, KernelSettings};
use crate::build::PROGRAMS;
use crate::capture;
use crate::entry::{self, Next};
use crate::harden;
use crate::kernel::{KERNELS, Kernel};
use crate::launch::{Launch, Shape};
use crate::session::settings;
use crate::user_events::{self, Order};

pub type SetPointer = unsafe extern "C" fn(Raw, u32, *const c_void) -> Status;

unsafe fn register(api: Api, program: Raw, kernel: Raw) {
    let kernel = Handle::new(adopted(program, kernel));
    if !kernel.is_null() {
        let name = api.text(Query::Kernel(kernel), cl::CL_KERNEL_FUNCTION_NAME).unwrap_or_default();
        let record = Kernel::new(name, PROGRAMS.get(Handle::new(program)), Default::default());
        entry::as_clsan(|| KERNELS.insert(kernel, record));
    }
}

pub unsafe fn create(next: &Next<Raw>, program: Raw) -> Raw {
    let kernel = next.call();
    register(next.api, program, kernel);
    kernel
}

pub unsafe fn create_all(
    next: &Next<Status>,
    program: Raw,
    room: u32,
    kernels: *mut Raw,
    count: *mut u32,
) -> Status {
    let mut own_count = 0;
    let count = if count.is_null() { &raw mut own_count } else { count };
    let status = next.made(next.api.table().clCreateKernelsInProgram.expect(HOOKED)(
        program, room, kernels, count,
    ));
    if status == cl::CL_SUCCESS {
        list(kernels, room.min(*count))
            .iter()
            .for_each(|&kernel| register(next.api, program, kernel));
    }
    status
}

pub unsafe fn clone(next: &Next<Raw>, original: Raw) -> Raw {
    let copy = next.call();
    if let Some(original) = KERNELS.get(Handle::new(original)).filter(|_| !copy.is_null()) {
        let settings = original.state.lock().borrow().settings.clone();
        let record = Kernel::new(original.name.clone(), original.program.clone(), settings);
        entry::as_clsan(|| KERNELS.insert(Handle::new(copy), record));
    }
    copy
}

/// A setting that the driver refused leaves the old one in place.
unsafe fn if_accepted(
    call: impl FnOnce() -> Status,
    kernel: Raw,
    change: impl FnOnce(&mut KernelSettings),
) -> Status {
    let Some(record) = KERNELS.get(Handle::new(kernel)) else { return call() };
    let (state, status) = (record.state.lock(), call());
    if status == cl::CL_SUCCESS {
        change(&mut state.borrow_mut().settings);
    }
    status
}

pub unsafe fn set_argument(
    next: &Next<Status>,
    kernel: Raw,
    index: u32,
    size: usize,
    value: *const c_void,
) -> Status {
    let change = |settings: &mut KernelSettings| match value.is_null() {
        true => settings.set_empty(index as usize, size),
        false => settings.set_bytes(index as usize, std::slice::from_raw_parts(value.cast(), size)),
    };
    if_accepted(|| next.call(), kernel, change)
}

pub unsafe fn set_pointer(
    call: impl FnOnce() -> Status,
    set: SetPointer,
    kernel: Raw,
    index: u32,
    pointer: *const c_void,
) -> Status {
    let address = pointer.expose_provenance();
    let replay = move |twin: Handle, index: usize| {
        Error::check(set(twin.raw(), index as u32, std::ptr::with_exposed_provenance(address)))
    };
    if_accepted(call, kernel, |settings| {
        settings.set(index as usize, Argument::Pointer(address as u64, Arc::new(replay)))
    })
}

pub unsafe fn set_exec_info(
    next: &Next<Status>,
    kernel: Raw,
    name: u32,
    size: usize,
    value: *const c_void,
) -> Status {
    let change = |settings: &mut KernelSettings| {
        settings.set_exec_info(name, list(value.cast(), size as u32))
    };
    if_accepted(|| next.call(), kernel, change)
}

/// With a number of dimensions that the driver will refuse, the arrays may be of any length.
pub unsafe fn shape<'a>(dimensions: u32, offset: Sizes, global: Sizes, local: Sizes) -> Shape<'a> {
    let read = |sizes| if (1..=3).contains(&dimensions) { list(sizes, dimensions) } else { &[] };
    Shape { offset: read(offset), global: read(global), local: read(local) }
}

/// Under `--harden`, the size of the groups where clsan chooses it in the driver's place.
#[inline]
pub unsafe fn chosen_group(
    next: &Next<Status>,
    queue: Raw,
    kernel: Raw,
    shape: Shape,
) -> Option<[usize; 3]> {
    if !shape.local.is_empty() || !settings().hardens {
        return None;
    }
    next.made(harden::REFUSED);
    let (queue, kernel) = (Handle::new(queue), Handle::new(kernel));
    entry::as_clsan(|| {
        crate::launch::thread_stack::modest_group(next.api, queue, kernel, shape.global)
    })
}

/// Makes the application's call with this kernel, perhaps another group, and this place for the event.
type Enqueue<'a> = dyn Fn(Raw, Option<&[usize; 3]>, *mut Raw) -> Status + 'a;

/// `enqueue` repeats the application's call with another kernel, perhaps with a size for its groups,
/// and with another place for the event.
pub unsafe fn launch(
    next: &Next<Status>,
    queue: Raw,
    kernel: Raw,
    shape: Shape,
    (wait_list, waits): (*const Raw, u32),
    event_out: *mut Raw,
    enqueue: &Enqueue,
) -> Status {
    if settings().hardens {
        // After a panic the application's call would be made as it is.
        next.made(harden::REFUSED);
    }
    let order = Order { queue: Handle::new(queue), waits: handles(wait_list, waits) };
    if settings().checks_unset {
        entry::as_clsan(|| user_events::before_launch(order));
    }
    // The application gets the twin's own event, so that its type, queue and times are right.
    let enqueue_twin = |twin: Handle, group: Option<&[usize; 3]>, needs_event: bool| {
        let mut event = std::ptr::null_mut();
        let is_wanted = needs_event || !event_out.is_null();
        let place = if is_wanted { &raw mut event } else { std::ptr::null_mut() };
        Error::check(enqueue(twin.raw(), group, place))?;
        next.made(cl::CL_SUCCESS);
        if let Some(event_out) = event_out.as_mut() {
            let _ = next.api.retain_event(Handle::new(event));
            *event_out = event;
        }
        Ok(is_wanted.then(|| next.api.own_event(Handle::new(event))))
    };
    let launch = Launch {
        api: next.api,
        queue: Handle::new(queue),
        kernel: Handle::new(kernel),
        shape,
        has_event: !event_out.is_null(),
        enqueue_original: &|| next.call(),
        enqueue_twin: &enqueue_twin,
    };
    match &settings().capture {
        Some(wishes) => capture::around(&launch, order.waits, wishes),
        None => launch.run(),
    }
}
