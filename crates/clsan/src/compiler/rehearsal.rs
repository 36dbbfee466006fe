//! Has PoCL compile a kernel for one launch, and ends the process as that launch starts.
//!
//! PoCL generates code for each shape of launch. Asking for the program's binary would do that too,
//! but only after generating code for all shapes, which takes even longer and is never used.

use std::convert::Infallible;

use clsan_cl::{Api, Handle, Query, Result};
use clsan_report::session::trial::Launch;
use opencl_sys as cl;

use super::worker_process::{exit_without_destructors, kept};

/// PoCL 7 tells of the start from another thread, so the kernel runs for a moment. Pages that it
/// does not touch cost nothing.
const BUFFER_BYTES: u64 = 1 << 27;
const LOCAL_BYTES: usize = 1024;
const LARGEST_VALUE: usize = 4096;

#[derive(Clone, Copy)]
pub struct Stage {
    pub api: Api,
    pub context: Handle,
    pub device: Handle,
}

impl Stage {
    /// Returns only if the driver refuses something. `on_start` is told whether the kernel's code was loaded.
    pub fn rehearse(
        self,
        program: Handle,
        launch: &Launch,
        on_start: impl FnOnce(bool) + Send + 'static,
    ) -> Result<Infallible> {
        let Self { api, context, device } = self;
        let queue = kept(api.create_queue(context, device)?);
        let kernel = kept(api.create_kernel(program, &launch.kernel)?);
        self.set_arguments(kernel, launch)?;
        let shape = launch.shape.each_ref().map(Vec::as_slice);
        let library = format!("/{}.so", launch.kernel);
        api.launch_and_call_at_start(context, queue, kernel, shape, move || {
            // If the code does not link, PoCL 7 still starts the launch, and only then fails it.
            let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
            on_start(String::from_utf8_lossy(&maps).contains(&library));
            exit_without_destructors()
        })?;
        api.finish(queue)?;
        Err(clsan_cl::Error(cl::CL_INVALID_OPERATION))
    }

    /// Their values do not reach the compiler, so any that the driver takes will do.
    fn set_arguments(self, kernel: Handle, launch: &Launch) -> Result<()> {
        let Self { api, context, .. } = self;
        let buffer = kept(api.create_empty_buffer(context, BUFFER_BYTES)?);
        for index in 0..api.get::<u32>(Query::Kernel(kernel), cl::CL_KERNEL_NUM_ARGS)? as usize {
            let object = if launch.images.contains(&index) {
                self.image()?
            } else if launch.samplers.contains(&index) {
                kept(api.create_sampler(
                    context,
                    false,
                    cl::CL_ADDRESS_CLAMP,
                    cl::CL_FILTER_NEAREST,
                )?)
            } else {
                buffer
            };
            let as_value = |size| api.set_argument(kernel, index, &vec![0u8; size]).ok();
            api.set_argument(kernel, index, &[object])
                .or_else(|_| api.set_empty_argument(kernel, index, LOCAL_BYTES))
                .or_else(|error| (1..=LARGEST_VALUE).find_map(as_value).ok_or(error))?;
        }
        Ok(())
    }

    fn image(self) -> Result<Handle> {
        let format = cl::cl_image_format {
            image_channel_order: cl::CL_RGBA,
            image_channel_data_type: cl::CL_FLOAT,
        };
        let shape = (cl::CL_MEM_OBJECT_IMAGE2D, [1; 3]);
        self.api.create_image(self.context, cl::CL_MEM_READ_WRITE, format, shape, None).map(kept)
    }
}
