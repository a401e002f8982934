//! Ranks items by relevance feedback, with one SVM of kept items against the rest.

mod items;
mod metrics;
mod order;
mod parameters;
mod svm;
mod text;
mod vectors;

use hamcod_core::{Document, PageId};
use items::ItemStore;
pub use items::RelevanceLabel;
pub use metrics::{FeedbackMetrics, RelevanceFeedback, RemainingEstimate};
pub use order::{RankedItem, RankingOrder};
use vectors::Vectors;

/// Stores the items as terms, so that the refit after each decision needs no tokenization.
#[derive(Default)]
pub struct RelevanceRanker {
    store: ItemStore,
    /// `None` if items were added or removed since the last fit.
    vectors: Option<Vectors>,
    /// Of the unread items, best first.
    scores: Vec<(PageId, f32)>,
    /// Number of items added, labelled or removed since the last fit.
    change_count: usize,
    seed: u64,
}

impl RelevanceRanker {
    /// `seed` determines the random samples.
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Adds the items, or replaces those with the same ids. Past decisions come oldest first.
    pub fn extend<'a>(
        &mut self,
        items: impl IntoIterator<Item = (PageId, &'a Document, RelevanceLabel)>,
    ) {
        self.store.extend(items.into_iter().inspect(|_| {
            self.change_count += 1;
            self.vectors = None;
        }));
    }

    /// `RelevanceLabel::Unread` undoes a decision. Returns false if `id` is unknown.
    pub fn set_label(&mut self, id: PageId, label: RelevanceLabel) -> bool {
        let is_known = self.store.set_label(id, label);
        self.change_count += usize::from(is_known);
        is_known
    }

    /// Removes the item and its training contribution. Returns false if `id` is unknown.
    pub fn remove(&mut self, id: PageId) -> bool {
        let is_known = self.store.remove(id);
        if is_known {
            self.change_count += 1;
            self.vectors = None;
        }
        is_known
    }

    /// Returns the scores of all unread items, best first, refitting if anything has changed. A
    /// positive score predicts `Kept`.
    pub fn compute_scores(&mut self) -> &[(PageId, f32)] {
        if self.change_count > 0 {
            let vectors = self.vectors.get_or_insert_with(|| {
                self.store.compact();
                Vectors::new(&self.store)
            });
            let change_count = std::mem::take(&mut self.change_count);
            self.scores = svm::fit_and_score(&mut self.store, vectors, change_count);
        }
        &self.scores
    }
}
