//! A node must lead back to the text that its author wrote.

use clsan_judge::{Unit, parse_cleanly, parse_units};
use clsan_lang::ExprKind;

/// `file:line:column text` for each subscript.
fn subscripts(source: impl Into<Vec<u8>>) -> Vec<String> {
    let program =
        parse_cleanly(&[Unit::new(source, "-I tests/locations -DFROM_OPTION=p[9]")]).unwrap();
    let found = program.exprs.values().filter(|expr| matches!(expr.kind, ExprKind::Index { .. }));
    let places =
        found.map(|expr| program.tokens.sources.position(program.tokens.span(expr.tokens)));
    places
        .map(|at| format!("{}:{}:{} {}", at.name, at.line, at.column, &at.text[at.highlight]))
        .collect()
}

#[test]
fn a_macros_body_is_placed_at_its_use_and_an_argument_where_it_stands() {
    let source = "#define AT(i) p[i]\n#define TWICE(x) (2 * (x))\n#define OUTER AT(1)\n\
                  int f(int *p) { return\nAT(0) +\n TWICE(p[2]) +\n  OUTER + FROM_OPTION; }";
    let expected =
        ["<stdin>:5:1 AT(0)", "<stdin>:6:8 p[2]", "<stdin>:7:3 OUTER", "<stdin>:7:11 FROM_OPTION"];
    assert_eq!(subscripts(source), expected);
}

#[test]
fn headers_have_their_own_lines() {
    let source = "#include \"helper.h\"\nint f(int *p) { return SECOND(p); }";
    assert_eq!(
        subscripts(source),
        ["tests/locations/helper.h:2:28 p[0]", "<stdin>:2:24 SECOND(p)"]
    );
}

#[test]
fn line_directives_rename_and_renumber() {
    let source = "void f(int *p) {\n#line 40 \"template.cl\"\np[0];\n\np[1];\n#line 7\np[2]; }";
    assert_eq!(
        subscripts(source),
        ["template.cl:40:1 p[0]", "template.cl:42:1 p[1]", "template.cl:7:1 p[2]"]
    );
}

#[test]
fn columns_count_characters_whatever_the_encoding() {
    let source =
        b"\xef\xbb\xbfvoid f(int *p) { p[0];\r\n/*\xc3\xa9*/p[1];\r/*\xe9*/p[2]; \\\n p??(3??); }";
    let expected =
        ["<stdin>:1:18 p[0]", "<stdin>:2:6 p[1]", "<stdin>:3:6 p[2]", "<stdin>:4:2 p??(3??)"];
    assert_eq!(subscripts(source), expected);
}

#[test]
fn a_syntax_error_names_its_place() {
    let error = parse_units(&[Unit::new("void f(void) {\n    int a = 1 2;\n}", "")]).err().unwrap();
    assert_eq!(error, "<stdin>:2:15: expected `;` before `2`\n    int a = 1 2;");
}
