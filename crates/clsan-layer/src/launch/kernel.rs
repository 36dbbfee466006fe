//! What is kept with each of the application's kernels.

use std::cell::RefCell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use clsan_cl::{Api, Handle};
use clsan_report::Finding;
use opencl_sys as cl;
use parking_lot::ReentrantMutex;

use super::embedded::Embedded;
use super::placement::{Described, Placement};
use super::queue::Queue;
use super::range::Shape;
use crate::base::{Checked, as_clsan, unchecked};
use crate::objects::{KernelArguments, Objects, State};
use crate::program::{Build, Program};
use crate::source::signature::{Expects, Signature};

pub struct Kernel {
    pub name: String,
    /// `None` if the program was made in a way that clsan does not see.
    pub program: Option<Arc<Program>>,
    /// Held while the driver sets an argument or enqueues, so that what runs is what was proved or
    /// described. Some drivers run the application's callbacks inside an enqueue.
    pub state: ReentrantMutex<RefCell<KernelState>>,
    expectations: OnceLock<Box<[Expects]>>,
    embedded: OnceLock<Option<Embedded>>,
    /// The generation of the objects in which its arguments were last found fit for a launch.
    vetted_in: AtomicU64,
}

#[derive(Default)]
pub struct KernelState {
    pub arguments: KernelArguments,
    /// One for each device that it was launched on.
    pub placements: Vec<Placement>,
    /// That of its last launch, which saves looking it up.
    pub queue: Option<Arc<Queue>>,
    /// Of its last launch, if that was proved and a repeat needs nothing but counting.
    pub proved: Option<LaunchKey>,
    /// Its last launch, unless that was left out or clsan cannot read the kernel, and all that decided it.
    pub described: Option<Arc<Described>>,
    pub described_key: Option<LaunchKey>,
}

/// All that a verdict rests on, apart from the kernel and its queue.
///
/// The commonest launch repeats a proved one. A driver's enqueue sweeps the processor's caches, so
/// what counts in telling that is how little memory is read.
#[derive(Clone, Copy, PartialEq)]
pub struct LaunchKey {
    version: u64,
    objects_version: u64,
    generation: u64,
    /// The length of each array, and then its items.
    shape: [[usize; 4]; 3],
}

impl LaunchKey {
    pub fn of(objects: &Objects, arguments: &KernelArguments, shape: Shape) -> Self {
        let packed = |sizes: &[usize]| {
            let item = |axis| sizes.get(axis).copied().unwrap_or(0);
            [sizes.len(), item(0), item(1), item(2)]
        };
        let shape = [shape.offset, shape.global, shape.local].map(packed);
        let (version, objects_version) = (arguments.version, arguments.objects_version);
        Self { version, objects_version, generation: objects.generation(), shape }
    }

    pub fn differs_only_in_values(self, other: Self) -> bool {
        Self { version: other.version, ..self } == other
    }
}

const NEVER: u64 = u64::MAX;

impl State for Kernel {}

impl Kernel {
    pub fn new(
        name: String,
        program: Option<Arc<Program>>,
        arguments: KernelArguments,
    ) -> Arc<Self> {
        let state = RefCell::new(KernelState { arguments, ..KernelState::default() }).into();
        Arc::new(Self {
            name,
            program,
            state,
            expectations: OnceLock::new(),
            embedded: OnceLock::new(),
            vetted_in: NEVER.into(),
        })
    }

    pub fn arguments(&self) -> KernelArguments {
        self.state.lock().borrow().arguments.clone()
    }

    /// Makes the application's `call`. A setting that the driver refuses leaves the old one in place.
    pub fn set(
        &self,
        call: impl FnOnce() -> cl::cl_int,
        change: impl FnOnce(&mut KernelArguments),
    ) -> cl::cl_int {
        let embedded = self.embedded.get_or_init(|| as_clsan(|| self.find_embedded()));
        let (state, status) = (self.state.lock(), call());
        if status == cl::CL_SUCCESS {
            let arguments = &mut state.borrow_mut().arguments;
            let before = arguments.objects_version;
            change(arguments);
            embedded.iter().for_each(|embedded| embedded.derive(arguments));
            if arguments.objects_version != before {
                self.vetted_in.store(NEVER, Relaxed);
            }
        }
        status
    }

    pub fn is_vetted_in(&self, generation: u64) -> bool {
        self.vetted_in.load(Relaxed) == generation
    }

    pub fn note_vetted_in(&self, generation: u64) {
        self.vetted_in.store(generation, Relaxed);
    }

    /// `None` if clsan has no source for the kernel, or cannot read it.
    pub fn signature(&self) -> Option<Signature> {
        self.builds().find_map(|build| Signature::of(build.parsed().ok()?, &self.name))
    }

    /// Those with its source, on any device.
    fn builds(&self) -> impl Iterator<Item = Arc<Build>> {
        let of_program =
            self.program.iter().flat_map(|it| Vec::from_iter(it.builds.lock().values().cloned()));
        of_program.filter_map(|build| build.for_kernel(&self.name).ok())
    }

    fn find_embedded(&self) -> Option<Embedded> {
        let is_wanted = |build: &Build| build.target.session.settings().needs_source();
        let has_use = self.program.as_ref()?.builds.lock().values().any(|build| is_wanted(build));
        Embedded::of(&*has_use.then(|| self.builds().next())??, &self.name)
    }

    pub fn expects(&self, index: usize) -> Expects {
        let read = || as_clsan(|| self.signature()).map(|it| it.expectations()).unwrap_or_default();
        self.expectations.get_or_init(read).get(index).copied().unwrap_or(Expects::Anything)
    }

    /// `known` are those in its state.
    pub(super) fn placement<'a>(
        &self,
        api: Api,
        known: &'a mut Vec<Placement>,
        device: Handle,
    ) -> Checked<&'a mut Placement> {
        if let Some(index) = known.iter().position(|placement| placement.device == device) {
            return Ok(&mut known[index]);
        }
        let program = self.program.as_ref().ok_or_else(|| Finding {
            help: Some("clsan checks programs that are built from OpenCL C or SPIR-V".into()),
            ..unchecked("the program was made from built-in kernels")
        })?;
        let build = program
            .build_for(api, device)
            .ok_or_else(|| unchecked("clsan saw no build of the program for this device"))?;
        Ok(known.push_mut(Placement::new(device, build.for_kernel(&self.name)?, &self.name)?))
    }
}
