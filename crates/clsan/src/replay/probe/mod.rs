//! Runs a kernel that has been rewritten to tell what it sees, through one more buffer argument.
//!
//! The result is a capture like any other, so the checks can contain its faults.

mod echo;
mod sites;
mod trace;
mod tracing;

use anyhow::Result;
use clsan_capture::{Bytes, Capture};
use clsan_lang::{
    Callee, ExprId, ExprKind, FunctionId, Program, Rewriter, TokenRange, with_large_stack,
};

pub use self::echo::{Receipt, receipts};
pub use self::trace::{TraceWish, trace};
use super::launcher::Job;

/// The name of the new parameter, a `__global uchar *`.
const LOG: &str = "clsan_probe_log";

/// Why there is nothing to tell, as a clause.
type Probed<T> = Result<T, String>;

/// What a rewrite gives: the source of each unit, the size of the log, and how to read that.
struct Rewritten<T> {
    sources: Vec<String>,
    log_size: u64,
    key: T,
}

/// Returns the log, which starts as zeros.
fn run<T: Send>(
    job: Job,
    is_edited: bool,
    rewrite: impl FnOnce(&Capture, &Program, FunctionId) -> Probed<Rewritten<T>> + Send,
) -> Result<Probed<(Bytes, T)>> {
    let recorded = job.capture.origin.as_ref().map(|origin| &origin.device).filter(|_| !is_edited);
    let has_its_macros = recorded.is_some_and(|it| {
        (&it.name, &it.driver_version) == (&job.device.name, &job.device.driver_version)
    });
    let seen = if has_its_macros { None } else { job.recapture()? };
    let original = seen.as_ref().unwrap_or(job.capture);
    let probing = with_large_stack(|| {
        let unreadable = |error| format!("clsan cannot read the source: {error}");
        let (program, kernel) = original.parse().map_err(unreadable)?;
        let Rewritten { sources, log_size, key } = rewrite(original, &program, kernel)?;
        let mut capture =
            original.with_preprocessed(sources).map_err(unreadable)?.with_option("-w");
        let memory = capture.add_buffer(LOG, vec![0; log_size as usize].into());
        Probed::Ok((capture, memory, key))
    })?;
    let (capture, memory, key) = match probing {
        Ok(probing) => probing,
        Err(reason) => return Ok(Err(reason)),
    };
    Ok(match (Job { capture: &capture, ..job }).run()?.outputs {
        Ok(mut outputs) => Ok((outputs.swap_remove(memory), key)),
        Err(failure) => {
            let error = failure.log().lines().find(|line| line.contains("error"));
            let error = error.map_or(String::new(), |line| format!(": {line}"));
            Err(format!("once clsan has rewritten it, {failure}{error}"))
        }
    })
}

/// Gives each function that `takes_log` the new parameter.
fn add_parameters(
    program: &Program,
    rewriter: &mut Rewriter,
    takes_log: &dyn Fn(FunctionId) -> bool,
) -> Probed<()> {
    for (_, function) in program.functions.iter().filter(|&(id, _)| takes_log(id)) {
        for declaration in &function.declarations {
            let Some(list) = declaration.parameters.filter(|_| declaration.old_style.is_none())
            else {
                return Err(format!(
                    "`{}` is declared without a prototype",
                    program.name(function.name)
                ));
            };
            let parameter = format!("__global uchar *{LOG}");
            match function.parameter_types.is_empty() {
                true if list.start < list.end => rewriter.replace(list, parameter),
                true => rewriter.insert_before(list.end, &parameter),
                false => rewriter.insert_before(list.end, &format!(", {parameter}")),
            }
            for &mark in &declaration.purity_marks {
                rewriter.replace(mark, String::new());
            }
        }
    }
    let mut calls: Vec<_> = program.exprs.iter().map(|(id, _)| id).collect();
    calls.retain(|&call| callee(program, call).is_some_and(takes_log));
    // The parser may have read a call twice.
    calls.sort_by_key(|&call| program[call].tokens.end);
    calls.dedup_by_key(|call| program[*call].tokens.end);
    for call in calls {
        let has_arguments = matches!(&program[call].kind, ExprKind::Call { arguments, .. } if !arguments.is_empty());
        let comma = if has_arguments { ", " } else { "" };
        let log = if program.unevaluated_calls.contains(&call) { "0" } else { LOG };
        rewriter
            .replace(TokenRange::single(program[call].tokens.end - 1), format!("{comma}{log})"));
    }
    Ok(())
}

fn callee(program: &Program, expr: ExprId) -> Option<FunctionId> {
    match program[expr].kind {
        ExprKind::Call { callee: Callee::Function(function), .. } => Some(function),
        _ => None,
    }
}

/// A condition that holds in one work-item.
fn is_work_item([x, y, z]: [u64; 3]) -> String {
    format!("(get_global_id(0) == {x}ul && get_global_id(1) == {y}ul && get_global_id(2) == {z}ul)")
}
