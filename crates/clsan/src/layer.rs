//! The library that this executable carries, and the variables that make loaders load it.

use std::ffi::{CString, OsString};
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, iter};

use anyhow::{Context, Result, ensure};
use clsan_report::session::{DRIVERS_VARIABLE, FOLDER_VARIABLE, LAYERS_VARIABLE};

use crate::cache;

static LIBRARY: &[u8] = clsan_embed::layer_library!();
const FILE_NAME: &str = "libclsan_layer.so";

/// Puts the library into the cache, or failing that into `scratch`, and returns its path.
pub fn unpack(cache: Option<&Path>, scratch: &Path) -> Result<PathBuf> {
    ensure!(!LIBRARY.is_empty(), "this executable was built without its layer; install it again");
    let hash = blake3::hash(LIBRARY).to_hex();
    let cached = cache.and_then(|cache| unpack_into(&cache.join("layers").join(&hash[..32])).ok());
    cached.map_or_else(|| unpack_into(scratch), Ok).with_context(|| {
        format!(
            "cannot unpack the layer into the cache (XDG_CACHE_HOME) or into {} (TMPDIR)",
            scratch.display()
        )
    })
}

fn unpack_into(folder: &Path) -> Result<PathBuf> {
    let path = folder.join(FILE_NAME);
    let path_bytes = path.as_os_str().as_bytes();
    ensure!(!path_bytes.contains(&b':'), "OpenCL loaders cannot take a path with `:` in it");
    // The application may start a process at any time, which must find the library there.
    let is_kept = File::open(&path).map(cache::keep).is_ok();
    if !is_kept || !fs::read(&path).is_ok_and(|bytes| bytes == LIBRARY) {
        // Renamed into place, since other runs may be unpacking it or have it mapped.
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o700))
            .tempfile_in(folder)?;
        file.write_all(LIBRARY)?;
        cache::keep(File::open(file.path())?);
        file.persist(&path)?;
    }
    // A loader would pass over a library on a `noexec` mount without a word.
    let c_path = CString::new(path_bytes)?;
    // SAFETY: the pointer is to a live C string.
    let may_execute = unsafe { libc::access(c_path.as_ptr(), libc::X_OK) } == 0;
    ensure!(may_execute, "code may not be run from there");
    Ok(path)
}

/// The environment that brings `library` into a process and its children, by both ways in.
pub fn variables(library: &Path, session: &Path) -> Result<[(&'static str, OsString); 5]> {
    let ours = || iter::once(library.to_owned());
    // The last layer is nearest to the application; the first ICD is opened before the drivers.
    let layers = env::join_paths(users_libraries("OPENCL_LAYERS").into_iter().chain(ours()))?;
    let drivers = env::join_paths(ours().chain(users_libraries("OCL_ICD_FILENAMES")))?;
    Ok([
        ("OPENCL_LAYERS", layers.clone()),
        (LAYERS_VARIABLE, layers),
        ("OCL_ICD_FILENAMES", drivers.clone()),
        (DRIVERS_VARIABLE, drivers),
        (FOLDER_VARIABLE, session.into()),
    ])
}

pub fn is_ours(library: &Path) -> bool {
    library.ends_with(FILE_NAME)
}

/// The entries of a loader's variable, less the layer of any clsan that this one runs under.
pub fn users_libraries(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).unwrap_or_default();
    let is_users = |path: &PathBuf| !path.as_os_str().is_empty() && !is_ours(path);
    env::split_paths(&value).filter(is_users).collect()
}
