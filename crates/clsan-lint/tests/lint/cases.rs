//! The files in `tests/cases`. A faulty line ends in a comment such as
//!
//! ```text
//! // expect: KIND [(warning)] ["words of the finding"]... [(clang accepts)]
//! ```
//!
//! and no other line may have a finding. Clang must refuse just the lines that are said not to compile,
//! unless the file says `// clang recovers otherwise`.

use std::collections::{BTreeMap, BTreeSet};

use clsan_judge::{Unit, cases_in, judge_all};
use clsan_report::{Kind, terminal};

use crate::{check, line_of, lines_that_clang_refuses};

fn judge(unit: &Unit) -> Result<(), String> {
    let text = String::from_utf8_lossy(&unit.source);
    let marks = text
        .lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((number, line.split_once("// expect: ")?.1)));
    let marks: BTreeMap<u32, &str> = marks.collect();
    let (mut findings, mut complaints) = (check(unit).findings(), Vec::new());
    let mut refused = BTreeSet::new();
    for (&line, mark) in &marks {
        let kind = Kind::named(mark.split(' ').next().unwrap())
            .ok_or(format!("line {line}: no such kind"))?;
        let severity = ["warning", "note"]
            .into_iter()
            .find(|name| mark.contains(&format!("({name})")))
            .unwrap_or("error");
        let own: Vec<_> = findings.extract_if(.., |it| line_of(it) == line).collect();
        let words = |it: &clsan_report::Finding| {
            format!("{} {:?} {:?} {:?}", it.message, it.label, it.notes, it.help)
        };
        let fits = |it| mark.split('"').skip(1).step_by(2).all(|part| words(it).contains(part));
        if own.iter().any(|it| (it.kind, it.severity.name()) != (kind, severity))
            || !own.iter().any(fits)
        {
            let found: Vec<_> = own
                .iter()
                .map(|it| format!("{} {}: {}", it.severity.name(), it.kind.name(), words(it)))
                .collect();
            complaints.push(format!("line {line}: expected {mark}, found {found:#?}"));
        }
        if kind.is_of_source() && severity == "error" && !mark.contains("(clang accepts)") {
            refused.insert(line);
        }
    }
    complaints.extend(findings.iter().map(terminal::finding));
    let theirs = lines_that_clang_refuses(unit);
    if !text.contains("// clang recovers otherwise")
        && refused != theirs.iter().map(|(line, _)| *line).collect()
    {
        let extra: Vec<_> = theirs.iter().filter(|(line, _)| !refused.contains(line)).collect();
        refused.retain(|line| theirs.iter().all(|(other, _)| line != other));
        complaints
            .push(format!("clang accepts the lines {refused:?}, and also refuses {extra:#?}"));
    }
    if complaints.is_empty() { Ok(()) } else { Err(complaints.join("\n")) }
}

#[test]
fn each_case_has_just_the_findings_that_it_expects() {
    judge_all(&cases_in("tests/cases"), judge);
}
