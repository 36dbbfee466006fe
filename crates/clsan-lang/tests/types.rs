//! Clang must agree with the types and the constant values of expressions.

use clsan_judge::{Random, Unit, judge_all, parse_cleanly, parse_units};
use clsan_lang::{Callee, ExprId, ExprKind, Program, Rewriter, StmtKind};

const OPERANDS: &str = "
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { const short a[2]; float4 v; } Item;
enum Unsigned { ONE = 1 }; enum Signed { MINUS = -1 };
void f(bool b, char c, uchar uc, short s, ushort us, int i, uint u, long l, ulong ul, half h, float x,
       double d, enum Unsigned eu, enum Signed es, char2 c2, ushort4 us4, int4 i4, ulong2 ul2, half4 h4,
       float4 x4, float3 x3, double2 d2, global Item *items, local void *raw, const local int *li)";
const SCALARS: [&str; 14] =
    ["b", "c", "uc", "s", "us", "i", "u", "l", "ul", "h", "x", "d", "eu", "es"];
const INTEGER_OPERATORS: [&str; 18] = [
    "*", "/", "%", "+", "-", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "^", "|", "&&",
    "||",
];

/// The expression statements of the program's last function.
fn statements(program: &Program) -> Vec<ExprId> {
    let function = program.functions.values().filter_map(|f| f.definition.as_ref()).next_back();
    let values =
        program.stmts_in(function.unwrap().body).filter_map(|stmt| match program[stmt].kind {
            StmtKind::Expr(expr) => Some(expr),
            _ => None,
        });
    values.collect()
}

fn type_claim(program: &Program, expr: ExprId, text: &str) -> String {
    let ty = program.describe(program[expr].ty.unqualified());
    format!("__builtin_types_compatible_p(__typeof__(((void)0, {text})), {ty})")
}

/// Has clang assert what `claim` says of each expression.
fn judge_expressions(expressions: &[String], claim: fn(&Program, ExprId, &str) -> String) {
    let body: String = expressions.iter().map(|text| format!("{text};\n")).collect();
    let targets =
        ["-cl-std=CL1.2", "-cl-std=CL2.0", "--target=spir", "-cl-single-precision-constant"];
    judge_all(
        &targets.map(|options| Unit::new(format!("{OPERANDS} {{\n{body}}}"), options)),
        |unit| {
            let program = parse_cleanly(std::slice::from_ref(unit))?;
            let statements = statements(&program);
            assert_eq!(statements.len(), expressions.len());
            let claims = statements.into_iter().map(|expr| {
                let text = Rewriter::new(&program.tokens).text(program[expr].tokens);
                format!("_Static_assert({}, \"\");\n", claim(&program, expr, &text))
            });
            unit.clang().check(format!("{OPERANDS} {{\n{}}}", String::from_iter(claims)).as_bytes())
        },
    );
}

#[test]
fn scalar_operators_have_the_same_types() {
    let mut all = Vec::new();
    for left in SCALARS {
        all.extend(["-", "+", "!", "++"].map(|op| format!("{op}{left}")));
        for right in SCALARS {
            all.extend(["+", "<", "&&", "=", "*=", ","].map(|op| format!("{left} {op} {right}")));
            all.push(format!("i ? {left} : {right}"));
            if ![left, right].iter().any(|name| ["h", "x", "d"].contains(name)) {
                all.extend(["<<", "%", "&"].map(|op| format!("{left} {op} {right}")));
            }
        }
    }
    judge_expressions(&all, type_claim);
}

#[test]
fn other_expressions_have_the_same_types() {
    let listed = "1; 2147483648; 0x80000000; 1u; 1L; 4294967296u; 0x8000000000000000; 'a'; 1.; 1.f; 1.h;
        0x1p1; true; ONE; MINUS; sizeof i; vec_step(x3); INT_MIN; UINT_MAX; LONG_MAX; FLT_MAX; M_PI_F;
        c2 + c2; c2 + c; -c2; ~us4; !us4; us4 << i; i4 >> i4; x4 * 2; x * x4; h4 < h4; x3 == 1; d2 > d2;
        ul2 && ul2; !d2; i4 ? x4 : x; i4 ? x : x; i ? x4 : 1; i4++; x4 += 1; x4.x; x4.xyz; x3.hi;
        x4.s00112233; c2.odd; x4[i]; (float4)(x3, 1); (float4)x; items + 1; items - items; items->a;
        &items->a; items->a[0]; &items[1].v; *items; items == 0; !items; i ? items : 0; i ? NULL : items;
        i ? raw : li; \"text\"; *\"text\"; (Item){0}.v; (char)i; min(c, c); min(x4, x); clamp(i4, 0, 1);
        abs(c); mad24(u, u, u); sqrt(x); pow(x, 2); ldexp(x, i); pown(h, i); step(x, x4); mix(x4, x4, x);
        select(c, c, c); isnan(d); isnan(d2); vload4(0, li); get_global_id(0); as_int(x); as_float3(x4);
        as_size_t(sizeof i); as_ptrdiff_t(sizeof i); __builtin_clzl(l); __builtin_bswap64(l);
        __builtin_fabsf(x); __builtin_sqrt(x); __builtin_rotateleft32(u, u); __builtin_expect(i, 0)";
    judge_expressions(&Vec::from_iter(listed.split(';').map(str::to_owned)), type_claim);
}

fn random_constant(random: &mut Random, depth: u32) -> String {
    #[rustfmt::skip]
    let leaves = [
        "0", "1", "7", "33", "255u", "0x80000000", "5000000000", "3UL", "'\\377'", "MINUS", "UINT_MAX",
        "(long)sizeof(Item)", "(int)2.75f",
    ];
    if depth == 0 {
        return random.pick(&leaves).to_string();
    }
    let [first, second, third] = [(); 3].map(|()| random_constant(random, depth - 1));
    match random.below(8) {
        0 => format!("{}({first})", random.pick(&["-", "~", "!"])),
        1 => {
            format!("({}){first}", random.pick(&["bool", "char", "ushort", "int", "uint", "long"]))
        }
        2 => format!("({first} ? {second} : {third})"),
        _ => match *random.pick(&INTEGER_OPERATORS) {
            op @ ("/" | "%") => format!("({first} {op} ({second} & 15 | 2))"),
            op => format!("({first} {op} {second})"),
        },
    }
}

#[test]
fn constants_have_the_same_values() {
    let mut random = Random(1);
    let all: Vec<_> = (0..1000).map(|_| random_constant(&mut random, 3)).collect();
    judge_expressions(&all, |program, expr, text| {
        let value = program.constant(expr).unwrap_or_else(|| panic!("{text} has no value"));
        format!("(ulong)({text}) == {}UL && {}", value as u64, type_claim(program, expr, text))
    });
}

/// A function for each of the prototypes in clang's header, which calls it with its own types.
fn calls_of_prototypes(header: &Program) -> (String, Vec<String>) {
    let (mut source, mut results) = (String::new(), Vec::new());
    for function in header.functions.values() {
        let name = header.name(function.name);
        // Intel's video motion estimation has types of its own, and is left to the driver.
        if name.contains("_avc_") || name.contains("_ime_") {
            continue;
        }
        let names: Vec<_> =
            (0..function.parameter_types.len()).map(|at| format!("a{at}")).collect();
        let declared = function.parameter_types.iter().zip(&names);
        let declared: Vec<_> =
            declared.map(|(&ty, a)| format!("{} {a}", header.describe(ty))).collect();
        source += &format!(
            "void f{}({}) {{ {name}({}); }}\n",
            results.len(),
            declared.join(", "),
            names.join(", ")
        );
        results.push(header.describe(function.result));
    }
    (source, results)
}

#[test]
fn every_builtin_in_clangs_header_has_the_same_result() {
    judge_all(&[Unit::new("#include <opencl-c.h>", "-cl-std=CL2.0")], |unit| {
        let header = Unit::new(unit.run_clang(&["-E", "-P"])?, "-cl-std=CL2.0");
        let header = parse_units(&[header])?;
        let (source, results) = calls_of_prototypes(&header);
        assert!(results.len() > 10_000);
        let program = parse_units(&[Unit::new(source.clone(), "-cl-std=CL2.0")])?;
        let calls = program.exprs.iter().filter_map(|(id, expr)| match expr.kind {
            ExprKind::Call { callee: Callee::Builtin(name, _) | Callee::Unknown(name), .. } => {
                Some((id, name))
            }
            _ => None,
        });
        let mut wrong = std::collections::BTreeMap::new();
        for (((call, name), expected), line) in calls.zip(&results).zip(source.lines()) {
            let found = program.describe(program[call].ty);
            if found != *expected {
                wrong
                    .entry(program.name(name))
                    .or_insert(format!("{line}: {found}, not {expected}"));
            }
        }
        if wrong.is_empty() { Ok(()) } else { Err(Vec::from_iter(wrong.into_values()).join("\n")) }
    });
}
