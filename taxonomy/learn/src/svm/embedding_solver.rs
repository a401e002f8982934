//! The solver state for the embedding features of sixteen SVMs. These extend the inner product in
//! the objective of `svm::solver` by `EMBEDDING_WEIGHT · eᵢ·eⱼ + k(eᵢ, eⱼ)`, for centered
//! embeddings `e`.

use super::centered_embeddings::CenteredEmbeddings;
use crate::simd::Lanes;

/// Squared scale of an embedding, relative to the unit-length term vector.
const EMBEDDING_WEIGHT: f32 = 0.3;
/// Scale of the class centroids that form the prior `w₀`.
const PRIOR_STRENGTH: f32 = 1.5;

pub struct EmbeddingSolver<'a> {
    pub centered: &'a CenteredEmbeddings,
    /// Indexed by dimension.
    pub weights: Vec<Lanes>,
    /// Indexed by page, if there is a Gram matrix: the signed duals, and the kernel's part of the
    /// margins.
    pub duals: Vec<Lanes>,
    margins: Vec<Lanes>,
    /// The dequantized embedding from the last `load_page`.
    values: Vec<f32>,
}

impl<'a> EmbeddingSolver<'a> {
    /// Covers the sixteen classes starting at `first_class`.
    pub fn new(centered: &'a CenteredEmbeddings, first_class: usize) -> Self {
        let prior = |index: usize| {
            Lanes::from_fn(|lane| {
                centered
                    .centroids
                    .get(first_class + lane)
                    .map_or(0.0, |(centroid, _)| PRIOR_STRENGTH * centroid[index])
            })
        };
        let weights = (0..centered.centre.len()).map(prior).collect();
        let duals = vec![Lanes::default(); centered.gram.len().isqrt()];
        Self { centered, weights, margins: duals.clone(), duals, values: Vec::new() }
    }

    /// Dequantizes the embedding of `page`, and returns its squared norm in feature space.
    #[inline(always)]
    pub fn load_page(&mut self, page: usize) -> f32 {
        let point = &self.centered.points[page];
        self.values.resize(point.bytes.len(), 0.0);
        for (value, &byte) in self.values.iter_mut().zip(&point.bytes) {
            *value = f32::from(byte) * (point.unit_scale * point.norm);
        }
        EMBEDDING_WEIGHT * point.norm.powi(2) + self.get_kernel_row(page).get(page).unwrap_or(&0.0)
    }

    /// `page` must be the one last passed to `load_page`.
    #[inline(always)]
    pub fn add_margins(&self, page: usize, margins: &mut Lanes) {
        // Independent accumulators avoid a dependency chain between additions.
        let mut sums = [Lanes::default(); 4];
        let (weights, last_weights) = self.weights.as_chunks::<4>();
        let (values, last_values) = self.values.as_chunks::<4>();
        for (weights, values) in weights.iter().zip(values) {
            // Unrolled, because the compiler otherwise vectorizes across the sums, with slow
            // gathers.
            let weights = std::hint::black_box(weights);
            sums[0].add_scaled(&weights[0], values[0]);
            sums[1].add_scaled(&weights[1], values[1]);
            sums[2].add_scaled(&weights[2], values[2]);
            sums[3].add_scaled(&weights[3], values[3]);
        }
        for (weights, &value) in last_weights.iter().zip(last_values) {
            margins.add_scaled(weights, value);
        }
        for sum in sums.iter().chain(self.margins.get(page)) {
            margins.add_scaled(sum, 1.0);
        }
    }

    /// `page` must be the one last passed to `load_page`.
    #[inline(always)]
    pub fn apply_step(&mut self, page: usize, steps: &Lanes) {
        add_outer_product(
            &mut self.weights,
            &Lanes::from_fn(|lane| steps.0[lane] * EMBEDDING_WEIGHT),
            &self.values,
        );
        let kernels = self.get_kernel_row(page);
        add_outer_product(&mut self.margins, steps, kernels);
        if let Some(duals) = self.duals.get_mut(page) {
            duals.add_scaled(steps, 1.0);
        }
    }

    #[inline(always)]
    fn get_kernel_row(&self, page: usize) -> &'a [f32] {
        &self.centered.gram[page * self.duals.len()..][..self.duals.len()]
    }
}

#[inline(always)]
fn add_outer_product(sums: &mut [Lanes], steps: &Lanes, scales: &[f32]) {
    for (sum, &scale) in sums.iter_mut().zip(scales) {
        // Keeps the compiler from vectorizing across the sums, with slow gathers.
        std::hint::black_box(sum).add_scaled(steps, scale);
    }
}
