//! Gives PoCL's threads the stack that twins need.
//!
//! PoCL keeps the private memory of up to 4,096 work-items on one thread's stack, and a twin has
//! more of it than its original. Those threads may start before the layer is loaded, so the size can
//! only be set from outside, through the limit that glibc takes it from.

use std::os::unix::process::CommandExt;
use std::process::Command;

use clsan_cl::drivers;
use libc::{RLIM_INFINITY, RLIMIT_AS, RLIMIT_STACK, rlimit};

/// Only the pages that are used take memory.
const BYTES: libc::rlim_t = 64 << 20;

pub fn enlarge(command: &mut Command) {
    let is_pocl =
        |driver: &drivers::Registration| driver.library.to_string_lossy().contains("pocl");
    let [mut stack, mut addresses] = [rlimit { rlim_cur: RLIM_INFINITY, rlim_max: 0 }; 2];
    // SAFETY: plain system calls, which write only the limits.
    unsafe {
        libc::getrlimit(RLIMIT_STACK, &raw mut stack);
        libc::getrlimit(RLIMIT_AS, &raw mut addresses);
    }
    // Where addresses are rationed, the program might run out of them.
    if stack.rlim_cur < BYTES
        && addresses.rlim_cur == RLIM_INFINITY
        && drivers::registrations().iter().any(is_pocl)
    {
        stack.rlim_cur = BYTES.min(stack.rlim_max);
        let raise = move || {
            // SAFETY: a plain system call. Where it is refused, the layer keeps to the old limit.
            unsafe { libc::setrlimit(RLIMIT_STACK, &raw const stack) };
            Ok(())
        };
        // SAFETY: the hook makes one system call and does not allocate.
        unsafe { command.pre_exec(raise) };
    }
}
