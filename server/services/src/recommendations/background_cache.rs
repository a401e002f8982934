//! Caches the result of a slow background computation, so that a request waits only briefly for it.

use std::future::Future;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, watch};

/// The pause after a computation, as a multiple of its duration. This bounds its share of the CPU.
const COOLDOWN_FACTOR: u32 = 3;

/// The version of the data that the result reflects, and the result.
type VersionedResult<T> = Option<(u64, Arc<T>)>;

/// How long to wait for a fresh result when the cache is empty, and when it has a stale one.
#[derive(Clone, Copy)]
pub struct Timeouts {
    pub when_empty: Duration,
    pub when_stale: Duration,
}

pub struct BackgroundCache<T> {
    latest: watch::Sender<VersionedResult<T>>,
    /// The highest version requested, so that one computation serves all requests made before it
    /// starts.
    requested_version: Arc<AtomicU64>,
    compute_lock: Arc<Mutex<()>>,
}

impl<T> Default for BackgroundCache<T> {
    fn default() -> Self {
        Self {
            latest: watch::Sender::new(None),
            requested_version: Arc::default(),
            compute_lock: Arc::default(),
        }
    }
}

impl<T> Clone for BackgroundCache<T> {
    fn clone(&self) -> Self {
        Self {
            latest: self.latest.clone(),
            requested_version: self.requested_version.clone(),
            compute_lock: self.compute_lock.clone(),
        }
    }
}

impl<T: Send + Sync + 'static> BackgroundCache<T> {
    /// The result, if it reflects `version` or a later one.
    pub fn get_if_fresh(&self, version: u64) -> Option<Arc<T>> {
        let latest = self.latest.borrow();
        latest.as_ref().filter(|latest| latest.0 >= version).map(|latest| latest.1.clone())
    }

    /// Spawns `compute` unless the result already reflects `min_version`, and waits for it within
    /// `timeouts`. May return a stale result, or `None` if there is none yet.
    pub async fn get(
        &self,
        min_version: u64,
        timeouts: Timeouts,
        compute: impl Future<Output = anyhow::Result<T>> + Send + 'static,
    ) -> Option<Arc<T>> {
        let is_fresh = move |latest: &VersionedResult<T>| {
            latest.as_ref().is_some_and(|(version, _)| *version >= min_version)
        };
        let cache = self.clone();
        self.requested_version.fetch_max(min_version, Relaxed);
        if !is_fresh(&self.latest.borrow()) {
            tokio::spawn(async move {
                let _guard = cache.compute_lock.lock().await;
                if is_fresh(&cache.latest.borrow()) {
                    return;
                }
                let version = cache.requested_version.load(Relaxed);
                let started = Instant::now();
                match compute.await {
                    Ok(result) => {
                        drop(cache.latest.send_replace(Some((version, Arc::new(result)))))
                    }
                    Err(error) => tracing::error!("cannot compute recommendations: {error:#}"),
                }
                tokio::time::sleep(started.elapsed() * COOLDOWN_FACTOR).await;
            });
        }
        let timeout =
            if self.latest.borrow().is_some() { timeouts.when_stale } else { timeouts.when_empty };
        let _ = tokio::time::timeout(timeout, self.latest.subscribe().wait_for(is_fresh)).await;
        self.latest.borrow().as_ref().map(|(_, result)| result.clone())
    }
}
