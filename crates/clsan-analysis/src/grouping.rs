//! How much a kernel can tell of the way that its work-items are grouped.

use clsan_lang::Program;

use crate::Reach;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grouping {
    #[default]
    Unseen,
    WorkGroups,
    SubGroups,
    /// Also which work-items of a sub-group are on the same path.
    ActiveLanes,
}

impl Grouping {
    /// Goes by names, since vendors have many sub-group functions that clsan does not know.
    pub fn of(program: &Program, reach: &Reach) -> Self {
        let tokens = reach.bodies(program).map(|body| program[body].tokens);
        let calls = tokens.flat_map(|body| body.start + 1..body.end);
        let calls = calls.filter(|&token| program.tokens.spelling(token) == "(");
        calls
            .map(|token| Self::seen_by(program.tokens.spelling(token - 1)))
            .max()
            .unwrap_or_default()
    }

    fn seen_by(function: &str) -> Self {
        let says = |words: &[&str]| words.iter().any(|word| function.contains(word));
        match says(&["sub_group", "subgroup"]) {
            true if says(&["non_uniform", "ballot", "elect", "clustered"]) => Self::ActiveLanes,
            true => Self::SubGroups,
            false if says(&["group", "_local_", "barrier"]) => Self::WorkGroups,
            false => Self::Unseen,
        }
    }
}
