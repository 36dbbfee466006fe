//! The two ways into a process, and what every hook goes through.
//!
//! A loader with layers hands us its table (`layer`). One without loads us as a driver, and we
//! patch the real drivers' tables (`bootstrap`). Each table that we stand in front of is a *way*,
//! with its own instance of every hook, so a hook knows where to forward without looking at its
//! arguments. Some loaders take both ways; the inner hook then only forwards.

mod bootstrap;
mod layer;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Once, OnceLock};

use clsan_cl::Api;
use clsan_report::session::{Counter, Event};

pub use self::bootstrap::adopt;
use crate::launch::logs;
use crate::session::{self, unchecked};

pub const WAYS: usize = 12;

#[derive(Clone, Copy)]
struct Way {
    next: Api,
    is_layer: bool,
}

static TABLES: [OnceLock<Way>; WAYS] = [const { OnceLock::new() }; WAYS];

thread_local! {
    /// The call in progress has been seen by a layer hook, or is our own.
    static IS_SEEN: Cell<bool> = const { Cell::new(false) };
    static EXIT_WATCH: ExitWatch = const { ExitWatch };
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

fn with_flag<T>(
    flag: &'static std::thread::LocalKey<Cell<bool>>,
    value: bool,
    job: impl FnOnce() -> T,
) -> T {
    struct Restore(&'static std::thread::LocalKey<Cell<bool>>, bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let _restore = Restore(flag, flag.replace(value));
    job()
}

/// Runs calls that clsan makes for itself: no hook sees them, and the application does not hear
/// of their errors.
pub fn as_clsan<T>(job: impl FnOnce() -> T) -> T {
    with_flag(&IS_SEEN, true, || with_flag(&IS_OURS, true, job))
}

pub fn is_own_call() -> bool {
    IS_OURS.get()
}

/// Runs a callback of the application's on a thread of the driver's, where nothing may block.
pub fn as_callback<T>(job: impl FnOnce() -> T) -> T {
    with_flag(&IS_IN_CALLBACK, true, || {
        with_flag(&IS_SEEN, false, || with_flag(&IS_OURS, false, job))
    })
}

pub fn is_in_callback() -> bool {
    IS_IN_CALLBACK.get()
}

/// Takes a free way, and returns its number.
fn claim(next: Api, is_layer: bool) -> Option<usize> {
    static ATTACHED: Once = Once::new();
    ATTACHED.call_once(|| {
        // The library has its own copy of the standard library, so this hook is ours alone.
        std::panic::set_hook(Box::new(|_| {}));
        session::count(Counter::Attached, 1);
        session::send(&Event::Attached);
        crate::api::report_at_exit();
    });
    let way = TABLES.iter().position(|slot| slot.set(Way { next, is_layer }).is_ok());
    if way.is_none() {
        session::report(unchecked(format!(
            "the process has more than {WAYS} loaders and drivers; the rest are not watched"
        )));
    }
    way
}

/// ocl-icd and CUDA's loader cut their lists at the first colon, in the process's own environment.
/// That would hide the later entries from us and from child processes.
fn restore_list([variable, copy]: [&str; 2]) {
    let (Some(whole), Some(current)) = (std::env::var_os(copy), std::env::var_os(variable)) else {
        return;
    };
    let rest = whole.as_encoded_bytes().strip_prefix(current.as_encoded_bytes());
    if rest.is_some_and(|rest| rest.starts_with(b":")) {
        // SAFETY: glibc swaps one pointer when a variable exists, and never frees the old string.
        unsafe { std::env::set_var(variable, whole) };
    }
}

/// Runs `job`, and turns a panic into a note.
pub fn contained<T>(job: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(job))
        .map_err(|panic| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            session::report(unchecked(format!(
                "clsan failed: internal error: {}",
                message.unwrap_or("a panic")
            )));
        })
        .ok()
}

/// The rest of the application's call.
pub struct Next<'a, R> {
    pub api: Api,
    forward: &'a dyn Fn(Api) -> R,
    result: Cell<Option<R>>,
}

impl<R: Copy> Next<'_, R> {
    /// Forwards the call unchanged.
    pub fn call(&self) -> R {
        self.made((self.forward)(self.api))
    }

    /// Says that the call has been made in some other form, and must not be made again.
    pub fn made(&self, result: R) -> R {
        self.result.set(Some(result));
        result
    }
}

/// Runs a hook. Whatever becomes of it, the application's call is made exactly once.
pub fn dispatch<R: Copy>(
    way: usize,
    forward: &dyn Fn(Api) -> R,
    hook: &dyn Fn(&Next<R>) -> R,
) -> R {
    let Some(&Way { next: api, is_layer }) = TABLES[way].get() else {
        unreachable!("a way is claimed before its hooks are installed")
    };
    if !is_layer && IS_SEEN.get() {
        return forward(api);
    }
    with_flag(&IS_SEEN, is_layer, || run_hook(api, forward, hook))
}

/// The same for a function that is in no table.
pub fn run_hook<R: Copy>(api: Api, forward: &dyn Fn(Api) -> R, hook: &dyn Fn(&Next<R>) -> R) -> R {
    let _ = EXIT_WATCH.try_with(|_| ());
    let next = Next { api, forward, result: Cell::new(None) };
    contained(|| hook(&next)).or(next.result.get()).unwrap_or_else(|| forward(api))
}

/// `exit` runs its thread's destructors before any `atexit` handler. A wait in a handler can come
/// too late: PoCL compiles on a worker, and crashes there once LLVM's statics are destroyed.
struct ExitWatch;

impl Drop for ExitWatch {
    fn drop(&mut self) {
        // SAFETY: `gettid` has no preconditions.
        let is_main_thread = unsafe { libc::gettid() } as u32 == std::process::id();
        if is_main_thread {
            contained(logs::wait_at_exit);
        }
    }
}

/// For an exit from another thread, and for launches that destructors make. A forked child must
/// leave the launches to its parent.
pub fn at_exit() {
    extern "C" fn disown() {
        logs::disown();
    }
    extern "C" fn settle() {
        contained(logs::settle);
    }
    // SAFETY: the library is never unloaded, and `disown` only stores a flag.
    unsafe {
        libc::atexit(settle);
        libc::pthread_atfork(None, None, Some(disown));
    }
}
