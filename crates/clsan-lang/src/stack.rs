//! The passes recurse over the tree, and the caller's stack may be small.

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = 512 << 20;

/// Runs `job` on a thread whose stack holds the deepest tree that the front end accepts.
/// Fails if the thread cannot start or the job panics.
pub fn with_large_stack<T: Send>(job: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("clsan".into()).stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, job)?.join().map_err(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            std::io::Error::other(format!("internal error: {message}"))
        })
    })
}
