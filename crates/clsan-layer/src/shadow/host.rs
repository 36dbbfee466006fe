//! What the application's own commands do to the contents of its memory.
//!
//! Each is told before the driver has it, so one that is then refused still counts as a write.

use std::collections::BTreeMap;
use std::ops::Range;

use clsan_cl::{Api, Handle, Query};
use clsan_instrument::Tracked;
use opencl_sys as cl;
use parking_lot::Mutex;

pub use super::contents::go_blind;
use super::{Piece, wanted};
use crate::entry;
use crate::launch::{QUEUES, Queue};
use crate::memory::{MEMORY, has_vendor_flags};
use crate::session::settings;
use crate::user_events::{self, Cue, Effect, Order};

/// A copy of more rows than this counts as a write, since each row is a command of ours.
const COPIED_ROWS: u64 = 4096;

/// By base.
static SVM: Mutex<BTreeMap<u64, Piece>> = Mutex::new(BTreeMap::new());

/// A place in a buffer, or an SVM pointer.
#[derive(Clone, Copy)]
pub enum Spot {
    Buffer(Handle),
    Pointer(u64),
}

/// What a command reads or writes. It has no rows if the driver will refuse it.
pub type Side = (Spot, Option<Rows>);

/// Rows of bytes, counted from a spot.
#[derive(Clone, Copy)]
pub struct Rows {
    start: u64,
    /// Bytes, rows and slices.
    region: [u64; 3],
    pitches: [u64; 2],
}

impl Rows {
    pub fn one(start: usize, size: usize) -> Self {
        Self { start: start as u64, region: [size as u64, 1, 1], pitches: [0; 2] }
    }

    /// As the `Rect` commands take them. `None` if the driver will refuse.
    pub fn of_rectangle(origin: &[usize], region: &[usize], pitches: [usize; 2]) -> Option<Self> {
        let wide =
            |sizes: &[usize]| Some(<[usize; 3]>::try_from(sizes).ok()?.map(|size| size as u64));
        let ([x, y, z], region) = (wide(origin)?, wide(region)?);
        let row = if pitches[0] == 0 { region[0] } else { pitches[0] as u64 };
        let slice = if pitches[1] == 0 { row.checked_mul(region[1])? } else { pitches[1] as u64 };
        let start = z.checked_mul(slice)?.checked_add(y.checked_mul(row)?)?.checked_add(x)?;
        let is_valid =
            row >= region[0] && slice >= row.checked_mul(region[1])? && !region.contains(&0);
        is_valid.then_some(Self { start, region, pitches: [row, slice] })
    }

    pub fn moved_by(self, offset: usize) -> Option<Self> {
        Some(Self { start: self.start.checked_add(offset as u64)?, ..self })
    }

    fn end(self) -> Option<u64> {
        let last = |axis: usize| self.pitches[axis].checked_mul(self.region[axis + 1] - 1);
        self.start.checked_add(last(0)?)?.checked_add(last(1)?)?.checked_add(self.region[0])
    }

    fn each(self) -> impl Iterator<Item = Range<u64>> {
        let ([bytes, rows, slices], [row, slice]) = (self.region, self.pitches);
        let starts =
            (0..slices).flat_map(move |z| (0..rows).map(move |y| self.start + z * slice + y * row));
        starts.map(move |start| start..start + bytes)
    }
}

/// What a new `cl_mem` is, given the piece of its parent if it has one.
pub fn of_new_object(api: Api, object: Handle, parent: Option<Option<&Piece>>) -> Option<Piece> {
    if wanted() == Tracked::default() {
        return None;
    }
    let query = Query::Memory(object);
    let number = |name| api.get::<usize>(query, name).ok().map(|number| number as u64);
    let (size, flags) = (number(cl::CL_MEM_SIZE)?, api.get::<u64>(query, cl::CL_MEM_FLAGS).ok()?);
    let is_buffer = api.get(query, cl::CL_MEM_TYPE) == Ok(cl::CL_MEM_OBJECT_BUFFER);
    match parent {
        Some(parent) if is_buffer => return parent?.part(number(cl::CL_MEM_OFFSET)?, size),
        Some(parent) => return parent.inspect(|parent| parent.abandon()).and(None),
        None => {}
    }
    let (piece, uses_host) = (
        Piece::of_new(size, flags & cl::CL_MEM_COPY_HOST_PTR != 0),
        flags & cl::CL_MEM_USE_HOST_PTR != 0,
    );
    // Properties may import memory that another API has filled.
    let has_properties =
        api.list::<u64>(query, cl::CL_MEM_PROPERTIES).is_ok_and(|list| list.len() > 1);
    if uses_host || has_properties || has_vendor_flags(flags) || !is_buffer {
        piece.abandon();
    }
    number(cl::CL_MEM_HOST_PTR)
        .filter(|_| uses_host)
        .and_then(allocation_at)
        .inspect(|(svm, _)| svm.abandon());
    Some(piece)
}

/// `is_open_to_host` says that the host may write to it with no call at all.
pub fn allocate(base: u64, size: u64, is_open_to_host: bool) {
    if wanted() != Tracked::default() {
        let piece = Piece::of_new(size, false);
        if is_open_to_host {
            piece.abandon();
        }
        let replaced = SVM.lock().insert(base, piece);
        drop(replaced);
    }
}

pub fn free(base: u64) {
    let piece = SVM.lock().remove(&base);
    piece.inspect(|piece| entry::as_clsan(|| piece.free()));
}

/// The allocation that a pointer is in or just past, and how far into it.
pub fn allocation_at(address: u64) -> Option<(Piece, u64)> {
    let all = SVM.lock();
    let (&base, piece) = all.range(..=address).next_back()?;
    (address - base <= piece.size()).then(|| (piece.clone(), address - base))
}

pub fn allocations() -> Vec<Piece> {
    SVM.lock().values().cloned().collect()
}

/// From the spot on, if it takes in all the rows.
fn piece_at(spot: Spot, rows: Rows) -> Option<Piece> {
    let (whole, offset) = match spot {
        _ if !settings().checks_unset => return None,
        Spot::Buffer(buffer) => (MEMORY.get(buffer)?.piece.clone()?, 0),
        Spot::Pointer(address) => allocation_at(address)?,
    };
    whole.part(offset, rows.end()?)
}

/// One of the application's commands.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub order: Order<'a>,
    pub is_blocking: bool,
}

impl Command<'_> {
    /// One that blocks has ended by the time the application goes on.
    fn is_held_up(self) -> bool {
        !self.is_blocking && user_events::holds_up(self.order)
    }

    fn postpone(self, effect: impl FnOnce(Cue) + Send + 'static) {
        let effect = Effect { run: Box::new(effect), may_come_early: true };
        entry::as_clsan(|| user_events::when_ready(self.order, effect));
    }
}

pub fn write(command: Command, (spot, rows): Side) {
    if let Some((piece, rows)) = rows.and_then(|rows| Some((piece_at(spot, rows)?, rows))) {
        write_rows(command, piece, rows);
    }
}

fn write_rows(command: Command, piece: Piece, rows: Rows) {
    // Marks on the device are best updated through the command's own queue.
    if command.is_held_up() && !piece.has_marks() {
        return command.postpone(move |_| piece.write(rows.each(), None));
    }
    entry::as_clsan(|| piece.write(rows.each(), QUEUES.get(command.order.queue).as_deref()));
}

/// Writes these buffers, and all SVM.
pub fn write_wholes(command: Command, buffers: &[Handle]) {
    let buffers = buffers.iter().filter_map(|&buffer| MEMORY.get(buffer)?.piece.clone());
    for piece in buffers.chain(allocations()) {
        let rows = Rows::one(0, piece.size() as usize);
        write_rows(command, piece, rows);
    }
}

pub fn copy(command: Command, (from, from_rows): Side, (to, to_rows): Side) {
    let (Some(from_rows), Some(to_rows)) = (from_rows, to_rows) else { return };
    let Some(destination) = piece_at(to, to_rows) else { return };
    let is_short = to_rows.region[1] * to_rows.region[2] <= COPIED_ROWS;
    let Some(source) = piece_at(from, from_rows).filter(|it| is_short && !it.is_written()) else {
        return write_rows(command, destination, to_rows);
    };
    let sides = [(source, from_rows), (destination, to_rows)];
    if !command.is_held_up() {
        let Order { queue, waits } = command.order;
        return entry::as_clsan(|| copy_rows(&sides, QUEUES.get(queue).as_deref(), waits));
    }
    command.postpone(move |cue| match cue {
        Cue::Ready if sides.iter().all(|(piece, _)| !piece.has_marks()) => {
            copy_rows(&sides, None, &[]);
        }
        // The source may yet be written, or only the device knows what is.
        _ => sides[1].0.write(to_rows.each(), None),
    });
}

fn copy_rows(sides: &[(Piece, Rows); 2], queue: Option<&Queue>, waits: &[Handle]) {
    let [(source, from_rows), (destination, to_rows)] = sides;
    for (from, to) in from_rows.each().zip(to_rows.each()) {
        let size = to.end - to.start;
        if let (Some(from), Some(to)) =
            (source.part(from.start, size), destination.part(to.start, size))
        {
            to.copy_from(&from, queue, waits);
        }
    }
}
