//! The embeddings of one node's training pages, centered on their mean.

use rayon::prelude::*;

use super::kernel;
use super::quantized::QuantizedVector;
use super::row::{Polarity, Row};
use crate::budget::MemoryBudget;

/// Weight of a category name in its class's centroid, relative to a page.
pub const NAME_WEIGHT: f32 = 2.5;
/// The mean of the names is shrunk towards that of the pages, and conversely, with this
/// pseudo-count.
const SHRINKAGE_WEIGHT: f32 = 2.0;

/// Centering removes the component common to a node's pages, which is not discriminative. Names are
/// centered on their own mean, as they differ systematically from pages.
pub struct CenteredEmbeddings {
    pub centre: Vec<f32>,
    /// One for each page.
    pub points: Vec<QuantizedVector>,
    /// For each class, the weighted mean of its points and their total weight.
    pub centroids: Vec<(Vec<f32>, f32)>,
    /// The row-major Gram matrix. Empty if there are too many points or the budget is `Reduced`.
    pub gram: Vec<f32>,
}

impl CenteredEmbeddings {
    /// Returns `None` if no page has an embedding. Held-out pages are excluded from the means.
    pub fn new(
        pages: &[&[Row]],
        class_count: usize,
        budget: MemoryBudget,
        is_held_out: impl Fn(u32) -> bool,
    ) -> Option<Self> {
        let dimensions = pages.iter().find_map(|rows| rows[0].embedding)?.0.len();
        let is_training_positive =
            |row: &&Row| row.polarity == Polarity::Positive && !is_held_out(row.page);
        let [page_mean, name_mean] = [false, true].map(|is_name| {
            let mut mean = WeightedMean::new(dimensions);
            let rows = pages.iter().map(|rows| &rows[0]).filter(is_training_positive);
            for embedding in
                rows.filter(|row| row.is_name == is_name).filter_map(|row| row.embedding)
            {
                mean.add(&embedding.0, embedding.unit_scale(), 1.0);
            }
            mean
        });
        let origin = vec![0.0; dimensions];
        let centre =
            page_mean.shrink_towards(&name_mean.shrink_towards(&origin, 0.0), SHRINKAGE_WEIGHT);
        let names_centre = name_mean.shrink_towards(&centre, SHRINKAGE_WEIGHT);
        let point = |rows: &&[Row]| {
            let from = if rows[0].is_name { &names_centre } else { &centre };
            rows[0]
                .embedding
                .map(|embedding| QuantizedVector::from_centered(from, embedding))
                .unwrap_or_default()
        };
        let points: Vec<_> = pages.par_iter().with_min_len(256).map(point).collect();

        let mut means = vec![WeightedMean::new(dimensions); class_count];
        for (rows, point) in pages.iter().zip(&points).filter(|(_, point)| point.norm > 0.0) {
            for row in rows.iter().filter(is_training_positive) {
                let weight = if row.is_name { NAME_WEIGHT } else { 1.0 };
                means[row.class as usize].add(&point.bytes, point.unit_scale * point.norm, weight);
            }
        }
        let centroids =
            means.iter().map(|mean| (mean.shrink_towards(&origin, 0.0), mean.weight)).collect();
        let gram = if budget == MemoryBudget::Standard {
            kernel::compute_gram_matrix(&points)
        } else {
            Vec::new()
        };
        Some(Self { centre, points, centroids, gram })
    }
}

#[derive(Clone)]
struct WeightedMean {
    sums: Vec<f32>,
    weight: f32,
}

impl WeightedMean {
    fn new(dimensions: usize) -> Self {
        Self { sums: vec![0.0; dimensions], weight: 0.0 }
    }

    fn add(&mut self, bytes: &[i8], scale: f32, weight: f32) {
        self.weight += weight;
        self.sums
            .iter_mut()
            .zip(bytes)
            .for_each(|(sum, &byte)| *sum += f32::from(byte) * scale * weight);
    }

    /// Returns the mean with `prior` added at `weight`.
    fn shrink_towards(&self, prior: &[f32], weight: f32) -> Vec<f32> {
        let total_weight = (self.weight + weight).max(f32::MIN_POSITIVE);
        self.sums
            .iter()
            .zip(prior)
            .map(|(sum, prior)| (sum + weight * prior) / total_weight)
            .collect()
    }
}
