//! What a launch is going to be, for a capture that must start before it.

use std::sync::Arc;

use clsan_cl::Handle;

use super::kernel::{Kernel, KernelState};
use super::request::Launch;
use crate::base::Checked;
use crate::objects::KernelArguments;
use crate::program::Build;
use crate::proof::Plan;

pub struct Preview {
    pub build: Arc<Build>,
    pub plan: Arc<Plan>,
    pub arguments: KernelArguments,
    pub needs_twin: bool,
}

impl Preview {
    pub fn of(launch: &Launch, kernel: &Kernel, device: Handle) -> Checked<Self> {
        let (launcher, state) = (launch.launcher, kernel.state.lock());
        let KernelState { arguments, placements, .. } = &mut *state.borrow_mut();
        let placement = kernel.placement(launch.api, placements, device)?;
        let needs_twin = launcher.session.settings().checks_kernels()
            && placement.judge(launcher, arguments, launch.shape).is_ok_and(|is_proved| !is_proved);
        let (build, plan) = (placement.build.clone(), placement.plan.clone());
        Ok(Self { build, plan, arguments: arguments.clone(), needs_twin })
    }
}
