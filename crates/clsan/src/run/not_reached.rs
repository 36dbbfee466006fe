//! What to say when the layer never checked in. Such a run must not look clean.

use clsan_cl::drivers;

use crate::{console, layer};

pub fn explain(is_allowed: bool) {
    console::remark("nothing was checked: the program never reached OpenCL through clsan.");
    if !machine_has_platform() {
        console::remark(&format!(
            "this machine has no OpenCL platform (no .icd file in {}). Install your GPU's driver, \
             or PoCL for the CPU: `sudo apt install pocl-opencl-icd`.",
            drivers::vendors().display()
        ));
    } else if !is_allowed {
        console::remark(
            "it may not use OpenCL, have found no working driver, link a driver directly, be \
             setuid, or clear its environment. If that is expected, pass --allow-no-opencl.",
        );
    }
}

fn machine_has_platform() -> bool {
    let vendors = drivers::vendors();
    // ocl-icd also takes a library there, by path, and an `.icd` file or a library by bare name.
    let names_a_driver =
        vendors.is_file() || !vendors.exists() && vendors.components().count() == 1;
    names_a_driver
        || drivers::registrations().iter().any(|driver| !layer::is_ours(driver.library.as_ref()))
}
