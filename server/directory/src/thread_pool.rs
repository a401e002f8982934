//! A thread pool for CPU-bound work, at a lower priority than the threads that serve requests.

use std::sync::LazyLock;

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Runs `task` on the pool. Rayon's parallel iterators inside `task` use the same pool.
pub async fn spawn_low_priority<T: Send + 'static>(
    task: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    static POOL: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> = LazyLock::new(|| {
        ThreadPoolBuilder::new().start_handler(|_| lower_thread_priority()).build()
    });
    let pool = POOL.as_ref()?;
    Ok(tokio::task::spawn_blocking(move || pool.install(task)).await?)
}

#[expect(unsafe_code, reason = "the standard library cannot lower a thread's priority")]
fn lower_thread_priority() {
    // On other systems `nice` applies to the whole process.
    if cfg!(target_os = "linux") {
        // SAFETY: `nice` takes an integer and accesses no memory.
        unsafe { libc::nice(10) };
    }
}

/// Drops `value` on the pool, for values so large that freeing them would delay requests.
pub fn drop_in_background(value: impl Send + 'static) {
    tokio::spawn(spawn_low_priority(move || drop(value)));
}
