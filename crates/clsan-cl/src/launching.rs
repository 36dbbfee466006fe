//! The calls that it takes to copy a launch's memory, and to make the launch again.

use std::ffi::c_void;
use std::ptr::null_mut;

use opencl_sys as cl;
use opencl_sys::{CL_INVALID_OPERATION, CL_INVALID_VALUE, CL_TRUE};

use crate::calling::{call, create, enqueue, optional};
use crate::{Api, Error, Handle, Owned, Query, Result};

/// The origin and the region of a part of an image.
pub type Texels = [[u64; 3]; 2];

fn sizes(texels: Texels) -> [[usize; 3]; 2] {
    texels.map(|triple| triple.map(|size| size as usize))
}

// SAFETY, for every block below: handles are live by their own contract, and each pointer is the
// caller's promise, or comes from a slice or a local that outlives the call and is large enough.
impl Api {
    /// # Safety
    /// `host` must be NULL, or lead to `size` bytes that outlive the buffer.
    pub unsafe fn create_buffer_on(
        self,
        context: Handle,
        flags: u64,
        size: u64,
        host: *mut u8,
    ) -> Result<Owned> {
        let flags = if host.is_null() { flags } else { flags | cl::CL_MEM_USE_HOST_PTR };
        let (context, size) = (context.raw(), size as usize);
        unsafe {
            create!(self.clCreateBuffer(context, flags, size, host.cast()), clReleaseMemObject)
        }
    }

    pub fn create_sub_buffer(
        self,
        whole: Handle,
        flags: u64,
        start: u64,
        size: u64,
    ) -> Result<Owned> {
        let region = cl::cl_buffer_region { origin: start as usize, size: size as usize };
        let (kind, region) = (cl::CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast());
        unsafe {
            create!(self.clCreateSubBuffer(whole.raw(), flags, kind, region), clReleaseMemObject)
        }
    }

    /// `region` is as for a transfer. `buffer`, if any, comes with the pitch of its rows.
    pub fn create_image(
        self,
        context: Handle,
        flags: u64,
        format: cl::cl_image_format,
        (image_type, region): (u32, [u64; 3]),
        buffer: Option<(Handle, u64)>,
    ) -> Result<Owned> {
        let [width, height, depth] = region.map(|size| size as usize);
        let (height, depth, layers) = match image_type {
            cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, height),
            cl::CL_MEM_OBJECT_IMAGE2D => (height, 0, 0),
            cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => (height, 0, depth),
            cl::CL_MEM_OBJECT_IMAGE3D => (height, depth, 0),
            _ => (0, 0, 0),
        };
        let (buffer, pitch) = buffer.unwrap_or_default();
        let shape = cl::cl_image_desc {
            image_type,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: layers,
            image_row_pitch: if height > 0 { pitch as usize } else { 0 },
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: buffer.raw(),
        };
        let context = context.raw();
        unsafe {
            create!(
                self.clCreateImage(context, flags, &format, &shape, null_mut()),
                clReleaseMemObject
            )
        }
    }

    pub fn create_sampler(
        self,
        context: Handle,
        is_normalized: bool,
        addressing: u32,
        filter: u32,
    ) -> Result<Owned> {
        let (context, is_normalized) = (context.raw(), is_normalized.into());
        unsafe {
            create!(
                self.clCreateSampler(context, is_normalized, addressing, filter),
                clReleaseSampler
            )
        }
    }

    pub fn allocate_shared(self, context: Handle, flags: u64, size: u64) -> Result<*mut u8> {
        let allocate = self.table().clSVMAlloc.ok_or(Error(CL_INVALID_OPERATION))?;
        let start = unsafe { allocate(context.raw(), flags, size as usize, 0) };
        if start.is_null() {
            Err(Error(cl::CL_MEM_OBJECT_ALLOCATION_FAILURE))
        } else {
            Ok(start.cast())
        }
    }

    /// Copies to or from shared virtual memory, and waits for it.
    ///
    /// # Safety
    /// Both pointers must lead to `size` bytes.
    pub unsafe fn copy_shared(
        self,
        queue: Handle,
        from: *const u8,
        to: *mut u8,
        size: usize,
    ) -> Result<()> {
        let (from, to) = (from.cast(), to.cast());
        unsafe { enqueue!(self.clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size)) }
    }

    pub fn set_pointer_argument(
        self,
        kernel: Handle,
        index: usize,
        pointer: *const u8,
    ) -> Result<()> {
        let pointer = pointer.cast();
        unsafe { call!(self.clSetKernelArgSVMPointer(kernel.raw(), index as u32, pointer)) }
    }

    /// Refuses unless the texels take just `bytes`.
    fn check_size(self, image: Handle, [_, region]: Texels, bytes: usize) -> Result<()> {
        let texel: usize = self.get(Query::Image(image), cl::CL_IMAGE_ELEMENT_SIZE)?;
        let size = region.into_iter().try_fold(texel as u64, u64::checked_mul);
        if size == Some(bytes as u64) { Ok(()) } else { Err(Error(CL_INVALID_VALUE)) }
    }

    /// Waits for it.
    pub fn read_image(
        self,
        queue: Handle,
        image: Handle,
        texels: Texels,
        into: &mut [u8],
    ) -> Result<()> {
        self.check_size(image, texels, into.len())?;
        let ([origin, region], data) = (sizes(texels), into.as_mut_ptr().cast());
        let (image, origin, region) = (image.raw(), origin.as_ptr(), region.as_ptr());
        unsafe {
            enqueue!(self.clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, data))
        }
    }

    /// Waits for it.
    pub fn write_image(
        self,
        queue: Handle,
        image: Handle,
        texels: Texels,
        bytes: &[u8],
    ) -> Result<()> {
        self.check_size(image, texels, bytes.len())?;
        let ([origin, region], data) = (sizes(texels), bytes.as_ptr().cast_mut().cast());
        let (image, origin, region) = (image.raw(), origin.as_ptr(), region.as_ptr());
        unsafe {
            enqueue!(self.clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, data))
        }
    }

    /// To the start of a buffer.
    pub fn copy_image(
        self,
        queue: Handle,
        image: Handle,
        texels: Texels,
        to: Handle,
    ) -> Result<()> {
        let [origin, region] = sizes(texels);
        let (image, origin, region) = (image.raw(), origin.as_ptr(), region.as_ptr());
        unsafe {
            enqueue!(self.clEnqueueCopyImageToBuffer(queue, image, to.raw(), origin, region, 0))
        }
    }

    /// `offset` and `local` are empty, or as long as `global`.
    pub fn launch(self, queue: Handle, kernel: Handle, lists: [&[u64]; 3]) -> Result<()> {
        self.launch_after(queue, kernel, lists, &[], None)
    }

    /// The driver calls `action` once it has marked the launch as running.
    pub fn launch_and_call_at_start<F: FnOnce() + Send + 'static>(
        self,
        context: Handle,
        queue: Handle,
        kernel: Handle,
        lists: [&[u64]; 3],
        action: F,
    ) -> Result<()> {
        extern "C" fn call_once<F: FnOnce()>(_event: *mut c_void, _status: i32, data: *mut c_void) {
            // SAFETY: it is the box below, and a callback is called once.
            unsafe { Box::from_raw(data.cast::<F>())() }
        }
        let gate = unsafe { create!(self.clCreateUserEvent(context.raw()), clReleaseEvent) }?;
        let mut event = null_mut();
        self.launch_after(queue, kernel, lists, &[gate.handle()], Some(&mut event))?;
        let data = Box::into_raw(Box::new(action)).cast();
        unsafe {
            call!(self.clSetEventCallback(event, cl::CL_RUNNING, Some(call_once::<F>), data))?;
            call!(self.clSetUserEventStatus(gate.handle().raw(), cl::CL_COMPLETE))?;
            call!(self.clReleaseEvent(event))
        }
    }

    pub fn launch_after(
        self,
        queue: Handle,
        kernel: Handle,
        lists: [&[u64]; 3],
        waits: &[Handle],
        event: Option<&mut cl::cl_event>,
    ) -> Result<()> {
        let dimensions = lists[1].len();
        if lists.iter().any(|list| ![0, dimensions].contains(&list.len())) {
            return Err(Error(cl::CL_INVALID_WORK_DIMENSION));
        }
        let lists = lists.map(|list| list.iter().map(|&size| size as usize).collect::<Vec<_>>());
        let [offset, global, local] = lists.each_ref().map(|list| optional(list));
        let (queue, kernel, count) = (queue.raw(), kernel.raw(), dimensions as u32);
        let (length, list) = (waits.len() as u32, optional(waits).cast());
        let event = event.map_or(null_mut(), std::ptr::from_mut);
        unsafe {
            call!(self.clEnqueueNDRangeKernel(
                queue, kernel, count, offset, global, local, length, list, event
            ))
        }
    }

    /// An event that ends when these have, and in a queue that is in order all before it too.
    pub fn marker_after(self, queue: Handle, waits: &[Handle]) -> Result<Owned> {
        let (mut event, count, list) = (null_mut(), waits.len() as u32, optional(waits).cast());
        unsafe {
            call!(self.clEnqueueMarkerWithWaitList(queue.raw(), count, list, &raw mut event))
        }?;
        Ok(self.own_event(unsafe { Handle::new(event) }))
    }

    pub fn wait_for(self, event: Handle) -> Result<()> {
        unsafe { call!(self.clWaitForEvents(1, &event.raw())) }
    }
}
