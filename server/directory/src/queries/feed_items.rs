//! Reads that relate feed items to stored items and pages.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use hamcod_core::{FeedItem, PageState, PageStatus};
use hamcod_store::Transaction;

use super::Queries;
use crate::error::Result;

/// Items from different feeds with the same title key are duplicates if received within this time.
const DUPLICATE_TITLE_WINDOW: TimeDelta = TimeDelta::days(7);

impl Queries {
    /// Adds the merged items to `transaction`, and returns each with whether it is new or has a new
    /// review state. A stored item gains the incoming feeds, and takes an imported review state
    /// unless an editor has reviewed it. Call it inside `StoreWriter::run_write_transaction`.
    pub async fn merge_feed_items(
        &self,
        incoming_items: Vec<FeedItem>,
        transaction: &mut Transaction,
    ) -> Result<Vec<(FeedItem, bool)>> {
        let ids: Vec<_> = incoming_items.iter().map(|item| item.id).collect();
        let stored = self.state.store.get_many::<FeedItem>(&ids).await?;
        let mut items: BTreeMap<_, _> =
            stored.into_iter().map(|item| (item.id, (item, false))).collect();
        for incoming in incoming_items {
            let mut id = incoming.id;
            if let Some(key) = incoming.title_key.as_ref().filter(|_| !items.contains_key(&id)) {
                let is_duplicate = |other: &FeedItem| {
                    incoming.received_at - other.received_at < DUPLICATE_TITLE_WINDOW
                        && !incoming.feeds.iter().any(|feed| other.feeds.contains(feed))
                };
                if let Some(duplicate) = self
                    .state
                    .store
                    .find_feed_items_by_title(key)
                    .await?
                    .into_iter()
                    .find(is_duplicate)
                {
                    id = items.entry(duplicate.id).or_insert((duplicate, false)).0.id;
                }
            }
            let feeds = incoming.feeds.clone();
            let review = incoming.review;
            let is_from_file = feeds.is_empty();
            let (item, is_changed) = items.entry(id).or_insert((incoming, true));
            let new_feeds: Vec<_> =
                feeds.into_iter().filter(|feed| !item.feeds.contains(feed)).collect();
            item.feeds.extend(new_feeds);
            if is_from_file
                && item.review.reviewed_at.is_none()
                && item.review.status != review.status
            {
                item.review = review;
                *is_changed = true;
            }
        }
        items.values().for_each(|(item, _)| transaction.put(item));
        Ok(items.into_values().collect())
    }

    /// Whether a person made the item's page private after the item was accepted or published.
    pub async fn was_hidden_after(&self, item: &FeedItem) -> Result<bool> {
        let Some(original) = self.get_unfiltered_page(item.page_id()).await? else {
            return Ok(false);
        };
        let list_successors = self.list_successors(&original).await?;
        for page in list_successors.iter().chain([&original]) {
            // Each revision's previous state names the decision before it.
            let mut number = page.state.last_manual_change;
            while number > item.review.change {
                let revisions = self.change_log.find_change(number).await?.updated_pages;
                let Some(revision) = revisions.iter().find(|revision| revision.page == page.id)
                else {
                    break;
                };
                if !revision.before.private && is_live(&revision.before) {
                    return Ok(true);
                }
                number = revision.before.last_manual_change.min(number - 1);
            }
        }
        Ok(false)
    }
}

/// Whether the page is listed or in the inbox, and so neither removed nor off topic.
pub fn is_live(state: &PageState) -> bool {
    matches!(state.status, PageStatus::Listed(_) | PageStatus::Inbox(_))
}
