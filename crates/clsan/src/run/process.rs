//! Runs the application as if clsan did not stand between it and whoever started it.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::{fs, io, mem, ptr};

use anyhow::{Context, Result};
use clsan_report::Ending;
use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use libc::{c_int, pid_t};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::{Cause, Origin};

const FORWARDED: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
/// Signals that tell a program to stop, as opposed to those that a crash raises.
const INTERRUPTIONS: [c_int; 5] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGKILL];

pub struct Outcome {
    pub pid: u32,
    pub ending: Ending,
    /// Someone told the program to stop, so its end says nothing about what it was doing.
    pub was_interrupted: bool,
}

/// Waits for the application and passes signals on to it. They stay caught afterwards, so that a
/// late one does not cost the report.
pub fn run(mut command: Command) -> Result<Outcome> {
    // Catching an ignored signal would undo `nohup` for the application.
    let caught = FORWARDED.into_iter().filter(|&signal| !is_ignored(signal)).chain([SIGCHLD]);
    let mut signals = SignalsInfo::<WithOrigin>::new(caught).context("cannot catch signals")?;
    unblock(SIGCHLD);
    // SAFETY: the hook makes one system call and does not allocate.
    unsafe { command.pre_exec(die_with_parent) };
    let program = command.get_program().to_owned();
    let mut child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
    let pid = child.id() as pid_t;

    let mut was_interrupted = false;
    let status = loop {
        if let Some(status) = child.try_wait().context("cannot wait for the program")? {
            break status;
        }
        for origin in signals.wait().filter(|origin| origin.signal != SIGCHLD) {
            was_interrupted |= INTERRUPTIONS.contains(&origin.signal);
            if needs_forwarding(&origin, pid) {
                // SAFETY: a plain system call. The child has not been reaped, so the id is its own.
                unsafe { libc::kill(pid, origin.signal) };
            }
        }
    };
    let ending = match status.signal() {
        Some(signal) => Ending::Signalled(signal),
        None => Ending::Exited(status.code().context("the program has no exit status")?),
    };
    // A shell that wraps the application reports a signal as 128 + n.
    was_interrupted |= INTERRUPTIONS.iter().any(|&signal| {
        ending == Ending::Signalled(signal) || ending == Ending::Exited(128 + signal)
    });
    Ok(Outcome { pid: child.id(), ending, was_interrupted })
}

/// False also for a process that has died and not been reaped, as is usual in containers.
pub fn is_running(pid: u32) -> bool {
    status_field(pid, "State:").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

/// What follows `name` in the kernel's account of a process.
pub fn status_field(pid: u32, name: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    Some(status.lines().find_map(|line| line.strip_prefix(name))?.trim().to_owned())
}

fn needs_forwarding(origin: &Origin, child: pid_t) -> bool {
    // SAFETY: these calls only read ids.
    let (shares_group, leads_session) =
        unsafe { (libc::getpgid(child) == libc::getpgrp(), libc::getsid(0) == libc::getpid()) };
    // A terminal signals its whole foreground group, but reports a hang-up to the leader alone.
    let went_to_group = origin.cause == Cause::Kernel
        && match origin.signal {
            SIGINT | SIGQUIT => true,
            SIGHUP => !leads_session,
            _ => false,
        };
    let came_from_child = origin.process.is_some_and(|sender| sender.pid == child);
    !(came_from_child || went_to_group && shares_group)
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// A mask inherited from whoever started clsan must not hide the application's end.
fn unblock(signal: c_int) {
    // SAFETY: the set is initialised before use, and outlives the calls.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, ptr::null_mut());
    }
}

/// SIGKILL cannot be caught and passed on, so the kernel is asked to do it.
fn die_with_parent() -> io::Result<()> {
    // SAFETY: a plain system call. Where a sandbox refuses it, the application runs all the same.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, SIGKILL as libc::c_ulong) };
    Ok(())
}
