//! What is captured, and what the application notices of it.

use std::fs;
use std::path::Path;

use clsan_capture::{Capture, DEFAULT_LIMIT, Header, Packing};

use super::{captured, captures_in, replay};
use crate::support::host::Host;
use crate::support::sandbox::{CLSAN, Sandbox};

const MATCHES: &str = "the results match the recording";

fn launches_in(sandbox: &Sandbox, folder: &str) -> Vec<u64> {
    let open = |path: &_| Capture::open(path, DEFAULT_LIMIT).unwrap().origin.unwrap().launch;
    captures_in(sandbox, folder).iter().map(|path| open(path)).collect()
}

#[test]
fn every_kind_of_argument_replays_and_opens_in_numpy() {
    let host = Host::new("replayed");
    host.check_with(&["--capture", "captures"], "every_kind").finds(&[]).prints("439\n");
    replay(&host.sandbox, &["captures", "--ulps", "0"], 0).says(MATCHES);

    let script = "import numpy, sys; c = numpy.load(sys.argv[1]); print(
        c['out.after']['factor'].tolist(), c['out.after']['bias'].tolist(), c['low.before'][:2].tolist(),
        c['picture.before'].tolist(), c['canvas.after'][1, 3].tolist(), c['own.after'][:, 2].tolist())";
    let file = &captures_in(&host.sandbox, "captures")[0];
    assert_eq!(
        host.sandbox.output_of("/usr/bin/python3", &["-c", script, file.to_str().unwrap()]),
        "[441, 439, 449, 447] [10.5, 11.5, 12.5, 13.5] [128, 129] \
         [[0.0, 1.0, 2.0, 3.0], [10.0, 11.0, 12.0, 13.0]] [3, 2, 3, 3] [0.0, 1.0, 2.0, 3.0]\n"
    );
}

#[test]
fn the_sample_of_version_1_replays() {
    let sample =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../clsan-capture/tests/version-1.clcap");
    replay(&Sandbox::with_shared_cache(), &[sample.to_str().unwrap()], 0).says(MATCHES);
}

#[test]
fn linked_units_keep_all_their_headers() {
    let Host { sandbox, .. } = captured("linked");
    let far = sandbox.path().canonicalize().unwrap().join("far.h");
    replay(&sandbox, &["captures", "--build-options", "-DVENDOR"], 1)
        .says(&format!("`out-of-bounds` at {}:1: read of 4 bytes", far.display()))
        .says("first `out[0]` is 1000, not 0");
}

#[test]
fn filters_choose_launches_even_without_checks() {
    let host = Host::new("replayed");
    host.check_with(&["--capture", "b", "--checks", "leak", "--launch-skip", "1"], "structs");
    assert_eq!(launches_in(&host.sandbox, "b"), [2]);
    host.check_with(&["--capture", "c", "--kernel", "sc*"], "structs").counts(1, 1, 1);
    assert_eq!(launches_in(&host.sandbox, "c"), [1]);
}

#[test]
fn on_error_only_the_first_launch_of_each_finding_is_saved() {
    let host = Host::new("replayed");
    host.check_with(&["--capture-on-error"], "faults")
        .mentions("2 launches were captured in clsan-captures.");
    assert_eq!(launches_in(&host.sandbox, "clsan-captures"), [2, 4]);
    fs::remove_file(host.sandbox.path().join("shift.cl")).unwrap();
    let run = replay(&host.sandbox, &["clsan-captures"], 1);
    run.says("--> shift.cl:3:5")
        .says("`out` holds 3 ints")
        .says("--> shift.cl:2:39")
        .says("0 of 2 captures passed");
    assert!(!run.stderr.contains("result-mismatch") && !run.stderr.contains("host stack"), "{run}");
}

#[test]
fn unwritten_memory_stays_so_for_the_uninit_check() {
    let host = Host::new("replayed");
    host.check_with(&["--capture", "captures", "--checks", "uninit"], "half_written").exits_with(1);
    replay(&host.sandbox, &["captures", "--checks", "uninit"], 1)
        .says("index 2 of `a` was never set");
}

#[test]
fn a_launch_that_waits_for_the_host_is_named_and_not_waited_for() {
    let host = Host::new("replayed");
    host.check_with(&["--capture", "captures", "--checks", "bounds"], "gated")
        .finds(&[])
        .prints("1\n")
        .mentions("a launch of `fill` was not captured: it may be waiting for a user event.")
        .mentions("1 launch was captured in captures; 1 could not be.");
    assert_eq!(launches_in(&host.sandbox, "captures"), [2]);
}

#[test]
fn a_launch_that_ends_the_process_is_captured_without_outputs() {
    let mut host = Host::new("replayed").with_driver_fault("launch-crashes");
    host.sandbox.set("DRIVER_TRIGGER", "scaled");
    host.check_with(&["--capture", "captures"], "structs")
        .exits_with(134)
        .mentions("1 launch was captured");
    let capture = Capture::open(&captures_in(&host.sandbox, "captures")[0], DEFAULT_LIMIT).unwrap();
    assert_eq!((capture.outputs(), capture.memory[0].before.len()), (None, 16));
    let run = replay(&host.sandbox, &["captures", "--opt-disable"], 1);
    run.says("error[launch-failed]: on device 1, the launch crashed (SIGABRT)")
        .says("suspect the driver");
    assert!(run.rows()[2].contains("-cl-opt-disable  ran"), "{run}");
}

#[test]
fn large_memory_is_captured_up_to_the_limit_and_a_full_disk_costs_only_captures() {
    let (host, printed) = (Host::new("replayed"), "3\n10485759\n3\n");
    let sandbox = &host.sandbox;
    host.check_with(&["--capture", "limited", "--capture-limit", "39M"], "large")
        .prints(printed)
        .mentions("its memory takes 41943040 bytes, and --capture-limit is 40894464.");
    assert_eq!(launches_in(sandbox, "limited"), [1, 3]);

    let script = format!("ulimit -f 20000; exec '{}' large", host.program.display());
    sandbox
        .check(&["--capture", "full"], "sh".as_ref(), &["-c", &script])
        .finds(&[])
        .prints(printed)
        .mentions("a capture cannot be written: File too large")
        .mentions("1 launch was captured in full, and then no more could be written.");
    assert_eq!(fs::read_dir(sandbox.path().join("full")).unwrap().count(), 1);

    // `script` gives it a terminal, which the progress bar needs.
    let command = format!(
        "stty cols 100; TERM=xterm '{CLSAN}' run --capture whole --launch-skip 1 --launch-count 1 '{}' large",
        host.program.display()
    );
    let screen =
        sandbox.output_of("script", &["--quiet", "--return", "--command", &command, "/dev/null"]);
    assert!(
        screen.contains("clsan: capturing fill") && screen.contains("of 40.00 MiB"),
        "{screen}"
    );
    replay(sandbox, &["whole", "--no-checks"], 0).says(MATCHES);
    replay(sandbox, &["whole", "--capture-limit", "1M"], 2).says("its memory takes 41943040 bytes");
}

#[test]
fn bad_files_and_paths_are_refused_and_nothing_is_written() {
    let host = captured("structs");
    let sandbox = &host.sandbox;
    let good = &captures_in(sandbox, "captures")[0];
    let (bytes, name) = (fs::read(good).unwrap(), good.to_str().unwrap());
    sandbox.write("cut.clcap", &bytes[..bytes.len() / 2]);
    fs::create_dir(sandbox.path().join("empty")).unwrap();
    for (arguments, cause) in [
        (&["cut.clcap"][..], "cannot read cut.clcap: it is truncated or corrupt"),
        (&["structs.cl"], "cannot read structs.cl: it is not a capture"),
        (&["gone.clcap"], "cannot read gone.clcap: No such file"),
        (&["empty"], "empty holds no .clcap or .sim file"),
        (&["captures", "--junit", name], "--junit will not overwrite the input"),
        (&[name, "--source", "structs.cl", "--html", "structs.cl"], "will not overwrite the input"),
        (&[name, "--source", "gone.cl"], "with gone.cl: No such file"),
        (&[name, "--device", "abacus"], "no device matches `--device abacus`"),
        (&[name, "--trace", "4"], "has no work-item"),
        (&[name, "--rtol=-1"], "not negative"),
    ] {
        replay(sandbox, &[arguments, &["--json", "report.json"]].concat(), 2).says(cause);
        assert!(!sandbox.path().join("report.json").exists(), "{arguments:?}");
    }
    assert_eq!(fs::read(good).unwrap(), bytes);

    // One path cannot be both a file and a folder, and that is not the driver's fault.
    let mut capture = Capture::open(good, DEFAULT_LIMIT).unwrap();
    let header = |path: &str| Header { path: path.into(), text: "".into() };
    capture.units[0].headers = vec![header("a"), header("a/b.h")];
    let file = fs::File::create(sandbox.path().join("clash.clcap")).unwrap();
    capture.write(&file, Packing::Stored, &mut |_| ()).unwrap();
    replay(sandbox, &["clash.clcap"], 2).says("the headers cannot be laid out");

    let run = replay(sandbox, &["cut.clcap", name, "--no-checks"], 2);
    run.says("cannot read cut.clcap").says("1 of 2 captures passed");
    assert_eq!(run.rows()[1], "cut.clcap  unreadable");
    let run = sandbox.run(CLSAN, &["run", "--capture", "cut.clcap", "echo", "ran"]);
    assert_eq!((run.says("cannot write to cut.clcap").status, &*run.stdout), (2, ""));
}
