//! Signals meant for the program reach it once, and the report is written all the same.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::FromRawFd;
use std::process::Stdio;
use std::ptr;

use serde_json::json;

use crate::sandbox::{CLSAN, Running, Sandbox, overflow};

fn send(signal: i32, pid: u32) {
    // SAFETY: a plain system call.
    assert_eq!(unsafe { libc::kill(pid as i32, signal) }, 0);
}

#[test]
fn a_signal_is_passed_on_and_the_report_survives() {
    let sandbox = Sandbox::new();
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGUSR1] {
        // The tests themselves may have been started with some signals ignored.
        let mut clsan = sandbox.command("env");
        clsan.args(["--default-signal", CLSAN, "run", "--json", "report.json"]);
        let running = Running::start(&mut clsan).find(overflow());
        send(signal, running.clsan.id());
        running.wait().exits(128 + signal).says("error[out-of-bounds]");
        let report = sandbox.json("report.json");
        assert_eq!(report["program"], json!({"exit_code": null, "signal": signal}));
        assert_eq!(report["findings"][0]["kind"], "out-of-bounds");
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let sandbox = Sandbox::new();
    let running = Running::start(sandbox.command("nohup").args([CLSAN, "run"]));
    send(libc::SIGHUP, running.clsan.id());
    running.finish("kill -HUP $$").exits(0);
}

#[test]
fn killing_clsan_kills_the_program() {
    let sandbox = Sandbox::new();
    let running = sandbox.start(&[]);
    send(libc::SIGKILL, running.clsan.id());
    // This reads the pipes to their end, which comes only when the shell is gone too.
    assert_eq!(running.wait().status, None);
}

/// The keyboard's side of a new terminal, and the program's.
fn terminal() -> [File; 2] {
    let (mut keyboard, mut program) = (0, 0);
    // SAFETY: the call fills in two new descriptors, which nothing else owns.
    unsafe {
        let opened =
            libc::openpty(&mut keyboard, &mut program, ptr::null_mut(), ptr::null(), ptr::null());
        assert_eq!(opened, 0);
        [keyboard, program].map(|descriptor| File::from_raw_fd(descriptor))
    }
}

#[test]
fn control_c_arrives_once() {
    let sandbox = Sandbox::new();
    let [mut keyboard, terminal] = terminal();
    let script =
        "trap 'echo INT' INT; trap 'exit 0' TERM; echo ready; while :; do sleep 0.05; done";
    let mut command = sandbox.command("setsid");
    command.args(["--ctty", "env", "--default-signal", CLSAN, "run", "--allow-no-opencl"]);
    command.args(["sh", "-c", script]).stdin(terminal).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut clsan = command.spawn().unwrap();
    let mut stdout = BufReader::new(clsan.stdout.take().unwrap());
    let mut printed = String::new();
    stdout.read_line(&mut printed).unwrap();

    // Two signals that are pending together become one, so clsan is held back until the shell has
    // taken the terminal's.
    send(libc::SIGSTOP, clsan.id());
    keyboard.write_all(b"\x03").unwrap();
    stdout.read_line(&mut printed).unwrap();
    send(libc::SIGCONT, clsan.id());
    send(libc::SIGTERM, clsan.id());

    stdout.read_to_string(&mut printed).unwrap();
    assert!(clsan.wait().unwrap().success());
    assert_eq!(printed, "ready\nINT\n");
}
