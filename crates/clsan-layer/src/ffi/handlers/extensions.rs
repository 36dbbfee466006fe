//! Extension functions. Their addresses lead straight to a driver, so the ones that clsan must know
//! of are swapped for wrappers when they are looked up.

use clsan_report::Check;

use crate::base::{as_clsan, unchecked};
use crate::calls::handles;
use crate::ffi::command_buffer::revision;
use crate::ffi::next::Next;
use crate::ffi::parameters::{Raw, Text, text};
use crate::ffi::way::Way;
use crate::layer::Layer;
use crate::objects::pointers;

/// Gives the wrapper around the function at an address, unless it has too many already.
pub type Wrap = fn(&'static Way, usize) -> Option<Raw>;

/// Gives the [`Wrap`] of the function with a name.
type Wrappers = fn(&str) -> Option<Wrap>;

/// `early` are for the functions whose parameters were different in the first revisions.
pub unsafe fn look_up(next: &Next, name: Text, [current, early]: [Wrappers; 2]) -> Raw {
    let (function, name): (Raw, _) = (next.forward(), text(name));
    if function.is_null() {
        return function;
    }
    let platform = next.call.handle("platform").unwrap_or_default();
    let wrap = match early(&name) {
        Some(early) => as_clsan(|| revision::has_early_form(next.api, platform, &name))
            .and_then(|is_early| if is_early { Some(early) } else { current(&name) }),
        None => current(&name),
    };
    match wrap.map(|wrap| wrap(next.way, function.expose_provenance())) {
        Some(Some(wrapper)) => return wrapper,
        Some(None) => {
            _ = next.layer.session.report(unchecked(format!("calls of `{name}` are not watched")))
        }
        None => {}
    }
    expect_unseen_calls(next.layer, &name);
    if name.starts_with("clCommand") || name.starts_with("clUpdateMutable") {
        let (mut known, new) = (next.layer.unseen_recorders.lock(), (platform, name));
        if !known.contains(&new) {
            known.push(new);
        }
    }
    function
}

/// Drops the beliefs that a function of this name could make false.
fn expect_unseen_calls(layer: &Layer, name: &str) {
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    handles::expect_objects_from(layer.objects, name);
    // Loaders hand out their own functions too, whose calls are seen.
    if !name.ends_with(|last: char| last.is_ascii_uppercase()) {
        return;
    }
    if says(&["Alloc"]) && !says(&["Info"]) {
        pointers::expect_unseen_allocations(layer.objects);
    }
    if says(&["Enqueue"]) {
        layer.order.inspect(|order| order.expect_unseen_commands(name));
        layer.launcher.editions.go_blind();
    }
    let may_write = says(&["Enqueue"]) && says(&["Copy", "Memcpy", "Fill", "Write", "Read"]);
    if may_write && layer.session.is_on(Check::Uninit) {
        layer.launcher.shadows.go_blind();
        layer.session.report(unchecked(format!(
            "buffers are no longer checked for uninitialized values: clsan does not know what `{name}` writes"
        )));
    }
}
