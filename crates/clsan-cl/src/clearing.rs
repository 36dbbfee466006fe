//! Commands that zero whole images and pieces of shared virtual memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl_sys as cl;

use crate::api::call;
use crate::{Api, Error, Handle, Query, Result};

impl Api {
    pub fn clear_image(self, queue: Handle, image: Handle) -> Result<()> {
        let names =
            [cl::CL_IMAGE_WIDTH, cl::CL_IMAGE_HEIGHT, cl::CL_IMAGE_DEPTH, cl::CL_IMAGE_ARRAY_SIZE];
        let sizes: Vec<usize> =
            names.iter().map(|&name| self.get(Query::Image(image), name)).collect::<Result<_>>()?;
        // An axis that the image lacks has the size 0, and the layers follow the last that it has.
        let mut axes = sizes.into_iter().filter(|&size| size > 0);
        let region: [usize; 3] = std::array::from_fn(|_| axes.next().unwrap_or(1));
        let (queue, image, color, origin) = (queue.raw(), image.raw(), [0u32; 4], [0usize; 3]);
        let (color, origin, region) = (color.as_ptr().cast(), origin.as_ptr(), region.as_ptr());
        // SAFETY: handles are live by their own contract, and the arrays have the lengths that the call takes.
        Error::check(unsafe {
            call!(
                self,
                clEnqueueFillImage(queue, image, color, origin, region, 0, null(), null_mut())
            )
        })
    }

    /// # Safety
    /// `start` must be an allocation of `size` bytes in the queue's context.
    pub unsafe fn clear_shared(self, queue: Handle, start: *mut c_void, size: usize) -> Result<()> {
        let (queue, zeros) = (queue.raw(), [0u8; 64]);
        let (zeros, width) =
            (zeros.as_ptr().cast(), 1 << (start.addr() | size | 64).trailing_zeros());
        // SAFETY: by the caller's promise; the pattern is no wider than its array.
        Error::check(unsafe {
            call!(
                self,
                clEnqueueSVMMemFill(queue, start, zeros, width, size, 0, null(), null_mut())
            )
        })
    }
}
