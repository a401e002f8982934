//! Tracks each candidate's maximum cosine similarity to the labelled and already selected pages.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::features::Feature;

/// Larger sets of labelled pages are subsampled at a fixed stride.
const MAX_LABELLED_PAGES: usize = 10_000;

pub struct NoveltyScorer {
    /// Inverted index from a feature id to candidate indices and feature values.
    postings: HashMap<u32, Vec<(u32, f32)>>,
    /// Each candidate's highest cosine so far.
    max_cosines: Vec<f32>,
}

impl NoveltyScorer {
    pub fn new<'a>(
        candidates: impl ExactSizeIterator<Item = &'a [Feature]>,
        labelled: impl ExactSizeIterator<Item = &'a [Feature]>,
    ) -> Self {
        let count = candidates.len();
        let stride = labelled.len() / MAX_LABELLED_PAGES + 1;
        let mut postings = HashMap::<u32, Vec<_>>::default();
        for (index, candidate) in (0..).zip(candidates) {
            for feature in candidate {
                postings.entry(feature.id()).or_default().push((index, feature.value()));
            }
        }
        let zeros = || vec![0.0; count];
        let novelty_scorer = Self { postings, max_cosines: zeros() };
        let labelled: Vec<_> = labelled.step_by(stride).collect();
        let cosines = labelled.par_iter().map(|page| novelty_scorer.compute_cosines(page));
        Self {
            max_cosines: cosines.reduce_with(elementwise_max).unwrap_or_else(zeros),
            ..novelty_scorer
        }
    }

    /// Returns `1 − cosine⁴`: 0 for a duplicate, and 1 for an orthogonal candidate. Only high
    /// similarity is penalized much, because rewarding the lowest would select outliers.
    pub fn get_novelty(&self, candidate: usize) -> f32 {
        (1.0 - self.max_cosines[candidate].powi(4)).max(0.0)
    }

    pub fn add_page(&mut self, page: &[Feature]) {
        self.max_cosines =
            elementwise_max(self.compute_cosines(page), std::mem::take(&mut self.max_cosines));
    }

    fn compute_cosines(&self, page: &[Feature]) -> Vec<f32> {
        let mut cosines = vec![0.0; self.max_cosines.len()];
        for feature in page {
            for &(index, value) in self.postings.get(&feature.id()).into_iter().flatten() {
                cosines[index as usize] += value * feature.value();
            }
        }
        cosines
    }
}

fn elementwise_max(mut left: Vec<f32>, right: Vec<f32>) -> Vec<f32> {
    left.iter_mut().zip(right).for_each(|(a, b)| *a = a.max(b));
    left
}
