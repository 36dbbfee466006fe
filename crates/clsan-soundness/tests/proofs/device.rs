//! PoCL, and buffers that are windows on vast and sparse host memory.

use std::ptr::{null, null_mut};

use clsan_cl::{Api, Error, Handle, Owned, Query, drivers};
use memmap2::{MmapMut, MmapOptions};
use opencl_sys::{CL_MEM_USE_HOST_PTR, CL_PLATFORM_NAME};

pub struct Device {
    pub api: Api,
    device: Handle,
    context: Handle,
    queue: Owned,
}

// SAFETY, for every block below: the handles are live, and each pointer has the size passed with it.
impl Device {
    /// No other driver will do: kernels rely on buffers being plain host memory.
    pub fn open_pocl() -> Self {
        let drivers = drivers::registrations();
        let mut platforms =
            drivers.iter().flat_map(|driver| drivers::open(&driver.library).unwrap_or_default());
        let is_pocl = |platform: &drivers::Platform| {
            let name = platform.api().text(Query::Platform(platform.handle), CL_PLATFORM_NAME);
            name.is_ok_and(|name| name == "Portable Computing Language")
        };
        let platform =
            platforms.find(is_pocl).expect("this test needs PoCL (run `cargo xtask setup`)");
        let api = platform.api();
        let device = api.devices(platform.handle).unwrap()[0];
        let (create, mut status) = (api.table().clCreateContext.unwrap(), 0);
        let context = unsafe {
            Handle::new(create(null(), 1, &device.raw(), None, null_mut(), &raw mut status))
        };
        Error::check(status).unwrap();
        Self { api, device, context, queue: api.create_queue(context, device).unwrap() }
    }

    pub fn build(&self, source: &str, name: &str) -> Result<Owned, String> {
        // For long batches: PoCL then compiles up to six times as fast.
        let quick =
            std::env::var_os("CLSAN_UNOPTIMIZED").map(|_| "-cl-opt-disable -D__CLSAN_DRAFT");
        let options = format!("-w -cl-std=CL1.2 {}", quick.unwrap_or_default());
        let program = self.api.build(self.context, self.device, source, &options);
        let program = program.map_err(|failure| failure.log)?;
        Ok(self.api.create_kernel(program.handle(), name).unwrap())
    }

    /// Runs the kernel to its end. Each of `windows` is an argument's index and where it points.
    pub fn run(&self, kernel: Handle, windows: &[(usize, *mut u8)], dimensions: u32, range: Range) {
        let table = self.api.table();
        let mut status = 0;
        let mut bind = |&(index, start): &(usize, *mut u8)| {
            let create = table.clCreateBuffer.unwrap();
            // PoCL hands the pointer to the kernel as it is, so the size does not matter.
            let buffer = unsafe {
                Handle::new(create(
                    self.context.raw(),
                    CL_MEM_USE_HOST_PTR,
                    1,
                    start.cast(),
                    &raw mut status,
                ))
            };
            Error::check(status).unwrap();
            self.api.set_argument(kernel, index, &[buffer]).unwrap();
            buffer
        };
        let buffers: Vec<_> = windows.iter().map(&mut bind).collect();
        let [offset, global] =
            [range.offset, range.global].map(|sizes| sizes.map(|size| size as usize));
        let local = range.local.map(|sizes| sizes.map(|size| size as usize));
        unsafe {
            Error::check(table.clEnqueueNDRangeKernel.unwrap()(
                self.queue.handle().raw(),
                kernel.raw(),
                dimensions,
                offset.as_ptr(),
                global.as_ptr(),
                local.as_ref().map_or(null(), |local| local.as_ptr()),
                0,
                null(),
                null_mut(),
            ))
            .unwrap();
            Error::check(table.clFinish.unwrap()(self.queue.handle().raw())).unwrap();
            buffers.iter().for_each(|buffer| _ = table.clReleaseMemObject.unwrap()(buffer.raw()));
        }
    }
}

/// No other thread may be reading the environment.
#[allow(dead_code, reason = "one suite configures its workers itself")]
pub unsafe fn configure_pocl() {
    unsafe {
        std::env::set_var("POCL_WORK_GROUP_SPECIALIZATION", "0");
        std::env::set_var("POCL_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/pocl-cache"));
    }
}

pub struct Range {
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

/// Enough that every 32-bit index has a buffer that holds it. Only touched pages cost memory.
pub struct Expanse(MmapMut);

impl Expanse {
    pub const BEFORE: u64 = 1 << 31;
    pub const AFTER: u64 = 1 << 36;

    pub fn new() -> Self {
        let size = (Self::BEFORE + Self::AFTER) as usize + 4096;
        Self(MmapOptions::new().len(size).no_reserve_swap().map_anon().unwrap())
    }

    /// From `skew` bytes past the well aligned point that arguments are near.
    pub fn at(&mut self, skew: i64) -> &mut [u8] {
        &mut self.0[(Self::BEFORE as i64 + skew) as usize..]
    }
}
