//! Runs each `kernels/TOPIC/NAME.cl` under clsan, on the first device of the first platform.
//!
//! A case is one file. Its comments say how to launch it and what must come of that:
//!
//! ```text
//! // buffer: in int[4] iota read-only
//! // buffer: out int[4]
//! // launch: shift(in, out, 1) global=4
//! // result: out = 1 2 3 0
//! kernel void shift(global const int *in, global int *out, int by) {
//!     size_t i = get_global_id(0);
//!     out[i] = in[i + by]; // expect: out-of-bounds object=in offset=16 work-item=3,0,0
//! }
//! ```
//!
//! | Directive | Meaning |
//! |---|---|
//! | `options: TEXT` | The build options |
//! | `flags: FLAG...` | Options of `clsan run` |
//! | `needs: FEATURE...` | `generic`, `globals`, `subgroups` or `half`. On a device without, the case is listed as `compile only`, and clang compiles its twin |
//! | `except: PLATFORM, REASON` | On a platform whose name starts so, the case is listed as ignored, with the reason |
//! | `spirv: REASON` | The suite `spirv` lists the case as ignored, since compiling it changes its findings |
//! | `buffer: NAME TYPE[N] [FLAG] [iota \| = VALUE...]` | `TYPE` is `uchar`, `ushort`, `int`, `long` or `float`; `FLAG` is `read-only` or `write-only`. It holds zeros, or 0, 1, 2..., or the values over and over |
//! | `buffer: NAME TYPE[N] [FLAG] unset` | It is not written, nor printed at the end |
//! | `write: NAME FIRST COUNT`, `fill:`, `map:` | The host zeroes some elements in that way |
//! | `copy: FROM FIRST TO FIRST COUNT` | It copies some |
//! | `buffer: NAME TYPE[N] [FLAG] inside PARENT BYTE_OFFSET` | A sub-buffer |
//! | `image: NAME SHAPE SIZE [signed] [unset]` | `1d`, `2d`, `3d`, `1d-array` or `2d-array`, with a size like `4x2`. Float RGBA; every channel of texel n is n + 1. `signed` makes the channels ints. For an image, `FIRST` and `COUNT` are like `1x2` |
//! | `launch: KERNEL(ARGUMENT, ...) [global=8x2] [local=4x1] [offset=16x0]` | One work-item and one group, unless said. Launches run in order |
//! | `expect: KIND [SEVERITY] [FIELD=VALUE]...` | A finding on this line, or `at=FILE:LINE`, or nowhere with `at=-`. `;` separates several. `support/report.rs` lists the fields |
//! | `result: NAME = VALUE...` | A buffer at the end, or an image's red channel. `0*3` is `0 0 0` |
//!
//! An argument is a name, `null`, `local[BYTES]`, an int (`3`), a long (`3L`), a float (`3.0f`) or
//! `sampler[MODE]`. `MODE` is `none`, `clamp`, `edge` or `repeat`, then perhaps `+normalized` and
//! `+linear`.
//!
//! A case passes if clsan reports exactly the marked findings, checks every launch, exits with the
//! right status and leaves the given results. A case that expects no error must also leave every
//! buffer just as it does without clsan. All that must hold both with and without `--no-prove`, and
//! with `--no-drafts`. A case with no flags has no shadows under `--no-prove`.
//!
//! A few more cases are generated, and `CLSAN_ORDERINGS=100` asks for that many.
//!
//! `kernels/host.c` carries out the directives. To try a case by hand, in its folder:
//! `clsan run -- TARGET/tmp/kernel-host NAME.cl`.

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use support::case::Case;
use support::sandbox::{CLSAN, CheckedRun, Sandbox};
use support::tools::KERNEL_HOST;

/// With `CLSAN_CASES=sample`, one case in so many runs, beside those that need a newer feature.
const SAMPLE_STEP: usize = 6;
const WITHOUT_RACES: &str = "--checks=-race";

fn main() {
    let arguments = Arguments::from_args();
    let root = support::tests_folder().join("kernels");
    let features = Sandbox::new().output_of(&*KERNEL_HOST, &["--features"]);
    let is_on_pocl = features.starts_with("Portable Computing Language");
    let generated = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated-cases");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).or(path.strip_prefix(&generated));
        let name = name.unwrap().with_extension("").display().to_string();
        let mut case = Case::read(&path);
        let exception = case.exceptions.iter().find(|(platform, _)| features.starts_with(platform));
        let mut excuse = exception.map(|(_, reason)| reason.clone());
        if !features.contains("cl_khr_int64_base_atomics") {
            case.flags.push(WITHOUT_RACES.into());
            excuse = excuse.or(name.starts_with("race/").then(|| "no 64-bit atomics".into()));
        }
        if let Some(excuse) = excuse {
            Trial::test(name, move || run(&case, is_on_pocl))
                .with_kind(excuse)
                .with_ignored_flag(true)
        } else if case.needs.iter().all(|need| device_has(&features, need)) {
            let kind = if case.needs.is_empty() { "" } else { "newer feature" };
            Trial::test(name, move || run(&case, is_on_pocl)).with_kind(kind)
        } else {
            Trial::test(name, move || compile_twin(&case)).with_kind("compile only")
        }
    };
    let is_sampled = std::env::var_os("CLSAN_CASES").is_some_and(|which| which == "sample");
    // By name, so that a new case does not change which of the others run.
    let is_chosen = |trial: &Trial| {
        let sum: usize = trial.name().bytes().map(usize::from).sum();
        !is_sampled || trial.kind() == "newer feature" || sum.is_multiple_of(SAMPLE_STEP)
    };
    let all =
        support::files_under(&root, &["cl"]).into_iter().chain(generate(&generated)).map(trial);
    let trials = all.filter(is_chosen).collect();
    libtest_mimic::run(&arguments, trials).exit();
}

fn generate(folder: &Path) -> Vec<PathBuf> {
    let count = std::env::var("CLSAN_ORDERINGS").map_or(2, |count| count.parse().unwrap());
    fs::create_dir_all(folder.join("race")).unwrap();
    let write = |seed| {
        let path = folder.join(format!("race/generated-{seed}.cl"));
        fs::write(&path, support::orderings::case(seed)).unwrap();
        path
    };
    (0..count).map(write).collect()
}

fn device_has(features: &str, need: &str) -> bool {
    let feature = match need {
        "generic" => "__opencl_c_generic_address_space",
        "globals" => "__opencl_c_program_scope_global_variables",
        "subgroups" => "__opencl_c_subgroups",
        "half" => "cl_khr_fp16",
        _ => panic!("a case cannot need `{need}`"),
    };
    features.lines().any(|line| line == feature)
}

fn sandbox_for(case: &Case) -> Sandbox {
    let mut sandbox = Sandbox::with_shared_cache();
    sandbox.work_in(&case.folder);
    sandbox
}

fn run(case: &Case, is_on_pocl: bool) -> Result<(), Failed> {
    let sandbox = sandbox_for(case);
    let flags: Vec<_> = case.flags.iter().map(String::as_str).collect();
    // PoCL is slow to start its compiler, so the run that builds the most goes first.
    let without_shadows = if matches!(flags[..], [] | [WITHOUT_RACES]) {
        &["--checks=-race,-uninit"][..]
    } else {
        &flags
    };
    run_with(&[without_shadows, &["--no-prove"]].concat(), case, &sandbox)?;
    run_with(&flags, case, &sandbox)?;
    if !is_on_pocl {
        return Ok(());
    }
    // That was a draft, and the shared cache may now count the launch as settled.
    let mut sandbox = Sandbox::new();
    sandbox.work_in(&case.folder);
    run_with(&[&flags[..], &["--no-drafts"]].concat(), case, &sandbox)
}

fn run_with(options: &[&str], case: &Case, sandbox: &Sandbox) -> Result<(), Failed> {
    let CheckedRun { run, report } = sandbox.check(options, &KERNEL_HOST, &[&case.file_name]);

    let mut problems = report.differences(&case.findings);
    if report.program.exit_code != Some(0) {
        problems.push(format!("the host failed: {:?}", report.program));
    } else if run.status != i32::from(case.has_errors()) {
        problems.push(format!("wrong exit status {}", run.status));
    }
    if (report.launches.checked(), report.launches.total) != (case.launches, case.launches) {
        problems.push(format!("expected {} checked: {:?}", case.launches, report.launches));
    }
    let is_printed = |result: &&String| run.stdout.lines().any(|line| line == *result);
    let missed = case.results.iter().filter(|result| !is_printed(result));
    problems.extend(missed.map(|result| format!("expected the result {result}")));
    let plain = (!case.has_errors()).then(|| sandbox.output_of(&*KERNEL_HOST, &[&case.file_name]));
    if let Some(plain) = plain.filter(|plain| *plain != run.stdout) {
        problems.push(format!("without clsan the results differ:\n{plain}"));
    }
    if options.contains(&"--no-prove") && report.launches.proved > 0 {
        problems.push("a launch was proved".into());
    }

    match problems.is_empty() {
        true => Ok(()),
        false => {
            Err(format!("with the options {options:?}:\n{}\n{run}", problems.join("\n")).into())
        }
    }
}

fn compile_twin(case: &Case) -> Result<(), Failed> {
    let sandbox = sandbox_for(case);
    let twin = sandbox.path().join("twin.cl");
    let (twin, standard) = (twin.to_str().unwrap(), "-cl-std=CL2.0");
    sandbox.output_of(CLSAN, &["instrument", standard, &case.file_name, "-o", twin]);
    assert!(fs::read_to_string(twin)?.contains("__clsan_log"), "the twin has no checks");
    let to_ir = ["--target=spir64", "-S", "-emit-llvm", "-o", "/dev/null"];
    let language = [standard, "-Xclang", "-finclude-default-header"];
    sandbox.output_of(clsan_judge::clang_executable(), &[&to_ir[..], &language, &[twin]].concat());
    Ok(())
}
