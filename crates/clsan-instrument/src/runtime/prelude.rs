//! The part that every twin starts with.

use clsan_analysis::sharing::Order;
use clsan_lang::builtins::SamplerBits;

use crate::interface::births::{BIRTH_SLOTS, Birth};
use crate::interface::{ALLOCATION_UNIT, LogLayout, Options, log, object_word};

/// How many more loop rounds a work-item gets once an access of it has been contained.
const ROUNDS_AFTER_FAULT: u32 = 1 << 22;
/// What each contained access costs of those, so that a loop that keeps faulting ends sooner.
const ROUNDS_PER_FAULT: u32 = 1 << 8;
/// Up to this many checks keep their details in registers.
const FEW_CHECKS: u32 = 8;
/// With more checks than this, a CPU calls the functions that load and store.
const MANY_CHECKS: u32 = 64;

/// How many stored pointers that are outside their objects a work-item remembers.
const STRAYS: u32 = 4;

pub struct Features {
    pub pointer_size: u64,
    pub options: Options,
    pub has_members: bool,
    pub has_barriers: bool,
    pub has_sub_groups: bool,
    pub listed_objects: usize,
    pub keeps_strays: bool,
    pub log: LogLayout,
    /// They have the last checks of the log.
    pub births: Vec<Birth>,
    pub shadows: ShadowFeatures,
}

pub struct ShadowFeatures {
    pub race: Option<RaceFeatures>,
    pub has_marks: bool,
    pub has_numerics: bool,
    pub has_claims: bool,
    pub has_atomics: bool,
    pub are_near: bool,
    pub sites: usize,
}

pub struct RaceFeatures {
    pub order: Order,
    pub has_copies: bool,
    pub has_atomics: bool,
    pub has_narrow_atomics: bool,
    pub has_texels: bool,
    /// The checks of a peek and of a write that it may race with.
    pub idioms: Vec<[usize; 2]>,
}

/// Up to this many shadowed accesses are inlined on a GPU.
const FEW_SITES: usize = 24;

fn race(features: &RaceFeatures, checks: u32) -> String {
    let order = features.order;
    let has_shortcuts = features.idioms.is_empty()
        && !(order.has_sub_groups
            || order.has_handovers
            || features.has_copies
            || features.has_narrow_atomics);
    let mut text = define(&[
        ("SITE_BITS", u32::BITS - checks.leading_zeros()),
        ("EPOCHS", order.has_barriers.into()),
        ("LAPS", order.has_sub_groups.into()),
        ("HANDOVERS", order.has_handovers.into()),
        ("EXCHANGED", order.exchanged),
        ("COPIES", features.has_copies.into()),
        ("ATOMIC_CELLS", features.has_atomics.into()),
        ("NARROW_ATOMICS", features.has_narrow_atomics.into()),
        ("TEXELS", features.has_texels.into()),
        ("SHORTCUTS", has_shortcuts.into()),
    ]);
    let (mut peeks, mut pairs) = (String::new(), String::new());
    for [peek, write] in features.idioms.iter().map(|checks| checks.map(|check| check + 1)) {
        peeks += &format!(" || (site) == {peek}");
        pairs += &format!(" || ((first) == {peek} && (second) == {write})");
    }
    text += &format!(
        "#define __CLSAN_IS_PEEK(site) (false{peeks})
#define __CLSAN_PEEKS_AT(first, second) (false{pairs})
#define __CLSAN_IS_IDIOM(first, second) (__CLSAN_PEEKS_AT(first, second) || __CLSAN_PEEKS_AT(second, first))
#define __CLSAN_SUMMARY_AT(widths) (60 - __CLSAN_SUMMARY_BITS)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
"
    );
    let parts = [
        Some(include_str!("clock.cl")),
        order.has_handovers.then_some(include_str!("handover.cl")),
        Some(include_str!("cell.cl")),
        features.has_copies.then_some(include_str!("flights.cl")),
        has_shortcuts.then_some(include_str!("shortcut.cl")),
        Some(include_str!("tracker.cl")),
        Some(include_str!("race.cl")),
    ];
    text.extend(parts.into_iter().flatten().flat_map(|part| ["\n", part]));
    text
}

/// What follows the core in a twin that has shadows.
fn shadows(features: &ShadowFeatures, checks: u32, births: &[Birth]) -> String {
    let defines = define(&[
        ("MANY_SITES", (features.sites > FEW_SITES).into()),
        ("ATOMICS", features.has_atomics.into()),
        ("ALLOCATION_UNIT", ALLOCATION_UNIT as u32),
    ]);
    let race = features.race.as_ref().map(|features| race(features, checks));
    let mut parts = vec![&*defines, include_str!("shadow.cl")];
    parts.extend(race.as_deref());
    parts.extend(features.has_claims.then_some(include_str!("claims.cl")));
    let causes =
        births.iter().take(64).zip(0..).map(|(birth, at)| u64::from(birth.is_non_finite()) << at);
    let causes = format!("#define __CLSAN_NON_FINITE_BIRTHS {:#x}UL", causes.sum::<u64>());
    if features.has_marks {
        parts.push(include_str!("unset.cl"));
        parts.extend(
            features
                .has_numerics
                .then_some([&causes, include_str!("births.cl")])
                .into_iter()
                .flatten(),
        );
        parts.extend([include_str!("uses.cl"), include_str!("marks.cl")]);
    }
    format!("\n{}", parts.join("\n"))
}

fn define(numbers: &[(&str, u32)]) -> String {
    numbers.iter().map(|(name, value)| format!("#define __CLSAN_{name} {value:#x}u\n")).collect()
}

pub fn core(features: &Features) -> String {
    let tracks = features.shadows.race.is_some()
        || features.shadows.has_marks
        || features.shadows.has_claims;
    let (births, has_numerics) = (features.births.len(), features.shadows.has_numerics);
    let checks = features.log.checks - 2 * births as u32;
    let defines = define(&[
        ("TRACKS", tracks.into()),
        ("NEAR_SHADOWS", features.shadows.are_near.into()),
        ("FIRST_BIRTH", checks),
        ("BIRTH_SLOTS", births.clamp(has_numerics.into(), BIRTH_SLOTS) as u32),
        ("CLAIMS", features.shadows.has_claims.into()),
        ("STRAYS", if features.keeps_strays { STRAYS } else { 0 }),
        ("CHECKS_ARGUMENTS", features.options.checks_arguments.into()),
        ("HARDENED", features.options.is_hardened.into()),
        ("MEMBERS", features.has_members.into()),
        ("BARRIERS", features.has_barriers.into()),
        ("SUB_GROUPS", features.has_sub_groups.into()),
        ("LISTED_OBJECTS", features.listed_objects as u32),
        ("MASK_WORDS", checks.div_ceil(32).max(1)),
        ("DETAIL_SLOTS", checks.clamp(1, 32)),
        ("FEW_CHECKS", (checks <= FEW_CHECKS).into()),
        ("MANY_CHECKS", (checks > MANY_CHECKS).into()),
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
        ("CLAMP_TO_EDGE", SamplerBits::CLAMP_TO_EDGE),
        ("CLAMP", SamplerBits::CLAMP),
        ("REPEAT", SamplerBits::REPEAT),
        ("LINEAR", SamplerBits::LINEAR),
        ("LOG_TALLIES", log::HEADER_WORDS),
        ("TALLY_WORDS", log::TALLY_WORDS),
        ("LOG_RECORDS", features.log.records_start()),
        ("LOG_FIRSTS", features.log.checks),
        ("LOG_BETTERS", log::BETTERS),
        ("RECORD_WORDS", log::RECORD_WORDS),
    ]);
    let each: String = (0..checks.min(FEW_CHECKS)).map(|check| format!(" each({check})")).collect();
    let size = if features.pointer_size == 4 { "uint" } else { "ulong" };
    // Kernel parameters cannot hold a `size_t`.
    format!(
        "{defines}#define __CLSAN_EACH_CHECK(each){each}\ntypedef {size} __clsan_size;\n\n{}\n{}{}",
        include_str!("core.cl"),
        include_str!("log.cl"),
        if tracks { shadows(&features.shadows, checks, &features.births) } else { String::new() },
    )
}
