//! Extreme sources are instrumented or refused; they never overflow the stack. Their sizes are
//! such that a pass of exponential cost would never end.

use clsan_judge::{ORDINARY, Unit, judge_all, parse_cleanly, twin_of};

fn kernel(name: &str, before: &str, body: String) -> Unit {
    let source = format!("{before}\nkernel void k(global int *p, int i, int4 v) {{\n{body}\n}}");
    Unit { name: name.into(), ..Unit::new(source, "") }
}

fn nested(depth: usize) -> Vec<Unit> {
    #[rustfmt::skip]
    let shapes = [
        ("(", "p[i]", ")"), ("p[", "i", "]"), ("- ", "*p", ""), ("(int)", "*p", ""), ("*p = ", "i", ""),
        ("*p += ", "i", ""), ("i ? *p : ", "0", ""), ("abs(", "*p", ")"), ("f(", "*p", ")"),
        ("({ ", "p[i]", "; })"), ("*({ p + ", "i", "; })"), ("sizeof(", "f(i)", ")"), ("(int){", "*p", "}"),
        ("atomic_add(p, ", "i", ")"), ("", "v", ".wzyx"), ("ID(", "*p", ")"), ("{", "*p;", "}"),
        ("if (*p) ", "i++", ""), ("while (*p) ", "i++", ""), ("for (;;) ", "i++", ""),
        ("if (i) *p = 0; else ", "i++", ""), ("struct { ", "int a;", " } a;"),
    ];
    let helpers = "#define ID(x) x\nint f(int x) { return x; }";
    let mut units = Vec::from(shapes.map(|(open, inner, close)| {
        let body = format!("{}{inner}{};", open.repeat(depth), close.repeat(depth));
        kernel(&format!("{open}{inner}{close}"), helpers, body)
    }));
    let (open, close) = ("(".repeat(depth), ")".repeat(depth));
    units.push(kernel("declarator", "", format!("int {open}a{close};")));
    units.push(kernel("condition", &format!("#if {open}1{close}\n#endif"), String::new()));
    units.push(kernel(
        "braces",
        "",
        format!("int a = {}1{};", "{".repeat(depth), "}".repeat(depth)),
    ));
    units
}

fn instruments(unit: &Unit) -> Result<(), String> {
    twin_of(&parse_cleanly(std::slice::from_ref(unit))?, ORDINARY).map(drop)
}

fn is_refused(unit: &Unit) -> Result<(), String> {
    match instruments(unit) {
        Err(reason) if reason.contains("more than") => Ok(()),
        other => Err(format!("no limit is named: {other:?}")),
    }
}

#[test]
fn nesting_beyond_clangs_own_limit_is_instrumented() {
    judge_all(&nested(400), instruments);
}

#[test]
fn far_deeper_nesting_is_refused() {
    judge_all(&nested(3_000), is_refused);
}

fn chains(length: usize) -> [Unit; 4] {
    [
        kernel("sum", "", format!("*p = i{};", " + i".repeat(length))),
        kernel("index", "", format!("p[i{}] = 0;", " + i".repeat(length))),
        kernel("commas", "", format!("i{};", ", i".repeat(length))),
        kernel("tests", "", format!("while (i{}) i--;", " && i".repeat(length))),
    ]
}

#[test]
fn long_chains_are_instrumented_up_to_the_limit() {
    judge_all(&chains(99_000), instruments);
    judge_all(&chains(101_000), is_refused);
}

/// Definitions that each use the one before twice.
fn doubling(first: &str, next: fn(usize, usize) -> String) -> String {
    (1..=80).fold(first.to_owned(), |text, number| text + &next(number, number - 1))
}

#[test]
fn shared_definitions_are_visited_once() {
    let constants =
        doubling("constant int c0 = 0;", |n, m| format!("constant int c{n} = c{m} + c{m};"));
    let functions = doubling("int f0(global int *p) { return *p; }", |n, m| {
        format!("int f{n}(global int *p) {{ return f{m}(p) + f{m}(p + 1); }}")
    });
    let records = doubling("union u0 { int a[2]; };", |n, m| {
        format!("union u{n} {{ union u{m} x, y; int a[2]; }};")
    });
    let units = [
        kernel("constants", &constants, "p[c80] = 0;".into()),
        kernel("functions", &functions, "while (f80(p));".into()),
        kernel(
            "records",
            &records,
            "*p = (*(global union u80 *)p = *(global union u80 *)p).a[i];".into(),
        ),
    ];
    judge_all(&units, instruments);
}

#[test]
fn origins_follow_long_chains_against_the_order_of_the_text() {
    let length = 20_000;
    let declarations: String = (0..length).map(|n| format!("global int *q{n};")).collect();
    let copies: String = (0..length).map(|n| format!("q{n} = q{};", n + 1)).collect();
    let body =
        format!("{declarations} global int *q{length} = p; while (i--) {{ {copies} }} *q0 = 1;");
    judge_all(&[kernel("copies", "", body)], |unit| {
        let twin = twin_of(&parse_cleanly(std::slice::from_ref(unit))?, ORDINARY)?;
        let object = twin.checks[0].object.map(|index| twin.objects[index].name.as_str());
        if object == Some("p") { Ok(()) } else { Err(format!("the origin is {object:?}")) }
    });
}

#[test]
fn a_macro_that_explodes_is_refused() {
    let wide = format!("#define WIDE(x) {}", "x ".repeat(500));
    judge_all(&[kernel("macro", &wide, "WIDE(WIDE(WIDE(WIDE(;))))".into())], is_refused);
}
