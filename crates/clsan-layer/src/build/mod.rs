//! The application's programs: what each was built from, and the twins that are made of that.
//!
//! The source is preprocessed at the application's build, since its headers may not last and the
//! driver can be asked about macros there. It is parsed at the first launch, and a kernel's twin
//! is compiled at the first launch that needs it.

mod binaries;
mod comments;
mod compile;
mod compiled;
mod device;
mod failure;
mod locate;
mod probe;
mod quoting;
mod recipe;
mod search_order;
mod twins;

use std::sync::{Arc, OnceLock};

use clsan_cl::{Api, Handle, Query};
use clsan_lang::{FunctionId, Span, Tokens};
use clsan_report::{Finding, Location};
use opencl_sys as cl;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use self::binaries::{recall, remember};
pub use self::device::{Device, Driver, is_cpu};
use self::locate::locate;
pub use self::recipe::{Files, Recipe, Unit};
pub use self::twins::{BuiltTwin, Side, TwinKey, reader};
use crate::cache;
use crate::proof::Plan;
use crate::registry::Registry;
use crate::session::unchecked;

pub static PROGRAMS: Registry<Program> = Registry::new();

/// Why launches cannot be checked, as the note that says so.
pub type Checked<T> = Result<T, Box<Finding>>;

pub struct Program {
    pub context: Handle,
    /// `None` unless it was made from source.
    pub source: Option<Arc<[u8]>>,
    pub builds: Mutex<Builds>,
    /// Why `--harden` kept its latest build from the driver, which therefore has no log of it.
    pub refusal: Mutex<Option<String>>,
}

pub type Builds = FxHashMap<Handle, Arc<Build>>;

impl Program {
    /// A sub-device uses the build of the device that it is part of.
    pub fn build_for(&self, api: Api, mut device: Handle) -> Option<Arc<Build>> {
        while !device.is_null() {
            if let Some(build) = self.builds.lock().get(&device) {
                return Some(build.clone());
            }
            device = api.get(Query::Device(device), cl::CL_DEVICE_PARENT_DEVICE).ok()?;
        }
        None
    }
}

/// A device in a context, and the way to reach it.
#[derive(Clone, Copy)]
pub struct Target {
    pub api: Api,
    pub context: Handle,
    pub device: Handle,
}

impl Target {
    /// Changes whenever the compiler's behaviour might.
    fn identity(self) -> String {
        let device = Query::Device(self.device);
        let platform =
            Query::Platform(self.api.get(device, cl::CL_DEVICE_PLATFORM).unwrap_or_default());
        let facts = [
            (platform, cl::CL_PLATFORM_VERSION),
            (device, cl::CL_DEVICE_NAME),
            (device, cl::CL_DEVICE_VERSION),
            (device, cl::CL_DRIVER_VERSION),
            (device, cl::CL_DEVICE_EXTENSIONS),
        ];
        let facts =
            facts.into_iter().map(|(query, name)| self.api.text(query, name).unwrap_or_default());
        // Drivers take further options from variables such as POCL_EXTRA_BUILD_FLAGS.
        let adds_options = |setting: &String| {
            ["BUILD_FLAGS=", "BUILD_OPTIONS", "CFLAGS="].iter().any(|part| setting.contains(part))
        };
        let settings = std::env::vars_os()
            .map(|(name, value)| format!("{}={}", name.display(), value.display()));
        cache::key(facts.chain(settings.filter(adds_options)))
    }
}

/// A program as it was compiled, linked or loaded for one device.
pub struct Build {
    pub target: Target,
    pub recipe: Checked<Recipe>,
    parsed: OnceLock<Checked<Arc<Parsed>>>,
    device: OnceLock<Device>,
    plans: Mutex<FxHashMap<String, Arc<Plan>>>,
    twins: twins::Twins,
}

pub struct Parsed {
    pub program: clsan_lang::Program,
    pub has_mutable_globals: bool,
    units: Vec<Arc<Unit>>,
    comment_marks: OnceLock<Vec<u32>>,
}

impl Build {
    pub fn new(target: Target, recipe: Checked<Recipe>) -> Arc<Self> {
        let (parsed, device, plans, twins) = Default::default();
        Arc::new(Self { target, recipe, parsed, device, plans, twins })
    }

    pub fn device(&self) -> &Device {
        self.device.get_or_init(|| Device::of(self.target))
    }

    pub fn plan(&self, kernel: &str) -> Checked<Arc<Plan>> {
        let (parsed, mut plans) = (self.parsed()?, self.plans.lock());
        if let Some(plan) = plans.get(kernel) {
            return Ok(plan.clone());
        }
        let function = parsed.kernel_named(kernel)?;
        parsed.send_commented_places(function);
        let plan = Arc::new(Plan::new(parsed.clone(), function));
        plans.insert(kernel.to_owned(), plan.clone());
        Ok(plan)
    }

    /// Reads the headers and asks the driver about its macros, if that is still to do.
    pub fn prepare(&self) {
        let units = self.recipe.iter().flat_map(|recipe| &recipe.units);
        for unit in units.filter(|unit| unit.files.lock().is_none()) {
            // Any error comes up again when the program is parsed.
            let _ = on_large_stack(|| unit.preprocess_alone(self.target));
        }
    }

    pub fn parsed(&self) -> Checked<&Arc<Parsed>> {
        self.parsed.get_or_init(|| on_large_stack(|| self.parse())).as_ref().map_err(Clone::clone)
    }

    fn parse(&self) -> Checked<Arc<Parsed>> {
        let (units, target) = (self.recipe.clone()?.units, self.target);
        let tokens = recipe::preprocess(&units, target)?;
        let bits: u32 =
            target.api.get(Query::Device(target.device), cl::CL_DEVICE_ADDRESS_BITS).unwrap_or(64);
        let program = clsan_lang::parse(tokens, u64::from(bits / 8)).map_err(|failure| {
            let (error, tokens) = *failure;
            not_understood(&error, &tokens, &units)
        })?;
        Ok(Arc::new(Parsed {
            has_mutable_globals: clsan_instrument::has_mutable_globals(&program),
            program,
            units,
            comment_marks: OnceLock::new(),
        }))
    }
}

impl Parsed {
    fn kernel_named(&self, name: &str) -> Checked<FunctionId> {
        let kernel = self.program.kernel_named(name);
        kernel.ok_or_else(|| unchecked("clsan did not find this kernel in the source").into())
    }

    pub fn locate(&self, span: Span) -> Location {
        locate(span, &self.program.tokens, &self.units)
    }
}

fn not_understood(
    error: &clsan_lang::Diagnostic,
    tokens: &Tokens,
    units: &[Arc<Unit>],
) -> Box<Finding> {
    let reason = format!("clsan cannot read this program, though the driver can: {error}");
    Box::new(Finding { location: Some(locate(error.span, tokens, units)), ..unchecked(reason) })
}

/// The application's stack may be small. This also keeps a panic from costing more than one program.
pub fn on_large_stack<T: Send>(job: impl FnOnce() -> Checked<T> + Send) -> Checked<T> {
    let job = || crate::entry::as_clsan(job);
    clsan_lang::with_large_stack(job)
        .unwrap_or_else(|error| Err(Box::new(unchecked(format!("clsan failed: {error}")))))
}
