//! What sort of twin is wanted.

use clsan_analysis::Tracked;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Expect any arguments: buffers that forbid an access the kernel has, misaligned ones, and
    /// pointers into the middle of an allocation. That costs time, so the ordinary twin does not.
    /// [`Entry::needs_argument_checks`] tells which one a launch needs.
    pub checks_arguments: bool,
    /// Take the launch description from a buffer, since it does not fit among the arguments.
    pub has_description_buffer: bool,
    /// Take a last hidden argument: a word that is set to 1 whenever the log is written. It needs
    /// no atomics, so it can be in host memory.
    pub has_alarm: bool,
    pub tracked: Tracked,
    /// For the race check: two buffer arguments may share memory.
    pub may_alias: bool,
    /// Keep the shadows of `__local` memory in local memory, which is much faster on a GPU.
    pub has_near_shadows: bool,
    /// Arguments may share memory with a `restrict` one, so watch whether they meet there.
    pub checks_restrict: bool,
    /// The kernel is not trusted. What cannot be checked is refused, no check is left out, memory
    /// starts as zeros, and no faulty access goes ahead. It implies `checks_arguments`, and tracks nothing.
    pub is_hardened: bool,
    /// Put the group in lockstep wherever a branch leads past a barrier, even if all take it together.
    /// PoCL copies the code behind such a barrier for each way into it, and then crashes or hangs if
    /// work-items take different ways, as a check makes them do.
    pub avoids_bypasses: bool,
}
