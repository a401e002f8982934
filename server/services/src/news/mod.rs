//! Feed subscriptions, the review of their items, and the published news.

mod feeds;
mod headlines;
mod item_cache;
mod report;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use chrono::{TimeDelta, Utc};
use hamcod_core::{Actor, Command, Document, FeedItem, FeedItemStatus, PageId, ReviewState};
use hamcod_directory::{Directory, Result};
use hamcod_store::Transaction;
use quick_cache::sync::Cache;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::task::block_in_place;

pub use self::feeds::Feed;
pub use self::headlines::Headline;
pub use self::item_cache::FeedItemCache;
pub use self::report::{FeedImportReport, FeedReport};
use crate::fetcher::FetchService;

/// Older unread items are stale, and would distort the estimate of the remaining relevant items.
const MAX_UNREAD_AGE: TimeDelta = TimeDelta::days(30);
const DISMISSED_RETENTION: TimeDelta = TimeDelta::days(180);
/// Several times the number of headlines that one request can list.
const HIDDEN_ITEMS_CAPACITY: usize = 10_000;

pub struct News {
    directory: Arc<Directory>,
    fetcher: Arc<FetchService>,
    /// Loaded on first use.
    cache: Mutex<Option<FeedItemCache>>,
    has_news: AtomicBool,
    /// Caches `was_hidden_after`, keyed by the item id, the change number of its review, and that
    /// of its page's last manual change.
    hidden_items: Cache<(PageId, u64, u64), bool>,
}

impl News {
    pub fn new(directory: Arc<Directory>, fetcher: Arc<FetchService>) -> Self {
        Self {
            directory,
            fetcher,
            cache: Default::default(),
            has_news: Default::default(),
            hidden_items: Cache::new(HIDDEN_ITEMS_CAPACITY),
        }
    }

    /// Locks the cache of all feed items, after synchronizing it with the store.
    pub async fn lock_item_cache(&self) -> Result<MappedMutexGuard<'_, FeedItemCache>> {
        let mut slot = self.cache.lock().await;
        // Take the cache out of its slot, so that a failed or cancelled read leaves no stale copy.
        let cached = slot.take();
        let changed = Vec::from_iter(self.directory.state.take_changed_feed_items());
        let store = self.directory.store();
        let items = if cached.is_some() {
            store.get_many(&changed).await?
        } else {
            store.get_all().await?
        };
        if items.iter().any(|item: &FeedItem| {
            item.review.status.is_news() && item.review.reviewed_at.is_some()
        }) {
            self.set_has_news();
        }
        let mut cache = cached.unwrap_or_default();
        if !(changed.is_empty() && items.is_empty()) {
            block_in_place(|| cache.update(&changed, items));
        }
        Ok(MutexGuard::map(slot, |slot| slot.insert(cache)))
    }

    /// Sets the review state of `items`, or of all unread items if it is `None`. Returns the change
    /// number.
    pub async fn review_items(
        self: &Arc<Self>,
        actor: &Actor,
        items: Option<Vec<PageId>>,
        state: FeedItemStatus,
    ) -> Result<u64> {
        let cache = self.lock_item_cache().await?;
        let items = items.unwrap_or_else(|| cache.iter_unread().map(|item| item.id).collect());
        let items = items.into_iter().map(|item| (item, cache.get_prediction(item))).collect();
        drop(cache);
        let change = self
            .directory
            .commands
            .execute(actor, Command::ReviewFeedItems(items, state))
            .await?
            .change;
        if state.is_news() {
            self.set_has_news();
        }
        Ok(change)
    }

    /// Imports feed items with the given `state`. Returns the number of items added or reviewed.
    pub async fn import_items(
        &self,
        documents: Vec<Document>,
        state: FeedItemStatus,
    ) -> Result<usize> {
        let (directory, now) = (&self.directory, Utc::now());
        let make_item = |document: Document| FeedItem {
            review: ReviewState { status: state, ..ReviewState::default() },
            ..FeedItem::new(document.id(), document, now)
        };
        let new_items: Vec<_> = documents.into_iter().map(make_item).collect();
        let merge = async {
            let mut transaction = Transaction::default();
            let items = directory.queries.merge_feed_items(new_items, &mut transaction).await?;
            Ok((transaction, items))
        };
        let items = directory.writer.run_write_transaction(merge).await?;
        Ok(items.iter().filter(|(_, is_new)| *is_new).count())
    }

    /// Dismisses unread items older than `MAX_UNREAD_AGE`, and deletes dismissed items after
    /// `DISMISSED_RETENTION`.
    pub async fn expire_items(self: &Arc<Self>) -> Result<()> {
        let cache = self.lock_item_cache().await?;
        let now = Utc::now();
        let stale: Vec<_> = cache
            .iter_unread()
            .filter(|item| now - item.received_at > MAX_UNREAD_AGE)
            .map(|item| item.id)
            .collect();
        let is_expired = |item: &&FeedItem| {
            item.review.status == FeedItemStatus::Dismissed
                && item.review.reviewed_at.is_some_and(|at| now - at > DISMISSED_RETENTION)
        };
        let expired: Vec<_> = cache.items().filter(is_expired).map(|item| item.id).collect();
        drop(cache);
        if !stale.is_empty() {
            self.review_items(&Actor::Owner, Some(stale), FeedItemStatus::Dismissed).await?;
        }
        self.directory
            .writer
            .write(|transaction| {
                expired.iter().for_each(|item| transaction.delete::<FeedItem>(item))
            })
            .await
    }

    /// Whether the site has any news to link to.
    pub fn has_news(&self) -> bool {
        self.has_news.load(Relaxed)
    }

    fn set_has_news(&self) {
        self.has_news.store(true, Relaxed);
    }
}
