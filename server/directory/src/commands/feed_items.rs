//! Reviewing feed items. An accepted or published item becomes a page.

use std::collections::{HashMap, HashSet};

use hamcod_core::{
    Action, CategoryId, FeedItem, FeedItemStatus, Page, PageId, PageSource, Prediction, ReviewState,
};

use super::Commands;
use super::draft::Draft;
use crate::error::{Error, Result};
use crate::queries::is_live;

impl Commands {
    pub(super) async fn review_feed_items(
        &self,
        draft: &mut Draft,
        items: Vec<(PageId, Option<Prediction>)>,
        status: FeedItemStatus,
    ) -> Result<Action> {
        draft.require_moderator(CategoryId::ROOT)?;
        let predictions: HashMap<_, _> = items.into_iter().collect();
        let item_ids: Vec<_> = predictions.keys().copied().collect();
        let mut items = self.state.store.get_many::<FeedItem>(&item_ids).await?;
        if items.is_empty() {
            return Err(Error::NotFound("there is no such item".into()));
        }
        items.retain(|item| {
            matches!(item.review.status, FeedItemStatus::Unread | FeedItemStatus::Dismissed)
                && item.review.status != status
        });
        if items.is_empty() {
            return Err(Error::Conflict(
                "an editor has dealt with that already, so nothing was changed".into(),
            ));
        }
        let get_page_id = |item: &FeedItem| self.state.page_aliases.resolve(item.page_id());
        let mut private_pages = HashSet::new();
        if status.is_news() {
            let mut ids: Vec<_> = items.iter().map(get_page_id).collect();
            let stored = self.state.store.get_many::<Page>(&ids).await?;
            // A private page is not loaded into the draft, so its state and placement do not
            // change.
            let private = stored.iter().filter(|page| page.state.private && is_live(&page.state));
            private_pages.extend(private.map(|page| page.id));
            ids.retain(|id| !private_pages.contains(id));
            draft.load_pages(&self.state.store, ids).await?;
        }
        for item in items {
            let page = match status {
                _ if private_pages.contains(&get_page_id(&item)) => None,
                FeedItemStatus::Accepted => {
                    Some(draft.restore_or_insert_page(&item.document, false, PageSource::Feed))
                }
                // A feed cannot restore a page that a moderator removed.
                FeedItemStatus::Published => Some(draft.get_or_insert_page(Page::from_source(
                    item.document.clone(),
                    draft.now,
                    PageSource::Feed,
                ))),
                _ => None,
            };
            page.into_iter().for_each(|page| page.state.is_held = false);
            draft.add_subject(item.id, &item.document);
            draft.previous_review_states.push((item.id, item.review));
            let review = ReviewState {
                status,
                reviewed_at: Some(draft.now),
                change: draft.number,
                prediction: predictions[&item.id],
            };
            draft.transaction.put(&FeedItem { review, ..item });
        }
        self.classify_loaded_pages(draft);
        Ok(Action::ReviewFeedItems(status))
    }
}
