//! Finds and opens the installed drivers as a loader would. This is the part that is Linux's own.

use std::ffi::{CStr, OsStr, OsString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_PLATFORM_VERSION, cl_int, cl_uint};

use crate::api::counted;
use crate::{Api, Handle, Query, TABLE_SLOTS};

type List = unsafe extern "C" fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int;

/// A driver that a loader would try.
pub struct Registration {
    /// The `.icd` file or the environment variable that names the library.
    pub origin: OsString,
    pub library: OsString,
}

pub struct Platform {
    pub handle: Handle,
    /// The driver's own table, and how many slots a platform of its version has.
    pub table: *mut cl_icd_dispatch,
    pub slots: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{0}")]
    Library(String),
    #[error("the library is not an OpenCL driver")]
    NotADriver,
    #[error("the driver offers no platform ({0})")]
    NoPlatform(#[from] crate::Error),
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

fn usual_vendors() -> PathBuf {
    variable("OPENCL_VENDOR_PATH").unwrap_or(SYSTEM_VENDORS.into()).into()
}

/// Where a loader looks for `.icd` files.
pub fn vendors() -> PathBuf {
    variable("OCL_ICD_VENDORS").map_or_else(usual_vendors, Into::into)
}

/// `OCL_ICD_FILENAMES`, then what [`vendors`] leads to.
pub fn registrations() -> Vec<Registration> {
    let named_in = |variable: &str, library: PathBuf| Registration {
        origin: variable.into(),
        library: library.into(),
    };
    let named = variable("OCL_ICD_FILENAMES").unwrap_or_default();
    let named = std::env::split_paths(&named).filter(|path| !path.as_os_str().is_empty());
    let mut found: Vec<_> = named.map(|path| named_in("OCL_ICD_FILENAMES", path)).collect();

    // In place of a folder ocl-icd takes an `.icd` file or a library, each by path or by bare name.
    let vendors = vendors();
    let is_bare = !vendors.as_os_str().as_bytes().contains(&b'/');
    if vendors.is_dir() {
        found.extend(registrations_in(&vendors));
    } else if is_icd_file(&vendors) {
        let installed = is_bare.then(|| usual_vendors().join(&vendors));
        found.extend(installed.into_iter().chain([vendors]).find_map(registration_in));
    } else if is_bare || vendors.is_file() {
        found.push(named_in("OCL_ICD_VENDORS", vendors));
    }
    found
}

/// What a process finds that has none of the variables.
pub fn system_registrations() -> Vec<Registration> {
    registrations_in(SYSTEM_VENDORS.as_ref())
}

fn is_icd_file(path: &Path) -> bool {
    path.extension() == Some("icd".as_ref())
}

fn registrations_in(folder: &Path) -> Vec<Registration> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.map(|entry| entry.path()).filter(|it| is_icd_file(it)).collect();
    files.sort();
    files.into_iter().filter_map(registration_in).collect()
}

fn registration_in(file: PathBuf) -> Option<Registration> {
    let library = OsStr::from_bytes(std::fs::read(&file).ok()?.trim_ascii()).into();
    Some(Registration { origin: file.into(), library })
}

/// Loads a driver for good, and lists its platforms.
pub fn open(library: &OsStr) -> Result<Vec<Platform>, OpenError> {
    type Lookup = unsafe extern "C" fn(*const c_char) -> Option<List>;
    // SAFETY: the library was registered as a driver, and `cl_khr_icd` gives these signatures
    // and puts a table's address at the start of every object.
    unsafe {
        let lookup = open_for_good(library)?
            .get::<Lookup>(b"clGetExtensionFunctionAddress")
            .map_err(|_| OpenError::NotADriver)?;
        let list = lookup(c"clIcdGetPlatformIDsKHR".as_ptr()).ok_or(OpenError::NotADriver)?;
        let handles = counted(|count, platforms, out| list(count, platforms, out))?;
        Ok(handles.into_iter().map(|handle| Platform::at(handle)).collect())
    }
}

impl Platform {
    /// # Safety
    /// `handle` must be a platform of an installable driver.
    unsafe fn at(handle: Handle) -> Self {
        macro_rules! through {
            ($last:ident) => {
                std::mem::offset_of!(cl_icd_dispatch, $last) / size_of::<usize>() + 1
            };
        }
        // SAFETY: by the caller's promise; every table has its first slots.
        let (table, api) = unsafe {
            let table = *handle.raw().cast::<*mut cl_icd_dispatch>();
            (table, Api::copy_of(table, through!(clGetPlatformInfo)))
        };
        let version = api.text(Query::Platform(handle), CL_PLATFORM_VERSION).unwrap_or_default();
        let slots = match version.split(' ').nth(1).unwrap_or_default() {
            "1.0" => through!(clGetGLContextInfoKHR),
            "1.1" => through!(clEnqueueCopyBufferRect),
            "2.0" => through!(clSetKernelExecInfo),
            "2.1" => through!(clSetDefaultDeviceCommandQueue),
            "2.2" => through!(clSetProgramSpecializationConstant),
            newer if newer >= "3.0" => through!(clSetContextDestructorCallback),
            _ => through!(clCreateFromGLTexture),
        };
        Self { handle, table, slots: slots.min(TABLE_SLOTS) }
    }

    pub fn api(&self) -> Api {
        // SAFETY: the table has that many slots, and its library is never closed.
        unsafe { Api::copy_of(self.table, self.slots) }
    }

    /// The file that the driver's code was really loaded from, with links resolved.
    pub fn library_path(&self) -> Option<PathBuf> {
        library_holding(self.api().table().clGetPlatformInfo? as *const c_void)?.canonicalize().ok()
    }
}

/// Opens the system's loader as an application would. Returns its file and how many platforms it offers.
pub fn open_loader() -> Result<(PathBuf, usize), OpenError> {
    // SAFETY: this is the loader's standard name, and the function's standard signature.
    unsafe {
        let list = *open_for_good("libOpenCL.so.1".as_ref())?
            .get::<List>(b"clGetPlatformIDs")
            .map_err(|_| OpenError::NotADriver)?;
        let path = library_holding(list as *const c_void).and_then(|path| path.canonicalize().ok());
        Ok((
            path.unwrap_or_default(),
            counted(|count, platforms, out| list(count, platforms, out)).map_or(0, |all| all.len()),
        ))
    }
}

/// # Safety
/// The library's initializers run.
unsafe fn open_for_good(name: &OsStr) -> Result<&'static libloading::Library, OpenError> {
    // SAFETY: by the caller's promise.
    let library = unsafe { libloading::Library::new(name) }.map_err(|error| {
        let cause = std::error::Error::source(&error).map(ToString::to_string);
        OpenError::Library(cause.unwrap_or_else(|| error.to_string()))
    })?;
    Ok(Box::leak(Box::new(library)))
}

/// The loaded library that `address` lies in.
pub fn library_holding(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: `dladdr` takes any address, and on success leaves a name that is NULL or a C string.
    unsafe {
        let mut info = std::mem::zeroed();
        let is_found =
            libc::dladdr(address.cast(), &raw mut info) != 0 && !info.dli_fname.is_null();
        is_found.then(|| {
            Path::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes())).to_owned()
        })
    }
}

/// The driver that made an object, with links resolved.
pub fn library_of(object: Handle) -> Option<PathBuf> {
    /// Even a table of OpenCL 1.0 has these. Some may have been patched to lead to clsan.
    const SLOTS: usize = 64;
    let ours = library_holding(library_of as *const c_void);
    // SAFETY: a live object starts with the address of its table.
    let slots = unsafe { *object.raw().cast::<&[*const c_void; SLOTS]>() };
    let mut libraries = slots.iter().filter_map(|&function| library_holding(function));
    libraries.find(|library| Some(library) != ours.as_ref())?.canonicalize().ok()
}
