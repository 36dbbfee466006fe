//! What the rules need to know of the device, and what is assumed when there is none.

use clsan_lang::{BuildOptions, Version};

/// Those that most devices have. Code that asks for one is checked as if it were there.
const COMMON_EXTENSIONS: [&str; 5] = [
    "cl_khr_fp16",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
];

#[derive(Clone, Debug)]
pub struct Device {
    /// In bytes.
    pub pointer_size: u64,
    /// As `CL_DEVICE_EXTENSIONS` lists them. `None` stands for a device that has them all.
    pub extensions: Option<String>,
}

impl Default for Device {
    fn default() -> Self {
        Self { pointer_size: 8, extensions: None }
    }
}

impl Device {
    pub(crate) fn has(&self, extension: &str) -> bool {
        let listed = self.extensions.as_ref();
        listed.is_none_or(|names| names.split_whitespace().any(|name| name == extension))
    }
}

/// The body of a predefined macro, where there is no driver to ask.
pub fn assumed_macro(options: &BuildOptions, name: &str) -> Option<String> {
    let is_set = match name {
        "cl_khr_subgroups" => options.version >= Some(Version::CL2_0),
        _ => COMMON_EXTENSIONS.contains(&name),
    };
    if is_set { Some("1".into()) } else { options.standard_macro(name) }
}
