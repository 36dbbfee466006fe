//! `--trace`: one work-item's accesses, read from its log and put in the user's terms.

use anyhow::{Result, anyhow};
use clsan_capture::{ByteOrder, Layout, Scalar};
use clsan_lang::Space;
use clsan_report::printable;
use clsan_report::terminal::counted;

use super::sites::{Key, Object, Site, Subject};
use super::{run, tracing};
use crate::replay::launcher::Job;
use crate::table;

#[derive(Clone, Copy)]
pub struct TraceWish {
    pub work_item: [u64; 3],
    pub has_variables: bool,
}

/// The text to print.
pub fn trace(job: Job, is_edited: bool, wish: TraceWish) -> Result<String> {
    let (log, key) = run(job, is_edited, |capture, program, kernel| {
        tracing::rewrite(capture, program, kernel, wish)
    })?
    .map_err(|reason| anyhow!("cannot trace `{}`: {reason}", job.capture.kernel))?;
    let order = job.capture.byte_order;
    let [used, lost] = [0, 8].map(|at| Scalar::ULong.read(&log[at..], order).bits);
    let events = &log[key.header_size()..];
    let mut reader = Reader {
        key: &key,
        order,
        rest: events.get(..used as usize).unwrap_or(events),
        seen: Vec::new(),
    };
    let rows = std::iter::from_fn(|| reader.next_row()).collect();

    let [x, y, z] = wish.work_item;
    let mut text = format!("Work-item ({x}, {y}, {z}) of `{}`:\n", printable(&job.capture.kernel));
    text += &table::aligned(["Line", "Source", "Access", "Place", "Value"], rows);
    if lost > 0 {
        text += &format!(
            "The trace is full, and lacks the last {}.\n",
            counted(lost, "access", "accesses")
        );
    }
    if !key.omitted.is_empty() {
        text += &format!("The trace leaves out {}.\n", printable(&key.omitted.join(", ")));
    }
    Ok(text)
}

struct Reader<'a> {
    key: &'a Key,
    order: ByteOrder,
    rest: &'a [u8],
    /// Objects with their addresses. The latest is last, since private memory is used again.
    seen: Vec<(usize, u64)>,
}

impl<'a> Reader<'a> {
    fn take(&mut self, size: u64) -> Option<&'a [u8]> {
        self.rest.split_off(..size as usize)
    }

    /// A faulty kernel may have damaged the log, which then ends early.
    fn next_row(&mut self) -> Option<[String; 5]> {
        let (key, order) = (self.key, self.order);
        let (site, address) = loop {
            let index = Scalar::UInt.read(self.take(4)?, order).bits as usize;
            let address = Scalar::ULong.read(self.take(8)?, order).bits;
            let Some(object) = index.checked_sub(key.sites.len()) else {
                break (&key.sites[index], address);
            };
            key.objects.get(object)?;
            self.seen.retain(|&(known, _)| known != object);
            self.seen.push((object, address));
        };
        let Site { verb, subject, values, file, line, text } = site;
        let show = |layout: &Layout| Some(layout.show(self.take(layout.size())?, order));
        let mut values = values.iter().map(show).collect::<Option<Vec<_>>>()?;
        let value = values.pop().unwrap_or_default();
        let place = match subject {
            Subject::Named(name) => {
                values.iter().fold(name.clone(), |name, at| format!("{name} at {at}"))
            }
            Subject::Memory { space, object, size, lanes } => {
                match self.object_at(address, *space, *object) {
                    Some((object, offset)) => object.place(offset, *size as i64, lanes),
                    None => format!("{} memory at {address:#x}", space.name()),
                }
            }
        };
        Some([format!("{file}:{line}"), text.clone(), verb.clone(), place, value])
    }

    /// The object, and how far into it the address is. A stray one goes with the nearest.
    fn object_at(
        &self,
        address: u64,
        space: Space,
        only: Option<usize>,
    ) -> Option<(&'a Object, i64)> {
        const FARTHEST: i64 = 1 << 16;
        let seen =
            self.seen.iter().rev().filter(|&&(index, _)| only.is_none_or(|only| only == index));
        let seen = seen
            .map(|&(index, start)| (&self.key.objects[index], address.wrapping_sub(start) as i64));
        let distance = |(object, offset): &(&Object, i64)| {
            object
                .bytes
                .start
                .saturating_sub(*offset)
                .max(offset.saturating_sub(object.bytes.end - 1))
                .max(0)
        };
        let nearest = seen
            .filter(|(it, _)| space == Space::Unqualified || it.space == space)
            .min_by_key(distance);
        nearest.filter(|found| only.is_some() || distance(found) < FARTHEST)
    }
}

impl Object {
    fn place(&self, offset: i64, size: i64, lanes: &str) -> String {
        let (name, each) = (&self.name, self.layout.size() as i64);
        let (index, within) = (offset.div_euclid(each), offset.rem_euclid(each));
        let element =
            if self.is_array || index != 0 { format!("{name}[{index}]") } else { name.clone() };
        let place = match self.layout.path_to_part(within as u64, size as u64) {
            Some(path) => format!("{element}{path}{lanes}"),
            None if within == 0 && size % each == 0 => {
                format!("{name}[{index} to {}]{lanes}", index + size / each - 1)
            }
            None => format!("bytes {offset} to {} of {name}", offset.saturating_add(size - 1)),
        };
        let is_inside = self.bytes.start <= offset && offset.saturating_add(size) <= self.bytes.end;
        if is_inside { place } else { place + ", out of bounds" }
    }
}
