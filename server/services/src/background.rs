//! Starts and stops the background workers of a command or a server.

use std::future::Future;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::mail::{Mailer, queue};
use crate::{Services, embeddings};

/// The running workers. Each can be cancelled at any await point, which is equivalent to a crash.
pub struct WorkerSet(JoinSet<()>);

/// Coalesces the saves after a burst of approvals. After a crash, unsaved training is repeated from
/// the change log.
const SAVE_DELAY: Duration = Duration::from_secs(5);
pub(crate) const RETRY_DELAY: Duration = Duration::from_secs(10);
const REMINDER_INTERVAL: Duration = Duration::from_secs(60);
const REPLICATION_POLL_INTERVAL: Duration = Duration::from_millis(200);
const CRAWL_POLL_INTERVAL: Duration = Duration::from_secs(3);
const LISTING_CACHE_SAVE_INTERVAL: Duration = Duration::from_secs(3600);
const SEARCH_LOG_SAVE_INTERVAL: Duration = Duration::from_secs(60);
const CLEANUP_INTERVAL: Duration = Duration::from_secs(3600);
const PURGE_POLL_INTERVAL: Duration = Duration::from_secs(5);
/// Limits how often visitors can cause a compaction. With the poll interval, it is under a minute.
const PURGE_COOLDOWN: Duration = Duration::from_secs(50);

impl Services {
    /// Starts the workers that every command needs, so that an import is indexed incrementally.
    pub fn start_indexing_workers(self: &Arc<Self>) -> WorkerSet {
        let mut workers = WorkerSet(JoinSet::new());
        workers.spawn_worker(self, "search indexing", async |services| {
            services.search.catch_up().await?;
            wait_for_signal(&services.directory.state.signals.search).await
        });
        workers.spawn_worker(self, "email address purge", async |services| {
            tokio::time::sleep(PURGE_POLL_INTERVAL).await;
            if services.maintenance.purge_erased_addresses().await? {
                tokio::time::sleep(PURGE_COOLDOWN).await;
            }
            Ok(())
        });
        workers
    }

    /// Starts the additional workers of a server.
    pub fn start_workers(self: &Arc<Self>, workers: &mut WorkerSet, mailer: Option<Mailer>) {
        workers.spawn_worker(self, "embedding", async |services| {
            services.embeddings.catch_up().await?;
            let notified = services.directory.state.signals.embedding.notified();
            let _ = tokio::time::timeout(embeddings::RETRY_DELAY, notified).await;
            Ok(())
        });
        workers.spawn_worker(self, "training", async |services| {
            services.training.catch_up().await?;
            services.training.warm_up().await?;
            wait_for_signal(&services.directory.state.signals.training).await
        });
        workers.spawn_worker(self, "model saving", async |services| {
            tokio::time::sleep(SAVE_DELAY).await;
            services.training.save().await
        });
        workers.spawn_worker(self, "reclassification", async |services| {
            services.training.reclassify_pages().await?;
            wait_for_signal(&services.directory.state.signals.reclassification).await
        });
        workers.spawn_worker(self, "listing cache saving", async |services| {
            services.directory.listing_cache.save_file(false).await?;
            let notified = services.directory.state.signals.listing_cache.notified();
            let _ = tokio::time::timeout(LISTING_CACHE_SAVE_INTERVAL, notified).await;
            Ok(())
        });
        workers.spawn_worker(self, "search log saving", async |services| {
            tokio::time::sleep(SEARCH_LOG_SAVE_INTERVAL).await;
            Ok(services.search_log.save().await?)
        });
        workers.spawn_worker(self, "feed polling", async |services| {
            Ok(services.news.poll_due_feeds().await?)
        });
        workers.spawn_worker(self, "crawl scheduling", async |services| {
            services.crawl.schedule_tasks().await?;
            tokio::time::sleep(CRAWL_POLL_INTERVAL).await;
            Ok(())
        });
        if self.directory.store().is_shared() {
            workers.spawn_worker(self, "replication polling", async |services| {
                tokio::time::sleep(REPLICATION_POLL_INTERVAL).await;
                Ok(services.directory.replication.synchronize().await?)
            });
            workers.spawn_worker(self, "replicated state reload", async |services| {
                wait_for_signal(&services.directory.state.signals.replication).await?;
                services.embeddings.reload_config().await?;
                Ok(services.news.lock_item_cache().await.map(drop)?)
            });
        }
        workers.spawn_worker(self, "expired record cleanup", async |services| {
            services.news.expire_items().await?;
            services.directory.auth.delete_expired_records().await?;
            tokio::time::sleep(CLEANUP_INTERVAL).await;
            Ok(())
        });
        if let Some(mailer) = mailer.map(Arc::new) {
            workers.spawn_worker(self, "reminder scheduling", async |services| {
                services.directory.auth.queue_reminders().await?;
                let reminder_period = Duration::from_secs(
                    services.directory.settings().reminder_seconds.get().into(),
                );
                tokio::time::sleep(reminder_period.min(REMINDER_INTERVAL)).await;
                Ok(())
            });
            workers.spawn_worker(self, "mail delivery", move |services| {
                let mailer = mailer.clone();
                async move { queue::deliver_next(&services.directory, &mailer).await }
            });
        }
    }

    pub async fn close(&self, mut workers: WorkerSet) -> Result<()> {
        workers.0.shutdown().await;
        self.crawl.suspend_tasks().await;
        if let Err(error) = self.search_log.save().await {
            tracing::warn!("cannot save the counts of searches that found nothing: {error:#}");
        }
        let saved = self.training.save().await;
        let indexed = self.search.close().await;
        let purged = self.maintenance.purge_erased_addresses().await.map(drop);
        self.directory.close().await;
        saved.and(indexed).and(purged)
    }
}

async fn wait_for_signal(signal: &Notify) -> Result<()> {
    signal.notified().await;
    Ok(())
}

impl WorkerSet {
    fn spawn_worker<F>(
        &mut self,
        services: &Arc<Services>,
        name: &'static str,
        iteration: impl Fn(Arc<Services>) -> F + Send + 'static,
    ) where
        F: Future<Output = Result<()>> + Send,
    {
        let services = services.clone();
        self.0.spawn(async move {
            let worker_services = services.clone();
            let run_iteration = move || iteration(worker_services.clone());
            let is_read_only = || services.directory.state.is_read_only();
            services.supervisor.run_worker(name, run_iteration, is_read_only).await;
        });
    }
}
