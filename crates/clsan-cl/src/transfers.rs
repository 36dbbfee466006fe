//! Commands that move bytes into and out of clsan's own buffers.

use std::ops::Range;
use std::ptr::{null, null_mut};

use opencl_sys::{CL_TRUE, cl_uint};

use crate::api::{Plain, call};
use crate::{Api, Error, Handle, Result};

// SAFETY, for every block below: handles are live by their own contract, and each pointer comes
// from a slice or a local that outlives the call and is passed with its own size.
impl Api {
    /// Reads the start of a buffer, and waits for it.
    pub fn read<T: Plain>(self, queue: Handle, buffer: Handle, into: &mut [T]) -> Result<()> {
        self.read_at(queue, buffer, 0, into)
    }

    pub fn read_at<T: Plain>(
        self,
        queue: Handle,
        buffer: Handle,
        offset: u64,
        into: &mut [T],
    ) -> Result<()> {
        let (queue, buffer, offset) = (queue.raw(), buffer.raw(), offset as usize);
        let (size, data) = (size_of_val(into), into.as_mut_ptr().cast());
        Error::check(unsafe {
            call!(
                self,
                clEnqueueReadBuffer(
                    queue,
                    buffer,
                    CL_TRUE,
                    offset,
                    size,
                    data,
                    0,
                    null(),
                    null_mut()
                )
            )
        })
    }

    /// Writes the start of a buffer, and waits for it.
    pub fn write(self, queue: Handle, buffer: Handle, bytes: &[u8]) -> Result<()> {
        self.write_at(queue, buffer, 0, bytes)
    }

    pub fn write_at(self, queue: Handle, buffer: Handle, offset: u64, bytes: &[u8]) -> Result<()> {
        let (queue, buffer, data) = (queue.raw(), buffer.raw(), bytes.as_ptr().cast());
        Error::check(unsafe {
            call!(
                self,
                clEnqueueWriteBuffer(
                    queue,
                    buffer,
                    CL_TRUE,
                    offset as usize,
                    bytes.len(),
                    data,
                    0,
                    null(),
                    null_mut()
                )
            )
        })
    }

    pub fn fill(self, queue: Handle, buffer: Handle, byte: u8, bytes: Range<u64>) -> Result<()> {
        // PoCL stores one pattern at a time.
        let (pattern, width) = ([byte; 64], 1 << (bytes.start | bytes.end | 64).trailing_zeros());
        let (queue, buffer, pattern) = (queue.raw(), buffer.raw(), pattern.as_ptr().cast());
        let (start, size) = (bytes.start as usize, (bytes.end - bytes.start) as usize);
        Error::check(unsafe {
            call!(
                self,
                clEnqueueFillBuffer(
                    queue,
                    buffer,
                    pattern,
                    width,
                    start,
                    size,
                    0,
                    null(),
                    null_mut()
                )
            )
        })
    }

    /// From one buffer and offset to another.
    pub fn copy(
        self,
        queue: Handle,
        ends: [(Handle, u64); 2],
        size: u64,
        waits: &[Handle],
    ) -> Result<()> {
        let [(from, start), (to, place)] = ends.map(|(buffer, at)| (buffer.raw(), at as usize));
        let waits: Vec<_> = waits.iter().map(|event| event.raw()).collect();
        let (count, list) =
            (waits.len() as cl_uint, if waits.is_empty() { null() } else { waits.as_ptr() });
        let (queue, size) = (queue.raw(), size as usize);
        Error::check(unsafe {
            call!(
                self,
                clEnqueueCopyBuffer(queue, from, to, start, place, size, count, list, null_mut())
            )
        })
    }
}
