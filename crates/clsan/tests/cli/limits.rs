//! Small files that ask for a vast amount of work, under a cap of 4 GB.

use crate::sandbox::{CLSAN, Ran, Sandbox};

/// The commands that read source and need no driver.
const COMMANDS: [&str; 2] = ["instrument", "check"];

fn capped(command: &str, source: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source);
    let script = "ulimit -v 4000000; exec \"$0\" $1 k.cl >/dev/null";
    Ran::from(sandbox.command("sh").args(["-c", script, CLSAN, command]))
}

fn is_refused(source: &str, reason: &str) {
    for command in COMMANDS {
        capped(command, source).exits(1).says(reason);
    }
}

fn kernel(macros: &str, body: &str) -> String {
    format!("{macros}\nkernel void k(global int *a, int n) {{\n{body}\n}}\n")
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// `M40` stands for 2^40 times the leaf.
fn doubling(leaf: &str) -> String {
    let macros = each(40, |n| format!("#define M{} M{n} M{n}\n", n + 1));
    kernel(&format!("#define M0 {leaf}\n{macros}"), "M40")
}

#[test]
fn macros_that_multiply() {
    is_refused(&doubling(&";".repeat(1000)), "more than 8 million tokens");
    let long = "x".repeat(100_000);
    is_refused(&doubling(&long), "more than 64 MiB");
    is_refused(&doubling(&format!("_Pragma(\"{long}\")")), "more than 64 MiB");
    is_refused(
        &kernel("#define D(x) x x x x", &nested("D(", ";", ")", 40)),
        "more than 8 million tokens",
    );
    let arguments = nested("I(", &";".repeat(500_000), ")", 1900);
    is_refused(&kernel("#define I(x) x", &arguments), "more than 8 million tokens");
}

#[test]
fn tokens_that_double() {
    let steps = "more than 100 million steps";
    is_refused(
        &kernel("#define C(a, b) a##b\n#define D(x) C(x, x)", &nested("D(", "x", ")", 40)),
        steps,
    );
    is_refused(
        &kernel("#define C(a) #a\n#define D(x) C(x)", &nested("D(", "\"x\"", ")", 40)),
        steps,
    );
}

#[test]
fn headers_without_end() {
    is_refused("#include \"k.cl\"\n", "nest more than 200 deep");
    capped("instrument", "#include \"/dev/zero\"\n").exits(1).says("larger than 32 MiB");
    is_refused(&" ".repeat(33 << 20), "larger than 32 MiB");
    let level = |n| {
        format!(
            "#elif !defined L{n}\n#define L{n}\n#include \"k.cl\"\n#include \"k.cl\"\n#undef L{n}\n"
        )
    };
    is_refused(
        &format!("#if 0\n{}\n{}#endif\n", ";".repeat(100_000), each(50, level)),
        "100 million steps",
    );
}

#[test]
fn nesting() {
    let deep = "more than 2000 deep";
    is_refused(&kernel("", &nested("(", "n", ")", 50_000)), deep);
    is_refused(&kernel("", &nested("{", "", "}", 50_000)), deep);
    is_refused(&kernel("", &nested("n = ", "1;", "", 50_000)), deep);
    is_refused(&format!("#if {}\n#endif", nested("!", "1", "", 50_000)), deep);
    is_refused(&kernel("", &nested("n + ", "1;", "", 100_001)), "more than 100000 levels");
    let arrays = each(100_000, |n| format!("typedef T{n} T{}[1];\n", n + 1));
    is_refused(&format!("typedef int T0;\n{arrays}"), "more than 64 pointers and dimensions");
    is_refused(
        &kernel(&format!("#define F(...) {}", nested("__VA_OPT__(", "", ")", 50_000)), "F(1)"),
        "cannot hold another",
    );
}

#[test]
fn long_lists() {
    is_refused(
        &format!("#define F({}z)", each(5000, |n| format!("p{n}, "))),
        "more than 4096 parameters",
    );
    is_refused(
        &format!("struct s {{ {} }};", each(5000, |n| format!("int m{n}; "))),
        "more than 4096 members",
    );
    capped("instrument", &kernel("", &"*a;".repeat(250_001)))
        .exits(1)
        .says("more than 250000 accesses");
}

#[test]
fn errors_on_one_vast_line() {
    let source = kernel("", &each(100_000, |n| format!("u{n};")));
    capped("instrument", &source).exits(1).says("100000 errors in all");
    capped("check", &source).exits(1).says("more findings in this file are left out");
}

#[test]
fn generated_code_is_well_inside() {
    let sum = each(10_000, |n| format!("a[{n}] * n + "));
    let branches = each(1500, |n| format!("if (n == {n}) a[{n}] = 1; else\n"));
    for command in COMMANDS {
        capped(command, &kernel("", &format!("{branches} a[0] = {sum} 1;"))).exits(0);
    }
}
