//! A device in a context, and the way to reach it.

use std::sync::Arc;

use clsan_cl::{Api, Handle, Query};
use opencl_sys as cl;

use super::cache;
use super::own_queues::OwnQueue;
use super::session::Session;

#[derive(Clone, Copy)]
pub struct Target {
    pub session: &'static Session,
    pub api: Api,
    pub context: Handle,
    pub device: Handle,
}

impl Target {
    pub fn own_queue(self) -> clsan_cl::Result<Arc<OwnQueue>> {
        self.session.own_queues.get(self.api, self.context, self.device)
    }

    pub fn pointer_size(self) -> u64 {
        let bits = self.api.get(Query::Device(self.device), cl::CL_DEVICE_ADDRESS_BITS);
        u64::from(bits.unwrap_or(64u32) / 8)
    }

    /// Changes whenever the compiler's behaviour might.
    pub fn identity(self) -> String {
        let device = Query::Device(self.device);
        let platform = Query::Platform(self.api.platform_of(self.device).unwrap_or_default());
        let facts = [
            (platform, cl::CL_PLATFORM_VERSION),
            (device, cl::CL_DEVICE_NAME),
            (device, cl::CL_DEVICE_VERSION),
            (device, cl::CL_DRIVER_VERSION),
            (device, cl::CL_DEVICE_EXTENSIONS),
        ];
        let facts =
            facts.into_iter().map(|(query, name)| self.api.text(query, name).unwrap_or_default());
        // Drivers take further options from variables such as POCL_EXTRA_BUILD_FLAGS.
        let adds_options = |setting: &String| {
            ["BUILD_FLAGS=", "BUILD_OPTIONS", "CFLAGS="].iter().any(|part| setting.contains(part))
        };
        let settings = std::env::vars_os()
            .map(|(name, value)| format!("{}={}", name.display(), value.display()));
        cache::key(facts.chain(settings.filter(adds_options)))
    }
}
