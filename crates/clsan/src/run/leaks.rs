//! Words the objects that a process never released.

use clsan_report::trace::{History, Leak, Step};
use clsan_report::{Finding, Kind, Severity};

use super::stacks::Stacks;

/// One finding for each place in the source, which an optimiser may have made several calls of.
pub fn findings(leaks: Vec<Leak>, stacks: &mut Stacks) -> Vec<Finding> {
    let mut groups = std::collections::HashMap::<_, Leak>::new();
    for leak in leaks {
        let place = (leak.made_by.clone(), stacks.places(&leak.frames));
        groups
            .entry(place)
            .and_modify(|group| {
                group.count += leak.count;
                group.bytes += leak.bytes;
                group.was_retained |= leak.was_retained;
            })
            .or_insert(leak);
    }
    let mut findings: Vec<_> = groups.into_values().map(finding).collect();
    findings.sort_by(|one, other| one.message.cmp(&other.message));
    findings.into_iter().map(|finding| stacks.resolve(finding)).collect()
}

fn finding(leak: Leak) -> Finding {
    let Leak { noun, made_by, released_by, count, bytes, was_retained, frames } = leak;
    let (plural, verb, each) = if count == 1 { ("", "was", "it") } else { ("s", "were", "each") };
    let size = if bytes == 0 { String::new() } else { format!(" ({bytes} bytes)") };
    let message = format!("{count} {noun}{plural}{size} from `{made_by}` {verb} never released");
    let retains =
        if was_retained { ", and once more for each time that it was retained" } else { "" };
    Finding {
        count,
        help: Some(format!("call `{released_by}` on {each}{retains}")),
        history: History { steps: vec![(Step::Called(made_by), frames)], ..History::default() },
        ..Finding::new(Kind::Leak, Severity::Warning, message)
    }
}
