//! Ends the program with all that it started. A shell or a test runner would not pass a signal on,
//! and the process group is shared with whoever started clsan.

use std::time::{Duration, Instant};
use std::{fs, thread};

use super::process::{is_running, status_field};

/// For a program to clean up in.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

/// Those of clsan that are running, parents before their children.
pub fn descendants() -> Vec<u32> {
    descendants_of(vec![std::process::id()]).split_off(1)
}

pub fn end(mut processes: Vec<u32>) {
    signal(&processes, libc::SIGTERM);
    let deadline = Instant::now() + GRACE;
    while !processes.is_empty() && Instant::now() < deadline {
        thread::sleep(POLL);
        processes.retain(|&pid| is_running(pid));
    }
    signal(&descendants_of(processes), libc::SIGKILL);
}

/// `family` is the start of the result.
fn descendants_of(mut family: Vec<u32>) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut others: Vec<_> = pids.filter_map(|pid| Some((pid, parent(pid)?))).collect();
    others.retain(|(pid, _)| !family.contains(pid));
    let mut next = 0;
    while let Some(&member) = family.get(next) {
        let children = others.extract_if(.., |&mut (_, parent)| parent == member);
        family.extend(children.map(|(pid, _)| pid).filter(|&pid| is_running(pid)));
        next += 1;
    }
    family
}

fn parent(pid: u32) -> Option<u32> {
    status_field(pid, "PPid:")?.parse().ok()
}

fn signal(processes: &[u32], signal: libc::c_int) {
    for &pid in processes {
        // SAFETY: a plain system call.
        unsafe { libc::kill(pid as libc::pid_t, signal) };
    }
}
