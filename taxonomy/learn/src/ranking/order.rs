//! The order in which the unread items are shown.

use foldhash::HashMap;
use hamcod_core::PageId;

use super::items::RelevanceLabel;
use super::{RelevanceFeedback, RelevanceRanker};
use crate::diversity::{LazyGreedyQueue, NoveltyScorer, SHORTLIST_FACTOR};
use crate::text::hash;

/// In `BestFirst` order, one item in this many is a random sample.
const SAMPLING_INTERVAL: u64 = 30;
/// Minimum number of candidates in `MostInformative` order, regardless of `limit`.
const MIN_SHORTLIST_SIZE: usize = 100;
/// Maximum number of labelled items compared for novelty, sampled at a fixed stride.
const MAX_COMPARED_ITEMS: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RankingOrder {
    /// Finds relevant items fastest.
    #[default]
    BestFirst,
    /// Trains the SVM fastest: items near its decision boundary and dissimilar to labelled ones.
    MostInformative,
    /// Narrows the `RemainingEstimate` fastest: every item is a random sample.
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankedItem {
    pub id: PageId,
    /// Positive if the SVM predicts `Kept`.
    pub score: f32,
    /// Whether it was sampled uniformly from the unread items not ranked before it.
    pub is_sampled: bool,
}

impl RankedItem {
    pub fn to_feedback(self, is_kept: bool) -> RelevanceFeedback {
        RelevanceFeedback { is_kept, score: self.score, is_sampled: self.is_sampled }
    }
}

impl RelevanceRanker {
    /// Returns at most `limit` unread items, refitting if anything has changed.
    pub fn rank_unread(&mut self, order: RankingOrder, limit: usize) -> Vec<RankedItem> {
        let unread = self.compute_scores().iter().map(|&(id, score)| RankedItem {
            id,
            score,
            is_sampled: false,
        });
        let unread: Vec<_> = unread.collect();
        match order {
            RankingOrder::BestFirst => self.order_by_score(unread, SAMPLING_INTERVAL, limit),
            RankingOrder::Random => self.order_by_score(unread, 1, limit),
            RankingOrder::MostInformative => self.order_by_uncertainty(unread, limit),
        }
    }

    /// Samples fall on fixed decision counts, so that reranking neither skips nor repeats one.
    fn order_by_score(
        &self,
        mut unread: Vec<RankedItem>,
        sampling_interval: u64,
        limit: usize,
    ) -> Vec<RankedItem> {
        unread.reverse();
        let next = |sequence: u64| {
            if !sequence.is_multiple_of(sampling_interval) {
                return unread.pop();
            }
            let salt = hash::chain(self.seed, sequence);
            let sampled_index =
                (0..unread.len()).min_by_key(|&index| hash::chain(unread[index].id.0, salt))?;
            Some(RankedItem { is_sampled: true, ..unread.remove(sampled_index) })
        };
        (self.store.decision_count + 1..).map_while(next).take(limit).collect()
    }

    fn order_by_uncertainty(&self, mut unread: Vec<RankedItem>, limit: usize) -> Vec<RankedItem> {
        let uncertainty = |item: &RankedItem| (-item.score.abs()).exp();
        unread.sort_by(|a, b| a.score.abs().total_cmp(&b.score.abs()));
        unread.truncate(limit.saturating_mul(SHORTLIST_FACTOR).max(MIN_SHORTLIST_SIZE));
        let Some(all_vectors) = &self.vectors else {
            return Vec::new();
        };
        let (unread_rows, decided_rows): (Vec<_>, Vec<_>) =
            all_vectors.rows.iter().partition(|row| row.label == RelevanceLabel::Unread);
        let by_id: HashMap<_, _> = unread_rows
            .iter()
            .map(|row| (self.store.items[row.index].id, all_vectors.get_features(row)))
            .collect();
        let vectors: Vec<_> = unread.iter().map(|item| by_id[&item.id]).collect();
        let labelled = decided_rows
            .iter()
            .step_by(decided_rows.len() / MAX_COMPARED_ITEMS + 1)
            .map(|row| all_vectors.get_features(row));
        let mut novelty_scorer = NoveltyScorer::new(vectors.iter().copied(), labelled);
        let mut queue = LazyGreedyQueue::new(vectors.len());
        let next = || {
            let best = queue.pop_best(|index| {
                uncertainty(&unread[index]) * novelty_scorer.get_novelty(index)
            })?;
            novelty_scorer.add_page(vectors[best]);
            Some(unread[best])
        };
        std::iter::from_fn(next).take(limit).collect()
    }
}
