//! Generated statements and declarations, one to a line, so that one run of clang judges thousands.

use std::collections::BTreeMap;

use clsan_judge::{Random, Unit};

use crate::{batch, check, line_of, lines_that_clang_refuses};

const PRELUDE: &str = "struct S { int a; }; \
kernel void k(global float *gf, global int *gi, global const uint *gu, global void *gv, global long *gl, \
global uchar *gc, global float4 *g4, constant float *cf, local int *li, local float *lf, global half *gh, \
read_only image2d_t ro, write_only image2d_t wo, read_only image3d_t r3, sampler_t sa) { \
bool b; char c; uchar uc; short s; int i; uint u; long l; ulong ul; float f; double d; int2 i2; \
float2 f2; float3 f3; char4 c4; uchar4 uc4; int4 i4; uint4 u4; long4 l4; float4 f4; double4 d4; \
struct S st; event_t e; int *pi; float *pf;\n";

#[rustfmt::skip]
const VARIABLES: [&str; 30] = [
    "b", "c", "uc", "s", "i", "i", "u", "u", "l", "ul", "f", "f", "d", "i2", "f2", "f3", "c4", "uc4", "i4",
    "i4", "u4", "l4", "f4", "f4", "d4", "st", "gf", "gi", "li", "pf",
];
const LITERALS: [&str; 6] = ["0", "1", "2u", "3l", "1.0f", "2.0"];
const POINTERS: [&str; 15] =
    ["gf", "gi", "gu", "gv", "gl", "gc", "g4", "cf", "li", "lf", "gh", "pi", "pf", "&f4", "&i4"];
const HANDLES: [&str; 5] = ["ro", "wo", "r3", "sa", "e"];
#[rustfmt::skip]
const TYPES: [&str; 18] = [
    "bool", "char", "int", "uint", "long", "float", "double", "half", "int2", "char4", "int4", "float4",
    "struct S", "int *", "global int *", "local float *", "constant float *", "void",
];
const OPERATORS: [&str; 18] = [
    "+", "-", "*", "/", "%", "<<", "&", "<", "==", "&&", "=", "=", "=", "+=", "-=", "*=", "<<=",
    "|=",
];

/// `v` stands for a value, `p` for a pointer, `h` for a handle, and anything else for itself.
#[rustfmt::skip]
const CALLS: [&str; 52] = [
    "sqrt(v)", "native_sin(v)", "pow(v,v)", "fmax(v,v)", "fma(v,v,v)", "mix(v,v,v)", "step(v,v)",
    "smoothstep(v,v,v)", "ldexp(v,v)", "pown(v,v)", "nan(v)", "sincos(v,p)", "frexp(v,p)", "length(v)",
    "dot(v,v)", "cross(v,v)", "fast_length(v)", "abs(v)", "abs_diff(v,v)", "rotate(v,v)", "mul24(v,v)",
    "mad24(v,v,v)", "upsample(v,v)", "min(v,v)", "clamp(v,v,v)", "any(v)", "isnan(v)", "select(v,v,v)",
    "bitselect(v,v,v)", "shuffle(v,v)", "atomic_add(p,v)", "atomic_xchg(p,v)", "atomic_inc(p)",
    "atom_add(p,v)", "vload4(v,p)", "vstore4(v,v,p)", "vload_half(v,p)", "vstore_half4(v,v,p)",
    "convert_int(v)", "convert_float4(v)", "convert_uchar4_sat_rte(v)", "as_int(v)", "as_float4(v)",
    "get_global_id(v)", "read_imagef(h,sa,v)", "read_imagei(ro,h,v)", "read_imageui(h,v)",
    "write_imagef(h,i2,v)", "get_image_depth(h)", "async_work_group_copy(p,p,v,0)", "prefetch(p,v)",
    "wait_group_events(v,p)",
];

fn value(random: &mut Random) -> &'static str {
    let choices: &[&str] = if random.one_in(4) { &LITERALS } else { &VARIABLES };
    choices[random.below(choices.len())]
}

fn call(random: &mut Random) -> String {
    let (name, arguments) = random.pick(&CALLS).trim_end_matches(')').split_once('(').unwrap();
    // Arguments of one type are the likely ones.
    let usual = value(random);
    let argument = |word| match word {
        "v" if random.one_in(2) => usual,
        "v" => value(random),
        "p" => random.pick(&POINTERS),
        "h" => random.pick(&HANDLES),
        word => word,
    };
    let call =
        format!("{name}({})", arguments.split(',').map(argument).collect::<Vec<_>>().join(", "));
    if random.one_in(3) { format!("{} = {call};", random.pick(&VARIABLES)) } else { call + ";" }
}

fn operation(random: &mut Random) -> String {
    let (first, second, third) = (*random.pick(&VARIABLES), value(random), value(random));
    let ty = random.pick(&TYPES);
    match random.below(12) {
        0 => format!("{}{first};", random.pick(&["-", "!", "~", "++", "*", "&"])),
        1 => format!("{first} ? {second} : {third};"),
        2 => format!("({ty}){second};"),
        3 => format!("{{ {ty} x = {second}; }}"),
        4 => format!("({})({second}, {third});", random.pick(&["int2", "float4", "float3"])),
        5 => format!("{} ({second});", random.pick(&["if", "switch"])),
        6 => format!("{first}[{second}];"),
        7 => format!(
            "{} {} {};",
            random.pick(&POINTERS),
            random.pick(&["=", "-", "==", "?gf:"]),
            random.pick(&POINTERS)
        ),
        _ => format!("{first} {} {second};", random.pick(&OPERATORS)),
    }
}

fn declaration(random: &mut Random, name: usize) -> String {
    let words = [
        "",
        "",
        "",
        "global",
        "local",
        "constant",
        "private",
        "const",
        "static",
        "extern",
        "read_only",
        "restrict",
    ];
    let types = [
        "int",
        "int",
        "float4",
        "bool",
        "size_t",
        "half",
        "void",
        "image2d_t",
        "sampler_t",
        "event_t",
        "unsigned float",
    ];
    let shape =
        random.pick(&["x", "x", "*x", "*x", "x[2]", "**x", "*global x", "*global *x", "(*x)(int)"]);
    let text = format!(
        "{} {} {} {}",
        random.pick(&words),
        random.pick(&words[..8]),
        random.pick(&types),
        shape.replace('x', &format!("x{name}"))
    );
    let value = if shape.contains('[') { " = {0}" } else { " = 0" };
    let value = if random.one_in(2) && !text.contains("image") { value } else { "" };
    match random.below(8) {
        0 => format!("{text}{value};"),
        1 => format!("void f{name}(void) {{ {text}{value}; }}"),
        2 => format!("kernel void f{name}(void) {{ {text}{value}; }}"),
        3 => format!("kernel void f{name}(void) {{ {{ {text}{value}; }} }}"),
        4 => format!("void f{name}({text}) {{}}"),
        5 => format!("struct s{name} {{ {text}; }};"),
        6 => format!("struct s{name} {{ {text}; }}; kernel void f{name}(struct s{name} s) {{}}"),
        _ => format!("kernel void f{name}({text}) {{}}"),
    }
}

fn compare(head: &str, tail: &str, generate: impl Fn(&mut Random, usize) -> String) {
    const LINES: usize = 600;
    let (mut differences, mut all, mut refused) = (Vec::new(), 0, 0);
    for seed in 0..batch(2) {
        let (mut random, options) =
            (Random(seed as u64), ["-cl-std=CL1.2", "-cl-std=CL2.0"][seed % 2]);
        let lines: Vec<_> = (0..LINES).map(|index| generate(&mut random, index)).collect();
        let unit = Unit::new([head, &lines.join("\n"), tail].concat(), options);
        let mut theirs = lines_that_clang_refuses(&unit);
        // OpenCL C 2.0 allows these, but clang 15 does not know that.
        theirs
            .retain(|(_, message)| seed % 2 == 0 || !message.contains("may not contain pointers"));
        let theirs: BTreeMap<_, _> = theirs.into_iter().collect();
        let findings = check(&unit).findings().into_iter();
        let errors = findings
            .filter(|it| it.severity == clsan_report::Severity::Error && it.kind.is_of_source());
        let ours: BTreeMap<_, _> = errors.map(|it| (line_of(&it), it.message)).collect();
        for (line, number) in lines.iter().zip(2..) {
            let (theirs, ours) = (theirs.get(&number), ours.get(&number));
            let is_ambiguous =
                |words: &str, message: Option<&String>| message.map(|it| it.contains(words));
            if is_ambiguous("is ambiguous", theirs) != is_ambiguous("equally well", ours) {
                differences.push(format!("{options}: {line}  clang: {theirs:?}, clsan: {ours:?}"));
            }
        }
        (all, refused) = (all + LINES, refused + theirs.len());
    }
    println!(
        "{}\n{all} lines, of which clang refuses {refused}; {} differ",
        differences.join("\n"),
        differences.len()
    );
    assert!(refused * 10 > all && refused * 10 < all * 9, "the lines are too much alike");
    assert!(differences.len() * 100 <= all);
}

#[test]
fn builtin_calls_resolve_as_in_clang() {
    compare(PRELUDE, "\n}\n", |random, _| call(random));
}

#[test]
fn operators_take_what_they_take_in_clang() {
    compare(PRELUDE, "\n}\n", |random, _| operation(random));
}

#[test]
fn declarations_stand_where_clang_lets_them() {
    compare("\n", "\n", declaration);
}
