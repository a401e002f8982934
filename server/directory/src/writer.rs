//! Serializes writes, within this process and among the servers that share a store.

use std::sync::Arc;

use hamcod_core::{
    AuditAnswer, Category, CategoryId, Change, FeedItem, PageId, Suggestion, SuggestionId, Tree,
};
use hamcod_store::{Lease, Transaction};
use tokio::sync::OwnedMutexGuard;

use crate::error::{Error, Result};
use crate::replication::{RETAINED_EVENT_COUNT, Replication};
use crate::state::{DirectoryState, ReplicationEvent, WriterState};

/// Exclusive write lock. On acquisition, all remote changes have been applied.
pub(crate) struct WriteGuard {
    _lease: Lease,
    pub writer: OwnedMutexGuard<WriterState>,
}

/// Serializes all writes to the store.
pub struct StoreWriter {
    state: Arc<DirectoryState>,
    replication: Arc<Replication>,
}

impl StoreWriter {
    pub(crate) fn new(state: Arc<DirectoryState>, replication: Arc<Replication>) -> Self {
        Self { state, replication }
    }

    pub(crate) async fn lock(&self) -> Result<WriteGuard> {
        let mut writer = self.state.writer.clone().lock_owned().await;
        if let Some(failure) = &writer.failure {
            return Err(Error::ReadOnly(failure.clone()));
        }
        let lease = self.state.store.acquire_lease("turn").await?;
        self.replication.apply_remote_writes(&mut writer).await?;
        Ok(WriteGuard { _lease: lease, writer })
    }

    /// Writes records that the change log does not cover, such as tokens and jobs.
    pub async fn write(
        self: &Arc<Self>,
        build_transaction: impl FnOnce(&mut Transaction),
    ) -> Result<()> {
        let mut transaction = Transaction::default();
        build_transaction(&mut transaction);
        self.run_write_transaction(async { Ok((transaction, ())) }).await
    }

    /// Like [`Self::write`], for a read-modify-write: the write lock is held from before `prepare`
    /// is first polled.
    ///
    /// Cancellation-safe: once `prepare` has returned, the commit completes even if this future is
    /// dropped.
    pub async fn run_write_transaction<T>(
        self: &Arc<Self>,
        prepare: impl Future<Output = Result<(Transaction, T)>>,
    ) -> Result<T> {
        let mut guard = self.lock().await?;
        let (transaction, result) = prepare.await?;
        if !transaction.is_empty() {
            let this = self.clone();
            let commit =
                async move { this.commit(&mut guard, transaction, None, &Tree::default()).await };
            tokio::spawn(commit).await??;
        }
        Ok(result)
    }

    /// `tree` holds the categories that the transaction writes.
    pub(crate) async fn commit(
        &self,
        guard: &mut WriteGuard,
        mut transaction: Transaction,
        change: Option<&Change>,
        tree: &Tree,
    ) -> Result<()> {
        let feed_items: Vec<_> =
            transaction.integer_keys::<FeedItem>().into_iter().map(PageId).collect();
        let number = self.state.last_replication_event() + 1;
        if self.state.store.is_shared() {
            let get_category =
                |id| tree.get_including_deleted(CategoryId(u32::try_from(id).ok()?)).cloned();
            // Fences a server whose lease has expired: either `number` has been written already, or
            // event `number - 1` has been pruned.
            transaction.insert(&ReplicationEvent {
                number,
                change: change.map(|change| change.number),
                has_decisions: change.is_some_and(|change| !change.decided_suggestions.is_empty()),
                categories: transaction
                    .integer_keys::<Category>()
                    .into_iter()
                    .filter_map(get_category)
                    .collect(),
                suggestions: transaction
                    .integer_keys::<Suggestion>()
                    .into_iter()
                    .map(SuggestionId)
                    .collect(),
                feed_items: feed_items.clone(),
                audit_answers: transaction.integer_keys::<AuditAnswer>().into_iter().collect(),
            });
            if number > 1 {
                transaction.require_record::<ReplicationEvent>(&(number - 1));
            }
            transaction.delete::<ReplicationEvent>(&number.saturating_sub(RETAINED_EVENT_COUNT));
        }
        match self.state.store.commit(transaction).await {
            Ok(()) if self.state.store.is_shared() => {
                self.state.published.write().last_replication_event = number
            }
            Ok(()) => {}
            // If the commit succeeded after all, its replication event will be applied later.
            Err(error) if self.state.store.is_shared() => return Err(error.into()),
            Err(error) => {
                return Err(Error::ReadOnly(
                    guard.writer.failure.insert(error.to_string()).clone(),
                ));
            }
        }
        self.state.changed_feed_items.lock().extend(feed_items);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use hamcod_core::Document;

    use super::*;
    use crate::Directory;
    use crate::data_directory::DataDirectory;
    use crate::settings::Settings;

    #[tokio::test(flavor = "multi_thread")]
    async fn a_write_dropped_at_any_await_point_leaves_memory_and_store_consistent() {
        let temporary_directory = tempfile::tempdir().unwrap();
        let data_directory = DataDirectory::new(temporary_directory.path().into());
        let directory =
            Directory::open(hamcod_store::Store::in_memory(), &data_directory, Settings::default())
                .await
                .unwrap();
        for poll_count in 1..=20 {
            let item = FeedItem::new(PageId(poll_count), Document::default(), chrono::Utc::now());
            {
                let mut write = pin!(directory.writer.write(|transaction| transaction.put(&item)));
                for _ in 0..poll_count {
                    if futures::poll!(&mut write).is_ready() {
                        break;
                    }
                    tokio::task::yield_now().await;
                }
            }
            let _guard = directory.writer.lock().await.unwrap();
            let is_stored =
                directory.state.store.get::<FeedItem>(&item.id).await.unwrap().is_some();
            let is_in_memory = directory.state.changed_feed_items.lock().contains(&item.id);
            assert_eq!(is_stored, is_in_memory, "dropped after {poll_count} polls");
        }
        assert!(!directory.state.changed_feed_items.lock().is_empty());
        directory.close().await;
    }
}
