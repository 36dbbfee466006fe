//! The application's kernels, and their twins.

use std::cell::RefCell;
use std::sync::Arc;

use clsan_cl::{Api, Error, Owned, Result};
use clsan_instrument::Allocation;
use parking_lot::ReentrantMutex;

use crate::arguments::{Argument, KernelSettings};
use crate::build::{BuiltTwin, Program};
use crate::launch::{Circumstances, Placement, Queue};
use crate::occasion::Occasion;
use crate::registry::Registry;

pub static KERNELS: Registry<Kernel> = Registry::new();

pub struct Kernel {
    pub name: String,
    /// `None` if the program was made in a way that clsan does not see.
    pub program: Option<Arc<Program>>,
    /// Held while the driver sets an argument or enqueues, so that what runs is what was proved or
    /// described. Some drivers run the application's callbacks inside an enqueue.
    pub state: ReentrantMutex<RefCell<KernelState>>,
}

#[derive(Default)]
pub struct KernelState {
    pub settings: KernelSettings,
    /// One for each device that it was launched on.
    pub placements: Vec<Placement>,
    /// That of its last launch, which saves looking it up.
    pub queue: Option<Arc<Queue>>,
    /// Of its last launch, if that was proved and a repeat needs nothing but counting.
    pub proved: Option<Circumstances>,
}

impl Kernel {
    pub fn new(name: String, program: Option<Arc<Program>>, settings: KernelSettings) -> Arc<Self> {
        let state = RefCell::new(KernelState { settings, ..KernelState::default() }).into();
        Arc::new(Self { name, program, state })
    }
}

/// A kernel of a twin, and what has been set on it.
pub struct TwinKernel {
    pub kernel: Owned,
    pub twin: Arc<BuiltTwin>,
    /// Index into the twin's entries.
    pub entry: usize,
    version: u64,
    exec_info: Vec<(u32, Arc<[u8]>)>,
    /// Whether it is known to have enough local memory with the present arguments.
    pub fits: bool,
    /// The id of the log that it was last given.
    pub log: Option<u64>,
    /// The table of SVM allocations that it was last given.
    pub allocations: Option<(Arc<[Allocation]>, Owned)>,
    /// That of its last launch.
    pub occasion: Option<Arc<Occasion>>,
}

impl TwinKernel {
    pub fn new(api: Api, twin: Arc<BuiltTwin>, entry: usize) -> Result<Self> {
        let kernel = api.create_kernel(twin.program.handle(), &twin.twin.entries[entry].name)?;
        let (version, exec_info, fits, log, allocations) = Default::default();
        Ok(Self { kernel, twin, entry, version, exec_info, fits, log, allocations, occasion: None })
    }

    /// A list of SVM pointers cannot be set to nothing, so only a new kernel gets rid of it.
    pub fn holds_only_freed_pointers(&self, settings: &KernelSettings) -> bool {
        let was_given =
            |name| self.exec_info.iter().any(|(old, value)| *old == name && !value.is_empty());
        !self.exec_info.is_empty()
            && settings
                .live_exec_info()
                .iter()
                .any(|(name, value)| value.is_empty() && was_given(*name))
    }

    pub fn replay(&mut self, api: Api, settings: &KernelSettings) -> Result<()> {
        let kernel = self.kernel.handle();
        for (index, slot) in settings.arguments.iter().enumerate() {
            let slot = slot.as_ref().ok_or(Error(opencl_sys::CL_INVALID_KERNEL_ARGS))?;
            match &slot.argument {
                _ if slot.version <= self.version => {}
                Argument::Bytes(bytes, _) => api.set_argument(kernel, index, bytes)?,
                Argument::Pointer(_, set) => set(kernel, index)?,
                Argument::Empty(size) => {
                    self.fits = false;
                    api.set_empty_argument(kernel, index, *size)?;
                }
            }
        }
        self.version = settings.version;
        if !settings.has_exec_info() {
            return Ok(());
        }
        let exec_info = settings.live_exec_info();
        if self.exec_info != exec_info {
            let mut given = exec_info.iter().filter(|(_, value)| !value.is_empty());
            given.try_for_each(|(name, value)| api.set_exec_info(kernel, *name, value))?;
            self.exec_info = exec_info;
        }
        Ok(())
    }
}
