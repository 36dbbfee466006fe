//! Says what `clsan check` would of a program that the driver has refused.

use clsan_cl::{Handle, Query};
use clsan_report::session::Event;
use opencl_sys as cl;

use super::{Build, Target, locate, on_large_stack, recipe};
use crate::session;

impl Build {
    pub fn explain_failure(&self, program: Handle) {
        let Target { api, device, .. } = self.target;
        let status = api.get::<i32>(Query::Build { program, device }, cl::CL_PROGRAM_BUILD_STATUS);
        let (Ok(recipe), Ok(cl::CL_BUILD_ERROR)) = (&self.recipe, status) else { return };
        let findings = on_large_stack(|| {
            let bits: u32 =
                api.get(Query::Device(device), cl::CL_DEVICE_ADDRESS_BITS).unwrap_or(64);
            let extensions = api.text(Query::Device(device), cl::CL_DEVICE_EXTENSIONS).ok();
            let device = clsan_lint::Device { pointer_size: u64::from(bits / 8), extensions };
            let (tokens, errors) = recipe::preprocess_despite_errors(&recipe.units, self.target)?;
            let checked = clsan_lint::check_tokens(tokens, &errors, &device);
            Ok(checked.findings_at(|span| locate(span, &checked.program.tokens, &recipe.units)))
        });
        // If clsan cannot tell why, the application still has the driver's log.
        session::send(&Event::BuildFailed(findings.unwrap_or_default()));
    }
}
