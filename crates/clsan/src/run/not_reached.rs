//! What to say when the layer never checked in. Such a run must not look clean.

use std::path::PathBuf;
use std::{env, fs};

use crate::{console, layer};

pub fn explain(is_allowed: bool) {
    console::remark("nothing was checked: the program never reached OpenCL through clsan.");
    if !machine_has_platform() {
        console::remark(&format!(
            "this machine has no OpenCL platform (no .icd file in {}). Install your GPU's driver, \
             or PoCL for the CPU: `sudo apt install pocl-opencl-icd`.",
            vendors_folder().display()
        ));
    } else if !is_allowed {
        console::remark(
            "it may not use OpenCL, have found no working driver, link a driver directly, be \
             setuid, or clear its environment. If that is expected, pass --allow-no-opencl.",
        );
    }
}

fn vendors_folder() -> PathBuf {
    let chosen = env::var_os("OCL_ICD_VENDORS").filter(|value| !value.is_empty());
    chosen.map_or_else(|| "/etc/OpenCL/vendors".into(), PathBuf::from)
}

fn machine_has_platform() -> bool {
    let vendors = vendors_folder();
    let is_icd = |entry: fs::DirEntry| entry.path().extension().is_some_and(|end| end == "icd");
    let is_registered = match fs::read_dir(&vendors) {
        Ok(entries) => entries.flatten().any(is_icd),
        // ocl-icd also takes one `.icd` file or library there, by path or by bare name.
        Err(_) => vendors.is_file() || vendors.components().count() == 1,
    };
    is_registered || !layer::users_libraries("OCL_ICD_FILENAMES").is_empty()
}
