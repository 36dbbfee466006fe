//! Keeps the binaries of twins on disk, for a driver whose own cache is slow to hit.
//!
//! PoCL 3.1 preprocesses a source with all its headers before it looks there. That takes 35 to
//! 100 ms for each twin, and loading a binary takes one.

use clsan_cl::{BuildFailure, Owned, Query};
use clsan_lang::{Program, Space};
use opencl_sys as cl;

use super::Target;
use crate::cache;

const FOLDER: &str = "twins";

/// `inputs` are all the texts and options that `compile` hands to the driver.
pub fn load_or<'a>(
    target: Target,
    original: &Program,
    inputs: impl Iterator<Item = &'a String>,
    options: &str,
    compile: impl FnOnce() -> Result<Owned, BuildFailure>,
) -> Result<Owned, BuildFailure> {
    let Target { api, context, device } = target;
    let platform = api.get(Query::Device(device), cl::CL_DEVICE_PLATFORM).unwrap_or_default();
    let is_pocl = api
        .text(Query::Platform(platform), cl::CL_PLATFORM_NAME)
        .is_ok_and(|name| name == "Portable Computing Language");
    let is_alone = api.get(Query::Context(context), cl::CL_CONTEXT_NUM_DEVICES) == Ok(1u32);
    let name = cache::key([target.identity(), cache::key(inputs)]);
    // Once PoCL 7 has been asked for a program's binary, it no longer initializes such variables.
    let has_globals =
        original.variables.values().any(|variable| variable.ty.space == Space::Global);
    if !is_pocl || !is_alone || has_globals || cache::path(FOLDER, &name).is_none() {
        return compile();
    }
    let kept = cache::load_bytes(FOLDER, &name);
    if let Some(Ok(program)) = kept.map(|binary| api.load(context, device, &binary, options)) {
        return Ok(program);
    }
    let program = compile()?;
    if let Ok(binary) = api.binary(program.handle()) {
        cache::store_bytes(FOLDER, &name, &binary);
    }
    Ok(program)
}
