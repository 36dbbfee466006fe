//! Has clang compile twins.

use clsan_analysis::{Reach, Tracked, runaway_loops, sites};
use clsan_instrument::{Options, Sites, Twin, instrument};
use clsan_lang::Program;

use crate::{Random, Unit, describe};

pub const ORDINARY: Options = Options {
    checks_arguments: false,
    has_description_buffer: false,
    has_alarm: true,
    tracked: Tracked::NONE,
    may_alias: false,
    checks_restrict: false,
    has_near_shadows: false,
    is_hardened: false,
    avoids_bypasses: true,
};
pub const ANY_ARGUMENTS: Options =
    Options { checks_arguments: true, has_description_buffer: true, has_alarm: false, ..ORDINARY };
pub const SHADOWED: Options =
    Options { tracked: ALL_TRACKED, may_alias: true, checks_restrict: true, ..ORDINARY };
pub const HARDENED: Options = Options { is_hardened: true, ..ORDINARY };
pub const NUMERIC: Options = Options { tracked: Tracked::ALL, has_near_shadows: true, ..ORDINARY };
pub const ALL_TRACKED: Tracked = Tracked { races: true, unset: true, ..Tracked::NONE };

/// A slip in the generated text that C lets pass may stop another compiler, or change the results.
#[rustfmt::skip]
const STRICTNESS: [&str; 9] = [
    // The layer asks the device for this before it tracks races.
    "-Xclang", "-cl-ext=+cl_khr_int64_base_atomics",
    "-fsyntax-only", "-Wno-everything", "-Werror=implicit-function-declaration",
    "-Werror=int-conversion", "-Werror=incompatible-pointer-types",
    "-Wno-incompatible-pointer-types-discards-qualifiers", "-Werror=undefined-internal",
];

/// The twin of all the program's kernels.
pub fn twin_of(program: &Program, options: Options) -> Result<Twin, String> {
    twin_without(program, options, &Sites::default())
}

/// About half the sites of all the program's kernels, or for an odd seed most of them.
pub fn random_sites(program: &Program, seed: u64) -> Sites {
    let reach = Reach::of(program, &Vec::from_iter(program.kernels()));
    let (mut random, odds) = (Random(seed), if seed.is_multiple_of(2) { 2 } else { 8 });
    let loops = runaway_loops(program, &reach).into_keys();
    sites(program, &reach, loops, Tracked::ALL)
        .into_iter()
        .filter(|_| !random.one_in(odds))
        .collect()
}

/// The twin of all the program's kernels, as if some sites had been proved.
pub fn twin_without(program: &Program, options: Options, proved: &Sites) -> Result<Twin, String> {
    let kernels: Vec<_> = program.kernels().collect();
    instrument(program, &kernels, options, proved)
        .map_err(|refusal| describe(&program.tokens, refusal.span, &refusal.reason))
}

/// Clang must accept the twin of each unit, and be as content with it as with the original.
pub fn judge_twin(units: &[Unit], twin: &Twin) -> Result<(), String> {
    units.iter().zip(&twin.sources).try_for_each(|(unit, text)| {
        let clang = unit.clang();
        match clang.run(&STRICTNESS, text.as_bytes()) {
            Ok(_) => Ok(()),
            Err(_) if unit.run_clang(&STRICTNESS).is_err() => clang.check(text.as_bytes()),
            Err(errors) => Err(errors),
        }
    })
}
