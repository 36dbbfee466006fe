//! The device code that every twin draws on.

use clsan_lang::builtins::SamplerBits;

use crate::log::{self, LogLayout};
use crate::object_word;

pub(crate) const SEARCH: &str = include_str!("search.cl");
pub(crate) const COPY: &str = include_str!("copy.cl");
pub(crate) const HOIST: &str = include_str!("hoist.cl");
pub(crate) const VOTE: &str = include_str!("vote.cl");
pub(crate) const IMAGE: &str = include_str!("image.cl");
pub(crate) const BYTEWISE: &str = include_str!("bytewise.cl");
pub(crate) const COPY_CALL: &str = include_str!("copy_call.cl");

/// How many more loop rounds a work-item gets once an access of it has been contained.
const ROUNDS_AFTER_FAULT: u32 = 1 << 22;
/// What each contained access costs of those, so that a loop that keeps faulting ends sooner.
const ROUNDS_PER_FAULT: u32 = 1 << 8;

/// Up to this many checks keep their details in registers.
const FEW_CHECKS: u32 = 8;

pub(crate) struct Features {
    pub pointer_size: u64,
    pub is_wary: bool,
    pub has_members: bool,
    pub has_barriers: bool,
    pub listed_objects: usize,
    pub log: LogLayout,
}

pub(crate) fn core(features: &Features) -> String {
    let numbers = [
        ("WARY", features.is_wary.into()),
        ("MEMBERS", features.has_members.into()),
        ("BARRIERS", features.has_barriers.into()),
        ("LISTED_OBJECTS", features.listed_objects as u32),
        ("MASK_WORDS", features.log.checks.div_ceil(32).max(1)),
        ("DETAIL_SLOTS", features.log.checks.clamp(1, 32)),
        ("FEW_CHECKS", (features.log.checks <= FEW_CHECKS).into()),
        ("ROUNDS_AFTER_FAULT", ROUNDS_AFTER_FAULT),
        ("ROUNDS_PER_FAULT", ROUNDS_PER_FAULT),
        ("READ_ONLY", object_word::READ_ONLY),
        ("WRITE_ONLY", object_word::WRITE_ONLY),
        ("GUESSED", object_word::GUESSED),
        ("UNKNOWN", object_word::UNKNOWN),
        ("ALLOCATION", object_word::ALLOCATION),
        ("FREED", object_word::FREED),
        ("FLAGS", object_word::FLAGS),
        ("NORMALIZED", SamplerBits::NORMALIZED),
        ("ADDRESSING", SamplerBits::ADDRESSING),
        ("LINEAR", SamplerBits::LINEAR),
        ("LOG_TALLIES", log::HEADER_WORDS),
        ("LOG_RECORDS", features.log.records_start()),
        ("LOG_FIRSTS", features.log.firsts()),
        ("LOG_BETTERS", log::BETTERS),
        ("RECORD_WORDS", log::RECORD_WORDS),
    ];
    let defines =
        numbers.map(|(name, value)| format!("#define __CLSAN_{name} {value:#x}u\n")).concat();
    let each: String =
        (0..features.log.checks.min(FEW_CHECKS)).map(|check| format!(" each({check})")).collect();
    let size = if features.pointer_size == 4 { "uint" } else { "ulong" };
    // Kernel parameters cannot hold a `size_t`.
    format!(
        "{defines}#define __CLSAN_EACH_CHECK(each){each}\ntypedef {size} __clsan_size;\n\n{}\n{}",
        include_str!("core.cl"),
        include_str!("log.cl")
    )
}

/// Replaces each `$name` in a template.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    values
        .iter()
        .fold(template.to_owned(), |text, (name, value)| text.replace(&format!("${name}"), value))
}
