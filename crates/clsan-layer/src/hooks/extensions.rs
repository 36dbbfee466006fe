//! Extension functions. Their addresses lead straight to a driver, so the ones that set arguments
//! or run kernels are swapped for wrappers when they are looked up.

use std::cell::OnceCell;
use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use super::kernels::{self, SetPointer};
use super::{Raw, Status, text};
use crate::launch::{count_launch, logs};
use crate::session::{self, unchecked};
use crate::{entry, harden};

/// The drivers' own functions. Each wrapper serves one slot.
static ORIGINALS: [OnceLock<usize>; 8] = [const { OnceLock::new() }; 8];

type EnqueueCommands =
    unsafe extern "C" fn(u32, *mut Raw, Raw, u32, *const Raw, *mut Raw) -> Status;

unsafe fn original<F: Copy>(slot: usize) -> F {
    std::mem::transmute_copy(ORIGINALS[slot].wait())
}

unsafe extern "C" fn set_pointer<const SLOT: usize>(
    kernel: Raw,
    index: u32,
    pointer: *const c_void,
) -> Status {
    let set: SetPointer = original(SLOT);
    let status = OnceCell::new();
    let call = || *status.get_or_init(|| set(kernel, index, pointer));
    entry::contained(|| {
        if kernels::set_pointer(call, set, kernel, index, pointer) == opencl_sys::CL_SUCCESS {
            crate::api::forget_argument(clsan_cl::Handle::new(kernel), index as usize);
        }
    });
    call()
}

/// A command buffer replays the original kernels with the arguments it recorded.
unsafe extern "C" fn enqueue_commands<const SLOT: usize>(
    queue_count: u32,
    queues: *mut Raw,
    commands: Raw,
    waits: u32,
    wait_list: *const Raw,
    event: *mut Raw,
) -> Status {
    let status =
        original::<EnqueueCommands>(SLOT)(queue_count, queues, commands, waits, wait_list, event);
    if status == opencl_sys::CL_SUCCESS {
        entry::contained(|| {
            count_launch();
            crate::shadow::host::go_blind();
            logs::settle_at_exit();
            session::report_repeatedly(&unchecked("kernels in a command buffer are not checked"));
        });
    }
    status
}

extern "C" fn refuse_commands(
    _: u32,
    _: *mut Raw,
    _: Raw,
    _: u32,
    _: *const Raw,
    _: *mut Raw,
) -> Status {
    entry::contained(|| harden::refuse_launch(unchecked("clsan cannot check a command buffer")));
    // The `api` check does not see this call, so nobody else would ask.
    harden::was_refused();
    harden::REFUSED
}

pub unsafe fn wrap(function: Raw, name: *const c_char) -> Raw {
    macro_rules! wrappers {
        ($wrapper:ident) => { wrappers!($wrapper: 0 1 2 3 4 5 6 7) };
        ($wrapper:ident: $($slot:literal)*) => { [$($wrapper::<$slot> as Raw),*] };
    }
    let wrappers = match text(name).as_str() {
        _ if function.is_null() => return function,
        "clSetKernelArgMemPointerINTEL"
        | "clSetKernelArgSVMPointerARM"
        | "clSetKernelArgDevicePointerEXT" => wrappers!(set_pointer),
        "clEnqueueCommandBufferKHR" if session::settings().hardens => {
            return refuse_commands as Raw;
        }
        "clEnqueueCommandBufferKHR" => wrappers!(enqueue_commands),
        _ => return function,
    };
    let address = function.expose_provenance();
    match ORIGINALS.iter().position(|slot| *slot.get_or_init(|| address) == address) {
        Some(slot) => wrappers[slot],
        None => {
            session::report(unchecked(format!("calls of `{}` are not watched", text(name))));
            function
        }
    }
}
