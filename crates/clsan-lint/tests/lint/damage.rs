//! No input makes the lints panic, or take long.

use clsan_judge::{Random, Unit, cases_in};
use clsan_lint::layout::{Layout, header};
use clsan_report::terminal;

use crate::{batch, check, errors, on_all_cores};

/// Drops, repeats, swaps or cuts off words and signs.
fn damaged(unit: &Unit, seed: u64) -> Unit {
    let mut random = Random(seed);
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut pieces = Vec::from_iter(unit.source.chunk_by(|a, b| is_word(a) && is_word(b)));
    for _ in 0..=random.below(30) {
        let (at, other) = (random.below(pieces.len()), *random.pick(&pieces));
        let odd: [&[u8]; 8] =
            [b"", b"\xff", b"{", b"}", b"(", b"\n#", b"0x7fffffffffffffff", b"-1"];
        pieces[at] = if random.one_in(2) { other } else { *random.pick(&odd) };
    }
    pieces.truncate(random.below(pieces.len() * 8));
    Unit {
        name: format!("{} with seed {seed}", unit.name),
        source: pieces.concat(),
        ..unit.clone()
    }
}

#[test]
fn damaged_sources_are_checked_and_reported() {
    let cases =
        [cases_in("tests/cases"), cases_in("../clsan-instrument/tests/constructs")].concat();
    let seeds: Vec<_> = (0..batch(3_000)).collect();
    let refused = on_all_cores(&seeds, |&seed| {
        let checked = check(&damaged(&cases[seed % cases.len()], seed as u64));
        assert!(
            checked
                .findings()
                .iter()
                .take(3)
                .all(|it| terminal::finding(it).contains(it.kind.name()))
        );
        header("damaged.cl", &checked.program, &Layout::of(&checked.program));
        !checked.compiles()
    });
    assert!(refused.iter().filter(|&&is_refused| is_refused).count() * 2 > seeds.len());
}

#[test]
fn extreme_sources_end_with_a_verdict() {
    let kernel =
        |body: String| format!("kernel void k(global int *p) {{ int a[4], i = 0; {body} }}");
    let loops = |index| format!("for (int i{index} = 0; i{index} < 1000; i{index}++) ");
    let calls =
        |index: u32| format!("void f{}(int *p) {{ f{index}(p); f{index}(p); }}\n", index + 1);
    for (source, expected) in [
        ("{".repeat(100_000), Some("expected a declaration")),
        (kernel("(".repeat(100_000)), Some("nests more than")),
        (kernel("{".repeat(100_000)), Some("nests more than")),
        (kernel("@;".repeat(50_000)), Some("has no meaning here")),
        (kernel("x = y;".repeat(20_000)), Some("is not declared")),
        (kernel(format!("a[0] = i{};", " + 1".repeat(50_000))), None),
        (kernel((0..200).map(loops).collect::<String>() + "a[4] = 0;"), Some("past the end")),
        (
            format!(
                "void f0(int *p) {{ *p = 0; }}\n{}{}",
                String::from_iter((0..60).map(calls)),
                kernel("f60(a);".into())
            ),
            None,
        ),
        ("#include __FILE__\n#include __FILE__\n".into(), Some("cannot find the header")),
        ("#error\n".repeat(10_000), Some("#error")),
    ] {
        let messages: Vec<_> =
            errors(&Unit::new(&*source, "")).into_iter().map(|it| it.message).collect();
        let is_right = expected
            .map_or(messages.is_empty(), |words| messages.iter().any(|it| it.contains(words)));
        assert!(is_right, "{}: {:?}", &source[..source.len().min(80)], messages.first());
    }
}
