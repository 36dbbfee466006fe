//! The calls that clsan watches. These modules convert raw arguments and delegate.
//!
//! Every function here is unsafe in the same way: its arguments are those of the OpenCL call that
//! it is named for, and are as valid as that call demands. They are read only after the driver has
//! accepted them, wherever the order allows.

#![allow(unsafe_op_in_unsafe_fn, clippy::too_many_arguments)]

mod callbacks;
mod command_buffers;
mod contents;
mod devices;
mod extensions;
mod front;
mod kernels;
mod memory;
mod pointers;
mod programs;
mod queues;
mod variables;

use std::ffi::{CStr, c_char, c_void};

use clsan_cl::Handle;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_image_desc, cl_image_format};

use self::callbacks::{ContextCallback, EventCallback, ObjectCallback};
use self::contents::order;
use crate::build::PROGRAMS;
use crate::entry::{Next, WAYS, dispatch};
use crate::kernel::KERNELS;
use crate::launch::{QUEUES, Shape};
use crate::memory::MEMORY;
use crate::registry::Registry;

/// Any handle, or an untyped pointer.
type Raw = *mut c_void;
type Status = i32;
type Sizes = *const usize;
type NativeKernel = Option<unsafe extern "C" fn(Raw)>;
type SvmFreeCallback = Option<unsafe extern "C" fn(Raw, u32, *mut Raw, Raw)>;

/// `name(parameters) -> result = |next| body;` defines the hook for one slot of the table.
macro_rules! hooks {
    ($($name:ident($($parameter:ident: $ty:ty),*) -> $result:ty = |$next:ident| $body:expr;)*) => {
        $(
            #[allow(non_snake_case)]
            unsafe extern "C" fn $name<const WAY: usize>($($parameter: $ty),*) -> $result {
                // Shared by all the ways, to keep the library small.
                #[inline(never)]
                unsafe fn run(way: usize, $($parameter: $ty),*) -> $result {
                    let forward = |api: clsan_cl::Api| match api.table().$name {
                        Some(function) => function($($parameter as _),*),
                        None => unreachable!("empty slots are not hooked"),
                    };
                    dispatch(way, &forward, &|$next| $body)
                }
                run(WAY, $($parameter),*)
            }
        )*

        fn install_way<const WAY: usize>(table: &mut cl_icd_dispatch) {
            $(table.$name = table.$name.and(Some($name::<WAY>));)*
        }
    };
}

/// Puts the hooks of a way into the slots of `table` that are not empty.
pub fn install(way: usize, table: &mut cl_icd_dispatch) {
    macro_rules! installers {
        ($($way:literal)*) => { [$([install_way::<$way>, front::install_way::<$way>]),*] };
    }
    let installers: [[fn(&mut cl_icd_dispatch); 2]; WAYS] = installers!(0 1 2 3 4 5 6 7 8 9 10 11);
    installers[way].iter().for_each(|install| install(table));
}

hooks! {
    clGetPlatformIDs(room: u32, platforms: *mut Raw, count: *mut u32) -> Status = |next| devices::list_platforms(next, room, platforms, count);
    clGetPlatformInfo(platform: Raw, name: u32, size: usize, value: Raw, size_out: *mut usize) -> Status
        = |next| devices::query_platform(next, platform, name);
    clGetDeviceInfo(device: Raw, name: u32, size: usize, value: Raw, size_out: *mut usize) -> Status
        = |next| devices::query_device(next, device, name, (size, value, size_out));
    clGetDeviceIDs(platform: Raw, kind: u64, room: u32, devices: *mut Raw, count: *mut u32) -> Status
        = |next| devices::list_devices(next, platform, kind, room, devices, count);
    clCreateContext(properties: *const isize, count: u32, devices: *const Raw, notify: ContextCallback, data: Raw, status: *mut Status) -> Raw
        = |next| {
            let (notify, data) = callbacks::filtered(notify, data);
            let context = next.made(next.api.table().clCreateContext.expect(HOOKED)(properties, count, devices, notify, data, status));
            adopted(list(devices, count).first().copied().unwrap_or_default(), context)
        };
    clCreateContextFromType(properties: *const isize, kind: u64, notify: ContextCallback, data: Raw, status: *mut Status) -> Raw
        = |next| devices::context_from_type(next, properties, kind, (notify, data), status);
    clReleaseContext(context: Raw) -> Status = |next| queues::release_context(next, context);
    clCreateCommandQueue(context: Raw, device: Raw, properties: u64, status: *mut Status) -> Raw = |next| queues::create(next, context);
    clCreateCommandQueueWithProperties(context: Raw, device: Raw, properties: *const u64, status: *mut Status) -> Raw
        = |next| queues::create(next, context);
    clSetCommandQueueProperty(queue: Raw, properties: u64, enable: u32, old: *mut u64) -> Status = |next| queues::change(next, queue);
    clRetainCommandQueue(queue: Raw) -> Status = |next| retain(next, &QUEUES, queue);
    clReleaseCommandQueue(queue: Raw) -> Status = |next| queues::release(next, queue);

    clCreateBuffer(context: Raw, flags: u64, size: usize, host: Raw, status: *mut Status) -> Raw = |next| memory::create(next, context, status);
    clCreateBufferWithProperties(context: Raw, properties: *const u64, flags: u64, size: usize, host: Raw, status: *mut Status) -> Raw
        = |next| memory::create(next, context, status);
    clCreateSubBuffer(parent: Raw, flags: u64, kind: u32, region: *const c_void, status: *mut Status) -> Raw = |next| memory::create(next, parent, status);
    clCreateImage(context: Raw, flags: u64, format: *const cl_image_format, shape: *const cl_image_desc, host: Raw, status: *mut Status) -> Raw
        = |next| memory::create(next, context, status);
    clCreateImageWithProperties(context: Raw, properties: *const u64, flags: u64, format: *const cl_image_format, shape: *const cl_image_desc, host: Raw, status: *mut Status) -> Raw
        = |next| memory::create(next, context, status);
    clCreateImage2D(context: Raw, flags: u64, format: *const cl_image_format, width: usize, height: usize, row: usize, host: Raw, status: *mut Status) -> Raw
        = |next| memory::zeroed(next, next.call(), status);
    clCreateImage3D(context: Raw, flags: u64, format: *const cl_image_format, width: usize, height: usize, depth: usize, row: usize, slice: usize, host: Raw, status: *mut Status) -> Raw
        = |next| memory::zeroed(next, next.call(), status);
    clRetainMemObject(object: Raw) -> Status = |next| retain(next, &MEMORY, object);
    clReleaseMemObject(object: Raw) -> Status = |next| release(next, &MEMORY, object);
    clSetMemObjectDestructorCallback(object: Raw, notify: ObjectCallback, data: Raw) -> Status
        = |next| callbacks::set_destructor(next, object, notify, data);
    clSVMAlloc(context: Raw, flags: u64, size: usize, alignment: u32) -> Raw = |next| pointers::allocate_svm(next, context, flags, size);
    clSVMFree(context: Raw, pointer: Raw) -> () = |next| pointers::free_svm(next, pointer);
    clEnqueueSVMFree(queue: Raw, count: u32, pointers: *mut Raw, free: SvmFreeCallback, data: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| match free {
            Some(_) => queues::command(next, queue, 0, event),
            None => self::pointers::free_later(next, queue, (pointers, count), (list, waits), event),
        };

    clCreateProgramWithSource(context: Raw, count: u32, strings: *mut *const c_char, lengths: Sizes, status: *mut Status) -> Raw
        = |next| programs::from_source(next, context, count, strings, lengths);
    clCreateProgramWithBinary(context: Raw, count: u32, devices: *const Raw, lengths: Sizes, binaries: *mut *const u8, statuses: *mut Status, status: *mut Status) -> Raw
        = |next| programs::from_binaries(next, context, count, devices, lengths, binaries, statuses, status);
    clBuildProgram(program: Raw, count: u32, devices: *const Raw, options: *const c_char, notify: ObjectCallback, data: Raw) -> Status
        = |next| programs::build(next, program, list(devices, count), options, Default::default(), (notify, data));
    clCompileProgram(program: Raw, count: u32, devices: *const Raw, options: *const c_char, header_count: u32, headers: *const Raw, names: *mut *const c_char, notify: ObjectCallback, data: Raw) -> Status
        = |next| programs::build(next, program, list(devices, count), options, programs::headers(headers, names, header_count), (notify, data));
    clLinkProgram(context: Raw, count: u32, devices: *const Raw, options: *const c_char, input_count: u32, inputs: *const Raw, notify: ObjectCallback, data: Raw, status: *mut Status) -> Raw
        = |next| programs::link(next, context, options, list(inputs, input_count), (notify, data), &|notify, data| {
            next.api.table().clLinkProgram.expect(HOOKED)(context, count, devices, options, input_count, inputs, notify, data, status)
        });
    clGetProgramInfo(program: Raw, name: u32, size: usize, value: Raw, size_out: *mut usize) -> Status
        = |next| programs::query(next, program, name, size, value);
    clGetProgramBuildInfo(program: Raw, device: Raw, name: u32, size: usize, value: Raw, size_out: *mut usize) -> Status
        = |next| programs::query_build(next, program, name, (size, value, size_out));
    clRetainProgram(program: Raw) -> Status = |next| retain(next, &PROGRAMS, program);
    clReleaseProgram(program: Raw) -> Status = |next| release(next, &PROGRAMS, program);

    clCreateKernel(program: Raw, name: *const c_char, status: *mut Status) -> Raw = |next| kernels::create(next, program);
    clCreateKernelsInProgram(program: Raw, room: u32, made: *mut Raw, count: *mut u32) -> Status
        = |next| kernels::create_all(next, program, room, made, count);
    clCloneKernel(kernel: Raw, status: *mut Status) -> Raw = |next| kernels::clone(next, kernel);
    clRetainKernel(kernel: Raw) -> Status = |next| retain(next, &KERNELS, kernel);
    clReleaseKernel(kernel: Raw) -> Status = |next| release(next, &KERNELS, kernel);
    clSetKernelArg(kernel: Raw, index: u32, size: usize, value: *const c_void) -> Status
        = |next| kernels::set_argument(next, kernel, index, size, value);
    clSetKernelArgSVMPointer(kernel: Raw, index: u32, pointer: *const c_void) -> Status
        = |next| kernels::set_pointer(|| next.call(), next.api.table().clSetKernelArgSVMPointer.expect(HOOKED), kernel, index, pointer);
    clSetKernelExecInfo(kernel: Raw, name: u32, size: usize, value: *const c_void) -> Status
        = |next| kernels::set_exec_info(next, kernel, name, size, value);
    clEnqueueNDRangeKernel(queue: Raw, kernel: Raw, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes, waits: u32, wait_list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            let chosen = kernels::chosen_group(next, queue, kernel, kernels::shape(dimensions, offset, global, local));
            let local = chosen.as_ref().map_or(local, |group| group.as_ptr());
            kernels::launch(next, queue, kernel, kernels::shape(dimensions, offset, global, local), (wait_list, waits), event, &|twin, group, event| {
                let local = group.map_or(local, |group| group.as_ptr());
                next.api.table().clEnqueueNDRangeKernel.expect(HOOKED)(queue, twin, dimensions, offset, global, local, waits, wait_list, event)
            })
        };
    clEnqueueTask(queue: Raw, kernel: Raw, waits: u32, wait_list: *const Raw, event: *mut Raw) -> Status
        = |next| kernels::launch(next, queue, kernel, Shape { offset: &[], global: &[1], local: &[1] }, (wait_list, waits), event, &|twin, _, event| {
            next.api.table().clEnqueueTask.expect(HOOKED)(queue, twin, waits, wait_list, event)
        });

    clFinish(queue: Raw) -> Status = |next| queues::finish(next, queue);
    clWaitForEvents(count: u32, events: *const Raw) -> Status = |next| queues::after(next);
    clGetEventInfo(event: Raw, name: u32, size: usize, value: Raw, size_out: *mut usize) -> Status
        = |next| queues::query_event(next, event, name, value);
    clCreateUserEvent(context: Raw, status: *mut Status) -> Raw = |next| queues::create_user_event(next);
    clSetUserEventStatus(event: Raw, status: Status) -> Status = |next| queues::set_user_event(next, event, status);
    clSetEventCallback(event: Raw, when: Status, notify: EventCallback, data: Raw) -> Status
        = |next| callbacks::set_event_callback(next, event, when, notify, data);
    clEnqueueReadBuffer(queue: Raw, buffer: Raw, blocks: u32, offset: usize, size: usize, host: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::copy(order(queue, blocks, list, waits), contents::bytes(buffer, offset, size), contents::svm(host, size));
            queues::command(next, queue, blocks, event)
        };
    clEnqueueWriteBuffer(queue: Raw, buffer: Raw, blocks: u32, offset: usize, size: usize, host: *const c_void, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::write(order(queue, blocks, list, waits), contents::bytes(buffer, offset, size));
            queues::transfer(next, queue, blocks, event)
        };
    clEnqueueReadBufferRect(queue: Raw, buffer: Raw, blocks: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::copy(order(queue, blocks, list, waits), contents::rectangle(buffer, origin, region, [row, slice]), contents::svm_rectangle(host, host_origin, region, [host_row, host_slice]));
            queues::command(next, queue, blocks, event)
        };
    clEnqueueReadImage(queue: Raw, image: Raw, blocks: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, host: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::download_texels(next.api, order(queue, blocks, list, waits), image, region, [row, slice], host);
            queues::command(next, queue, blocks, event)
        };
    clEnqueueMapBuffer(queue: Raw, buffer: Raw, blocks: u32, flags: u64, offset: usize, size: usize, waits: u32, list: *const Raw, event: *mut Raw, status: *mut Status) -> Raw
        = |next| {
            contents::map(order(queue, blocks, list, waits), flags, contents::bytes(buffer, offset, size));
            queues::command(next, queue, blocks, event)
        };
    clEnqueueMapImage(queue: Raw, image: Raw, blocks: u32, flags: u64, origin: Sizes, region: Sizes, row: *mut usize, slice: *mut usize, waits: u32, list: *const Raw, event: *mut Raw, status: *mut Status) -> Raw
        = |next| queues::command(next, queue, blocks, event);
    clEnqueueSVMMemcpy(queue: Raw, blocks: u32, to: Raw, from: *const c_void, size: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::copy(order(queue, blocks, list, waits), contents::svm(from, size), contents::svm(to, size));
            queues::transfer(next, queue, blocks, event)
        };
    clEnqueueSVMMap(queue: Raw, blocks: u32, flags: u64, pointer: Raw, size: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::map(order(queue, blocks, list, waits), flags, contents::svm(pointer, size));
            queues::transfer(next, queue, blocks, event)
        };
    clEnqueueWriteBufferRect(queue: Raw, buffer: Raw, blocks: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: *const c_void, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::write(order(queue, blocks, list, waits), contents::rectangle(buffer, origin, region, [row, slice]));
            queues::transfer(next, queue, blocks, event)
        };
    clEnqueueWriteImage(queue: Raw, image: Raw, blocks: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, host: *const c_void, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, blocks, event);
    clEnqueueCopyBuffer(queue: Raw, from: Raw, to: Raw, from_offset: usize, to_offset: usize, size: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::copy(order(queue, 0, list, waits), contents::bytes(from, from_offset, size), contents::bytes(to, to_offset, size));
            queues::transfer(next, queue, 0, event)
        };
    clEnqueueCopyBufferRect(queue: Raw, from: Raw, to: Raw, from_origin: Sizes, to_origin: Sizes, region: Sizes, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::copy(order(queue, 0, list, waits), contents::rectangle(from, from_origin, region, [from_row, from_slice]), contents::rectangle(to, to_origin, region, [to_row, to_slice]));
            queues::transfer(next, queue, 0, event)
        };
    clEnqueueCopyImage(queue: Raw, from: Raw, to: Raw, from_origin: Sizes, to_origin: Sizes, region: Sizes, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueCopyImageToBuffer(queue: Raw, from: Raw, to: Raw, origin: Sizes, region: Sizes, offset: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::write_texels(next.api, order(queue, 0, list, waits), from, region, to, offset);
            queues::transfer(next, queue, 0, event)
        };
    clEnqueueCopyBufferToImage(queue: Raw, from: Raw, to: Raw, offset: usize, origin: Sizes, region: Sizes, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueFillBuffer(queue: Raw, buffer: Raw, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::write(order(queue, 0, list, waits), contents::bytes(buffer, offset, size));
            queues::transfer(next, queue, 0, event)
        };
    clEnqueueFillImage(queue: Raw, image: Raw, color: *const c_void, origin: Sizes, region: Sizes, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueUnmapMemObject(queue: Raw, object: Raw, pointer: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueMigrateMemObjects(queue: Raw, count: u32, objects: *const Raw, flags: u64, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueReleaseGLObjects(queue: Raw, count: u32, objects: *const Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueSVMMemFill(queue: Raw, pointer: Raw, pattern: *const c_void, pattern_size: usize, size: usize, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::write(order(queue, 0, list, waits), contents::svm(pointer, size));
            queues::transfer(next, queue, 0, event)
        };
    clEnqueueSVMUnmap(queue: Raw, pointer: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueSVMMigrateMem(queue: Raw, count: u32, pointers: *mut *const c_void, sizes: Sizes, flags: u64, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueNativeKernel(queue: Raw, function: NativeKernel, data: Raw, size: usize, count: u32, objects: *const Raw, places: *mut *const c_void, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| {
            contents::run_native(order(queue, 0, list, waits), handles(objects, count));
            queues::transfer(next, queue, 0, event)
        };
    clEnqueueMarkerWithWaitList(queue: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueBarrierWithWaitList(queue: Raw, waits: u32, list: *const Raw, event: *mut Raw) -> Status
        = |next| queues::command(next, queue, 0, event);
    clEnqueueMarker(queue: Raw, event: *mut Raw) -> Status = |next| queues::command(next, queue, 0, event);

    clGetExtensionFunctionAddress(name: *const c_char) -> Raw = |next| extensions::wrap(next, name);
    clGetExtensionFunctionAddressForPlatform(platform: Raw, name: *const c_char) -> Raw = |next| extensions::wrap(next, name);
}

const HOOKED: &str = "empty slots are not hooked";

unsafe fn list<'a, T>(items: *const T, count: u32) -> &'a [T] {
    if items.is_null() { &[] } else { std::slice::from_raw_parts(items, count as usize) }
}

unsafe fn text(string: *const c_char) -> String {
    if string.is_null() {
        String::new()
    } else {
        CStr::from_ptr(string).to_string_lossy().into_owned()
    }
}

/// Where a query wants its answer: the room, the place, and the place for the answer's size.
type Question = (usize, Raw, *mut usize);

unsafe fn answer_with(answer: &[u8], (room, value, size_out): Question) -> Status {
    if !value.is_null() {
        if room < answer.len() {
            return opencl_sys::CL_INVALID_VALUE;
        }
        answer.as_ptr().copy_to(value.cast(), answer.len());
    }
    size_out.as_mut().into_iter().for_each(|out| *out = answer.len());
    opencl_sys::CL_SUCCESS
}

unsafe fn handles<'a>(objects: *const Raw, count: u32) -> &'a [Handle] {
    list(objects.cast(), count)
}

unsafe fn adopted(parent: Raw, child: Raw) -> Raw {
    crate::entry::adopt(Handle::new(parent), Handle::new(child));
    child
}

unsafe fn retain<T>(next: &Next<Status>, registry: &Registry<T>, object: Raw) -> Status {
    let status = next.call();
    if status == opencl_sys::CL_SUCCESS {
        registry.retain(Handle::new(object));
    }
    status
}

/// The record goes first: another thread may get the same handle as soon as the driver lets go.
unsafe fn release<T>(next: &Next<Status>, registry: &Registry<T>, object: Raw) -> Status {
    crate::entry::as_clsan(|| drop(registry.release(Handle::new(object))));
    next.call()
}
