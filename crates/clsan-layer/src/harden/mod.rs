//! `--harden`: the application is trusted, and the source of its kernels is not. Nothing but a
//! hardened twin ever runs, so where clsan would otherwise fall back on the original, the call fails.

pub mod fresh;
pub mod includes;

use std::cell::Cell;
use std::sync::Arc;

use clsan_instrument::{Allocation, Binding, Entry};
use clsan_report::{Finding, Severity};
use opencl_sys as cl;

use crate::arguments::KernelSettings;
use crate::build::Checked;
use crate::memory::ALLOCATIONS;
use crate::session::{self, unchecked};

/// What a refused launch returns.
pub const REFUSED: cl::cl_int = cl::CL_INVALID_OPERATION;

thread_local! {
    static HAS_REFUSED: Cell<bool> = const { Cell::new(false) };
}

/// Reports that a `what` fails because of `reason`.
pub fn report_refusal(what: &str, reason: Finding) {
    HAS_REFUSED.set(true);
    let message = format!("the {what} was refused: {}", reason.message);
    session::report_repeatedly(&Finding { message, severity: Severity::Error, ..reason });
}

#[cold]
pub fn refuse_launch(reason: Finding) -> cl::cl_int {
    report_refusal("launch", reason);
    REFUSED
}

/// Whether the call that has just failed was refused here, and so has its explanation. Ask once.
pub fn was_refused() -> bool {
    HAS_REFUSED.take()
}

/// The SVM that the application has named for a kernel. The rest may belong to someone else.
pub fn granted_allocations(settings: &KernelSettings) -> Arc<[Allocation]> {
    let lists = settings.live_exec_info().into_iter();
    let lists: Vec<_> =
        lists.filter(|(name, _)| *name == cl::CL_KERNEL_EXEC_INFO_SVM_PTRS).collect();
    let pointers = lists.iter().flat_map(|(_, list)| list.as_chunks().0);
    let addresses: Vec<_> = pointers.map(|&bytes| usize::from_ne_bytes(bytes) as u64).collect();
    let is_named =
        |it: &&Allocation| addresses.iter().any(|at| (it.base..it.base + it.size).contains(at));
    ALLOCATIONS.lock().snapshot().iter().filter(is_named).copied().collect()
}

pub fn check_arguments(entry: &Entry, bindings: &[Binding]) -> Checked<()> {
    let Some(index) = bindings.iter().position(|&it| it == Binding::UnknownPointer) else {
        return Ok(());
    };
    let name = &entry.parameters[index].name;
    Err(unchecked(format!(
        "the argument `{name}` points to memory that clsan did not see allocated"
    ))
    .into())
}
