//! Real kernels with one type, qualifier or argument changed. In at least 99 cases of 100, clsan must
//! find an error exactly if clang does. Only text that the compiler really reads is changed.

use std::ops::Range;

use clsan_judge::{Random, Unit};
use clsan_lang::{ExprKind, Program, Role, TokenRange, builtins};

use crate::{batch, check, corpus, describe, errors, on_all_cores};

#[rustfmt::skip]
const TYPES: [&str; 26] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double", "half",
    "bool", "size_t", "void", "int2", "int4", "uint4", "uchar4", "float2", "float3", "float4",
    "double2", "short8", "image2d_t", "sampler_t", "event_t",
];
#[rustfmt::skip]
const QUALIFIERS: [&str; 11] = [
    "__global", "__local", "__constant", "__private", "const", "volatile", "restrict", "__read_only",
    "__write_only", "static", "",
];
const LITERALS: [&str; 8] = ["0", "1", "256u", "3l", "1.0f", "2.5", "(int2)(1)", "(float4)(1.0f)"];

/// The places in a unit's own file that can be changed.
#[derive(Default)]
struct Places {
    types: Vec<Range<usize>>,
    qualifiers: Vec<Range<usize>>,
    arguments: Vec<Range<usize>>,
}

impl Places {
    fn of(unit: &Unit, program: &Program) -> Self {
        let tokens = &program.tokens;
        let written = |range: TokenRange| {
            let (span, mut text) = (tokens.span(range), tokens.text(range));
            let position = tokens.sources.position(span);
            let bytes = position.offset..position.offset + (span.end - span.start) as usize;
            let source = unit.source.get(bytes.clone()).filter(|_| position.name == unit.name)?;
            text.retain(|letter| letter != ' ');
            text.bytes()
                .eq(source.iter().copied().filter(|byte| !byte.is_ascii_whitespace()))
                .then_some(bytes)
        };
        let mut places = Self::default();
        let mut words: Vec<_> = program
            .declarators
            .iter()
            .filter(|it| it.role != Role::Function || it.depth == 0)
            .flat_map(|it| it.specifiers.start..it.specifiers.end)
            .collect();
        words.sort();
        words.dedup();
        for token in words {
            let (word, range) = (tokens.spelling(token), TokenRange::single(token));
            if QUALIFIERS
                .iter()
                .any(|known| known.trim_start_matches('_') == word.trim_start_matches('_'))
            {
                places.qualifiers.extend(written(range));
            } else if word == "void"
                || builtins::type_named(word, &program.types).is_some()
                || word.starts_with("u32")
            {
                places.types.extend(written(range));
            }
        }
        for expr in program.exprs.values() {
            if let ExprKind::Call { arguments, .. } = &expr.kind {
                places
                    .arguments
                    .extend(arguments.iter().filter_map(|&id| written(program[id].tokens)));
            }
        }
        places
    }

    fn change(&self, source: &[u8], random: &mut Random) -> Option<(Range<usize>, String)> {
        let text =
            |range: &Range<usize>| String::from_utf8_lossy(&source[range.clone()]).into_owned();
        let sort = random.below(6);
        let list = [
            &self.types,
            &self.types,
            &self.types,
            &self.qualifiers,
            &self.arguments,
            &self.arguments,
        ][sort];
        let index = (!list.is_empty()).then(|| random.below(list.len()))?;
        let old = text(&list[index]);
        let new = match (sort, random.below(6)) {
            (0 | 1, _) => random.pick(&TYPES).to_string(),
            (2, _) => format!("{} {old}", random.pick(&QUALIFIERS[..10])),
            (3, _) => random.pick(&QUALIFIERS).to_string(),
            (_, 0 | 1) => random.pick(&LITERALS).to_string(),
            (_, 2) => format!("({})({old})", random.pick(&TYPES[..23])),
            (_, 3) => random
                .pick(&[format!("&{old}"), format!("*{old}"), format!("{old}, {old}")])
                .clone(),
            _ => text(&list[(index + random.below(7)).saturating_sub(3).min(list.len() - 1)]),
        };
        (new != old).then(|| (list[index].clone(), new))
    }
}

/// Whether clang refused the mutant, and how clsan differed. `None` if this seed makes no mutant.
fn judge(unit: &Unit, seed: u64) -> Option<(bool, Option<String>)> {
    let original = check(unit);
    let is_clean =
        original.findings().iter().all(|it| it.severity != clsan_report::Severity::Error);
    let (places, mut random) = (Places::of(unit, &original.program), Random(seed));
    let (range, text) =
        (0..8).find_map(|_| places.change(&unit.source, &mut random)).filter(|_| is_clean)?;
    let mut mutant = unit.clone();
    mutant.source.splice(range.clone(), text.bytes());
    let (theirs, ours) = (mutant.check_with_clang().err(), errors(&mutant));
    let difference = match (&theirs, ours.first()) {
        (Some(_), None) if unit.check_with_clang().is_err() => return None,
        (Some(log), None) => {
            Some(format!("only clang: {}", log.lines().find(|line| line.contains("error"))?))
        }
        (None, Some(error)) => Some(format!("only clsan: {}", describe(error))),
        _ => None,
    };
    let old = String::from_utf8_lossy(&unit.source[range]);
    Some((
        theirs.is_some(),
        difference.map(|words| format!("{}, seed {seed}, `{old}` to `{text}`: {words}", unit.name)),
    ))
}

#[test]
fn changed_kernels_get_clangs_verdict() {
    let (packages, mut random) = (corpus::packages(usize::MAX, 0), Random(7));
    // A kernel of hashcat's takes clang a second, so those come up less often.
    let turns: &[usize] = if corpus::is_whole() { &[0, 2, 0, 2, 0, 2, 0, 2, 0, 1] } else { &[0] };
    let pick = |seed: usize| (random.pick(&packages[turns[seed % turns.len()]]), seed as u64);
    let jobs: Vec<_> = (0..batch(200)).map(pick).collect();
    let verdicts: Vec<_> =
        on_all_cores(&jobs, |&(unit, seed)| judge(unit, seed)).into_iter().flatten().collect();

    let refused = verdicts.iter().filter(|(is_refused, _)| *is_refused).count();
    let differences: Vec<_> =
        verdicts.iter().filter_map(|(_, difference)| difference.as_deref()).collect();
    let (all, agreed) = (verdicts.len(), verdicts.len() - differences.len());
    println!(
        "{}\n{all} mutants, of which clang refuses {refused}; clsan agrees on {agreed}",
        differences.join("\n")
    );
    assert!(refused * 5 > all && refused * 5 < all * 4, "the mutants are too much alike");
    assert!(agreed * 100 >= all * 99);
}
