//! Scores how well pages fit a category, to order its listings.

use hamcod_core::{CategoryId, Document};
use rayon::prelude::*;

use super::{Model, Predictor};

/// The score saturates at 1 from this margin gap, so that more keywords gain nothing.
const SATURATING_GAP: f32 = 0.6;
/// The score is 0 for a margin this far below that of the best other class.
const SATURATING_DEFICIT: f32 = 2.0;
const NEUTRAL_SCORE: f32 = 0.5;
/// Minimum pages per parallel task.
const MIN_CHUNK_SIZE: usize = 256;

impl Model {
    /// Returns a score from 0 to 1 per document, from the smallest margin gap on the path to
    /// `category`. 0.5 means a tie, or that the page or category is unknown to the model.
    pub fn compute_fit_scores(&self, documents: &[Document], category: CategoryId) -> Vec<f32> {
        let steps = self.tree_snapshot.list_path_edges(category);
        let embeddings = self.embed(documents);
        let buffers = || (Predictor::new(self), Vec::new());
        let indexed = documents.par_iter().enumerate().with_min_len(MIN_CHUNK_SIZE);
        let scores = indexed.map_init(buffers, |(predictor, margins), (index, document)| {
            let (_, input) = predictor.vectorize(document, embeddings.get(index));
            if input.is_empty() {
                return NEUTRAL_SCORE;
            }
            let margin_gaps = steps.iter().filter_map(|&(parent, child)| {
                Some(
                    self.classifiers
                        .get(parent)?
                        .compare_margins(child, input, margins)?
                        .margin_gap,
                )
            });
            let margin_gap = margin_gaps.reduce(f32::min).unwrap_or(0.0);
            let scale = if margin_gap > 0.0 { SATURATING_GAP } else { SATURATING_DEFICIT };
            NEUTRAL_SCORE * (1.0 + (margin_gap / scale).clamp(-1.0, 1.0))
        });
        scores.collect()
    }
}
