//! The search and its passes, with conditions that need no driver. clang judges the results.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clsan_capture::{Access, Argument, Capture, Memory, Range, Unit, Value};
use clsan_judge::packages::{HASHCAT, PIGLIT};
use clsan_judge::{Clang, Random, case_files, planted};
use clsan_reduce::{Judge, Pass, Settings, line_count, unlaunched};

struct Condition<F> {
    holds: F,
    tests: AtomicUsize,
    most_tests: usize,
}

impl<F: Fn(&Capture) -> bool + Sync> Judge for Condition<F> {
    type Evidence = ();

    fn holds_for(&self, candidate: &Capture) -> Option<()> {
        assert_eq!(candidate.validate(), Ok(()));
        self.tests.fetch_add(1, Relaxed);
        (self.holds)(candidate).then_some(())
    }

    fn has_stopped(&self) -> bool {
        self.tests.load(Relaxed) > self.most_tests
    }
}

/// The result, and the number of tests that it took.
fn reduce(
    start: &Capture,
    settings: Settings,
    holds: impl Fn(&Capture) -> bool + Sync,
) -> (Capture, usize) {
    assert!(holds(start), "the condition does not hold for:\n{}", text(start));
    let condition = Condition { holds, tests: AtomicUsize::new(0), most_tests: usize::MAX };
    (
        clsan_reduce::reduce(start.clone(), settings, &condition).unwrap(),
        condition.tests.into_inner(),
    )
}

const ALL: Settings = Settings { passes: Pass::ALL, jobs: 1 };

fn program(source: &str) -> Capture {
    unlaunched(vec![Unit::new(source.to_owned(), "")], None, 64)
}

fn text(capture: &Capture) -> String {
    capture.units.iter().map(|unit| String::from_utf8_lossy(&unit.source)).collect()
}

fn check_with_clang(capture: &Capture) -> Result<(), String> {
    Clang::new(&Default::default())
        .check(&capture.units[0].source)
        .map_err(|log| log + &text(capture))
}

/// A case starts with `// keeps: TEXT` lines, and perhaps `// passes: NAME...`. Its source follows,
/// and after `// becomes` the result.
#[test]
fn each_case_becomes_what_it_says() {
    let mut failures = Vec::new();
    for path in case_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"), "cl") {
        let case = std::fs::read_to_string(&path).unwrap();
        let (before, expected) = case.split_once("// becomes\n").unwrap();
        let (settings, source): (Vec<_>, _) =
            before.split_inclusive('\n').partition(|it| it.starts_with("// "));
        let values =
            |key| settings.iter().filter_map(move |line| line.trim_end().strip_prefix(key));
        let names: Vec<_> = values("// passes: ").flat_map(|list| list.split(' ')).collect();
        let is_chosen = |pass: &Pass| names.is_empty() || names.contains(&pass.name());
        let passes: Vec<_> = Pass::ALL.iter().copied().filter(is_chosen).collect();
        let holds =
            |candidate: &Capture| values("// keeps: ").all(|it| text(candidate).contains(it));
        let start = program(&source.concat());
        for jobs in [1, 3] {
            let (result, _) = reduce(&start, Settings { passes: &passes, jobs }, holds);
            if text(&result) != expected {
                failures.push(format!(
                    "--- {} with {jobs} jobs gives\n{}",
                    path.display(),
                    text(&result)
                ));
                break;
            } else if jobs == 1
                && let Err(log) = check_with_clang(&result)
                && check_with_clang(&start).is_ok()
            {
                failures.push(format!("--- {}\n{log}", path.display()));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn from_package(unit: &clsan_judge::Unit, source: Vec<u8>) -> Capture {
    let directives = unit.options.directives.join("\n");
    let folders: Vec<_> =
        unit.options.include_folders.iter().map(|it| format!("-I {it}")).collect();
    let mut own = Unit::new("", folders.join(" "));
    let source = [directives.as_bytes(), b"\n", &source].concat();
    own.set_source_file(&unit.name, source.into(), Path::new(""));
    unlaunched(vec![own], None, 64)
}

/// The count of tests is what a reduction on a real driver takes its time from.
#[test]
fn real_kernels_shrink_to_a_few_valid_lines_in_few_tests() {
    let (mut random, mut reduced) = (Random(8), 0);
    let mut units: Vec<_> = (PIGLIT.files)()
        .iter()
        .filter(|it| it.to_string_lossy().contains("/execute/"))
        .step_by(8)
        .map(|it| (PIGLIT.unit)(it))
        .collect();
    units.push((HASHCAT.unit)(
        &clsan_judge::packages::hashcat_folder().join("m00100_a3-optimized.cl"),
    ));
    for unit in units {
        let Some(source) = planted::plant(&unit.source, random.below(100)) else { continue };
        // Some are for one vendor's compiler alone.
        if unit.check_with_clang().is_err() {
            continue;
        }
        let (result, tests) =
            reduce(&from_package(&unit, source), ALL, |it| text(it).contains(planted::CONSTRUCT));
        assert!(
            line_count(&result) <= 4 && tests <= 300,
            "{}: {tests} tests, and\n{}",
            unit.name,
            text(&result)
        );
        check_with_clang(&result).unwrap_or_else(|log| panic!("{}: {log}", unit.name));
        reduced += 1;
    }
    assert!(reduced >= 8, "only {reduced} kernels had a place for the construct");
}

#[test]
fn a_verdict_that_comes_after_the_stop_does_not_count() {
    let start = program("int f(void) { return 1; }\nint g(void) { return 2; }\n");
    let condition =
        Condition { holds: |_: &Capture| true, tests: AtomicUsize::new(0), most_tests: 1 };
    let result = clsan_reduce::reduce(start, ALL, &condition).unwrap();
    assert_eq!(text(&result), "int f(void) {\n    return 1;\n}\nint g(void) {\n    return 2;\n}\n");
}

/// `k` is launched with buffers of counting bytes, and values that count too.
fn launch(source: &str, range: Range, buffer_bytes: usize) -> Capture {
    let mut capture = Capture { kernel: "k".into(), range, ..program(source) };
    let (tree, kernel) = capture.parse().unwrap();
    let counting = |size: usize| (1..=size).map(|it| it as u8).collect::<Vec<_>>();
    for mut argument in Argument::declared_by(&tree, kernel) {
        argument.value = if argument.type_name.ends_with('*') {
            capture.memory.push(Memory::buffer(counting(buffer_bytes)));
            let (memory, size) = (capture.memory.len() - 1, buffer_bytes as u64);
            Value::Buffer { memory, offset: 0, size, access: Access::ReadWrite }
        } else {
            Value::Bytes { bytes: counting(argument.layout.as_ref().unwrap().size() as usize) }
        };
        capture.arguments.push(argument);
    }
    capture
}

fn line(global: u64) -> Range {
    Range { offset: None, global: vec![global], local: None }
}

#[test]
fn arguments_follow_their_parameters_and_fields() {
    let source = "typedef struct { char a; int b; short c, d; } S;
        kernel void k(global int *unused, global S *items, int n, S s) { items[1].d = s.b; }";
    let settings = Settings { passes: &[Pass::Parameters, Pass::Fields], jobs: 1 };
    let (result, _) = reduce(&launch(source, line(1), 24), settings, |_| true);
    let names: Vec<_> = result.arguments.iter().map(|it| &it.name).collect();
    assert_eq!(names, ["items", "s"]);
    assert_eq!(result.arguments[1].value, Value::Bytes { bytes: vec![5, 6, 7, 8, 11, 12, 0, 0] });
    assert_eq!(result.memory.len(), 1);
    assert_eq!(*result.memory[0].before, [5, 6, 7, 8, 11, 12, 0, 0, 17, 18, 19, 20, 23, 24, 0, 0]);
}

#[test]
fn the_range_closes_in_on_one_work_item_and_the_buffer_on_one_byte() {
    let range = Range { offset: None, global: vec![1024, 48, 1], local: Some(vec![16, 4, 1]) };
    let start = launch("kernel void k(global uchar *in, int n) {}", range, 4000);
    let holds = |candidate: &Capture| {
        let (first, sizes) = (candidate.range.first_id(), candidate.range.sizes());
        (first[0]..first[0] + sizes[0]).contains(&1008)
            && candidate.memory[0].before.get(20) == Some(&21)
    };
    let (result, _) =
        reduce(&start, Settings { passes: &[Pass::Range, Pass::Buffers], jobs: 2 }, holds);
    assert_eq!(
        result.range,
        Range { offset: Some(vec![1008]), global: vec![1], local: Some(vec![1]) }
    );
    let bytes = &*result.memory[0].before;
    assert!(bytes.len() <= 42 && bytes.iter().filter(|&&it| it != 0).count() <= 3, "{bytes:?}");
    assert_eq!(result.arguments[1].value, Value::Bytes { bytes: vec![0; 4] });
}

#[test]
fn no_candidate_for_a_launch_divides_by_zero_or_loops_for_ever() {
    let source = "int f(int x) { if (x) return 1; else return 2; }
        kernel void k(global int *out, int n) { int i = 0; while (i < n) { out[i] = f(i) / n; i++; } }";
    reduce(&launch(source, line(1), 64), ALL, |candidate| {
        let text = text(candidate);
        assert!(!text.contains("/ 0"), "{text}");
        assert!(!text.contains("while (i < n)") || text.contains("i++"), "{text}");
        assert!(!text.contains("if (x)") || text.matches("return").count() != 1, "{text}");
        text.contains("while (i < n)") && text.contains("if (x)") && text.contains('/')
    });
}

#[test]
fn a_jump_that_is_never_taken_is_no_way_out_of_a_loop() {
    let source = "kernel void k(global int *out) { for (;;) if (out[0]++) return; }";
    let has_both =
        |candidate: &Capture| ["for", "if", "return"].iter().all(|it| text(candidate).contains(it));
    let reduced = text(&reduce(&launch(source, line(1), 4), ALL, has_both).0);
    assert!(!reduced.contains("if (0)"), "{reduced}");
}

#[test]
fn linked_units_are_reduced_together() {
    let sources = [
        "int twice(int x, int unused) { return x << 1; }\nint other(void) { return 3; }\n",
        "int twice(int, int);\nkernel void k(global int *out) { out[0] = twice(out[1], 5); }\n",
    ];
    let start = unlaunched(
        sources.map(|it| Unit::new(it, "-cl-mad-enable -w")).into(),
        Some(String::new()),
        64,
    );
    let passes = &[Pass::Declarations, Pass::Parameters, Pass::Options];
    let (result, _) = reduce(&start, Settings { passes, jobs: 1 }, |it| {
        text(it).contains("= twice(") && it.units[1].options.contains("-w")
    });
    assert_eq!(
        text(&result),
        "int twice(int x) {\n    return x << 1;\n}\nint twice(int);\n\
         kernel void k(global int *out) {\n    out[0] = twice(out[1]);\n}\n"
    );
    assert_eq!([&result.units[0].options, &result.units[1].options], ["", "-w"]);
}
