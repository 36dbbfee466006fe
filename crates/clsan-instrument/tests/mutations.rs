//! Damaged sources never cause a panic. Where clang still accepts one, so does clsan.
//!
//! `CLSAN_MUTATIONS` sets how many are made of each case file. Asking clang takes far longer, so
//! that is done only when the variable is set.

use clsan_judge::{
    HARDENED, ORDINARY, Random, Unit, cases_in, judge_all, judge_twin, parse_units, twin_of,
};

/// Drops, repeats or replaces a word or a sign.
fn mutated(unit: &Unit, seed: u64) -> Unit {
    let (text, mut random) = (String::from_utf8_lossy(&unit.source), Random(seed));
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut pieces = Vec::from_iter(text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)));
    let visible = Vec::from_iter((0..pieces.len()).filter(|&at| pieces[at] != b" "));
    for _ in 0..=random.below(2) {
        let (at, other) = (*random.pick(&visible), *random.pick(&visible));
        let near = (at + random.below(40)).saturating_sub(20).min(pieces.len() - 1);
        pieces[at] = *random.pick(&[b"", pieces[other], pieces[near], pieces[near]]);
    }
    Unit {
        name: format!("{} with seed {seed}", unit.name),
        source: pieces.concat(),
        ..unit.clone()
    }
}

#[test]
fn damaged_sources_are_handled() {
    let wanted =
        std::env::var("CLSAN_MUTATIONS").ok().map(|count| count.parse().expect("a number"));
    let cases = cases_in("tests/constructs");
    let seeds = (0..wanted.unwrap_or(200) * cases.len()).zip(cases.iter().cycle());
    let units: Vec<_> = seeds.map(|(seed, unit)| mutated(unit, seed as u64)).collect();
    judge_all(&units, |unit| {
        let units = std::slice::from_ref(unit);
        let twin = parse_units(units).and_then(|program| {
            // It may be refused, but must not panic.
            let _ = twin_of(&program, HARDENED);
            twin_of(&program, ORDINARY)
        });
        match wanted.is_some() && unit.check_with_clang().is_ok() {
            true => judge_twin(units, &twin?),
            false => Ok(()),
        }
    });
}
