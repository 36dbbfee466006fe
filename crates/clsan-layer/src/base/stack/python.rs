//! A CPython interpreter, 3.10 or newer, that is in the process: its frames, and a way to run code there.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

use clsan_report::Frame;
use clsan_report::trace::RawFrame;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const DEEPEST: usize = 24;
const KNOWN_STACKS: usize = 4096;
/// `Py_file_input`
const MODULE: c_int = 257;

/// An object, a thread's state or an interpreter's.
type Raw = *mut c_void;
/// For each frame, the address of its code and how far that has come.
type Positions = SmallVec<[(usize, c_int); DEEPEST]>;

/// Finding lines and names takes longer than a small launch. The code in a key is kept for good,
/// so that no other gets its address.
static KNOWN: LazyLock<Mutex<FxHashMap<Positions, Arc<[RawFrame]>>>> =
    LazyLock::new(Mutex::default);

macro_rules! functions {
    ($($field:ident = $($symbol:literal)|+ ($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        struct Python {
            $($field: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        static PYTHON: LazyLock<Option<Python>> = LazyLock::new(|| {
            // SAFETY: these are the functions' signatures in every version that has them all.
            Some(Python { $($field: unsafe { look_up(&[$($symbol),+])? },)* })
        });
    };
}

functions! {
    is_initialized = c"Py_IsInitialized"() -> c_int;
    this_thread = c"PyGILState_GetThisThreadState"() -> Raw;
    running_thread = c"PyThreadState_GetUnchecked" | c"_PyThreadState_UncheckedGet"() -> Raw;
    interpreter_of = c"PyThreadState_GetInterpreter"(Raw) -> Raw;
    first_thread = c"PyInterpreterState_ThreadHead"(Raw) -> Raw;
    next_thread = c"PyThreadState_Next"(Raw) -> Raw;
    lock = c"PyGILState_Ensure"() -> c_int;
    unlock = c"PyGILState_Release"(c_int);
    disable_collector = c"PyGC_Disable"() -> c_int;
    enable_collector = c"PyGC_Enable"() -> c_int;
    take_error = c"PyErr_Fetch"(*mut Raw, *mut Raw, *mut Raw);
    restore_error = c"PyErr_Restore"(Raw, Raw, Raw);
    frame_of = c"PyThreadState_GetFrame"(Raw) -> Raw;
    caller_of = c"PyFrame_GetBack"(Raw) -> Raw;
    code_of = c"PyFrame_GetCode"(Raw) -> Raw;
    line_of = c"PyFrame_GetLineNumber"(Raw) -> c_int;
    position_of = c"PyFrame_GetLasti" | c"PyFrame_GetLineNumber"(Raw) -> c_int;
    attribute = c"PyObject_GetAttrString"(Raw, *const c_char) -> Raw;
    utf8 = c"PyUnicode_AsUTF8"(Raw) -> *const c_char;
    retain = c"Py_IncRef"(Raw);
    release = c"Py_DecRef"(Raw);
    new_dictionary = c"PyDict_New"() -> Raw;
    compile = c"Py_CompileString"(*const c_char, *const c_char, c_int) -> Raw;
    evaluate = c"PyEval_EvalCode"(Raw, Raw, Raw) -> Raw;
    interrupt = c"PyErr_SetInterrupt"();
}

/// # Safety
/// `F` must be the type of a pointer to the function that has one of these names.
unsafe fn look_up<F>(names: &[&CStr]) -> Option<F> {
    // SAFETY: each name is a C string. The application must not find our error in `dlerror`.
    unsafe {
        let mut addresses = names.iter().map(|name| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()));
        let address = addresses.find(|address| !address.is_null());
        libc::dlerror();
        Some(std::mem::transmute_copy(&address?))
    }
}

/// An address in the interpreter's code.
pub fn interpreter() -> Option<usize> {
    PYTHON.as_ref().map(|python| python.is_initialized as usize)
}

/// This thread's, the innermost first.
pub fn frames() -> Option<Arc<[RawFrame]>> {
    let python = PYTHON.as_ref()?;
    // SAFETY: the first calls need no lock, and the frames are read with the interpreter's held.
    unsafe {
        let thread = ((python.is_initialized)() != 0).then(|| (python.this_thread)());
        let thread = thread.filter(|thread| !thread.is_null())?;
        // Another thread might hold that lock while it waits for one of ours or the application's.
        let is_alone = || {
            (python.first_thread)((python.interpreter_of)(thread)) == thread
                && (python.next_thread)(thread).is_null()
        };
        if (python.running_thread)() != thread && !is_alone() {
            return None;
        }
        let state = (python.lock)();
        // A collection would run finalizers, which call OpenCL.
        let was_collecting = (python.disable_collector)() != 0;
        let [mut kind, mut value, mut traceback] = [null_mut(); 3];
        (python.take_error)(&raw mut kind, &raw mut value, &raw mut traceback);
        let frames = python.frames_of(thread);
        (python.restore_error)(kind, value, traceback);
        if was_collecting {
            (python.enable_collector)();
        }
        (python.unlock)(state);
        Some(frames)
    }
}

/// Runs a module, if Python has made this call, and returns whether it has. An exception cannot pass
/// through the call, so it becomes a `KeyboardInterrupt` afterwards. Hold no lock of clsan's.
pub fn run(source: &str) -> bool {
    let (Some(python), Ok(source)) = (PYTHON.as_ref(), CString::new(source)) else { return false };
    // SAFETY: the first calls need no lock, the rest hold the interpreter's, and `release` takes NULL.
    unsafe {
        if (python.is_initialized)() == 0 || (python.this_thread)().is_null() {
            return false;
        }
        let state = (python.lock)();
        let [mut kind, mut value, mut traceback] = [null_mut(); 3];
        (python.take_error)(&raw mut kind, &raw mut value, &raw mut traceback);
        let (caller, globals) =
            ((python.frame_of)((python.this_thread)()), (python.new_dictionary)());
        let code = (python.compile)(source.as_ptr(), c"<clsan>".as_ptr(), MODULE);
        let can_run = ![caller, globals, code].contains(&null_mut());
        if can_run {
            let result = (python.evaluate)(code, globals, globals);
            if result.is_null() {
                (python.interrupt)();
            }
            (python.release)(result);
        }
        [caller, globals, code].into_iter().for_each(|object| (python.release)(object));
        (python.restore_error)(kind, value, traceback);
        (python.unlock)(state);
        can_run
    }
}

// SAFETY, for both: the caller holds the interpreter's lock, and no reference is released twice.
impl Python {
    unsafe fn frames_of(&self, thread: Raw) -> Arc<[RawFrame]> {
        let mut positions = Positions::new();
        unsafe {
            self.walk(thread, |frame, code| {
                positions.push((code.addr(), (self.position_of)(frame)));
            });
            // A fork may have copied the lock while it was held.
            if let Some(known) = KNOWN.try_lock().and_then(|known| known.get(&positions).cloned()) {
                return known;
            }
            let mut frames = Vec::new();
            self.walk(thread, |frame, code| {
                frames.push(RawFrame::Python(Frame {
                    function: self.text(code, c"co_name"),
                    file: self.text(code, c"co_filename"),
                    line: (self.line_of)(frame).try_into().ok(),
                }));
            });
            let frames = Arc::<[_]>::from(frames);
            if let Some(mut known) = KNOWN.try_lock().filter(|known| known.len() < KNOWN_STACKS) {
                self.walk(thread, |_, code| (self.retain)(code));
                known.insert(positions, frames.clone());
            }
            frames
        }
    }

    /// `visit` gets each frame and its code.
    unsafe fn walk(&self, thread: Raw, mut visit: impl FnMut(Raw, Raw)) {
        unsafe {
            let (mut frame, mut depth) = ((self.frame_of)(thread), 0);
            while !frame.is_null() && depth < DEEPEST {
                let code = (self.code_of)(frame);
                visit(frame, code);
                (self.release)(code);
                let caller = (self.caller_of)(frame);
                (self.release)(std::mem::replace(&mut frame, caller));
                depth += 1;
            }
            (self.release)(frame);
        }
    }

    unsafe fn text(&self, object: Raw, attribute: &CStr) -> Option<String> {
        unsafe {
            let value = (self.attribute)(object, attribute.as_ptr());
            let text = (!value.is_null()).then(|| (self.utf8)(value)).filter(|it| !it.is_null());
            let text = text.map(|text| CStr::from_ptr(text).to_string_lossy().into_owned());
            (self.release)(value);
            text
        }
    }
}
