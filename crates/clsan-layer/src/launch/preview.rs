//! What a launch is going to be, for a capture that must start before it.

use std::sync::Arc;

use clsan_cl::Handle;

use super::Launch;
use crate::arguments::KernelSettings;
use crate::build::{Build, Checked};
use crate::kernel::{Kernel, KernelState};
use crate::proof::Plan;
use crate::session;

pub struct Preview {
    pub build: Arc<Build>,
    pub plan: Arc<Plan>,
    pub settings: KernelSettings,
    pub needs_twin: bool,
}

impl Launch<'_> {
    pub fn preview(&self, kernel: &Kernel, device: Handle) -> Checked<Preview> {
        let state = kernel.state.lock();
        let KernelState { settings, placements, .. } = &mut *state.borrow_mut();
        let placement = self.placement(kernel, placements, device)?;
        let needs_twin = session::settings().checks_kernels()
            && placement.judge(settings, self.shape).is_ok_and(|is_proved| !is_proved);
        let (build, plan) = (placement.build.clone(), placement.plan.clone());
        Ok(Preview { build, plan, settings: settings.clone(), needs_twin })
    }
}
