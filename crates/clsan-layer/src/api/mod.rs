//! The `api` and `leak` checks: each call is vetted, forwarded, and then recorded or explained.
//!
//! Objects are followed whichever checks run, since findings in kernels say where a buffer was made.

mod arguments;
mod call;
mod exit;
mod handles;
mod host_memory;
mod host_range;
mod launch;
mod lifetimes;
mod mappings;
mod objects;
mod order;
mod probing;
mod refusal;
mod report;
mod routine;
mod signature;

use std::cell::Cell;
use std::sync::Arc;

use opencl_sys as cl;

pub use self::arguments::{Creations, creations_of_arguments, forget_argument};
pub use self::call::{Action, Call, Function, Role};
pub use self::exit::report_at_exit;
pub use self::lifetimes::{creation_of_allocation, is_held};
pub use self::objects::Kind;
use self::objects::Object;
pub use self::order::fence_in;
pub use self::refusal::explain as explain_refusal;
use self::report::Verdict;
pub use self::routine::is_routine;
use crate::{entry, session};

/// Returns what the application gets. `forward` makes the call.
pub fn watch(call: &Call, forward: &dyn Fn() -> u64) -> u64 {
    let action = call.function.action;
    let subject = match vet(call) {
        Ok(subject) => subject,
        Err(_) if !session::settings().checks_api => return forward(),
        Err(Verdict { finding, status }) => {
            entry::as_clsan(|| report::send(call, *finding));
            return call.refused(status);
        }
    };

    let (own_status, own_count) = (Cell::new(cl::CL_SUCCESS), Cell::new(0u32));
    let last = call.function.roles.len() - 1;
    let has_errcode = call.function.roles[last] == Role::Errcode;
    match action {
        _ if has_errcode => call.insist_on(last, &own_status),
        Action::ListDevices | Action::MakeSeveral(_) if call.word(last - 1) != 0 => {
            call.insist_on(last, &own_count);
        }
        _ => {}
    }
    let result = match (action, &subject) {
        (Action::SetArgument | Action::SetPointer, Some(kernel)) => {
            return arguments::set(call, kernel, forward);
        }
        _ => forward(),
    };
    let status = match action {
        _ if has_errcode => call.items(last, 1).next().unwrap_or(cl::CL_SUCCESS),
        Action::Make(_) | Action::LookUp => cl::CL_SUCCESS,
        _ => result as cl::cl_int,
    };

    lifetimes::record(call, subject.as_ref(), result, status);
    if status != cl::CL_SUCCESS || action == Action::Make(Kind::Svm) && result == 0 {
        refusal::explain(call, status);
    } else {
        probing::note_success(call);
        order::note(call);
    }
    result
}

/// All that comes before the driver. Returns the object that the call is about.
fn vet(call: &Call) -> Result<Option<Arc<Object>>, Verdict> {
    let action = call.function.action;
    // These take a queue first.
    let is_second = matches!(action, Action::Launch | Action::Map | Action::Unmap);
    let subject = handles::vet_all(call, usize::from(is_second))?;
    match (action, &subject) {
        (Action::Launch, Some(kernel)) => {
            routine::remember(call, kernel);
            launch::vet(call, kernel)?;
        }
        (Action::SetArgument, Some(kernel)) => routine::remember(call, kernel),
        (Action::Release, Some(object)) => lifetimes::release(object),
        (Action::Free, _) => lifetimes::free(call)?,
        (Action::Make(Kind::Memory) | Action::Transfer, _) => host_range::vet(call)?,
        (Action::Do | Action::Make(_), _) => handles::expect_callbacks(call),
        _ => {}
    }
    Ok(subject)
}
