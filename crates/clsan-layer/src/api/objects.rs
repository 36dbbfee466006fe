//! The life of every object that the application has made.
//!
//! A record outlasts its object until the driver uses the handle again, so that a late use can be
//! told from garbage. Counts change only while the table is locked.

use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, OnceLock};

use clsan_cl::Handle;
use opencl_sys as cl;
use opencl_sys::cl_icd::cl_icd_dispatch;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::arguments::Arguments;
use crate::stack::Stack;

pub static OBJECTS: Mutex<Table> =
    Mutex::new(Table { by_handle: FxHashMap::with_hasher(FxBuildHasher), made: 0 });

/// The record of an object that is gone may be dropped once so many others have been made.
const REMEMBERED: u64 = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Platform,
    Device,
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
    /// Its handle is its address.
    Svm,
}

pub struct Traits {
    pub noun: &'static str,
    /// What a driver answers to a bad one.
    pub invalid: cl::cl_int,
    pub released_by: &'static str,
    /// A slot that is filled in the dispatch table of every such object, in bytes.
    pub slot: usize,
}

impl Kind {
    pub fn traits(self) -> Traits {
        macro_rules! traits {
            ($($kind:ident $noun:literal $invalid:ident $released_by:literal $slot:ident,)*) => {
                match self {$(
                    Self::$kind => Traits {
                        noun: $noun,
                        invalid: cl::$invalid,
                        released_by: $released_by,
                        slot: offset_of!(cl_icd_dispatch, $slot),
                    },
                )*}
            };
        }
        traits! {
            Platform "platform" CL_INVALID_PLATFORM "" clGetPlatformInfo,
            Device "device" CL_INVALID_DEVICE "clReleaseDevice" clGetDeviceInfo,
            Context "context" CL_INVALID_CONTEXT "clReleaseContext" clGetContextInfo,
            Queue "queue" CL_INVALID_COMMAND_QUEUE "clReleaseCommandQueue" clGetCommandQueueInfo,
            Memory "memory object" CL_INVALID_MEM_OBJECT "clReleaseMemObject" clGetMemObjectInfo,
            Sampler "sampler" CL_INVALID_SAMPLER "clReleaseSampler" clGetSamplerInfo,
            Program "program" CL_INVALID_PROGRAM "clReleaseProgram" clGetProgramInfo,
            Kernel "kernel" CL_INVALID_KERNEL "clReleaseKernel" clGetKernelInfo,
            Event "event" CL_INVALID_EVENT "clReleaseEvent" clGetEventInfo,
            Svm "SVM allocation" CL_INVALID_VALUE "clSVMFree" clSVMFree,
        }
    }
}

/// Of a memory object or an SVM allocation.
#[derive(Clone, Copy, Default)]
pub struct Storage {
    /// A `cl_mem_object_type`, or 0.
    pub form: u32,
    pub flags: u64,
    /// Into its parent.
    pub offset: u64,
    pub bytes: u64,
}

pub struct Birth {
    pub made_by: &'static str,
    pub stack: Option<Stack>,
    /// What it keeps alive, as a kernel does its program.
    pub parent: Option<Arc<Object>>,
    pub storage: Storage,
}

#[repr(C)] // What every call reads comes first.
pub struct Object {
    pub kind: Kind,
    /// The application's references, the living children, and one more if there is no `birth`.
    holders: AtomicU32,
    references: AtomicU32,
    pub was_retained: AtomicBool,
    /// Of a kernel.
    pub arguments: Option<Box<Arguments>>,
    pub handle: Handle,
    /// `None` if clsan did not see it made, and so cannot count its references.
    pub birth: Option<Birth>,
    pub released: OnceLock<Stack>,
    number: u64,
}

static ERA: AtomicU64 = AtomicU64::new(1);

/// Changes whenever a kernel's arguments may have become unfit for a launch without being set.
pub fn era() -> u64 {
    ERA.load(Relaxed)
}

pub fn end_era() {
    ERA.fetch_add(1, Relaxed);
}

impl Object {
    pub fn is_alive(&self) -> bool {
        self.holders.load(Relaxed) > 0
    }

    pub fn references(&self) -> u32 {
        self.references.load(Relaxed)
    }

    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.birth.as_ref()?.parent.as_ref()
    }

    pub fn created(&self) -> Option<&Stack> {
        self.birth.as_ref()?.stack.as_ref()
    }

    pub fn storage(&self) -> Storage {
        self.birth.as_ref().map(|birth| birth.storage).unwrap_or_default()
    }

    pub fn context(&self) -> Option<Handle> {
        if self.kind == Kind::Context { Some(self.handle) } else { self.parent()?.context() }
    }

    pub fn noun(&self) -> &'static str {
        match self.storage().form {
            0 => self.kind.traits().noun,
            cl::CL_MEM_OBJECT_BUFFER => "buffer",
            cl::CL_MEM_OBJECT_PIPE => "pipe",
            _ => "image",
        }
    }

    fn hold(&self) {
        if self.holders.fetch_add(1, Relaxed) == 0 {
            self.parent().inspect(|parent| parent.hold());
        }
    }

    fn let_go(&self) {
        if self.holders.fetch_sub(1, Relaxed) == 1 {
            if matches!(self.kind, Kind::Memory | Kind::Sampler) {
                end_era();
            }
            self.parent().inspect(|parent| parent.let_go());
        }
    }
}

pub struct Table {
    by_handle: FxHashMap<Handle, Arc<Object>>,
    made: u64,
}

pub fn find(handle: Handle) -> Option<Arc<Object>> {
    OBJECTS.lock().get(handle).cloned()
}

impl Table {
    pub fn get(&self, handle: Handle) -> Option<&Arc<Object>> {
        self.by_handle.get(&handle)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.by_handle.values()
    }

    pub fn insert(&mut self, handle: Handle, kind: Kind, birth: Option<Birth>) -> Arc<Object> {
        self.made += 1;
        if self.by_handle.len() == self.by_handle.capacity() {
            let oldest = self.made.saturating_sub(REMEMBERED);
            self.by_handle.retain(|_, object| object.is_alive() || object.number > oldest);
            self.by_handle.reserve(self.by_handle.len());
        }
        let object = Arc::new(Object {
            kind,
            holders: 0.into(),
            references: u32::from(birth.is_some()).into(),
            was_retained: false.into(),
            arguments: (kind == Kind::Kernel).then(Box::default),
            handle,
            birth,
            released: OnceLock::new(),
            number: self.made,
        });
        object.hold();
        self.by_handle.insert(handle, object.clone());
        object
    }

    pub fn retain(&mut self, object: &Object) {
        if object.birth.is_some() {
            object.references.fetch_add(1, Relaxed);
            object.was_retained.store(true, Relaxed);
            object.hold();
        }
    }

    /// Returns whether that was the application's last reference.
    pub fn release(&mut self, object: &Object) -> bool {
        let before = object.references();
        if before > 0 {
            object.references.store(before - 1, Relaxed);
            object.let_go();
        }
        before == 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::call::handle_from;

    fn make(table: &mut Table, word: u64, parent: Option<&Arc<Object>>) -> Arc<Object> {
        let (parent, storage) = (parent.cloned(), Storage::default());
        let birth = Birth { made_by: "test", stack: None, parent, storage };
        table.insert(handle_from(word), Kind::Event, Some(birth))
    }

    #[test]
    fn records_of_the_dead_do_not_pile_up_and_the_living_stay() {
        let mut table = Table { by_handle: FxHashMap::default(), made: 0 };
        let parent = make(&mut table, 1, None);
        make(&mut table, 2, Some(&parent));
        table.release(&parent);
        for word in 3..20 * REMEMBERED {
            let object = make(&mut table, word, None);
            table.release(&object);
        }
        assert!(table.all().count() as u64 <= 4 * REMEMBERED);
        assert!(table.get(handle_from(1)).is_some_and(|parent| parent.is_alive()));
    }
}
