//! Supervises the background loops: restarts one that fails or panics, and reports the panics.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures::FutureExt;
use parking_lot::Mutex;

/// How long a panic counts against the health check. It exceeds the retry delay, so a loop that
/// panics in every iteration stays unhealthy.
const UNHEALTHY_PERIOD: Duration = Duration::from_secs(60);

pub struct Supervisor {
    retry_delay: Duration,
    /// Keyed by worker name.
    last_panics: Mutex<BTreeMap<&'static str, Instant>>,
}

impl Supervisor {
    pub fn new(retry_delay: Duration) -> Self {
        Self { retry_delay, last_panics: Mutex::default() }
    }

    /// Repeats `run_iteration` until it fails while `is_read_only` returns true.
    pub async fn run_worker<F: Future<Output = Result<()>>>(
        &self,
        name: &'static str,
        mut run_iteration: impl FnMut() -> F,
        is_read_only: impl Fn() -> bool,
    ) {
        loop {
            let result = catch_panic(async { run_iteration().await }).await.inspect_err(|_| {
                self.last_panics.lock().insert(name, Instant::now());
            });
            if let Err(error) = result.flatten() {
                if is_read_only() {
                    return tracing::error!("{name} has stopped: {error:#}");
                }
                tracing::error!("{name} failed and will be retried: {error:#}");
                tokio::time::sleep(self.retry_delay).await;
            }
        }
    }

    /// The workers that panicked within `UNHEALTHY_PERIOD` before `now`.
    pub fn list_unhealthy_workers(&self, now: Instant) -> Vec<&'static str> {
        let last_panics = self.last_panics.lock();
        let recent = last_panics.iter().filter(|(_, time)| now - **time < UNHEALTHY_PERIOD);
        recent.map(|(name, _)| *name).collect()
    }
}

/// Converts a panic in `future` into an error, so that the caller can record the failure.
pub async fn catch_panic<T>(future: impl Future<Output = T>) -> Result<T> {
    AssertUnwindSafe(future).catch_unwind().await.map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let message = literal.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        anyhow!("internal error: {}", message.unwrap_or("panic without a message"))
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test]
    async fn a_worker_that_panics_is_restarted_and_reported_as_unhealthy() {
        let supervisor = Supervisor::new(Duration::ZERO);
        for (name, panics) in [("failing", false), ("panicking", true)] {
            let iteration_count = Cell::new(0);
            let run_iteration = || async {
                iteration_count.update(|count| count + 1);
                assert!(!panics || iteration_count.get() > 1, "injected panic");
                Err(anyhow!("injected error"))
            };
            supervisor.run_worker(name, run_iteration, || iteration_count.get() == 3).await;
            assert_eq!(iteration_count.get(), 3);
        }
        let now = Instant::now();
        assert_eq!(supervisor.list_unhealthy_workers(now), ["panicking"]);
        assert_eq!(supervisor.list_unhealthy_workers(now + UNHEALTHY_PERIOD), [""; 0]);
    }
}
