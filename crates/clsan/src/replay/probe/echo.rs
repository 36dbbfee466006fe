//! `--verify-args`: the kernel copies out its by-value arguments, and then does all that it did.
//!
//! It keeps its name, parameters and body, since such a fault often vanishes in a smaller kernel.

use anyhow::Result;
use clsan_capture::{Argument, ByteOrder, Capture, Layout, Value};
use clsan_lang::{FunctionId, Program, Rewriter};

use super::{LOG, Probed, Rewritten, add_parameters, callee, is_work_item, run};
use crate::replay::launcher::Job;

pub struct Receipt {
    pub argument: String,
    pub is_intact: bool,
    /// The whole value if it is short, and otherwise its first scalar that differs.
    pub sent: String,
    pub received: String,
}

const LONGEST_VALUE: usize = 120;

/// One argument's place in the log.
struct Slot {
    argument: Argument,
    sent: Vec<u8>,
    start: usize,
}

/// One for each by-value argument, or why there are none.
pub fn receipts(job: Job, is_edited: bool) -> Result<Probed<Vec<Receipt>>> {
    if !job.capture.arguments.iter().any(|it| matches!(it.value, Value::Bytes { .. })) {
        return Ok(Ok(Vec::new()));
    }
    Ok(run(job, is_edited, rewrite)?.and_then(|(log, slots)| match log[0] {
        0 => Err("the first work-item did not run".into()),
        _ => Ok(slots.iter().map(|slot| slot.receipt(&log, job.capture)).collect()),
    }))
}

fn rewrite(
    capture: &Capture,
    program: &Program,
    kernel: FunctionId,
) -> Probed<Rewritten<Vec<Slot>>> {
    // The first byte says that the copy was made.
    let (mut copies, mut slots, mut end) = (format!("{LOG}[0] = 1;"), Vec::new(), 1);
    for (argument, given) in
        Argument::declared_by(program, kernel).into_iter().zip(&capture.arguments)
    {
        let (Value::Bytes { bytes }, name @ [_, ..]) = (&given.value, argument.name.as_bytes())
        else {
            continue;
        };
        let (name, size) = (String::from_utf8_lossy(name), bytes.len());
        copies += &format!(
            "\nfor (uint clsan_probe_at = 0; clsan_probe_at < {size} && clsan_probe_at < sizeof {name}; clsan_probe_at++) \
             {LOG}[{end} + clsan_probe_at] = ((const __private uchar *)&{name})[clsan_probe_at];"
        );
        slots.push(Slot { argument, sent: bytes.clone(), start: end });
        end += size;
    }
    let mut rewriter = Rewriter::new(&program.tokens);
    // The kernel's callers, if there are any, need a log to give it.
    let is_called = program.exprs.iter().any(|(expr, _)| callee(program, expr) == Some(kernel));
    let takes_log = |id: FunctionId| id == kernel || is_called && program[id].definition.is_some();
    add_parameters(program, &mut rewriter, &takes_log)?;
    let body = program[kernel].definition.as_ref().ok_or("the kernel has no body")?.body;
    let prologue = format!("\nif {} {{ {copies} }}\n", is_work_item(capture.range.first_id()));
    rewriter.open_block(program[body].tokens.start, &prologue);
    let sources = program.units.iter().map(|unit| rewriter.unit_text(unit.tokens)).collect();
    Ok(Rewritten { sources, log_size: end as u64, key: slots })
}

impl Slot {
    fn receipt(&self, log: &[u8], capture: &Capture) -> Receipt {
        let (order, size) = (capture.byte_order, self.sent.len());
        let (sent, received) = (&self.sent[..], &log[self.start..][..size]);
        // A value of the wrong size is the `api` check's to report.
        let layout = match &self.argument.layout {
            Some(layout) if layout.size() == size as u64 => layout.clone(),
            other => {
                let length = other.as_ref().map_or(u64::MAX, Layout::size).min(size as u64);
                Layout::Array { element: Layout::BYTE.into(), length }
            }
        };
        let moved = moved_pointers(capture, sent, order);
        let mut first = None;
        layout.each_scalar(0, &mut |offset, scalar| {
            let values =
                [sent, received].map(|bytes| scalar.read(&bytes[offset as usize..], order));
            if values[0] != values[1] && !moved.contains(&(offset / 8)) {
                first.get_or_insert((offset, values));
            }
        });
        let name = self.argument.name.clone();
        let [sent, received] = match (first, [sent, received].map(|it| layout.show(it, order))) {
            (Some((offset, values)), [one, other]) if one == other || one.len() > LONGEST_VALUE => {
                values.map(|value| format!("{name}{} = {value}", layout.path_to(offset)))
            }
            (_, whole) => whole,
        };
        Receipt { argument: name, is_intact: first.is_none(), sent, received }
    }
}

/// The words of a value that point into SVM, which a replay has somewhere else.
fn moved_pointers(capture: &Capture, bytes: &[u8], order: ByteOrder) -> Vec<u64> {
    let is_moved = |word: &[u8]| {
        let pointer = clsan_capture::Scalar::ULong.read(word, order).bits;
        capture.memory.iter().any(|memory| match memory.storage {
            clsan_capture::Storage::Svm { address, .. } => {
                pointer.wrapping_sub(address) <= memory.before.len() as u64
            }
            _ => false,
        })
    };
    bytes
        .chunks_exact(8)
        .zip(0..)
        .filter(|(word, _)| is_moved(word))
        .map(|(_, index)| index)
        .collect()
}
