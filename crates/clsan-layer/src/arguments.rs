//! What the application has set on a kernel, and what that amounts to in a launch.

use std::sync::{Arc, Weak};

use clsan_cl::{Api, Handle, Result};
use clsan_instrument::{Binding, Parameter, ParameterKind};

use crate::build::Checked;
use crate::memory::{self, ALLOCATIONS, Extent, MEMORY, Memory};
use crate::session::unchecked;
use crate::shadow::{Piece, host};

/// What `clCloneKernel` copies.
#[derive(Clone, Default)]
pub struct KernelSettings {
    pub arguments: Vec<Option<Slot>>,
    exec_info: Vec<(u32, Arc<[u8]>)>,
    /// Goes up with each change.
    pub version: u64,
}

#[derive(Clone)]
pub struct Slot {
    pub argument: Argument,
    /// The version of the settings that brought it.
    pub version: u64,
    /// What the driver said of the object, so that it is asked once.
    facts: Option<(Binding, Extent)>,
}

/// `clSetKernelArgSVMPointer`, or an extension's function like it, bound to a pointer.
pub type PointerSetter = Arc<dyn Fn(Handle, usize) -> Result<()> + Send + Sync>;

#[derive(Clone)]
pub enum Argument {
    /// Kernels do not retain their arguments, so a buffer among them may die before the launch.
    Bytes(Arc<[u8]>, Option<Weak<Memory>>),
    /// A size and no value.
    Empty(usize),
    Pointer(u64, PointerSetter),
}

impl Argument {
    /// The memory that it leads to, if its contents are followed.
    pub fn piece(&self) -> Option<Piece> {
        match self {
            Self::Bytes(_, memory) => memory.as_ref()?.upgrade()?.piece.clone(),
            &Self::Pointer(address, _) => host::allocation_at(address).map(|(piece, _)| piece),
            Self::Empty(_) => None,
        }
    }
}

pub fn handle_in(bytes: &[u8]) -> Option<Handle> {
    let address = usize::from_ne_bytes(bytes.try_into().ok()?);
    // SAFETY: it reaches the driver only where the kernel's parameter is an object, and the
    // application's own launch would hand it over too.
    Some(unsafe { Handle::new(std::ptr::with_exposed_provenance(address)) })
}

impl Slot {
    fn is_released(&self) -> bool {
        matches!(&self.argument, Argument::Bytes(_, Some(memory)) if memory.strong_count() == 0)
    }

    fn bind(&mut self, api: Api, parameter: &Parameter) -> Checked<(Binding, Extent)> {
        let problem =
            |what: String| Box::new(unchecked(format!("the argument `{}` {what}", parameter.name)));
        let alone = |binding| (binding, Extent::Nowhere);
        let (handle, record) = match (&self.argument, parameter.kind) {
            (&Argument::Empty(size), ParameterKind::Local) => {
                let (size, flags) = (size as u64, Default::default());
                return Ok(alone(Binding::Memory { size, offset: 0, address: None, flags }));
            }
            (&Argument::Pointer(address, _), _) => {
                let binding = ALLOCATIONS.lock().binding(address);
                return Ok((binding, Extent::of_pointer(binding)));
            }
            _ if self.is_released() => {
                return Err(problem("was released before the launch".into()));
            }
            (Argument::Bytes(bytes, record), _) => (handle_in(bytes).unwrap_or_default(), record),
            (Argument::Empty(_), _) => return Ok(alone(Binding::Null)),
        };
        if let Some(facts) = self.facts {
            return Ok(facts);
        }
        let record = record.as_ref().and_then(Weak::upgrade);
        let facts = match parameter.kind {
            _ if handle.is_null() => Ok(alone(Binding::Null)),
            ParameterKind::Buffer { .. } => memory::buffer_facts(api, handle, record.as_deref()),
            ParameterKind::Image => Ok(memory::image_facts(api, handle, record.as_deref())),
            ParameterKind::Sampler => memory::sampler_binding(api, handle).map(alone),
            _ => Ok(alone(Binding::Value)),
        };
        let facts = facts.map_err(|error| problem(format!("cannot be queried ({error})")))?;
        Ok(*self.facts.insert(facts))
    }
}

impl KernelSettings {
    /// Most hosts set every argument before every launch, so a repeat counts as no change.
    pub fn set_bytes(&mut self, index: usize, bytes: &[u8]) {
        if let Some(Some(slot)) = self.arguments.get(index)
            && let Argument::Bytes(old, memory) = &slot.argument
            && **old == *bytes
            // The handle of an object that is not tracked may have passed to another.
            && (bytes.len() != size_of::<Handle>() || memory.is_some() && !slot.is_released())
        {
            return;
        }
        let memory = handle_in(bytes).and_then(|handle| MEMORY.get(handle));
        self.set(index, Argument::Bytes(bytes.into(), memory.as_ref().map(Arc::downgrade)));
    }

    pub fn set_empty(&mut self, index: usize, size: usize) {
        let old = self.arguments.get(index).and_then(Option::as_ref).map(|slot| &slot.argument);
        if !matches!(old, Some(&Argument::Empty(old)) if old == size) {
            self.set(index, Argument::Empty(size));
        }
    }

    pub fn set(&mut self, index: usize, argument: Argument) {
        self.version += 1;
        if self.arguments.len() <= index {
            self.arguments.resize(index + 1, None);
        }
        self.arguments[index] = Some(Slot { argument, version: self.version, facts: None });
    }

    pub fn set_exec_info(&mut self, name: u32, value: &[u8]) {
        self.version += 1;
        self.exec_info.retain(|&(known, _)| known != name);
        self.exec_info.push((name, value.into()));
    }

    /// Less the SVM pointers that have been freed since, on which NVIDIA's driver 580 crashes.
    pub fn live_exec_info(&self) -> Vec<(u32, Arc<[u8]>)> {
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

    /// The SVM pointers that the kernel was told it may follow.
    pub fn listed_pointers(&self) -> Vec<u64> {
        let is_list = |name| name == opencl_sys::CL_KERNEL_EXEC_INFO_SVM_PTRS;
        let lists = self.exec_info.iter().filter(|(name, _)| is_list(*name));
        let pointers = lists.flat_map(|(_, list)| list.chunks(size_of::<usize>()));
        pointers.filter_map(|pointer| Some(handle_in(pointer)?.raw().addr() as u64)).collect()
    }

    pub fn has_exec_info(&self) -> bool {
        !self.exec_info.is_empty()
    }

    pub fn lists_freed_pointers(&self) -> bool {
        self.has_exec_info() && self.live_exec_info() != self.exec_info
    }

    /// Whether the kernel was told that it may follow pointers to memory other than SVM allocations.
    pub fn is_open_world(&self) -> bool {
        let is_listed_svm = |name| name == opencl_sys::CL_KERNEL_EXEC_INFO_SVM_PTRS;
        self.exec_info
            .iter()
            .any(|(name, value)| !is_listed_svm(*name) && value.iter().any(|&byte| byte != 0))
    }
}

/// The arguments as the latest launch found them.
#[derive(Default)]
pub struct Bound {
    /// The same `Arc` for as long as only values change.
    pub bindings: Arc<[Binding]>,
    pub extents: Vec<Extent>,
    pub pieces: Vec<Option<Piece>>,
    pub has_freed_memory: bool,
    /// Of the settings.
    version: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Nothing,
    /// Only by-value arguments, which have been set after this version.
    Values {
        since: u64,
    },
    Anything,
}

impl Bound {
    pub fn update(
        &mut self,
        api: Api,
        settings: &mut KernelSettings,
        parameters: &[Parameter],
    ) -> Checked<Change> {
        // After a failure, every argument counts as new.
        let since = std::mem::take(&mut self.version);
        if self.bindings.len() != parameters.len() {
            self.bindings = vec![Binding::Value; parameters.len()].into();
            self.extents = vec![Extent::Nowhere; parameters.len()];
            self.pieces = vec![None; parameters.len()];
        }
        let mut change = match since {
            0 => Change::Anything,
            _ if since == settings.version => Change::Nothing,
            _ => Change::Values { since },
        };
        for (index, parameter) in parameters.iter().enumerate() {
            let Some(Some(slot)) = settings.arguments.get_mut(index) else {
                let name = &parameter.name;
                return Err(unchecked(format!(
                    "clsan did not see the argument `{name}` being set"
                ))
                .into());
            };
            let may_be_gone = matches!(slot.argument, Argument::Pointer(..)) || slot.is_released();
            if parameter.kind == ParameterKind::Value || slot.version <= since && !may_be_gone {
                continue;
            }
            let (binding, extent) = slot.bind(api, parameter)?;
            self.pieces[index] = slot.argument.piece();
            if self.bindings[index] != binding {
                (Arc::make_mut(&mut self.bindings)[index], change) = (binding, Change::Anything);
            }
            if self.extents[index] != extent {
                (self.extents[index], change) = (extent, Change::Anything);
            }
        }
        if change == Change::Anything {
            self.has_freed_memory = self.bindings.iter().any(|binding| binding.is_freed());
        }
        self.version = settings.version;
        Ok(change)
    }
}
