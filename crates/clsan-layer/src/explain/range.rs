//! Where in its launch a fault was.

use clsan_prove::Group;
use clsan_report::{Extent, NdRange};

use super::Scene;

impl Scene<'_> {
    pub(super) fn range(&self) -> Option<NdRange> {
        let clsan_prove::NdRange { dimensions, offset, global, group } = self.record.range?;
        let local = if let Group::Given(size) = group { Some(size) } else { None };
        Some(NdRange { dimensions, offset, global, local })
    }

    /// `None` for a launch with ids that are wider than the log's.
    pub(super) fn extent(&self) -> Option<Extent> {
        let (range, [first, last]) = (self.record.range?, self.fault.extent?);
        let fits = |axis: usize| range.offset[axis] + range.global[axis] <= 1 << 32;
        (0..3).all(fits).then_some(Extent { first, last })
    }
}
