//! Ends the program with all that it started. A shell or a test runner would not pass a signal on,
//! and the process group is shared with whoever started clsan.

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{fs, process, thread};

use super::process::{is_running, status_field};

/// For a program to clean up in.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

pub fn end_descendants() {
    // What a dying process has only just started must stay in view.
    // SAFETY: a plain system call.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
    signal_until_gone(libc::SIGTERM);
    signal_until_gone(libc::SIGKILL);
}

/// Gives up after [`GRACE`]: a process that is stuck in a driver may outlast even KILL.
fn signal_until_gone(signal: libc::c_int) {
    let (deadline, mut signalled) = (Instant::now() + GRACE, HashSet::new());
    while let left @ [_, ..] = &descendants()[..]
        && Instant::now() < deadline
    {
        for &pid in left.iter().filter(|&&pid| signalled.insert(pid)) {
            // SAFETY: a plain system call.
            unsafe { libc::kill(pid as libc::pid_t, signal) };
        }
        thread::sleep(POLL);
    }
}

/// Those of clsan that are running, parents before their children.
pub fn descendants() -> Vec<u32> {
    let parent = |pid| status_field(pid, "PPid:")?.parse::<u32>().ok();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut others: Vec<_> = pids.filter_map(|pid| Some((pid, parent(pid)?))).collect();
    let (mut family, mut next) = (vec![process::id()], 0);
    while let Some(&member) = family.get(next) {
        let children = others.extract_if(.., |&mut (_, parent)| parent == member);
        family.extend(children.map(|(pid, _)| pid));
        next += 1;
    }
    family.into_iter().skip(1).filter(|&pid| is_running(pid)).collect()
}
