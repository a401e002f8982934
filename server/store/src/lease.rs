//! Mutual exclusion among the servers that share a store. A crashed server's lease expires.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Error, Store};

const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
const MAX_BACKOFF_MS: u64 = 40;

/// A lease that is renewed until this value is dropped.
pub struct Lease {
    cancellation: CancellationToken,
    _release_on_drop: DropGuard,
}

impl Lease {
    /// A token that is cancelled when the lease is lost to another server, or dropped.
    pub fn cancellation_token(&self) -> CancellationToken {
        self.cancellation.child_token()
    }
}

impl Store {
    /// Returns `None` if the lease `name` is held. Always succeeds on a store that is not shared.
    pub async fn try_acquire_lease(self: &Arc<Self>, name: &str) -> Result<Option<Lease>, Error> {
        let cancellation = CancellationToken::new();
        let lease = Lease {
            cancellation: cancellation.clone(),
            _release_on_drop: cancellation.clone().drop_guard(),
        };
        if self.is_shared() {
            let name = name.to_owned();
            let holder = fastrand::i64(..);
            let store = self.clone();
            let (sender, receiver) = oneshot::channel();
            // A separate task releases the lease even if this future is dropped during acquisition.
            self.lease_tasks.spawn(async move {
                let result = store.backend.acquire_lease(&name, holder).await;
                let is_acquired = matches!(result, Ok(true));
                let _ = sender.send(result);
                if is_acquired {
                    store.renew_until_cancelled(&name, holder, cancellation).await;
                }
            });
            if !receiver.await.map_err(|_| Error::Closed)?? {
                return Ok(None);
            }
        }
        Ok(Some(lease))
    }

    /// Waits until the lease `name` is acquired, with randomized exponential backoff.
    pub async fn acquire_lease(self: &Arc<Self>, name: &str) -> Result<Lease, Error> {
        let mut backoff_ms = 2;
        loop {
            if let Some(lease) = self.try_acquire_lease(name).await? {
                return Ok(lease);
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(1..=backoff_ms))).await;
            backoff_ms = MAX_BACKOFF_MS.min(backoff_ms * 2);
        }
    }

    async fn renew_until_cancelled(
        &self,
        name: &str,
        holder: i64,
        cancellation: CancellationToken,
    ) {
        while cancellation.run_until_cancelled(tokio::time::sleep(RENEWAL_INTERVAL)).await.is_some()
        {
            if matches!(self.backend.renew_lease(name, holder).await, Ok(false)) {
                cancellation.cancel();
            }
        }
        // If the release fails, the lease expires.
        let _ = self.backend.release_lease(name, holder).await;
    }
}
