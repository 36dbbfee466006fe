//! Chooses the twin for a launch that has been judged.

use std::sync::Arc;

use clsan_cl::{Handle, Query};
use clsan_instrument::{Entry, Tracked};

use super::placement::{Choice, Placement};
use super::request::Launch;
use super::thread_stack::has_room_for_draft;
use crate::base::{Checked, Driver, unchecked};
use crate::objects::Extent;
use crate::program::{Side, TwinKey};
use crate::shadow::Piece;

/// Of local memory, for a twin's other variables there and for alignment.
const RESERVE: u64 = 256;

impl Placement {
    /// The choice is the caller's until it puts it back.
    pub fn choose(
        &mut self,
        name: &str,
        tracked: Tracked,
        launch: &Launch,
    ) -> Checked<Box<Choice>> {
        let (proof, bindings) = (self.proof().cloned(), &self.bound.bindings);
        let has_no_proof = proof.as_ref().is_none_or(|proof| proof.obstacle.is_some());
        let written =
            if has_no_proof && tracked.unset { self.written_arguments() } else { Vec::new() };
        let has_same_proof = |latest: &Choice| {
            latest.proof.as_ref().map(Arc::as_ptr) == proof.as_ref().map(Arc::as_ptr)
                && latest.written.iter().eq(&written)
        };
        let may_alias =
            tracked.races && (self.is_shared || Extent::any_overlap(&self.bound.extents));
        let (checks_restrict, may_be_draft) =
            (self.is_shared || self.may_violate_restrict, self.may_have_draft());
        let serves = |key: &TwinKey| {
            (key.tracked, key.may_alias, key.checks_restrict)
                == (tracked, may_alias, checks_restrict)
                && !(may_be_draft || key.is_draft)
        };
        let left_out = match self.twins.latest.take().filter(|latest| has_same_proof(latest)) {
            Some(latest) if Arc::ptr_eq(&latest.bindings, bindings) && serves(&latest.key) => {
                return Ok(latest);
            }
            Some(latest) => latest.key.left_out,
            None => self.plan.left_out(proof.as_deref(), &written, self.standing.settled.is_some()),
        };
        let mut key = TwinKey::shared(tracked);
        if !self.is_shared {
            let (kernel, checks_arguments) =
                (Some(name.to_owned()), self.build.target.session.settings().hardens);
            key = TwinKey { kernel, left_out, checks_arguments, may_alias, checks_restrict, ..key };
        }
        let plain = self.build.twin(&key, &self.plan)?;
        let entry = &plain.entries[entry_named(&plain.entries, name)?];
        key.checks_arguments |= entry.needs_argument_checks(bindings);
        key.has_near_shadows =
            self.wants_near_shadows(|| plain.near_bytes(entry, bindings), launch.kernel);
        key.is_draft = may_be_draft && has_room_for_draft(self.build.device(), entry, launch.shape);
        (key.register_limit, key.sub_group_size) =
            (self.twins.register_limit, self.twins.sub_group_size);
        let built = self.build.built_twin(&key, &self.plan, Some(launch.shape.for_trial()))?;
        if matches!(self.build.side.get(), Some(Side::Twin(home)) if !Arc::ptr_eq(home, &built)) {
            return Err(
                unchecked("another instrumented kernel holds the program's variables").into()
            );
        }
        Ok(Box::new(Choice { proof, written, bindings: bindings.clone(), key, built }))
    }

    fn written_arguments(&self) -> Vec<usize> {
        let pieces = &self.bound.pieces;
        (0..pieces.len()).filter(|&at| pieces[at].as_ref().is_some_and(Piece::is_written)).collect()
    }

    /// Only the prover can tell that a launch is short.
    fn may_have_draft(&self) -> bool {
        let (device, settings) = (self.build.device(), self.build.target.session.settings());
        device.driver == Driver::Pocl
            && device.is_cpu
            && !settings.optimizes_all
            && self.proof().is_some_and(|proof| proof.obstacle.is_none())
            && self.launch().is_some_and(|launch| self.plan.may_have_draft(launch))
    }

    /// They have been tried only on NVIDIA's GPUs.
    fn wants_near_shadows(&self, bytes: impl FnOnce() -> u64, kernel: Handle) -> bool {
        let (device, query) =
            (self.build.device(), Query::WorkGroup { kernel, device: self.device });
        let used = || self.build.target.api.get::<u64>(query, opencl_sys::CL_KERNEL_LOCAL_MEM_SIZE);
        let fits = |bytes| {
            bytes > 0 && used().is_ok_and(|used| used + bytes + RESERVE <= device.local_memory)
        };
        device.driver == Driver::Nvidia && !self.is_shared && fits(bytes())
    }
}

pub fn entry_named(entries: &[Entry], name: &str) -> Checked<usize> {
    let index = entries.iter().position(|entry| entry.name == name);
    index.ok_or_else(|| unchecked("clsan did not find this kernel in the source").into())
}
