//! Shrinks the NDRange.

use clsan_capture::{Capture, Range};

use super::{Changes, Step};

fn step(change: impl Fn(&mut Range) + Sync + 'static) -> Step {
    Box::new(move |capture| change(&mut capture.range))
}

pub fn changes(capture: &Capture) -> Vec<Changes> {
    let range = &capture.range;
    let mut levels = vec![Changes::Choices(vec![
        step(|range| *range = Range { offset: None, global: vec![1], local: None }),
        step(|range| range.global = range.local.clone().unwrap_or(range.global.clone())),
    ])];
    for axis in (0..range.global.len()).rev() {
        let group = range.local.as_ref().map_or(1, |local| local[axis].max(1));
        let groups = range.global[axis].div_ceil(group);
        let mut sizes = vec![1, groups.div_ceil(16), groups.div_ceil(2)];
        sizes.dedup();
        // What matters is often at the end, where a guard is missing.
        let keep = |groups_kept: u64| {
            let (size, start) = (groups_kept * group, (groups.saturating_sub(groups_kept)) * group);
            let first = step(move |range| range.global[axis] = size.min(range.global[axis]));
            let last = step(move |range| {
                let dimensions = range.global.len();
                let offset = &mut range.offset.get_or_insert_with(|| vec![0; dimensions])[axis];
                *offset = offset.saturating_add(start);
                range.global[axis] -= start;
            });
            [first, last]
        };
        levels.push(Changes::Choices(sizes.into_iter().flat_map(keep).collect()));
        let divide = |by: u64| {
            step(move |range| {
                if let Some(local) = range.local.as_mut().filter(|it| it[axis].is_multiple_of(by)) {
                    local[axis] /= by;
                    range.global[axis] = range.global[axis].div_ceil(by);
                }
            })
        };
        levels.push(Changes::Choices(
            [group, group / 2, 2].into_iter().filter(|&by| by > 1).map(divide).collect(),
        ));
    }
    levels.push(Changes::Steps(vec![
        step(|range| range.offset = None),
        step(|Range { offset, global, local }| {
            while global.len() > 1 && global.last() == Some(&1) {
                global.pop();
            }
            [offset, local].into_iter().flatten().for_each(|list| list.truncate(global.len()));
        }),
    ]));
    levels
}
