//! Active learning: selects the most informative pages to label.

use std::cmp::Reverse;

use hamcod_core::Document;
use rayon::prelude::*;

use super::candidate::Candidate;
use super::coverage::Coverage;
use super::halves::{self, UncertaintyKind};
use crate::diversity::{LazyGreedyQueue, NoveltyScorer, SHORTLIST_FACTOR, to_sort_key};
use crate::model::Predictor;
use crate::training::TrainingSnapshot;

/// Added to the uncertainty of a page whose halves disagree, if `use_disagreement` is set.
const DISAGREEMENT_BONUS: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LabelQuery {
    /// Index in the pool.
    pub index: usize,
    pub uncertainty: UncertaintyKind,
}

/// Selection criteria in addition to uncertainty sampling. Public so that simulations can compare
/// them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueryStrategy {
    /// Prefer low cosine similarity to the labelled pages and the rest of the batch.
    pub use_diversity: bool,
    /// Prefer words that are frequent in uncertain pages and rare in labelled ones.
    pub use_coverage: bool,
    /// Prefer pages whose halves are classified differently.
    pub use_disagreement: bool,
}

impl QueryStrategy {
    pub const MARGIN: Self =
        Self { use_diversity: false, use_coverage: false, use_disagreement: false };
    pub const BEST: Self =
        Self { use_diversity: true, use_coverage: true, use_disagreement: false };
}

impl TrainingSnapshot {
    /// Selects at most `limit` pages of `pool`, best first.
    pub fn select_queries(&self, pool: &[Document], limit: usize) -> Vec<LabelQuery> {
        self.select_queries_with(QueryStrategy::BEST, pool, limit)
    }

    pub fn select_queries_with(
        &self,
        strategy: QueryStrategy,
        pool: &[Document],
        limit: usize,
    ) -> Vec<LabelQuery> {
        let model = &*self.model;
        let embeddings = model.embed(pool);
        let candidates = pool.par_iter().enumerate().map_init(
            || Predictor::new(model),
            |predictor, (index, document)| {
                Candidate::from_document(predictor, index, document, embeddings.get(index))
            },
        );
        let mut candidates: Vec<_> = candidates.collect();
        if strategy.use_disagreement {
            for (candidate, doubt) in
                candidates.iter_mut().zip(halves::compare_halves(model, pool.iter()))
            {
                candidate.uncertainty +=
                    if doubt == UncertaintyKind::NearMargin { 0.0 } else { DISAGREEMENT_BONUS };
            }
        }
        let indices: Vec<_> =
            BatchSelector::new(self, strategy, candidates, limit).take(limit).collect();
        let uncertainties =
            halves::compare_halves(model, indices.iter().map(|&index| &pool[index]));
        indices
            .into_iter()
            .zip(uncertainties)
            .map(|(index, doubt)| LabelQuery { index, uncertainty: doubt })
            .collect()
    }
}

/// Greedily yields pool indices, each the best given the previous ones.
struct BatchSelector {
    shortlist: Vec<Candidate>,
    coverage: Option<Coverage>,
    novelty_scorer: Option<NoveltyScorer>,
    queue: LazyGreedyQueue,
}

impl BatchSelector {
    fn new(
        snapshot: &TrainingSnapshot,
        strategy: QueryStrategy,
        mut pool: Vec<Candidate>,
        limit: usize,
    ) -> Self {
        let coverage = strategy.use_coverage.then(|| Coverage::new(&pool, snapshot));
        pool.sort_by_cached_key(|candidate| {
            Reverse(to_sort_key(compute_utility(candidate, coverage.as_ref())))
        });
        pool.truncate(limit.saturating_mul(SHORTLIST_FACTOR));
        let novelty_scorer = strategy.use_diversity.then(|| {
            let labelled = snapshot.corpus.pages.values().map(|page| &*page.vector.features);
            NoveltyScorer::new(pool.iter().map(|candidate| candidate.features.as_slice()), labelled)
        });
        let queue = LazyGreedyQueue::new(pool.len());
        Self { shortlist: pool, coverage, novelty_scorer, queue }
    }
}

impl Iterator for BatchSelector {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let best = self.queue.pop_best(|index| {
            let novelty = self
                .novelty_scorer
                .as_ref()
                .map_or(1.0, |novelty_scorer| novelty_scorer.get_novelty(index));
            compute_utility(&self.shortlist[index], self.coverage.as_ref()) * novelty
        })?;
        let candidate = &self.shortlist[best];
        self.coverage.iter_mut().for_each(|coverage| coverage.add_page(candidate));
        self.novelty_scorer
            .iter_mut()
            .for_each(|novelty_scorer| novelty_scorer.add_page(&candidate.features));
        Some(candidate.index)
    }
}

fn compute_utility(candidate: &Candidate, coverage: Option<&Coverage>) -> f32 {
    candidate.uncertainty * coverage.map_or(1.0, |coverage| coverage.compute_gain(candidate))
}
