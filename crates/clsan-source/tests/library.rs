//! The library, as its users meet it.

use clsan_judge::Unit;
use clsan_source::{Error, Severity, Source};

const BODIES: &str = "#include \"body.h\"
kernel void move(global Body *bodies, float step) { bodies[get_global_id(0)].place += step; }
kernel void count(local int *tally) { *tally = 0; }
";
const BODY: &str = "typedef struct { char kind; float3 place; } Body;";

#[test]
fn each_kernel_has_its_own_parameters_and_records() {
    let kernels = Source::new("bodies.cl", BODIES).header("body.h", BODY).kernels().unwrap();
    let sizes: Vec<_> = kernels[0].parameters.iter().map(|it| (&*it.name, it.size)).collect();
    assert_eq!(sizes, [("bodies", None), ("step", Some(4))]);
    let [body] = &kernels[0].records[..] else { panic!("{kernels:?}") };
    assert_eq!(
        (&*body.name, body.size, body.alignment, body.members[1].offset),
        ("Body", 32, 16, 16)
    );
    assert_eq!((&*kernels[1].name, kernels[1].records.len()), ("count", 0));
}

#[test]
fn instrumented_source_compiles_alone() {
    let checked = Source::new("bodies.cl", BODIES).header("body.h", BODY).instrument().unwrap();
    assert!(checked.unchecked.is_empty() && checked.text.contains("__clsan_log"));
    Unit::new(checked.text, "").check_with_clang().unwrap();
}

#[test]
fn files_are_read_only_when_that_is_asked_for() {
    let source = Source::new("main.cl", "#include \"squares.cl\"").options("-I ../../examples");
    let error = source.kernels().unwrap_err();
    assert_eq!(
        error.to_string(),
        "main.cl:1:10: error[syntax]: cannot find the header \"squares.cl\""
    );
    assert_eq!(source.reading_files().kernels().unwrap()[0].name, "squares");
}

#[test]
fn faults_of_the_source_and_of_the_options_are_told_apart() {
    let source = Source::new("k.cl", "kernel void k(int *p) {\n  int a[2];\n  a[2] = 0;\n}");
    let found: Vec<_> =
        source.check().unwrap().iter().map(|it| (it.kind, it.severity, it.line)).collect();
    assert_eq!(
        found,
        [("address-space-mismatch", Severity::Error, 1), ("out-of-bounds", Severity::Error, 3)]
    );
    assert_eq!(source.instrument(), Err(Error::Source(source.check().unwrap())));
    assert!(matches!(source.options("-cl-std=CL9").check(), Err(Error::Options(_))));
}

#[test]
fn a_small_stack_will_do() {
    let deep = format!("int f(int x) {{ return {}x{}; }}", "(".repeat(900), ")".repeat(900));
    let thread = std::thread::Builder::new().stack_size(64 << 10);
    assert_eq!(
        thread.spawn(|| Source::new("deep.cl", deep).check()).unwrap().join().unwrap(),
        Ok(Vec::new())
    );
}
