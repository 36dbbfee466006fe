//! Gives one launch of a twin its shadows.

use clsan_cl::{Handle, Result};
use clsan_instrument::shadow::{Dropped, Layout, Place, Request, written_up_to};
use clsan_instrument::{Allocation, Entry, Parameter, ParameterKind};
use clsan_prove::NdRange;
use clsan_report::Check;

use super::bindings::Bound;
use super::queue::Queue;
use super::range::groups_of;
use crate::base::{Device, as_clsan, is_in_callback, unchecked};
use crate::objects::{Extent, KernelArguments};
use crate::program::BuiltTwin;
use crate::shadow::{Buffers, InOrderQueue, Lease, Piece, Shadow, Shadows, pieces};

/// A launch that no twin follows may write all the memory that it is given.
pub fn written_unseen(
    shadows: &Shadows,
    given: Option<&KernelArguments>,
    queue: Option<InOrderQueue>,
) {
    let Some(given) = given else { return shadows.go_blind() };
    if shadows.session.is_on(Check::Uninit) {
        let objects = shadows.objects;
        let arguments = given.all().filter_map(|argument| pieces::of_argument(objects, argument?));
        let indirect =
            if given.has_exec_info() { pieces::allocations(objects) } else { Vec::new() };
        as_clsan(|| arguments.chain(indirect).for_each(|piece| piece.write_all(queue)));
    }
}

pub struct Preparation<'a> {
    pub shadows: &'static Shadows,
    pub built: &'a BuiltTwin,
    pub entry: &'a Entry,
    pub device: &'a Device,
    pub queue: &'a Queue,
    pub bound: &'a Bound,
    pub range: Option<NdRange>,
    pub allocations: &'a [Allocation],
    /// An attempt with shadows ran short of memory.
    pub is_cramped: bool,
    /// It may wait for a user event, so that commands which are enqueued later come before it.
    pub may_be_held_up: bool,
}

#[derive(Clone, Copy)]
pub enum ShadowArgument {
    Buffer(Handle),
    LocalBytes(u64),
}

#[derive(Default)]
pub struct Prepared {
    /// They follow the launch's description.
    pub words: Vec<u64>,
    /// The last of the hidden arguments.
    pub arguments: Vec<ShadowArgument>,
    /// Each with the index of its argument.
    pub leases: Vec<(usize, Lease)>,
    /// The arguments that need no marks to tell what is unwritten.
    pub tails: Vec<usize>,
    pub cell_bytes: u64,
    pub mark_bytes: u64,
    scratch: Option<Buffers>,
    notes: Vec<String>,
    /// What the launch may write with no marks to show for it.
    unseen: Vec<Piece>,
}

impl Preparation<'_> {
    pub fn run(&self) -> Result<Prepared> {
        let (twin, mut prepared) = (&self.built.twin, Prepared::default());
        let checks_unset = self.shadows.session.is_on(Check::Uninit);
        if !twin.has_shadows() && !checks_unset {
            return Ok(prepared);
        }
        let (mut offsets, mut marks) = (vec![0; self.entry.parameters.len()], Vec::new());
        let pieces = self.entry.parameters.iter().zip(&self.bound.pieces).zip(&mut offsets);
        for (index, ((parameter, piece), offset)) in pieces.enumerate().filter(|_| checks_unset) {
            let is_unseen = !twin.options.tracked.unset || parameter.is_written_unseen;
            prepared.unseen.extend(piece.clone().filter(|_| is_unseen));
            if let Some(end) = self.start_of_tail(index).filter(|_| parameter.has_buffer_of_marks())
            {
                *offset = written_up_to(end);
                marks.push(Handle::default());
                prepared.tails.push(index);
            } else if parameter.has_buffer_of_marks() {
                let may_unwrite = twin.shadows.publishes_unset && parameter.may_write;
                let lease = piece.as_ref().and_then(|piece| {
                    piece.lease(
                        self.built.target,
                        self.device,
                        self.queue.in_order(),
                        parameter.may_write,
                        may_unwrite,
                    )
                });
                *offset = piece.as_ref().filter(|_| lease.is_some()).map_or(0, Piece::start);
                marks.push(lease.as_ref().map(|lease| lease.shadow().handle()).unwrap_or_default());
                prepared.leases.extend(lease.map(|lease| (index, lease)));
            }
        }
        if twin.searches_allocations && checks_unset {
            self.leave_out_allocations(&mut prepared);
        }
        if !twin.has_shadows() {
            return Ok(prepared);
        }

        let (layout, buffers) = self.lay_out(self.is_cramped).or_else(|_| self.lay_out(true))?;
        let buffer = |shadow: &Option<Shadow>, bytes: u64| {
            let shadow = shadow.as_ref().filter(|_| bytes > 0);
            ShadowArgument::Buffer(shadow.map(Shadow::handle).unwrap_or_default())
        };
        let (shadows, arguments) = (twin.shadows, &mut prepared.arguments);
        arguments.extend(shadows.has_cells.then(|| buffer(&buffers.cells, layout.cell_bytes)));
        arguments.extend(shadows.has_local_argument().then(|| match shadows.are_near {
            true => ShadowArgument::LocalBytes(layout.near_bytes),
            false => buffer(&buffers.local_marks, layout.local_mark_bytes),
        }));
        prepared
            .notes
            .extend(layout.dropped.iter().map(|&(dropped, bytes)| self.describe(dropped, bytes)));
        prepared.words = layout.describe(self.entry, buffers.tag, &offsets);
        prepared.cell_bytes = layout.cell_bytes;
        prepared.mark_bytes = layout.local_mark_bytes + leased_bytes(&prepared.leases);
        prepared.arguments.extend(marks.into_iter().map(ShadowArgument::Buffer));
        prepared.scratch = Some(buffers);
        Ok(prepared)
    }

    /// Where an argument's unwritten bytes start, if they are its last and the launch cannot write them.
    /// Libraries round their buffers up, and making marks for each takes longer than most kernels.
    fn start_of_tail(&self, index: usize) -> Option<u64> {
        let (piece, pieces) = (self.bound.pieces[index].as_ref()?, &self.bound.pieces);
        let may_write = |(parameter, other): (&Parameter, &Option<Piece>)| {
            (parameter.may_write || parameter.is_written_unseen)
                && other.as_ref().is_some_and(|it| it.shares_memory_with(piece))
        };
        let is_changed = self.may_be_held_up
            || self.built.twin.searches_allocations
            || self.entry.parameters.iter().zip(pieces).any(may_write);
        let unwritten = piece
            .exactly_unwritten()
            .filter(|_| !is_changed && self.entry.parameters[index].kind != ParameterKind::Image)?;
        let [tail] = unwritten.parts() else { return None };
        (tail.end == piece.size()).then_some(tail.start)
    }

    /// A kernel cannot find the marks of allocations that it reaches through stored pointers.
    fn leave_out_allocations(&self, prepared: &mut Prepared) {
        let is_argument = |piece: &Piece| {
            self.bound.pieces.iter().flatten().any(|own| own.shares_memory_with(piece))
        };
        let mut others = pieces::allocations(self.shadows.objects);
        others.retain(|piece| !piece.is_written() && !is_argument(piece));
        if !others.is_empty() {
            let note = "SVM or USM that stored pointers may lead to is not checked for uninitialized values, and now counts as written";
            prepared.notes.push(note.into());
        }
        prepared.unseen.extend(others);
    }

    fn lay_out(&self, is_cramped: bool) -> Result<(Layout, Buffers)> {
        let (target, ordered) =
            (self.built.target, self.queue.in_order().map(|queue| queue.handle));
        let mut buffers = ordered.map(|_| self.queue.scratch.take()).unwrap_or_default();
        let place = |extent: &Extent| match *extent {
            Extent::Span { whole, start, .. } => {
                Some(Place { memory: whole.raw().addr() as u64, start })
            }
            Extent::Nowhere | Extent::Anywhere => None,
        };
        let (groups, group_size) = self.range.map_or((1, 1), groups_of);
        let request = Request {
            bindings: &self.bound.bindings,
            places: &self.bound.extents.iter().map(place).collect::<Vec<_>>(),
            allocations: self.allocations,
            group_size,
            groups,
            work_items: self.range.map_or(1, |range| range.work_items()),
            room: if is_cramped {
                0
            } else {
                self.shadows.room_left(self.device) + buffers.bytes()
            },
            largest_buffer: self.device.largest_buffer,
            reports_uniform_writes: self.shadows.session.settings().reports_uniform_writes,
        };
        let layout = Layout::new(&self.built.twin, self.entry, &request);
        if ordered.is_none() && is_in_callback() {
            return Buffers::made_on_host(self.shadows, &layout, target)
                .map(|buffers| (layout, buffers));
        }
        buffers.refresh(
            self.shadows,
            &layout,
            target,
            ordered.unwrap_or(self.built.reader.handle()),
        )?;
        if ordered.is_none() {
            target.api.finish(self.built.reader.handle())?;
        }
        Ok((layout, buffers))
    }

    fn describe(&self, dropped: Dropped, bytes: u64) -> String {
        let check = if matches!(dropped, Dropped::Claims(_)) {
            "check of `restrict`"
        } else {
            "race check"
        };
        let memory = match dropped {
            Dropped::Argument(index) | Dropped::Claims(index) => {
                format!("`{}`", self.entry.parameters[index].name)
            }
            Dropped::Variables => "the program's variables".into(),
            Dropped::Allocations => "SVM or USM that stored pointers lead to".into(),
        };
        format!(
            "the {check} was dropped for {memory}: {bytes} bytes of shadow memory do not fit the device"
        )
    }
}

/// Two arguments may have the same marks.
fn leased_bytes(leases: &[(usize, Lease)]) -> u64 {
    let shadows = leases.iter().map(|(_, lease)| (lease.shadow().handle(), lease.shadow().bytes()));
    std::collections::BTreeMap::from_iter(shadows).values().sum()
}

impl Prepared {
    pub fn leaves_something_out(&self) -> bool {
        !self.notes.is_empty()
    }

    /// Call it once the driver has taken the launch.
    pub fn commit(&mut self, shadows: &Shadows, queue: &Queue, kernel: Option<&str>) {
        self.unseen.iter().for_each(|piece| piece.write_all(queue.in_order()));
        for note in self.notes.iter().filter(|_| kernel.is_some()) {
            shadows.session.report_for_kernel(kernel, unchecked(note));
        }
        if let Some(buffers) = self.scratch.take().filter(|_| queue.in_order().is_some()) {
            queue.scratch.put_back(buffers, shadows);
        }
    }
}
