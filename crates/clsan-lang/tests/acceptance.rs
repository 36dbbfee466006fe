//! The front end must take what clang takes, and object to the mistakes that it claims to know.

use clsan_judge::{Unit, cases_in, judge_all, parse_cleanly, parse_units};
use clsan_lang::Rewriter;

#[test]
fn accepted_cases_parse_cleanly_and_print_back() {
    judge_all(&cases_in("tests/accepted"), |unit| {
        unit.check_with_clang().map_err(|errors| format!("original: {errors}"))?;
        let program = parse_cleanly(std::slice::from_ref(unit))?;
        unit.clang()
            .check(Rewriter::new(&program.tokens).unit_text(program.units[0].tokens).as_bytes())
    });
}

/// In these files, each line that is no comment is a program of its own.
fn rejected_lines() -> Vec<Unit> {
    let lines = |file: Unit| {
        let text = String::from_utf8_lossy(&file.source).into_owned();
        let programs = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
        Vec::from_iter(programs.map(|line| Unit {
            name: line.into(),
            source: line.into(),
            ..file.clone()
        }))
    };
    cases_in("tests/rejected").into_iter().flat_map(lines).collect()
}

#[test]
fn rejected_cases_get_a_diagnostic() {
    judge_all(&rejected_lines(), |unit| {
        match (unit.check_with_clang(), parse_cleanly(std::slice::from_ref(unit))) {
            (Err(_), Err(_)) => Ok(()),
            (Ok(()), _) => Err("clang accepts this".into()),
            (_, Ok(_)) => Err("clsan finds nothing".into()),
        }
    });
}

#[test]
fn a_vendors_names_do_not_stop_the_parser() {
    let source =
        "kernel void k(global int *p) { vendor_t t = vendor_call(p, VENDOR_FLAG); *p = t.x[1]; }";
    let program = parse_units(&[Unit::new(source, "")]).unwrap();
    let messages: Vec<_> = program.diagnostics.iter().map(|found| &found.message).collect();
    let expected = [
        "`vendor_t` is not the name of a type",
        "`VENDOR_FLAG` is not declared",
        "`vendor_call` is not declared",
    ];
    assert_eq!(messages, expected);
}
