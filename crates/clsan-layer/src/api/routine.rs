//! The commonest calls: a new number for the kernel that this thread used last, and its next launch.
//!
//! They need no lock and leave nothing to record, so they go straight to the driver.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::call::{Action, Call, Function, handle_from};
use super::objects::{self, Object};

#[derive(Default)]
struct Latest {
    kernel: Option<Arc<Object>>,
    queue: Option<Arc<Object>>,
}

thread_local! {
    static LATEST: RefCell<Latest> = RefCell::default();
}

fn living(object: &Option<Arc<Object>>, word: u64) -> Option<&Object> {
    object.as_deref().filter(|object| object.handle == handle_from(word) && object.is_alive())
}

/// Call it once a call that sets an argument or launches has been vetted.
pub fn remember(call: &Call, kernel: &Arc<Object>) {
    let _ = LATEST.try_with(|latest| {
        let mut latest = latest.borrow_mut();
        if !latest.kernel.as_ref().is_some_and(|known| Arc::ptr_eq(known, kernel)) {
            latest.kernel = Some(kernel.clone());
        }
        if call.function.action == Action::Launch && living(&latest.queue, call.word(0)).is_none() {
            latest.queue = objects::find(handle_from(call.word(0)));
        }
    });
}

/// Whether there is nothing to do for a call, unless the driver refuses it.
#[inline]
pub fn is_routine(function: &Function, words: &[Cell<u64>]) -> bool {
    let judge = |latest: &RefCell<Latest>| {
        let latest = latest.try_borrow().ok()?;
        let arguments =
            |kernel: &Cell<u64>| living(&latest.kernel, kernel.get())?.arguments.as_ref();
        Some(match (function.action, words) {
            (Action::SetArgument, [kernel, index, size, value]) => {
                value.get() != 0
                    && arguments(kernel)?.takes_any_value(index.get() as usize, size.get())
            }
            (Action::Launch, [queue, kernel, .., waits, wait_list, event]) => {
                waits.get() | wait_list.get() | event.get() == 0
                    && living(&latest.queue, queue.get()).is_some()
                    && arguments(kernel)?.are_sound()
            }
            _ => false,
        })
    };
    matches!(function.action, Action::SetArgument | Action::Launch)
        && LATEST.try_with(judge) == Ok(Some(true))
}
