//! What one kernel object remembers of its launches on one device, to make the next one cheap.

use std::sync::Arc;

use clsan_cl::Handle;
use clsan_prove::Launch;

use super::range::Shape;
use super::twin::Twins;
use crate::arguments::{Bound, Change, KernelSettings};
use crate::build::{Build, Checked};
use crate::proof::{self, Plan, Verdict};
use crate::session::settings;

pub struct Placement {
    pub device: Handle,
    pub build: Arc<Build>,
    pub plan: Arc<Plan>,
    /// Each build has its own copy of mutable program-scope variables, so all the launches of a
    /// program that has any must use the same one.
    pub is_shared: bool,
    pub bound: Bound,
    pub verdict: Verdict,
    pub twins: Twins,
    launch: Option<Launch>,
    /// Whether `launch` and `verdict` are about what is in `bound`.
    is_judged: bool,
}

impl Placement {
    pub fn new(device: Handle, build: Arc<Build>, name: &str) -> Checked<Self> {
        Ok(Self {
            device,
            plan: build.plan(name)?,
            is_shared: build.parsed()?.has_mutable_globals,
            build,
            bound: Bound::default(),
            verdict: Verdict::Unproved("it has not been launched"),
            twins: Twins::default(),
            launch: None,
            is_judged: false,
        })
    }

    /// Brings `bound` and `verdict` up to date, and returns whether the original kernel may run.
    pub fn judge(&mut self, given: &mut KernelSettings, shape: Shape) -> Checked<bool> {
        let (plan, device) = (&self.plan, self.build.device());
        let was_judged = std::mem::take(&mut self.is_judged);
        let change = self.bound.update(self.build.target.api, given, &plan.parameters)?;
        let range = match shape.range(device.largest_group) {
            _ if !settings().proves => Err("proofs are turned off"),
            _ if self.is_shared => Err("the program has mutable program-scope variables"),
            _ if !device.is_little_endian => Err("the device is big-endian"),
            _ if shape.is_empty() => return Ok(true),
            // Drivers refuse freed memory, or crash on it. The twin's path deals with both.
            _ if self.bound.has_freed_memory || given.lists_freed_pointers() => {
                Err("the kernel was given memory that has been freed")
            }
            range => range.ok_or("the NDRange is not a valid one"),
        };
        let range = match range {
            Ok(range) => range,
            Err(reason) => {
                self.verdict = Verdict::Unproved(reason);
                return Ok(false);
            }
        };

        let change = if was_judged { change } else { Change::Anything };
        let empty = || Launch { range, arguments: Vec::new(), may_overlap: false };
        let launch = self.launch.get_or_insert_with(empty);
        let mut is_repeat = change == Change::Nothing && launch.range == range;
        if !is_repeat {
            launch.range = range;
            proof::set_arguments(launch, change, given, &self.bound, &plan.parameter_sizes, device);
        }
        is_repeat &= !(settings().checks_unset && proof::set_contents(launch, &self.bound));
        if !matches!(&self.verdict, Verdict::Known(known) if is_repeat || known.settles(launch)) {
            self.verdict = plan.judge(launch);
        }
        self.is_judged = true;
        Ok(self.verdict.proof().is_some_and(|proof| proof.is_complete()))
    }
}
