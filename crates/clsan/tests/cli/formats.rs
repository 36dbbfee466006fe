//! SARIF, JUnit and JSON, as other people's validators and parsers see them.

use std::fs;

use clsan_report::{Finding, Kind, Location, Mode, Severity};
use serde_json::{Value, json};

use crate::merging::FIRST_RELEASE;
use crate::reports::stats;
use crate::samples::{MARKUP, complete_overflow, frame, note, overflow_in, overflow_saying, race};
use crate::sandbox::{Running, Sandbox, project_path};

pub const SARIF_SCHEMA: &str = "target/test-tools/sarif-schema.json";
pub const OUR_SCHEMA: &str = "docs/report.schema.json";

pub fn validate(document: &Value, schema: &str) -> Result<(), String> {
    let path = project_path(schema).canonicalize().expect("no schema: run `cargo xtask setup`");
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.enable_format_assertions();
    let schema = compiler.compile(path.to_str().unwrap(), &mut schemas).unwrap();
    schemas.validate(document, schema).map_err(|error| format!("{error:#}"))
}

/// Findings of every shape, one of them suppressed, from a program that crashes.
fn run_with_everything(sandbox: &Sandbox, options: &[&str]) {
    sandbox.write("clsan.toml", "[[suppress]]\nkernel = 'known'\nreason = 'harmless'");
    let nowhere = Location { file: "<source 1a2b3c4d>".into(), line: 0, column: 0, snippet: None };
    let refused = Finding {
        stack: vec![Default::default(), frame("main", 9)],
        ..Finding::new(Kind::ApiError, Severity::Warning, "refused")
    };
    let findings = [
        complete_overflow(),
        race(),
        note(),
        refused,
        overflow_saying(MARKUP),
        overflow_in("known", "k.cl", 1),
        Finding { location: Some(nowhere), count: u64::MAX, ..note() },
    ];
    let running = findings.into_iter().fold(sandbox.start(options), Running::find);
    running.send(stats("gather", "k.cl")).finish("kill -SEGV $$").exits(139);
}

#[test]
fn sarif_satisfies_its_schema_and_github() {
    let sandbox = Sandbox::new();
    sandbox.run_finding(&["--sarif", "clean.sarif"], []).exits(0);
    assert_eq!(validate(&sandbox.json("clean.sarif"), SARIF_SCHEMA), Ok(()));

    run_with_everything(&sandbox, &["--sarif", "report.sarif"]);
    let mut log = sandbox.json("report.sarif");
    assert_eq!(validate(&log, SARIF_SCHEMA), Ok(()));
    let run = &log["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!(results.len(), 6, "all but the suppressed one");
    for result in results {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(rule["help"]["markdown"].as_str().unwrap().contains("### Mended"));
        assert!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].is_string());
    }
    assert_eq!(run["invocations"][0]["exitSignalNumber"], 11);

    log["runs"][0]["results"][0]["level"] = "fatal".into();
    assert!(validate(&log, SARIF_SCHEMA).is_err(), "the validator takes anything");
}

#[test]
fn sarif_has_the_place_the_stack_and_the_advice() {
    let sandbox = Sandbox::new();
    sandbox.run_finding(&["--sarif", "report.sarif"], [complete_overflow()]).exits(1);
    let result = &sandbox.json("report.sarif")["runs"][0]["results"][0];
    let place = json!({
        "artifactLocation": {"uri": "squares.cl", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 4, "startColumn": 9, "endColumn": 15},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!((&result["ruleId"], &result["level"]), (&"out-of-bounds".into(), &"error".into()));
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 21);
    assert_eq!(
        result["stacks"][0]["frames"][1]["location"]["message"]["text"],
        "main at main.c:52"
    );
    let text = result["message"]["text"].as_str().unwrap();
    assert!(text.starts_with("write of 4 bytes past the end of `out`\nindex 8"), "{text}");
    assert!(text.contains("help: 32 is a count"), "{text}");
}

#[test]
fn sarif_names_files_from_the_top_of_the_checkout() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    fs::create_dir(sandbox.path("build")).unwrap();
    let uris = |options: &[&str]| {
        let mut clsan = sandbox.clsan(&["run", "--sarif", "../report.sarif"]);
        let running = Running::start(clsan.args(options).current_dir(sandbox.path("build")));
        let findings = ["../my src/é.cl", "/usr/share/k.cl"].map(|file| overflow_in("k", file, 1));
        findings.into_iter().fold(running, Running::find).finish("").exits(1);
        let results = &sandbox.json("report.sarif")["runs"][0]["results"];
        [0, 1].map(|at| {
            results[at]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].clone()
        })
    };
    assert_eq!(uris(&[]), ["my%20src/%C3%A9.cl", "file:///usr/share/k.cl"]);
    assert_eq!(uris(&["--source-root", "/usr"])[1], "share/k.cl");
}

#[test]
fn json_reports_satisfy_the_published_schema() {
    let sandbox = Sandbox::new();
    run_with_everything(&sandbox, &["--stats", "--json", "run.json"]);
    fs::copy(project_path(FIRST_RELEASE), sandbox.path("old.json")).unwrap();
    sandbox.run(&["report", "--json", "merged.json", "run.json", "old.json"]).exits(1);
    for name in ["run.json", "old.json", "merged.json"] {
        assert_eq!(validate(&sandbox.json(name), OUR_SCHEMA), Ok(()), "{name}");
    }

    let mut report = sandbox.json("run.json");
    report["findings"][0]["from_a_later_release"] = true.into();
    assert_eq!(validate(&report, OUR_SCHEMA), Ok(()));
    report["findings"][0]["count"] = "many".into();
    assert!(validate(&report, OUR_SCHEMA).is_err());
}

/// Each case as "class, name: outcome, message".
fn junit_cases(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases = cases.map(|case| {
        let [class, name] = ["classname", "name"].map(|key| case.attribute(key).unwrap());
        let outcome = case.first_element_child().map_or("passed".into(), |outcome| {
            format!("{}, {}", outcome.tag_name().name(), outcome.attribute("message").unwrap())
        });
        format!("{class}, {name}: {outcome}")
    });
    cases.collect()
}

#[test]
fn junit_has_a_case_for_the_run_and_one_for_each_finding() {
    let sandbox = Sandbox::new();
    sandbox.run_finding(&["--junit", "clean.xml"], []).exits(0);
    assert_eq!(junit_cases(&sandbox.read("clean.xml")), ["clsan.runs, sh: passed"]);

    sandbox.write("clsan.toml", "[[suppress]]\nkind = 'data-race'\nreason = 'benign'");
    let mut read = Finding { message: "read".into(), ..complete_overflow() };
    read.access.as_mut().unwrap().mode = Mode::Read;
    let running = sandbox.start(&["--junit", "report.xml"]).find(read).find(complete_overflow());
    running.find(race()).find(note()).finish("exit 3").exits(3);
    let xml = sandbox.read("report.xml");
    let expected = [
        "clsan.runs, sh: error, sh exited with status 3",
        "clsan.kernels.squares, out-of-bounds at squares.cl:4:9: failure, read",
        "clsan.kernels.squares, out-of-bounds at squares.cl:4:9 (2): failure, \
         write of 4 bytes past the end of `out`",
        "clsan.host, unchecked: a binary: skipped, note: a binary",
        "clsan.kernels.reverse, data-race at squares.cl:4:14: skipped, \
         suppressed at clsan.toml:1: benign",
    ];
    assert_eq!(junit_cases(&xml), expected);
    assert!(
        xml.contains("4 |         out[i] = i * i;") && xml.contains(r#"failures="2""#),
        "{xml}"
    );
}

#[test]
fn markup_stays_text_in_junit() {
    let sandbox = Sandbox::new();
    sandbox.run_finding(&["--junit", "report.xml"], [overflow_saying(MARKUP)]).exits(1);
    let shown = MARKUP.replace(['\x1b', '\u{ffff}'], "\u{fffd}");
    let cases = junit_cases(&sandbox.read("report.xml"));
    assert!(cases.len() == 2 && cases[1].ends_with(&format!("failure, {shown}")), "{cases:#?}");
}

#[test]
fn sarif_keeps_to_githubs_limit_with_errors_first() {
    let sandbox = Sandbox::new();
    let warning = |line| Finding { severity: Severity::Warning, ..overflow_in("k", "a.cl", line) };
    let findings = (1..=25_000).map(warning).chain([overflow_in("k", "z.cl", 1)]);
    sandbox.run_finding(&["--sarif", "report.sarif", "--log-file", "log"], findings).exits(1);
    let log = sandbox.json("report.sarif");
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.len(), 25_000);
    assert!(results.iter().any(|result| result["level"] == "error"));
}

#[test]
fn a_name_that_is_not_utf8_keeps_its_bytes_in_sarif() {
    use std::os::unix::ffi::OsStrExt;
    let (sandbox, name) = (Sandbox::new(), std::ffi::OsStr::from_bytes(b"caf\xe9.cl"));
    fs::write(sandbox.folder().join(name), "kernel void k(void) { missing; }").unwrap();
    sandbox.clsan(&["check", "--sarif", "report.sarif"]).arg(name).output().unwrap();
    let place = &sandbox.json("report.sarif")["runs"][0]["results"][0]["locations"][0];
    assert_eq!(place["physicalLocation"]["artifactLocation"]["uri"], "caf%E9.cl");
}

#[test]
fn a_dash_is_standard_output() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run_finding(&["--json", "-"], [complete_overflow()]).exits(1).stdout;
    assert_eq!(validate(&serde_json::from_str(&printed).unwrap(), OUR_SCHEMA), Ok(()));
    assert!(!sandbox.path("-").exists());
    sandbox.run(&["run", "--json", "-", "--sarif", "-", "true"]).exits(2).says("both name");
}
