//! The preprocessor must give the same tokens as clang's.

use clsan_judge::{Unit, cases_in, judge_all};
use clsan_lang::{Rewriter, Tokens};

fn tokens_of(unit: &Unit) -> Result<Tokens, String> {
    let mut tokens = Tokens::default();
    unit.add_to(&mut tokens).map(|()| tokens)
}

/// Without its header, clang leaves names such as `NULL` alone, as clsan does.
fn clang_output(unit: &Unit) -> Result<Vec<u8>, String> {
    unit.run_clang(&["-E", "-P", "-w", "-cl-no-stdinc"])
}

fn same_tokens(unit: &Unit) -> Result<(), String> {
    let (ours, theirs) = (tokens_of(unit)?, tokens_of(&Unit::new(clang_output(unit)?, ""))?);
    let [ours, theirs] = [&ours, &theirs].map(|tokens| Vec::from_iter(tokens.spellings()));
    if ours == theirs && !ours.is_empty() {
        return Ok(());
    }
    let from = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count().saturating_sub(4);
    let near = |all: &[&str]| all[from..all.len().min(from + 16)].join(" ");
    Err(format!("clsan: {}\nclang: {}", near(&ours), near(&theirs)))
}

#[test]
fn case_files_give_the_same_tokens() {
    judge_all(&cases_in("tests/preprocessing"), same_tokens);
}

#[test]
fn encodings_and_line_ends_give_the_same_tokens() {
    let sources: [&[u8]; 7] = [
        b"\xef\xbb\xbf#define A 1\nA __LINE__",
        b"#define A 1 \\\r\n 2\r\nA // comment\r\n__LINE__\r\n",
        b"#define A 1\rA\r__LINE__",
        b"// caf\xe9\n/* \xff */ \"caf\xe9\" last",
        b"#define A 1 \\  \n 2\nA\x0c\x0bform_feed",
        "int größe = 'é', x\u{a0}y;".as_bytes(),
        b"no_final_line_end // comment",
    ];
    judge_all(&sources.map(|source| Unit::new(source, "")), same_tokens);
}

#[test]
fn what_clang_cannot_preprocess_is_an_error() {
    let sources = [
        "#if 1",
        "#endif",
        "#if 1\n#else\n#else\n#endif",
        "#if 0\n#else\n#elif 1\n#endif",
        "#if\n#endif",
        "#if 1 +\n#endif",
        "#if 1 2\n#endif",
        "#if 1 / 0\n#endif",
        "#if 1.5\n#endif",
        "#if defined(\n#endif",
        "#ifdef\n#endif",
        "#error stop",
        "#nonsense",
        "#define",
        "#define 1 2",
        "#define F(a",
        "#define F(a,) a",
        "#define F(..., a) a",
        "#define F(a, a) a",
        "#define F(a) #b",
        "#define A ## b",
        "#define F(a) a\nF(1, 2)",
        "#define F(a, b) a\nF(1)",
        "#define F(a) a\nF(1",
        "#define F(a, b) a ## b\nF(+, /)",
        "#include",
        "#include \"no such header.h\"",
        "#include \"tests/preprocessing/headers/endless.h\"",
        "#line x",
        "_Pragma(1)",
    ];
    judge_all(&sources.map(|source| Unit::new(source, "")), |unit| {
        let source = String::from_utf8_lossy(&unit.source);
        match (clang_output(unit), tokens_of(unit)) {
            (Err(_), Err(_)) => Ok(()),
            (Ok(_), _) => Err(format!("clang accepts {source}")),
            (_, Ok(_)) => Err(format!("clsan accepts {source}")),
        }
    });
}

fn printed(source: &str) -> String {
    let program = clsan_judge::parse_cleanly(&[Unit::new(source, "")]).unwrap();
    Rewriter::new(&program.tokens).unit_text(program.units[0].tokens)
}

#[test]
fn pragmas_keep_their_places() {
    let source = "#define N 4\n#define PRAGMA(text) _Pragma(#text)\n#define cl_khr_fp16 oops\n\
                  #pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
                  void f(void) { PRAGMA(unroll N) for (;;); }\n#pragma vendor \"thing\"";
    let text = printed(source);
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let expected = [
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        "void f(void) {",
        "#pragma unroll 4",
        "for (;;); }",
        "#pragma vendor \"thing\"",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn printed_tokens_do_not_merge() {
    let source = "#define ID(x) x\n#define HEX 0xe\n\
                  ID(int)f(int*p){return-ID(-)1+ID(+)HEX+1/ID(*)p&ID(&)p[1]!=0;}";
    let spellings = |text: &str| {
        Vec::from_iter(tokens_of(&Unit::new(text, "")).unwrap().spellings().map(str::to_owned))
    };
    assert_eq!(spellings(&printed(source)), spellings(source));
}
