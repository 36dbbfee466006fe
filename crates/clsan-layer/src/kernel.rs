//! The application's kernels, and the arguments that are replayed on their twins.

use std::sync::{Arc, Weak};

use clsan_cl::{Api, Error, Handle, Owned, Result};
use clsan_instrument::{Allocation, Binding, Parameter, ParameterKind};
use clsan_report::Finding;
use parking_lot::Mutex;

use crate::build::{BuiltTwin, Program};
use crate::memory::{self, ALLOCATIONS, MEMORY, Memory};
use crate::registry::Registry;
use crate::session::unchecked;

pub static KERNELS: Registry<Kernel> = Registry::new();

pub struct Kernel {
    pub name: String,
    /// `None` if the program was made in a way that clsan does not see.
    pub program: Option<Arc<Program>>,
    /// Held from the first argument set on a twin until it is enqueued, since several threads may
    /// launch one kernel.
    pub state: Mutex<KernelState>,
}

#[derive(Default)]
pub struct KernelState {
    pub settings: KernelSettings,
    pub twins: Vec<TwinKernel>,
    /// The most registers that the twin may use, once a launch has shown that it needs a limit.
    pub register_limit: Option<u32>,
}

/// What `clCloneKernel` copies. Each setting is a new `Arc`, so a twin can tell what has changed.
#[derive(Clone, Default)]
pub struct KernelSettings {
    arguments: Vec<Option<Arc<Argument>>>,
    exec_info: Vec<(u32, Arc<[u8]>)>,
}

/// `clSetKernelArgSVMPointer`, or an extension's function like it, bound to a pointer.
pub type PointerSetter = Box<dyn Fn(Handle, usize) -> Result<()> + Send + Sync>;

pub enum Argument {
    /// Kernels do not retain their arguments, so a buffer among them may die before the launch.
    Bytes(Box<[u8]>, Option<Weak<Memory>>),
    /// A size and no value.
    Empty(usize),
    Pointer(u64, PointerSetter),
}

impl Argument {
    pub fn bytes(bytes: &[u8]) -> Self {
        let memory = handle_in(bytes).and_then(|handle| MEMORY.get(handle));
        Self::Bytes(bytes.into(), memory.as_ref().map(Arc::downgrade))
    }

    fn binding(
        &self,
        api: Api,
        parameter: &Parameter,
    ) -> std::result::Result<Binding, Box<Finding>> {
        let problem =
            |what: String| Box::new(unchecked(format!("the argument `{}` {what}", parameter.name)));
        let handle = match (self, parameter.kind) {
            (_, ParameterKind::Value) => return Ok(Binding::Value),
            (&Self::Empty(size), ParameterKind::Local) => {
                return Ok(Binding::Memory {
                    size: size as u64,
                    offset: 0,
                    address: None,
                    flags: Default::default(),
                });
            }
            (&Self::Pointer(address, _), _) => return Ok(ALLOCATIONS.lock().binding(address)),
            (Self::Bytes(_, Some(memory)), _) if memory.strong_count() == 0 => {
                return Err(problem("was released before the launch".into()));
            }
            (Self::Bytes(bytes, _), _) => handle_in(bytes).unwrap_or_default(),
            (Self::Empty(_), _) => Handle::default(),
        };
        let binding = match parameter.kind {
            _ if handle.is_null() => Ok(Binding::Null),
            ParameterKind::Buffer { .. } => memory::buffer_binding(api, handle),
            ParameterKind::Image => Ok(memory::image_binding(api, handle)),
            ParameterKind::Sampler => memory::sampler_binding(api, handle),
            _ => Ok(Binding::Value),
        };
        binding.map_err(|error| problem(format!("cannot be queried ({error})")))
    }
}

fn handle_in(bytes: &[u8]) -> Option<Handle> {
    let address = usize::from_ne_bytes(bytes.try_into().ok()?);
    // SAFETY: it reaches the driver only where the kernel's parameter is an object, and the
    // application's own launch would hand it over too.
    Some(unsafe { Handle::new(std::ptr::with_exposed_provenance(address)) })
}

impl KernelSettings {
    pub fn set_argument(&mut self, index: usize, argument: Argument) {
        self.arguments.resize(self.arguments.len().max(index + 1), None);
        self.arguments[index] = Some(Arc::new(argument));
    }

    pub fn set_exec_info(&mut self, name: u32, value: &[u8]) {
        self.exec_info.retain(|&(known, _)| known != name);
        self.exec_info.push((name, value.into()));
    }

    /// Less the SVM pointers that have been freed since, on which NVIDIA's driver 580 crashes.
    fn live_exec_info(&self) -> Vec<(u32, Arc<[u8]>)> {
        let is_live = |pointer: &&[u8]| {
            let address = handle_in(pointer).unwrap_or_default().raw().addr() as u64;
            !ALLOCATIONS.lock().binding(address).is_freed()
        };
        let live = |(name, value): &(u32, Arc<[u8]>)| match *name {
            opencl_sys::CL_KERNEL_EXEC_INFO_SVM_PTRS => (
                *name,
                value.chunks(size_of::<usize>()).filter(is_live).flatten().copied().collect(),
            ),
            _ => (*name, value.clone()),
        };
        self.exec_info.iter().map(live).collect()
    }

    /// Whether the kernel was told that it may follow pointers to memory other than SVM allocations.
    pub fn is_open_world(&self) -> bool {
        let is_listed_svm = |name| name == opencl_sys::CL_KERNEL_EXEC_INFO_SVM_PTRS;
        self.exec_info
            .iter()
            .any(|(name, value)| !is_listed_svm(*name) && value.iter().any(|&byte| byte != 0))
    }

    pub fn bindings(
        &self,
        api: Api,
        parameters: &[Parameter],
    ) -> std::result::Result<Vec<Binding>, Box<Finding>> {
        let binding = |(index, parameter): (usize, &Parameter)| match self.arguments.get(index) {
            Some(Some(argument)) => argument.binding(api, parameter),
            _ => Err(Box::new(unchecked(format!(
                "clsan did not see the argument `{}` being set",
                parameter.name
            )))),
        };
        parameters.iter().enumerate().map(binding).collect()
    }
}

/// A kernel of a twin, and what has been set on it.
pub struct TwinKernel {
    pub kernel: Owned,
    pub twin: Arc<BuiltTwin>,
    replayed: KernelSettings,
    /// The table of SVM allocations that it was last given.
    pub allocations: Option<(Arc<[Allocation]>, Owned)>,
}

impl TwinKernel {
    pub fn new(api: Api, twin: Arc<BuiltTwin>, name: &str) -> Result<Self> {
        let kernel = api.create_kernel(twin.program.handle(), name)?;
        Ok(Self { kernel, twin, replayed: KernelSettings::default(), allocations: None })
    }

    /// A list of SVM pointers cannot be set to nothing, so only a new kernel gets rid of it.
    pub fn holds_only_freed_pointers(&self, settings: &KernelSettings) -> bool {
        let was_given = |name| {
            self.replayed.exec_info.iter().any(|(old, value)| *old == name && !value.is_empty())
        };
        settings.live_exec_info().iter().any(|(name, value)| value.is_empty() && was_given(*name))
    }

    pub fn replay(&mut self, api: Api, settings: &KernelSettings) -> Result<()> {
        let (kernel, done) = (self.kernel.handle(), &mut self.replayed);
        done.arguments.resize(settings.arguments.len(), None);
        for (index, (wanted, done)) in
            settings.arguments.iter().zip(&mut done.arguments).enumerate()
        {
            let wanted = wanted.as_ref().ok_or(Error(opencl_sys::CL_INVALID_KERNEL_ARGS))?;
            if !done.as_ref().is_some_and(|done| Arc::ptr_eq(done, wanted)) {
                match &**wanted {
                    Argument::Bytes(bytes, _) => api.set_argument(kernel, index, bytes),
                    Argument::Empty(size) => api.set_empty_argument(kernel, index, *size),
                    Argument::Pointer(_, set) => set(kernel, index),
                }?;
                *done = Some(wanted.clone());
            }
        }
        let exec_info = settings.live_exec_info();
        if done.exec_info != exec_info {
            let mut given = exec_info.iter().filter(|(_, value)| !value.is_empty());
            given.try_for_each(|(name, value)| api.set_exec_info(kernel, *name, value))?;
            done.exec_info = exec_info;
        }
        Ok(())
    }
}
