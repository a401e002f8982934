//! Measures the request rate, so that deferrable work can wait until the server is idle.
//!
//! Such work reads the store, which runs on the threads that serve requests.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const BUSY_REQUESTS_PER_SECOND: f64 = 300.0;
const POLL_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct LoadMonitor {
    request_count: AtomicU64,
}

/// Measures the request rate since its previous sample.
pub struct LoadProbe<'a> {
    monitor: &'a LoadMonitor,
    request_count: u64,
    sampled_at: Instant,
}

impl LoadMonitor {
    pub fn count_request(&self) {
        self.request_count.fetch_add(1, Relaxed);
    }

    pub fn create_probe(&self) -> LoadProbe<'_> {
        LoadProbe {
            monitor: self,
            request_count: self.request_count.load(Relaxed),
            sampled_at: Instant::now(),
        }
    }
}

impl LoadProbe<'_> {
    pub async fn wait_until_idle(&mut self, is_urgent: impl Fn() -> bool) {
        while self.sample_is_busy() && !is_urgent() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    fn sample_is_busy(&mut self) -> bool {
        let previous = std::mem::replace(self, self.monitor.create_probe());
        (self.request_count - previous.request_count) as f64
            > BUSY_REQUESTS_PER_SECOND * (self.sampled_at - previous.sampled_at).as_secs_f64()
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn only_non_urgent_work_waits_under_load() {
        for (request_count, is_urgent, expected_ready) in
            [(0, false, true), (1 << 40, false, false), (1 << 40, true, true)]
        {
            let monitor = LoadMonitor::default();
            let mut probe = monitor.create_probe();
            monitor.request_count.store(request_count, Relaxed);
            assert_eq!(
                probe.wait_until_idle(|| is_urgent).now_or_never().is_some(),
                expected_ready
            );
        }
    }
}
