//! The in-memory copy of all feed items, with the SVM that ranks the unread ones.

use std::collections::HashMap;

use hamcod_core::{FeedId, FeedItem, FeedItemStatus, PageId, Prediction};
use hamcod_learn::{
    FeedbackMetrics, RankingOrder, RelevanceFeedback, RelevanceLabel, RelevanceRanker,
    RemainingEstimate,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Only this prefix of an item's text stays in memory for display. The ranker reads more.
const MAX_TEXT_BYTES: usize = 1000;
/// Precision and recall are computed over this many of the latest decisions.
const MAX_SCORED_DECISIONS: usize = 1000;

#[derive(Default)]
pub struct FeedItemCache {
    items: HashMap<PageId, FeedItem>,
    ranker: RelevanceRanker,
    /// The SVM's prediction for each unread item when it was last displayed.
    predictions: HashMap<PageId, Prediction>,
}

/// The item counts of one feed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Yield")]
pub struct FeedStats {
    #[serde(rename = "items")]
    pub item_count: u64,
    #[serde(rename = "read")]
    pub read_count: u64,
    #[serde(rename = "kept")]
    pub accepted_count: u64,
}

impl FeedItemCache {
    /// Replaces the `changed` items. An id in `changed` that is missing from `items` was deleted.
    pub(super) fn update(&mut self, changed: &[PageId], mut items: Vec<FeedItem>) {
        items.sort_unstable_by_key(|item| item.review.change);
        let get_label = |item: &FeedItem| match item.review.status {
            FeedItemStatus::Unread => Some(RelevanceLabel::Unread),
            FeedItemStatus::Accepted => Some(RelevanceLabel::Kept),
            FeedItemStatus::Rejected => Some(RelevanceLabel::Rejected),
            FeedItemStatus::Dismissed | FeedItemStatus::Published => None,
        };
        let labels: HashMap<_, _> =
            items.iter().filter_map(|item| Some((item.id, get_label(item)?))).collect();
        for id in changed {
            self.items.remove(id);
            match labels.get(id) {
                Some(RelevanceLabel::Unread) => {}
                Some(_) => drop(self.predictions.remove(id)),
                None => {
                    self.predictions.remove(id);
                    self.ranker.remove(*id);
                }
            }
        }
        let is_new = |item: &&FeedItem| {
            labels.get(&item.id).is_some_and(|&label| !self.ranker.set_label(item.id, label))
        };
        let new: Vec<_> = items.iter().filter(is_new).collect();
        self.ranker.extend(new.into_iter().map(|item| (item.id, &item.document, labels[&item.id])));
        for item in items.iter_mut().filter(|item| item.document.url.is_some()) {
            let text = &mut item.document.text;
            *text = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
        }
        self.items.extend(items.into_iter().map(|item| (item.id, item)));
    }

    pub fn items(&self) -> impl Iterator<Item = &FeedItem> {
        self.items.values()
    }

    pub fn iter_unread(&self) -> impl Iterator<Item = &FeedItem> {
        self.items().filter(|item| item.review.status == FeedItemStatus::Unread)
    }

    pub(super) fn get_prediction(&self, item: PageId) -> Option<Prediction> {
        self.predictions.get(&item).copied()
    }

    /// The next `limit` items to review, ranked by an SVM trained on all decisions.
    pub fn rank_unread(
        &mut self,
        order: RankingOrder,
        limit: usize,
    ) -> Vec<(FeedItem, Prediction)> {
        let ranked = tokio::task::block_in_place(|| self.ranker.rank_unread(order, limit));
        let record_prediction = |ranked_item: hamcod_learn::RankedItem| {
            let prediction =
                Prediction { score: ranked_item.score, is_random_sample: ranked_item.is_sampled };
            self.predictions.insert(ranked_item.id, prediction);
            Some((self.items.get(&ranked_item.id)?.clone(), prediction))
        };
        ranked.into_iter().filter_map(record_prediction).collect()
    }

    /// The accuracy of the SVM's predictions, and an estimate of the relevant items that are still
    /// unread.
    pub fn compute_progress(&self) -> (FeedbackMetrics, Option<RemainingEstimate>) {
        let is_decided = |item: &&FeedItem| {
            matches!(item.review.status, FeedItemStatus::Accepted | FeedItemStatus::Rejected)
                && item.review.reviewed_at.is_some()
        };
        let mut decided: Vec<_> = self.items().filter(is_decided).collect();
        decided.sort_unstable_by_key(|item| item.review.change);
        let to_feedback = |item: &&FeedItem| {
            let Prediction { score, is_random_sample: is_drawn } = item
                .review
                .prediction
                .unwrap_or(Prediction { score: 0.0, is_random_sample: false });
            RelevanceFeedback {
                is_kept: item.review.status == FeedItemStatus::Accepted,
                score,
                is_sampled: is_drawn,
            }
        };
        let scored = decided
            .iter()
            .rev()
            .filter(|item| item.review.prediction.is_some())
            .take(MAX_SCORED_DECISIONS);
        // A random sample does not represent items that arrived after it, so use only decisions
        // newer than every unread item.
        let last_arrival = self.iter_unread().map(|item| item.received_at).max();
        let recent_feedback: Vec<_> = decided
            .iter()
            .filter(|item| item.review.reviewed_at > last_arrival)
            .map(to_feedback)
            .collect();
        (
            FeedbackMetrics::from_feedback(&scored.map(to_feedback).collect::<Vec<_>>()),
            RemainingEstimate::from_feedback(&recent_feedback, self.iter_unread().count()),
        )
    }

    pub fn compute_feed_stats(&self) -> HashMap<FeedId, FeedStats> {
        let mut by_feed = HashMap::<_, FeedStats>::new();
        for (feed, state) in
            self.items().flat_map(|item| item.feeds.iter().map(|&feed| (feed, item.review.status)))
        {
            let stats = by_feed.entry(feed).or_default();
            stats.item_count += 1;
            stats.read_count +=
                u64::from(matches!(state, FeedItemStatus::Accepted | FeedItemStatus::Rejected));
            stats.accepted_count += u64::from(state == FeedItemStatus::Accepted);
        }
        by_feed
    }
}
