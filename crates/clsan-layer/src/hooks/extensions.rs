//! Extension functions. Their addresses lead straight to a driver, so the ones that clsan must know
//! of are swapped for wrappers when they are looked up.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use clsan_cl::{Api, Handle};

use super::contents::{self, order};
use super::{Raw, Sizes, Status, command_buffers, kernels, pointers, queues, text, variables};
use crate::entry::{self, Next};
use crate::pointers::Kind;
use crate::session::{self, unchecked};

/// How many drivers' versions of one function can be wrapped.
const SLOTS: usize = 6;

/// `"name" | ... => wrapper(parameters) -> result = |next, original| body;`
macro_rules! wrappers {
    ($($($name:literal)|+ => $wrapper:ident($($parameter:ident: $ty:ty),*) -> $result:ty = |$next:ident, $original:pat_param| $body:expr;)*) => {
        $(mod $wrapper {
            use super::*;

            type Function = unsafe extern "C" fn($($ty),*) -> $result;
            static ORIGINALS: [OnceLock<(usize, Api)>; SLOTS] = [const { OnceLock::new() }; SLOTS];

            #[inline(never)]
            unsafe fn run(slot: usize, $($parameter: $ty),*) -> $result {
                let &(address, api) = ORIGINALS[slot].wait();
                let function = std::mem::transmute::<Raw, Function>(std::ptr::with_exposed_provenance_mut(address));
                let $original = function;
                entry::run_hook(api, &|_| function($($parameter),*), &|$next| $body)
            }

            unsafe extern "C" fn hook<const SLOT: usize>($($parameter: $ty),*) -> $result {
                run(SLOT, $($parameter),*)
            }

            pub fn around(address: usize, api: Api) -> Option<Raw> {
                let hooks: [Function; SLOTS] = [hook::<0>, hook::<1>, hook::<2>, hook::<3>, hook::<4>, hook::<5>];
                let slot = ORIGINALS.iter().position(|slot| slot.get_or_init(|| (address, api)).0 == address)?;
                Some(hooks[slot] as Raw)
            }
        })*

        fn wrapper_of(name: &str) -> Option<fn(usize, Api) -> Option<Raw>> {
            match name {
                $($($name)|+ => Some($wrapper::around),)*
                _ => None,
            }
        }
    };
}

wrappers! {
    "clSetKernelArgMemPointerINTEL" | "clSetKernelArgSVMPointerARM" | "clSetKernelArgDevicePointerEXT"
        => set_pointer(kernel: Raw, index: u32, pointer: *const c_void) -> Status = |next, original| {
            let status = kernels::set_pointer(|| next.call(), original, kernel, index, pointer);
            if status == opencl_sys::CL_SUCCESS {
                crate::api::forget_argument(Handle::new(kernel), index as usize);
            }
            status
        };
    "clHostMemAllocINTEL" => allocate_on_host(context: Raw, properties: Raw, size: usize, alignment: u32, status: *mut Status) -> Raw
        = |next, _| pointers::allocate(next, context, size, Kind::HostUsm);
    "clSharedMemAllocINTEL" => allocate_shared(context: Raw, device: Raw, properties: Raw, size: usize, alignment: u32, status: *mut Status) -> Raw
        = |next, _| pointers::allocate(next, context, size, Kind::HostUsm);
    "clDeviceMemAllocINTEL" => allocate_on_device(context: Raw, device: Raw, properties: Raw, size: usize, alignment: u32, status: *mut Status) -> Raw
        = |next, _| pointers::allocate(next, context, size, Kind::DeviceUsm);
    "clMemFreeINTEL" | "clMemBlockingFreeINTEL" => free(context: Raw, pointer: Raw) -> Status = |next, _| pointers::free(next, pointer);
    "clEnqueueMemcpyINTEL" => copy(queue: Raw, blocks: u32, to: Raw, from: *const c_void, size: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next, _| {
            let command = order(queue, blocks, list, waits);
            contents::copy(command, contents::svm(from, size), contents::svm(to, size));
            queues::extension_command(next, command, event)
        };
    "clEnqueueMemFillINTEL" => fill(queue: Raw, to: Raw, pattern: *const c_void, pattern_size: usize, size: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next, _| {
            let command = order(queue, 0, list, waits);
            contents::write(command, contents::svm(to, size));
            queues::extension_command(next, command, event)
        };
    "clEnqueueMemsetINTEL" => set_bytes(queue: Raw, to: Raw, value: i32, size: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next, _| {
            let command = order(queue, 0, list, waits);
            contents::write(command, contents::svm(to, size));
            queues::extension_command(next, command, event)
        };

    "clCreateCommandBufferKHR" => create_commands(count: u32, queues: *const Raw, properties: Raw, status: *mut Status) -> Raw
        = |next, _| command_buffers::create(next, queues, count);
    "clRetainCommandBufferKHR" => retain_commands(commands: Raw) -> Status = |next, _| command_buffers::retain(next, commands);
    "clReleaseCommandBufferKHR" => release_commands(commands: Raw) -> Status = |next, _| command_buffers::release(next, commands);
    "clCommandNDRangeKernelKHR" => record_launch(commands: Raw, queue: Raw, properties: Raw, kernel: Raw, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes, waits: u32, list: Raw, point: Raw, handle: Raw) -> Status
        = |next, original| command_buffers::record(next, commands, queue, kernel, &|kernel| {
            original(commands, queue, properties, kernel, dimensions, offset, global, local, waits, list, point, handle)
        });
    "clEnqueueCommandBufferKHR" => enqueue_commands(count: u32, queues: *const Raw, commands: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next, _| command_buffers::enqueue(next);

    "clEnqueueReadGlobalVariableINTEL" => read_variable(queue: Raw, program: Raw, name: Raw, blocks: u32, size: usize, offset: usize, to: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next, original| {
            contents::write(order(queue, blocks, list, waits), contents::svm(to, size));
            let program = variables::home_for_queue(next.api, program, queue);
            next.made(original(queue, program, name, blocks, size, offset, to, waits, list, event))
        };
    "clEnqueueWriteGlobalVariableINTEL" => write_variable(queue: Raw, program: Raw, name: Raw, blocks: u32, size: usize, offset: usize, from: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next, original| {
            let program = variables::home_for_queue(next.api, program, queue);
            next.made(original(queue, program, name, blocks, size, offset, from, waits, list, event))
        };
    "clGetDeviceGlobalVariablePointerINTEL" => find_variable(device: Raw, program: Raw, name: Raw, size: Raw, pointer: Raw) -> Status
        = |next, original| {
            let program = variables::home(next.api, program, Handle::new(device));
            next.made(original(device, program, name, size, pointer))
        };
}

pub unsafe fn wrap(next: &Next<Raw>, name: *const c_char) -> Raw {
    let (function, name) = (next.call(), text(name));
    if function.is_null() {
        return function;
    }
    let Some(around) = wrapper_of(&name) else {
        expect_unseen_calls(&name);
        return function;
    };
    around(function.expose_provenance(), next.api).unwrap_or_else(|| {
        session::report(unchecked(format!("calls of `{name}` are not watched")));
        expect_unseen_calls(&name);
        function
    })
}

/// Drops the beliefs that a function of this name could make false.
fn expect_unseen_calls(name: &str) {
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    // Loaders hand out their own functions too, whose calls are seen.
    if !name.ends_with(|last: char| last.is_ascii_uppercase()) {
        return;
    }
    if says(&["Alloc"]) && !says(&["Info"]) {
        crate::pointers::expect_unseen_allocations();
    }
    let may_write = says(&["Enqueue"]) && says(&["Copy", "Memcpy", "Fill", "Write", "Read"]);
    if may_write && session::settings().checks_unset {
        crate::shadow::host::go_blind();
        session::report(unchecked(format!(
            "buffers are no longer checked for uninitialized values: clsan does not know what `{name}` writes"
        )));
    }
}
