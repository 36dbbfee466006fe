//! Has one form of a twin compiled: first in another process, in case the compiler crashes.

use std::path::PathBuf;

use clsan_cl::{BuildFailure, Owned, Query, drivers};
use clsan_instrument::{Entry, ParameterKind};
use clsan_report::Finding;
use clsan_report::session::Event;
use clsan_report::session::trial::{Answer, Compiler, Launch, Product, Request, Shape};
use opencl_sys as cl;

use crate::base::cache::{self, Cache};
use crate::base::{Checked, Driver, Target, is_cpu, on_large_stack, unchecked};

/// Empty files, for the twins that a compiler has survived.
const SURVIVED: &str = "tried-twins";
const CRASHED: &str = "crashed-twins";
const PRODUCTS: &str = "twins";

pub struct Submission<'a> {
    pub target: Target,
    pub driver: Driver,
    pub entries: &'a [Entry],
    /// Of the launch that the twin is first wanted for.
    pub shape: Option<&'a Shape>,
    /// The source and the options of each unit.
    pub units: Vec<(String, String)>,
    pub link_options: String,
    /// Stands for those two and for the compiler.
    pub key: String,
    /// It is refused unless a trial has seen its launch start.
    pub must_start: bool,
}

pub struct Compiled {
    pub program: Owned,
    /// Only that of Intel's CPU runtime is read.
    pub log: String,
}

impl Submission<'_> {
    pub fn compile(&self) -> Checked<Compiled> {
        let cache = &self.target.session.cache;
        let kept = self.wants_product().then(|| cache.load_bytes(PRODUCTS, &self.key)).flatten();
        if let Some(loaded) = kept.and_then(|it| self.load(serde_json::from_slice(&it).ok()?)) {
            return Ok(loaded);
        }
        let name = format!("{}.cl", self.key);
        let quarantine = cache.path(CRASHED, &name);
        let has_crashed = quarantine.as_ref().is_some_and(|path| path.exists());
        let fate = match if has_crashed { Answer::Crashed } else { self.trial() } {
            Answer::Crashed => "crashes",
            Answer::Hung => "hangs",
            Answer::Built(product) => {
                let saved = serde_json::to_vec(&product).ok();
                saved.and_then(|it| cache.store_bytes(PRODUCTS, &self.key, &it));
                return self.load(product).map_or_else(|| self.compile_here(&name), Ok);
            }
            Answer::Survived | Answer::NotTried if self.must_start => {
                return Err(unchecked("the driver did not start the instrumented kernel").into());
            }
            Answer::Started | Answer::Survived | Answer::NotTried => {
                return self.compile_here(&name);
            }
        };
        cache.write(CRASHED, &name, self.text().as_bytes());
        Err(fatal_to_compiler(fate, quarantine))
    }

    /// Whether it has been compiled before, and so is likely to be in the driver's cache.
    pub fn has_survived(&self) -> bool {
        self.target.session.cache.path(SURVIVED, &self.key).is_some_and(|path| path.exists())
    }

    /// A twin of several kernels must be tried whole, and nothing unchecked may run on a GPU.
    pub fn may_start(&self) -> bool {
        let Target { api, device, .. } = self.target;
        self.entries.len() == 1 && is_cpu(api, device) && !is_basic(self.target)
    }

    /// Intel's CPU runtime has no cache of its own.
    fn wants_product(&self) -> bool {
        self.driver == Driver::IntelCpu
    }

    fn load(&self, Product { binary, log }: Product) -> Option<Compiled> {
        let Target { api, context, device, .. } = self.target;
        let loaded = on_large_stack(|| Ok(api.load(context, device, &binary, &self.units[0].1)));
        Some(Compiled { program: loaded.ok()?.ok()?, log })
    }

    fn text(&self) -> String {
        Vec::from_iter(self.units.iter().map(|(source, _)| &**source)).join("\n// The next unit.\n")
    }

    /// If the compiler takes the process down in spite of the trial, clsan can say so, and the next
    /// run does not try again.
    fn compile_here(&self, name: &str) -> Checked<Compiled> {
        let (Target { session, api, context, device }, text) = (self.target, self.text());
        let source = session.folder().join(format!("{}-{name}", std::process::id()));
        let _ = std::fs::write(&source, &text);
        let kernel = self.entries.first().map(|entry| entry.name.clone()).unwrap_or_default();
        let quarantine = session.cache.path(CRASHED, name);
        session.send(&Event::BuildStarted { kernel, source: source.clone(), quarantine });
        // The application may build on a thread with more stack than the one that it launches on.
        let result = on_large_stack(|| {
            Ok(api.build_units(context, device, &self.units, &self.link_options))
        });
        let _ = std::fs::remove_file(&source);
        session.send(&Event::BuildEnded { source });
        let program = result?.map_err(|failure| not_built(&session.cache, &failure, &text))?;
        let log = self.wants_product().then(|| api.build_log(program.handle(), device));
        Ok(Compiled { log: log.unwrap_or_default(), program })
    }

    /// Has `clsan run` compile it in a process of its own.
    fn trial(&self) -> Answer {
        let session = self.target.session;
        // A second context would take the application's device memory, and this compiler has not
        // crashed on a twin.
        if self.driver == Driver::Nvidia {
            return Answer::NotTried;
        }
        if self.has_survived() {
            return if self.must_start { Answer::Started } else { Answer::Survived };
        }
        let request = Request {
            compiler: compiler(self.target),
            units: self.units.clone(),
            link_options: self.link_options.clone(),
            launch: self.first_launch(),
            may_start: self.may_start(),
            wants_product: self.wants_product(),
        };
        let answer = session.shared.ask_for_trial(&request).unwrap_or(Answer::NotTried);
        if answer == Answer::Started || (answer == Answer::Survived && !self.must_start) {
            session.cache.write(SURVIVED, &self.key, &[]);
        }
        answer
    }

    /// PoCL generates code only at a launch, for its shape.
    fn first_launch(&self) -> Option<Launch> {
        let setting = std::env::var_os("POCL_WORK_GROUP_SPECIALIZATION");
        let specializes = self.driver == Driver::Pocl && setting.is_none_or(|value| value != "0");
        let entry = self.entries.first().filter(|_| specializes || self.must_start)?;
        let positions = |kind| {
            (0..entry.parameters.len()).filter(|&at| entry.parameters[at].kind == kind).collect()
        };
        Some(Launch {
            kernel: entry.name.clone(),
            shape: self.shape?.clone(),
            images: positions(ParameterKind::Image),
            samplers: positions(ParameterKind::Sampler),
        })
    }
}

/// PoCL's device without threads hangs if a launch waits for a user event, as that of a trial does.
fn is_basic(Target { api, device, .. }: Target) -> bool {
    let name = api.text(Query::Device(device), cl::CL_DEVICE_NAME).unwrap_or_default();
    name.starts_with("basic") || name.starts_with("cpu-minimal")
}

fn compiler(Target { api, device, .. }: Target) -> Compiler {
    let text = |name| api.text(Query::Device(device), name).unwrap_or_default();
    let platform = api.platform_of(device).unwrap_or(device);
    Compiler {
        device: text(cl::CL_DEVICE_NAME),
        driver_version: text(cl::CL_DRIVER_VERSION),
        library: drivers::library_of(platform).map(Into::into),
        environment: std::env::vars_os().collect(),
    }
}

fn fatal_to_compiler(fate: &str, saved: Option<PathBuf>) -> Box<Finding> {
    let help = |path: PathBuf| {
        format!("its source is in {}; delete that file to try again", path.display())
    };
    let note = unchecked(format!("the instrumented kernel {fate} the driver's compiler"));
    Box::new(Finding { help: saved.map(help), ..note })
}

fn not_built(cache: &Cache, failure: &BuildFailure, text: &str) -> Box<Finding> {
    let first_error = clsan_cl::first_error(&failure.log);
    let saved =
        cache.store_text(text.as_bytes()).and_then(|name| cache.path(cache::SOURCES, &name));
    Box::new(Finding {
        notes: first_error.map(|line| format!("the driver says: {line}")).into_iter().collect(),
        help: saved.map(|path| format!("the instrumented source is in {}", path.display())),
        ..unchecked(format!("the driver could not build the instrumented kernel ({failure})"))
    })
}
