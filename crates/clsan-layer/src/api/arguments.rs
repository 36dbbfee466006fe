//! Holds each argument against the kernel's parameter, and remembers the objects among them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use clsan_cl::Handle;
use clsan_report::terminal::counted;
use clsan_report::{Finding, Kind as FindingKind, Severity};
use opencl_sys as cl;
use parking_lot::Mutex;

use super::call::{Action, Call, handle_from};
use super::handles::{self, Flaw};
use super::objects::{self, Kind, Object};
use super::report::{self, Verdict, with_article};
use super::signature::{self, Expects, Signature};
use super::{host_memory, refusal};
use crate::stack::Stack;
use crate::{entry, session};

const HANDLE_SIZE: u64 = size_of::<Handle>() as u64;

/// For each argument that is a memory object, where it was created.
pub type Creations = Arc<[Option<Stack>]>;

#[derive(Default)]
pub struct Arguments {
    /// The era in which a launch last found nothing wrong with them, or 0.
    pub sound_in: AtomicU64,
    expectations: OnceLock<Box<[Expects]>>,
    slots: Mutex<(Vec<Slot>, Option<Creations>)>,
}

#[derive(Clone, Default)]
pub enum Slot {
    #[default]
    Other,
    Object(Arc<Object>),
    Local(u64),
}

impl Arguments {
    /// Whether nothing has changed since a launch found them fit.
    pub fn are_sound(&self) -> bool {
        self.sound_in.load(Ordering::Relaxed) == objects::era()
    }

    /// Whether the parameter is a value of this size, and that could not be a handle.
    pub fn takes_any_value(&self, index: usize, size: u64) -> bool {
        let expects = self.expectations.get().and_then(|all| all.get(index));
        matches!(expects, Some(&(Expects::Value(wanted) | Expects::Record(wanted))) if wanted == size)
            && size != HANDLE_SIZE
    }

    pub fn slots(&self) -> Vec<Slot> {
        self.slots.lock().0.clone()
    }

    fn put(&self, index: usize, slot: Slot) {
        let (slots, creations) = &mut *self.slots.lock();
        match (slots.get(index).unwrap_or(&Slot::Other), &slot) {
            (Slot::Other, Slot::Other) => return,
            (Slot::Object(old), Slot::Object(new)) if Arc::ptr_eq(old, new) => return,
            (Slot::Local(old), Slot::Local(new)) if old == new => return,
            _ => slots.resize(slots.len().max(index + 1), Slot::Other),
        }
        (slots[index], *creations) = (slot, None);
        self.sound_in.store(0, Ordering::Relaxed);
    }
}

pub fn copy(original: &Object, clone: &Object) {
    if let (Some(from), Some(to)) = (&original.arguments, &clone.arguments) {
        to.slots.lock().0 = from.slots();
    }
}

/// For an argument that an extension's function has set.
pub fn forget_argument(kernel: Handle, index: usize) {
    if let Some(arguments) = objects::find(kernel).as_ref().and_then(|it| it.arguments.as_ref()) {
        arguments.put(index, Slot::Other);
    }
}

/// The same `Arc` until another object is set.
pub fn creations_of_arguments(kernel: Handle) -> Option<Creations> {
    let kernel = objects::find(kernel)?;
    let (slots, creations) = &mut *kernel.arguments.as_ref()?.slots.lock();
    let created = |slot: &Slot| match slot {
        Slot::Object(object) => object.created().cloned(),
        _ => None,
    };
    Some(creations.get_or_insert_with(|| slots.iter().map(created).collect()).clone())
}

/// What is wrong with an argument that does the driver no harm.
enum Misfit {
    Size(u64),
    /// A handle, where a value or an SVM pointer belongs.
    Object(Arc<Object>),
    Value,
    NoValue,
    Pointer,
}

struct Setting<'a> {
    call: &'a Call<'a>,
    kernel: &'a Object,
    index: usize,
    expects: Expects,
}

/// `clSetKernelArg` and `clSetKernelArgSVMPointer`.
pub fn set(call: &Call, kernel: &Object, forward: &dyn Fn() -> u64) -> u64 {
    let Some(arguments) = &kernel.arguments else { return forward() };
    let expectations = arguments.expectations.get_or_init(|| {
        let read = || entry::as_clsan(|| Signature::of(kernel.handle));
        let signature = session::settings().checks_api.then(read).flatten();
        signature.map(|signature| signature.expectations()).unwrap_or_default()
    });
    let index = call.word(1) as usize;
    let expects = expectations.get(index).copied().unwrap_or(Expects::Anything);
    let setting = Setting { call, kernel, index, expects };
    let (slot, misfit) = match setting.judge() {
        Ok(judged) => judged,
        Err(Verdict { finding, status }) => {
            entry::as_clsan(|| report::send(call, *finding));
            return call.refused(status);
        }
    };
    let result = forward();
    let status = result as cl::cl_int;
    if status == cl::CL_SUCCESS && !matches!(expects, Expects::Value(_) | Expects::Record(_)) {
        arguments.put(index, slot);
    }
    match misfit {
        Some(misfit) => entry::as_clsan(|| report::send(call, setting.describe(misfit, status))),
        None if status != cl::CL_SUCCESS => refusal::explain(call, status),
        None => {}
    }
    result
}

fn living_memory(handle: Handle) -> Option<Arc<Object>> {
    let is_memory = |object: &Arc<Object>| matches!(object.kind, Kind::Memory | Kind::Sampler);
    objects::find(handle)
        .filter(|object| is_memory(object) && object.birth.is_some() && object.is_alive())
}

impl Setting<'_> {
    fn judge(&self) -> Result<(Slot, Option<Misfit>), Verdict> {
        let (call, misfit) = (self.call, |misfit| Ok((Slot::Other, misfit)));
        if call.function.action == Action::SetPointer {
            return misfit(match (living_memory(handle_from(call.word(2))), self.expects) {
                (Some(object), _) => Some(Misfit::Object(object)),
                (None, Expects::Buffer | Expects::Anything) => None,
                (None, _) => Some(Misfit::Pointer),
            });
        }
        let (size, value) = (call.word(2), call.word(3));
        let handle = || call.items::<Handle>(3, (size == HANDLE_SIZE).into()).next();
        match self.expects {
            Expects::Value(_) | Expects::Record(_) if value == 0 => misfit(Some(Misfit::NoValue)),
            Expects::Value(wanted) | Expects::Record(wanted) if wanted == size => {
                misfit(handle().and_then(living_memory).map(Misfit::Object))
            }
            Expects::Value(wanted) | Expects::Record(wanted) => {
                let words = host_memory::words(value, 1).filter(|_| size == HANDLE_SIZE);
                let object = words.and_then(|words| living_memory(handle_from(words[0] as u64)));
                misfit(Some(object.map_or(Misfit::Size(wanted), Misfit::Object)))
            }
            Expects::Local if value == 0 => Ok((Slot::Local(size), None)),
            Expects::Local => misfit(Some(Misfit::Value)),
            // The driver may refuse the index or the size before it follows the pointer.
            Expects::Anything if value < host_memory::PAGE => misfit(None),
            Expects::Anything => {
                Ok((handle().and_then(living_memory).map_or(Slot::Other, Slot::Object), None))
            }
            // Some drivers take this for a NULL buffer.
            Expects::Buffer if size == 0 && value == 0 => misfit(None),
            _ if size != HANDLE_SIZE => misfit(Some(Misfit::Size(HANDLE_SIZE))),
            _ => match handle().filter(|handle| !handle.is_null()) {
                Some(handle) => Ok((Slot::Object(self.vet(handle)?), None)),
                None => misfit((self.expects != Expects::Buffer).then_some(Misfit::NoValue)),
            },
        }
    }

    fn vet(&self, handle: Handle) -> Result<Arc<Object>, Verdict> {
        let kind = if self.expects == Expects::Sampler { Kind::Sampler } else { Kind::Memory };
        let object = handles::vet(handle, kind, Action::SetArgument).map_err(|flaw| {
            let is_garbage = matches!(flaw, Flaw::Garbage);
            let mut finding = handles::describe(self.call, &self.title(), handle, kind, flaw);
            if is_garbage && living_memory(handle_from(self.call.word(3))).is_some() {
                finding.help = Some("`arg_value` is itself a handle: pass its address".into());
            }
            Verdict::refuse(finding, kind.traits().invalid)
        })?;
        let form = object.storage().form;
        let wanted = match self.expects {
            Expects::Buffer => cl::CL_MEM_OBJECT_BUFFER,
            Expects::Pipe => cl::CL_MEM_OBJECT_PIPE,
            Expects::Image(image) => match (image.dimensions(), image.is_array()) {
                (1, false) if image.name.contains("_buffer") => cl::CL_MEM_OBJECT_IMAGE1D_BUFFER,
                (1, false) => cl::CL_MEM_OBJECT_IMAGE1D,
                (1, true) => cl::CL_MEM_OBJECT_IMAGE1D_ARRAY,
                (2, false) => cl::CL_MEM_OBJECT_IMAGE2D,
                (2, true) => cl::CL_MEM_OBJECT_IMAGE2D_ARRAY,
                _ => cl::CL_MEM_OBJECT_IMAGE3D,
            },
            _ => form,
        };
        if form == 0 || form == wanted {
            return Ok(object);
        }
        let cause = format!("{} is given for {}", with_article(form_name(form)), self.title());
        let finding = report::about(&object, self.mismatch(&cause));
        Err(Verdict::refuse(finding, cl::CL_INVALID_ARG_VALUE))
    }

    fn title(&self) -> String {
        signature::title(Signature::of(self.kernel.handle).as_ref(), self.index)
    }

    fn mismatch(&self, cause: &str) -> Finding {
        let message = format!("`{}`: {cause}", self.call.function.name);
        Finding::new(FindingKind::ArgumentMismatch, Severity::Error, message)
    }

    #[cold]
    fn describe(&self, misfit: Misfit, status: cl::cl_int) -> Finding {
        let (title, signature) = (self.title(), Signature::of(self.kernel.handle));
        let is_record = matches!(self.expects, Expects::Record(_));
        let given = match &misfit {
            Misfit::Size(_) => counted(self.call.word(2), "byte is", "bytes are"),
            Misfit::Object(object) => format!("the handle of {} is", with_article(object.noun())),
            Misfit::Value => "a value is".into(),
            Misfit::NoValue => "NULL is".into(),
            Misfit::Pointer => "an SVM pointer is".into(),
        };
        let takes = match misfit {
            Misfit::Size(wanted) => format!(", which takes {wanted}"),
            _ => String::new(),
        };
        let cause = format!("{given} given for {title}{takes}");
        // What the driver refuses cannot do harm unseen, but these two are faults of another order.
        let mut finding = match &misfit {
            Misfit::Object(object) => report::about(object, self.mismatch(&cause)),
            Misfit::Size(_) if is_record => Finding {
                notes: signature.iter().filter_map(|it| it.layout(self.index)).collect(),
                ..self.mismatch(&cause)
            },
            _ if status == cl::CL_SUCCESS => self.mismatch(&cause),
            _ => refusal::warning(self.call, status, &cause),
        };
        let is_three_wide = signature.is_some_and(|it| it.is_three_wide(self.index));
        finding.help = self.help(&misfit, is_three_wide).map(String::from);
        finding
    }

    fn help(&self, misfit: &Misfit, is_three_wide: bool) -> Option<&'static str> {
        Some(match (misfit, self.expects) {
            (Misfit::Object(_), _) if self.call.function.action == Action::SetPointer => {
                "set a `cl_mem` with `clSetKernelArg`"
            }
            (Misfit::Object(_), _) => {
                "pass the value itself, or make the parameter a `__global` pointer"
            }
            (Misfit::Size(_), Expects::Record(_)) => {
                "declare the host's struct with the same fields in `cl_` types, and pass its `sizeof`"
            }
            (Misfit::Size(_), Expects::Value(_)) if is_three_wide => {
                "a vector of three takes the room of four"
            }
            (Misfit::Size(_), Expects::Value(_)) => {
                "pass a variable of the parameter's own `cl_` type, and its `sizeof`"
            }
            (Misfit::Size(_), Expects::Buffer) if self.call.word(3) == 0 => {
                "a size without a value is for a `__local` parameter"
            }
            (Misfit::Size(_), _) => "pass the size of the handle, and its address",
            (Misfit::Value, _) => "a `__local` parameter takes its size in bytes, and NULL",
            (Misfit::NoValue | Misfit::Pointer, _) => return None,
        })
    }
}

fn form_name(form: u32) -> &'static str {
    match form {
        cl::CL_MEM_OBJECT_BUFFER => "buffer",
        cl::CL_MEM_OBJECT_PIPE => "pipe",
        cl::CL_MEM_OBJECT_IMAGE1D => "1D image",
        cl::CL_MEM_OBJECT_IMAGE1D_BUFFER => "1D image buffer",
        cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => "1D image array",
        cl::CL_MEM_OBJECT_IMAGE2D => "2D image",
        cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => "2D image array",
        _ => "3D image",
    }
}
