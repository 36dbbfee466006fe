//! Every call that takes or makes an object, described for [`crate::api`]. These hooks stand in
//! front of the others, which so never meet a handle that was refused.
//!
//! Parameters have the specification's names, since findings quote them.

use std::cell::Cell;
use std::sync::OnceLock;

use clsan_cl::{Api, TABLE_SLOTS};
use opencl_sys::cl_icd::cl_icd_dispatch;

use super::{Raw, Status};
use crate::api::{self, Action, Call, Function, Kind, Role};
use crate::entry::{WAYS, dispatch};

/// For each way, the table that these hooks forward to.
static BEHIND: [OnceLock<Api>; WAYS] = [const { OnceLock::new() }; WAYS];

trait Parameter {
    type Raw;
    const ROLE: Role;
}

macro_rules! parameters {
    ($($number:ty),*; $($name:ident = $role:expr,)*) => {
        $(impl Parameter for $number {
            type Raw = Self;
            const ROLE: Role = Role::Plain;
        })*
        $(enum $name {}
        impl Parameter for $name {
            type Raw = usize;
            const ROLE: Role = $role;
        })*
    };
}

parameters! {
    i32, u32, u64, usize;
    Pointer = Role::Plain,
    Platform = Role::Handle(Kind::Platform),
    Device = Role::Handle(Kind::Device),
    Context = Role::Handle(Kind::Context),
    Queue = Role::Handle(Kind::Queue),
    Memory = Role::Handle(Kind::Memory),
    Sampler = Role::Handle(Kind::Sampler),
    Program = Role::Handle(Kind::Program),
    Kernel = Role::Handle(Kind::Kernel),
    Event = Role::Handle(Kind::Event),
    Devices = Role::Handles(Kind::Device),
    Memories = Role::Handles(Kind::Memory),
    Programs = Role::Handles(Kind::Program),
    Events = Role::Handles(Kind::Event),
    NewEvent = Role::NewEvent,
    NewHandles = Role::NewHandles,
    Errcode = Role::Errcode,
    ContextProperties = Role::ContextProperties,
    ImageDescription = Role::ImageDescription,
    ContextCallback = Role::Callback(Kind::Context),
    ProgramCallback = Role::Callback(Kind::Program),
    QueueCallback = Role::Callback(Kind::Queue),
}

/// What a call returns, as a word.
trait Returned {
    fn from_word(word: u64) -> Self;
    fn word(self) -> u64;
}

macro_rules! returned {
    ($($ty:ty: $from:expr, $to:expr;)*) => {$(
        impl Returned for $ty {
            fn from_word(word: u64) -> Self {
                $from(word)
            }
            fn word(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

returned! {
    Status: |word| word as Status, |status| status as u64;
    Raw: |word| std::ptr::with_exposed_provenance_mut(word as usize), |raw: Self| raw.expose_provenance() as u64;
    (): |_| (), |()| 0;
}

type Forward = unsafe fn(Api, &[Cell<u64>]) -> u64;

#[inline(never)]
unsafe fn enter(
    way: usize,
    function: &'static Function,
    words: &[Cell<u64>],
    forward: Forward,
) -> u64 {
    let behind = *BEHIND[way].wait();
    if api::is_routine(function, words) {
        let result = forward(behind, words);
        if result as Status != opencl_sys::CL_SUCCESS {
            dispatch(way, &|_| (), &|next| {
                api::explain_refusal(&Call::new(next.api, function, words), result as Status);
            });
        }
        return result;
    }
    dispatch(way, &|_| forward(behind, words), &|next| {
        api::watch(&Call::new(next.api, function, words), &|| next.call())
    })
}

/// Each group of calls shares some parameters, which its lines leave out.
macro_rules! calls {
    (
        queries { $($query:ident($($asked:tt)*);)* }
        commands { $($command:ident($($given:tt)*) = $effect:expr;)* }
        constructors { $($constructor:ident($($with:tt)*) = $made:ident;)* }
        others { $($other:tt)* }
    ) => { calls! {
        $($query($($asked)*, param_value_size: usize, param_value: Pointer, param_value_size_ret: Pointer) -> Status = Ask;)*
        $($command(command_queue: Queue, $($given)* num_events_in_wait_list: u32, event_wait_list: Events, event: NewEvent) -> Status = $effect;)*
        $($constructor($($with)*, errcode_ret: Errcode) -> Raw = Make(Kind::$made);)*
        $($other)*
    }};
    ($($name:ident($($parameter:ident: $ty:ty),*) -> $result:ty = $action:expr;)*) => {
        $(
            #[allow(non_snake_case)]
            mod $name {
                use super::*;

                static FUNCTION: Function = Function {
                    name: stringify!($name),
                    parameters: &[$(stringify!($parameter)),*],
                    roles: &[$(<$ty as Parameter>::ROLE),*],
                    action: { use Action::*; $action },
                };

                // `transmute` has the compiler compare the size of each parameter with the table's.
                #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute, integer_to_ptr_transmutes)]
                unsafe fn forward(behind: Api, words: &[Cell<u64>]) -> u64 {
                    let (Some(function), [$($parameter),*]) = (behind.table().$name, words) else {
                        unreachable!("empty slots are not hooked")
                    };
                    function($(std::mem::transmute($parameter.get() as <$ty as Parameter>::Raw)),*).word()
                }

                pub(super) unsafe extern "C" fn hook<const WAY: usize>($($parameter: <$ty as Parameter>::Raw),*) -> $result {
                    Returned::from_word(enter(WAY, &FUNCTION, &[$(Cell::new($parameter as u64)),*], forward))
                }
            }
        )*

        #[allow(clippy::missing_transmute_annotations)]
        pub(super) fn install_way<const WAY: usize>(table: &mut cl_icd_dispatch) {
            // SAFETY: the table is whole, and each hook has parameters of the sizes that its slot has.
            unsafe {
                BEHIND[WAY].get_or_init(|| Api::copy_of(table, TABLE_SLOTS));
                $(table.$name = table.$name.and(std::mem::transmute($name::hook::<WAY> as *const ()));)*
            }
        }
    };
}

calls! {
    queries {
        clGetPlatformInfo(platform: Platform, param_name: u32);
        clGetDeviceInfo(device: Device, param_name: u32);
        clGetContextInfo(context: Context, param_name: u32);
        clGetCommandQueueInfo(command_queue: Queue, param_name: u32);
        clGetMemObjectInfo(memobj: Memory, param_name: u32);
        clGetImageInfo(image: Memory, param_name: u32);
        clGetPipeInfo(pipe: Memory, param_name: u32);
        clGetGLTextureInfo(memobj: Memory, param_name: u32);
        clGetSamplerInfo(sampler: Sampler, param_name: u32);
        clGetProgramInfo(program: Program, param_name: u32);
        clGetProgramBuildInfo(program: Program, device: Device, param_name: u32);
        clGetKernelInfo(kernel: Kernel, param_name: u32);
        clGetKernelArgInfo(kernel: Kernel, arg_index: u32, param_name: u32);
        clGetKernelWorkGroupInfo(kernel: Kernel, device: Device, param_name: u32);
        clGetKernelSubGroupInfo(kernel: Kernel, device: Device, param_name: u32, input_value_size: usize, input_value: Pointer);
        clGetEventInfo(event: Event, param_name: u32);
        clGetEventProfilingInfo(event: Event, param_name: u32);
    }
    commands {
        clEnqueueNDRangeKernel(kernel: Kernel, work_dim: u32, global_work_offset: Pointer, global_work_size: Pointer, local_work_size: Pointer,) = Launch;
        clEnqueueTask(kernel: Kernel,) = Launch;
        clEnqueueNativeKernel(user_func: Pointer, args: Pointer, cb_args: usize, num_mem_objects: u32, mem_list: Memories, args_mem_loc: Pointer,) = Do;
        clEnqueueReadBuffer(buffer: Memory, blocking_read: u32, offset: usize, size: usize, ptr: Pointer,) = Transfer;
        clEnqueueWriteBuffer(buffer: Memory, blocking_write: u32, offset: usize, size: usize, ptr: Pointer,) = Transfer;
        clEnqueueReadBufferRect(buffer: Memory, blocking_read: u32, buffer_origin: Pointer, host_origin: Pointer, region: Pointer, buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: Pointer,) = Do;
        clEnqueueWriteBufferRect(buffer: Memory, blocking_write: u32, buffer_origin: Pointer, host_origin: Pointer, region: Pointer, buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: Pointer,) = Do;
        clEnqueueFillBuffer(buffer: Memory, pattern: Pointer, pattern_size: usize, offset: usize, size: usize,) = Do;
        clEnqueueCopyBuffer(src_buffer: Memory, dst_buffer: Memory, src_offset: usize, dst_offset: usize, size: usize,) = Do;
        clEnqueueCopyBufferRect(src_buffer: Memory, dst_buffer: Memory, src_origin: Pointer, dst_origin: Pointer, region: Pointer, src_row_pitch: usize, src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize,) = Do;
        clEnqueueReadImage(image: Memory, blocking_read: u32, origin: Pointer, region: Pointer, row_pitch: usize, slice_pitch: usize, ptr: Pointer,) = Do;
        clEnqueueWriteImage(image: Memory, blocking_write: u32, origin: Pointer, region: Pointer, input_row_pitch: usize, input_slice_pitch: usize, ptr: Pointer,) = Do;
        clEnqueueFillImage(image: Memory, fill_color: Pointer, origin: Pointer, region: Pointer,) = Do;
        clEnqueueCopyImage(src_image: Memory, dst_image: Memory, src_origin: Pointer, dst_origin: Pointer, region: Pointer,) = Do;
        clEnqueueCopyImageToBuffer(src_image: Memory, dst_buffer: Memory, src_origin: Pointer, region: Pointer, dst_offset: usize,) = Do;
        clEnqueueCopyBufferToImage(src_buffer: Memory, dst_image: Memory, src_offset: usize, dst_origin: Pointer, region: Pointer,) = Do;
        clEnqueueUnmapMemObject(memobj: Memory, mapped_ptr: Pointer,) = Unmap;
        clEnqueueMigrateMemObjects(num_mem_objects: u32, mem_objects: Memories, flags: u64,) = Do;
        clEnqueueAcquireGLObjects(num_objects: u32, mem_objects: Memories,) = Do;
        clEnqueueReleaseGLObjects(num_objects: u32, mem_objects: Memories,) = Do;
        clEnqueueAcquireEGLObjectsKHR(num_objects: u32, mem_objects: Memories,) = Do;
        clEnqueueReleaseEGLObjectsKHR(num_objects: u32, mem_objects: Memories,) = Do;
        clEnqueueSVMFree(num_svm_pointers: u32, svm_pointers: Pointer, pfn_free_func: QueueCallback, user_data: Pointer,) = Free;
        clEnqueueSVMMemcpy(blocking_copy: u32, dst_ptr: Pointer, src_ptr: Pointer, size: usize,) = Do;
        clEnqueueSVMMemFill(svm_ptr: Pointer, pattern: Pointer, pattern_size: usize, size: usize,) = Do;
        clEnqueueSVMMap(blocking_map: u32, flags: u64, svm_ptr: Pointer, size: usize,) = Do;
        clEnqueueSVMUnmap(svm_ptr: Pointer,) = Do;
        clEnqueueSVMMigrateMem(num_svm_pointers: u32, svm_pointers: Pointer, sizes: Pointer, flags: u64,) = Do;
        clEnqueueMarkerWithWaitList() = Do;
        clEnqueueBarrierWithWaitList() = Do;
    }
    constructors {
        clCreateContext(properties: ContextProperties, num_devices: u32, devices: Devices, pfn_notify: Pointer, user_data: Pointer) = Context;
        clCreateContextFromType(properties: ContextProperties, device_type: u64, pfn_notify: Pointer, user_data: Pointer) = Context;
        clCreateCommandQueue(context: Context, device: Device, properties: u64) = Queue;
        clCreateCommandQueueWithProperties(context: Context, device: Device, properties: Pointer) = Queue;
        clCreateBuffer(context: Context, flags: u64, size: usize, host_ptr: Pointer) = Memory;
        clCreateBufferWithProperties(context: Context, properties: Pointer, flags: u64, size: usize, host_ptr: Pointer) = Memory;
        clCreateSubBuffer(buffer: Memory, flags: u64, buffer_create_type: u32, buffer_create_info: Pointer) = Memory;
        clCreateImage(context: Context, flags: u64, image_format: Pointer, image_desc: ImageDescription, host_ptr: Pointer) = Memory;
        clCreateImageWithProperties(context: Context, properties: Pointer, flags: u64, image_format: Pointer, image_desc: ImageDescription, host_ptr: Pointer) = Memory;
        clCreateImage2D(context: Context, flags: u64, image_format: Pointer, image_width: usize, image_height: usize, image_row_pitch: usize, host_ptr: Pointer) = Memory;
        clCreateImage3D(context: Context, flags: u64, image_format: Pointer, image_width: usize, image_height: usize, image_depth: usize, image_row_pitch: usize, image_slice_pitch: usize, host_ptr: Pointer) = Memory;
        clCreatePipe(context: Context, flags: u64, pipe_packet_size: u32, pipe_max_packets: u32, properties: Pointer) = Memory;
        clCreateFromGLBuffer(context: Context, flags: u64, bufobj: u32) = Memory;
        clCreateFromGLRenderbuffer(context: Context, flags: u64, renderbuffer: u32) = Memory;
        clCreateFromGLTexture(context: Context, flags: u64, texture_target: u32, miplevel: i32, texture: u32) = Memory;
        clCreateFromGLTexture2D(context: Context, flags: u64, texture_target: u32, miplevel: i32, texture: u32) = Memory;
        clCreateFromGLTexture3D(context: Context, flags: u64, texture_target: u32, miplevel: i32, texture: u32) = Memory;
        clCreateFromEGLImageKHR(context: Context, display: Pointer, image: Pointer, flags: u64, properties: Pointer) = Memory;
        clCreateSampler(context: Context, normalized_coords: u32, addressing_mode: u32, filter_mode: u32) = Sampler;
        clCreateSamplerWithProperties(context: Context, sampler_properties: Pointer) = Sampler;
        clCreateProgramWithSource(context: Context, count: u32, strings: Pointer, lengths: Pointer) = Program;
        clCreateProgramWithBinary(context: Context, num_devices: u32, device_list: Devices, lengths: Pointer, binaries: Pointer, binary_status: Pointer) = Program;
        clCreateProgramWithBuiltInKernels(context: Context, num_devices: u32, device_list: Devices, kernel_names: Pointer) = Program;
        clCreateProgramWithIL(context: Context, il: Pointer, length: usize) = Program;
        clLinkProgram(context: Context, num_devices: u32, device_list: Devices, options: Pointer, num_input_programs: u32, input_programs: Programs, pfn_notify: ProgramCallback, user_data: Pointer) = Program;
        clCreateKernel(program: Program, kernel_name: Pointer) = Kernel;
        clCloneKernel(source_kernel: Kernel) = Kernel;
        clCreateUserEvent(context: Context) = Event;
        clCreateEventFromGLsyncKHR(context: Context, sync: Pointer) = Event;
        clCreateEventFromEGLSyncKHR(context: Context, sync: Pointer, display: Pointer) = Event;
    }
    others {
        clRetainDevice(device: Device) -> Status = Retain;
        clRetainDeviceEXT(device: Device) -> Status = Retain;
        clRetainContext(context: Context) -> Status = Retain;
        clRetainCommandQueue(command_queue: Queue) -> Status = Retain;
        clRetainMemObject(memobj: Memory) -> Status = Retain;
        clRetainSampler(sampler: Sampler) -> Status = Retain;
        clRetainProgram(program: Program) -> Status = Retain;
        clRetainKernel(kernel: Kernel) -> Status = Retain;
        clRetainEvent(event: Event) -> Status = Retain;
        clReleaseDevice(device: Device) -> Status = Release;
        clReleaseDeviceEXT(device: Device) -> Status = Release;
        clReleaseContext(context: Context) -> Status = Release;
        clReleaseCommandQueue(command_queue: Queue) -> Status = Release;
        clReleaseMemObject(memobj: Memory) -> Status = Release;
        clReleaseSampler(sampler: Sampler) -> Status = Release;
        clReleaseProgram(program: Program) -> Status = Release;
        clReleaseKernel(kernel: Kernel) -> Status = Release;
        clReleaseEvent(event: Event) -> Status = Release;

        clGetDeviceIDs(platform: Platform, device_type: u64, num_entries: u32, devices: NewHandles, num_devices: Pointer) -> Status = ListDevices;
        clCreateSubDevices(in_device: Device, properties: Pointer, num_devices: u32, out_devices: NewHandles, num_devices_ret: Pointer) -> Status = MakeSeveral(Kind::Device);
        clCreateKernelsInProgram(program: Program, num_kernels: u32, kernels: NewHandles, num_kernels_ret: Pointer) -> Status = MakeSeveral(Kind::Kernel);
        clGetSupportedImageFormats(context: Context, flags: u64, image_type: u32, num_entries: u32, image_formats: Pointer, num_image_formats: Pointer) -> Status = Ask;
        clGetGLObjectInfo(memobj: Memory, gl_object_type: Pointer, gl_object_name: Pointer) -> Status = Ask;
        clGetDeviceAndHostTimer(device: Device, device_timestamp: Pointer, host_timestamp: Pointer) -> Status = Ask;
        clGetHostTimer(device: Device, host_timestamp: Pointer) -> Status = Ask;
        clUnloadPlatformCompiler(platform: Platform) -> Status = Ask;
        clGetExtensionFunctionAddress(funcname: Pointer) -> Raw = LookUp;
        clGetExtensionFunctionAddressForPlatform(platform: Platform, funcname: Pointer) -> Raw = LookUp;

        clSetContextDestructorCallback(context: Context, pfn_notify: ContextCallback, user_data: Pointer) -> Status = Do;
        clSetDefaultDeviceCommandQueue(context: Context, device: Device, command_queue: Queue) -> Status = Do;
        clSetCommandQueueProperty(command_queue: Queue, properties: u64, enable: u32, old_properties: Pointer) -> Status = Do;
        clSetMemObjectDestructorCallback(memobj: Memory, pfn_notify: Pointer, user_data: Pointer) -> Status = Do;
        clSVMAlloc(context: Context, flags: u64, size: usize, alignment: u32) -> Raw = Make(Kind::Svm);
        clSVMFree(context: Context, svm_pointer: Pointer) -> () = Free;
        clEnqueueMapBuffer(command_queue: Queue, buffer: Memory, blocking_map: u32, map_flags: u64, offset: usize, size: usize, num_events_in_wait_list: u32, event_wait_list: Events, event: NewEvent, errcode_ret: Errcode) -> Raw = Map;
        clEnqueueMapImage(command_queue: Queue, image: Memory, blocking_map: u32, map_flags: u64, origin: Pointer, region: Pointer, image_row_pitch: Pointer, image_slice_pitch: Pointer, num_events_in_wait_list: u32, event_wait_list: Events, event: NewEvent, errcode_ret: Errcode) -> Raw = Map;

        clBuildProgram(program: Program, num_devices: u32, device_list: Devices, options: Pointer, pfn_notify: ProgramCallback, user_data: Pointer) -> Status = Do;
        clCompileProgram(program: Program, num_devices: u32, device_list: Devices, options: Pointer, num_input_headers: u32, input_headers: Programs, header_include_names: Pointer, pfn_notify: ProgramCallback, user_data: Pointer) -> Status = Do;
        clSetProgramReleaseCallback(program: Program, pfn_notify: ProgramCallback, user_data: Pointer) -> Status = Do;
        clSetProgramSpecializationConstant(program: Program, spec_id: u32, spec_size: usize, spec_value: Pointer) -> Status = Do;
        clSetKernelArg(kernel: Kernel, arg_index: u32, arg_size: usize, arg_value: Pointer) -> Status = SetArgument;
        clSetKernelArgSVMPointer(kernel: Kernel, arg_index: u32, arg_value: Pointer) -> Status = SetPointer;
        clSetKernelExecInfo(kernel: Kernel, param_name: u32, param_value_size: usize, param_value: Pointer) -> Status = Do;

        clFlush(command_queue: Queue) -> Status = Do;
        clFinish(command_queue: Queue) -> Status = Do;
        clWaitForEvents(num_events: u32, event_list: Events) -> Status = Do;
        clEnqueueWaitForEvents(command_queue: Queue, num_events: u32, event_list: Events) -> Status = Do;
        clEnqueueMarker(command_queue: Queue, event: NewEvent) -> Status = Do;
        clEnqueueBarrier(command_queue: Queue) -> Status = Do;
        clSetUserEventStatus(event: Event, execution_status: i32) -> Status = Do;
        clSetEventCallback(event: Event, command_exec_callback_type: i32, pfn_notify: Pointer, user_data: Pointer) -> Status = Do;
    }
}
