//! A trained node's weights for embeddings.

use serde::{Deserialize, Serialize};

use super::centered_embeddings::{CenteredEmbeddings, NAME_WEIGHT};
use super::kernel;
use super::quantized::QuantizedVector;
use crate::Embedding;
use crate::simd::{LANES, Lanes, dispatch_simd};

/// An SVM with few examples among large siblings has low recall. Such a class gets a margin bonus
/// of up to this much per unit of cosine to its centroid.
const SMALL_CLASS_BONUS: f32 = 5.0;
/// The bonus decays with this power of the class's shortfall in pages, relative to its median
/// sibling. A class that is only somewhat smaller is usually a rarer topic, and not a new one.
const SHORTFALL_EXPONENT: i32 = 6;
/// Only the cosine above this value counts for the bonus.
const MIN_BONUS_COSINE: f32 = 0.15;

#[derive(Debug, Serialize, Deserialize)]
pub struct EmbeddingWeights {
    #[serde(with = "hamcod_frames::packed")]
    centre: Vec<f32>,
    classes: Vec<ClassWeights>,
    /// Empty if the node has no kernel.
    support_vectors: Vec<QuantizedVector>,
    /// Signed duals in multiples of `step`: for each block, one row per support vector.
    #[serde(with = "hamcod_frames::packed")]
    duals: Vec<[i8; LANES]>,
    step: f32,
}

#[derive(Debug, Serialize, Deserialize)]
struct ClassWeights {
    weights: QuantizedVector,
    /// The mean of the class's centered examples.
    centroid: QuantizedVector,
    /// The mean without centering, which is comparable across nodes.
    uncentered_mean: QuantizedVector,
    bonus: f32,
}

/// One block's weights by dimension, and its signed duals by page.
pub type BlockSolution = (Vec<Lanes>, Vec<Lanes>);

impl EmbeddingWeights {
    pub fn new(centered: &CenteredEmbeddings, blocks: &[BlockSolution]) -> Self {
        let mut sizes: Vec<_> = centered.centroids.iter().map(|&(_, size)| size).collect();
        sizes.sort_by(f32::total_cmp);
        let median_size = sizes.get(sizes.len() / 2).copied().unwrap_or(0.0);
        let class = |(class, (centroid, size)): (usize, &(Vec<f32>, f32))| {
            let weights: Vec<_> =
                blocks[class / LANES].0.iter().map(|lanes| lanes.0[class % LANES]).collect();
            let uncentered_mean: Vec<_> =
                centroid.iter().zip(&centered.centre).map(|(a, b)| a + b).collect();
            ClassWeights {
                weights: QuantizedVector::new(&weights),
                centroid: QuantizedVector::new(centroid),
                uncentered_mean: QuantizedVector::new(&uncentered_mean),
                bonus: compute_bonus(*size, median_size),
            }
        };
        let largest = blocks.iter().flat_map(|(_, duals)| duals).map(Lanes::max_abs);
        let step = largest.fold(f32::MIN_POSITIVE, f32::max) / f32::from(i8::MAX);
        let is_support =
            |&page: &usize| blocks.iter().any(|(_, duals)| duals[page].max_abs() > step);
        let pages: Vec<_> = (0..centered.gram.len().isqrt()).filter(is_support).collect();
        let rows = blocks.iter().flat_map(|(_, duals)| pages.iter().map(|&page| duals[page].0));
        Self {
            centre: centered.centre.clone(),
            classes: centered.centroids.iter().enumerate().map(class).collect(),
            support_vectors: pages.iter().map(|&page| centered.points[page].clone()).collect(),
            duals: rows.map(|row| row.map(|dual| (dual / step).round() as i8)).collect(),
            step,
        }
    }

    pub fn add_margins(&self, margins: &mut [f32], embedding: &Embedding) {
        let page = QuantizedVector::from_centered(&self.centre, embedding);
        let mut kernels = Vec::with_capacity(self.support_vectors.len());
        kernel::append_kernels(&mut kernels, &page, &self.support_vectors);
        dispatch_simd(
            #[inline(always)]
            || {
                for (margin, ClassWeights { weights, centroid, bonus, .. }) in
                    margins.iter_mut().zip(&self.classes)
                {
                    *margin += page.cosine(weights) * page.norm * weights.norm;
                    *margin += bonus * (page.cosine(centroid) - MIN_BONUS_COSINE).max(0.0);
                }
                let blocks = self.duals.chunks(kernels.len().max(1));
                for (margins, duals) in margins.chunks_mut(LANES).zip(blocks) {
                    let mut sums = Lanes::default();
                    for (duals, &kernel) in duals.iter().zip(&kernels) {
                        sums.add_scaled(&Lanes::from_fn(|lane| duals[lane].into()), kernel);
                    }
                    margins
                        .iter_mut()
                        .zip(sums.0)
                        .for_each(|(margin, sum)| *margin += sum * self.step);
                }
            },
        );
    }

    /// The cosine between the embedding and the mean of a class's examples.
    pub fn compute_similarity(&self, class: usize, embedding: &Embedding) -> Option<f32> {
        let uncentered_mean = &self.classes.get(class)?.uncentered_mean;
        Some(
            embedding.dot(&uncentered_mean.bytes)
                * uncentered_mean.unit_scale
                * embedding.unit_scale(),
        )
    }
}

/// Both sizes are total centroid weights, which include the class's name.
fn compute_bonus(size: f32, median_size: f32) -> f32 {
    let size = size.max(NAME_WEIGHT);
    if size >= median_size {
        return 0.0;
    }
    let scarcity = |size: f32| (NAME_WEIGHT / size).sqrt();
    let shortfall = (median_size - size) / (median_size - NAME_WEIGHT);
    SMALL_CLASS_BONUS
        * (scarcity(size) - scarcity(median_size))
        * shortfall.powi(SHORTFALL_EXPONENT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bonus_is_large_only_for_a_class_much_smaller_than_its_siblings() {
        let bonus = |page_count: f32, median_page_count: f32| {
            compute_bonus(NAME_WEIGHT + page_count, NAME_WEIGHT + median_page_count)
        };
        assert!(bonus(0.0, 5.0) > 2.0 && bonus(5.0, 100.0) > 1.5);
        assert!(bonus(5.0, 10.0) < 0.05);
        assert_eq!([bonus(0.0, 0.0), bonus(20.0, 10.0), compute_bonus(0.0, 0.0)], [0.0; 3]);
    }
}
