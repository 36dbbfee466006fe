//! The record of one object.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock};

use clsan_cl::Handle;
use clsan_instrument::Binding;
use opencl_sys as cl;
use parking_lot::Mutex;

use super::edition::History;
use super::extent::Extent;
use super::kind::Kind;
use crate::base::Stack;

/// What a higher module keeps with an object for as long as that lives.
pub trait State: Any + Send + Sync {
    /// The application has released its last reference, and the driver is about to hear of it.
    fn released(&self) {}
}

/// Of a memory object or an allocation.
#[derive(Clone, Copy, Default)]
pub struct Storage {
    /// A `cl_mem_object_type`, or 0.
    pub form: u32,
    pub flags: u64,
    /// Into its parent.
    pub offset: u64,
    pub bytes: u64,
    /// Of the application's own memory, if it lives there.
    pub host_address: Option<u64>,
}

pub struct Birth {
    pub made_by: &'static str,
    pub stack: Option<Stack>,
    /// What it keeps alive, as a kernel does its program.
    pub parent: Option<Arc<Object>>,
    pub storage: Storage,
}

pub struct Object {
    pub kind: Kind,
    pub handle: Handle,
    /// `None` if clsan did not see it made, and so cannot count its references.
    pub birth: Option<Birth>,
    pub released: OnceLock<Stack>,
    pub was_retained: AtomicBool,
    /// The application's references, the living children, clsan's holds, and one more if there is no `birth`.
    pub(super) holders: AtomicU32,
    pub(super) references: AtomicU32,
    /// What the driver has said of a memory object, so that it is asked once.
    pub(super) facts: OnceLock<Box<(Binding, Extent)>>,
    /// Of a whole buffer that only commands can change.
    pub(super) history: OnceLock<Box<Mutex<History>>>,
}

pub fn handle_from(word: u64) -> Handle {
    // SAFETY: these are keys. One reaches the driver only once it has been vetted.
    unsafe { Handle::new(std::ptr::with_exposed_provenance(word as usize)) }
}

impl Object {
    pub(super) fn new(handle: Handle, kind: Kind, birth: Option<Birth>) -> Self {
        let references = u32::from(birth.is_some()).into();
        let (released, was_retained, holders, facts, history) = Default::default();
        Self { kind, handle, birth, released, was_retained, holders, references, facts, history }
    }

    /// Whether a call may take it as an object of this kind.
    pub fn is_fit(&self, kind: Kind, is_release: bool) -> bool {
        self.kind == kind
            && self.is_alive()
            && (!is_release || self.references() > 0 || self.birth.is_none())
    }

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
}
