//! Quantizes and prunes the weights of one solver.

use super::dense::DENSE_STEP;
use super::embedding_weights::BlockSolution;
use super::solver::Solver;
use super::sparse::{Entries, Entry, SPARSE_STEP};
use super::vectors::NodeVectors;
use crate::budget::MemoryBudget;
use crate::simd::{LANES, Lanes, dispatch_simd};

/// Except in the dense layout, a weight below both this and its feature's value is pruned.
const PRUNING_THRESHOLD: f32 = 0.06;
/// The compact layout raises both limits by this factor.
const COMPACT_PRUNING_FACTOR: f32 = 1.5;
/// Negative weights are numerous and less informative, so their threshold is this many times
/// larger.
const NEGATIVE_PRUNING_FACTOR: f32 = 3.0;
/// A node is dense if, per block, it uses at least `1 / DENSITY_DIVISOR` of the vocabulary.
const DENSITY_DIVISOR: usize = 7;

#[derive(Clone, Copy)]
pub enum Layout {
    Dense { vocabulary_size: usize },
    Sparse,
    Compact,
}

impl Layout {
    pub fn choose(
        class_count: usize,
        feature_count: usize,
        vocabulary_size: usize,
        budget: MemoryBudget,
    ) -> Self {
        let is_dense =
            feature_count * DENSITY_DIVISOR >= vocabulary_size * class_count.div_ceil(LANES);
        match budget {
            MemoryBudget::Reduced => Self::Compact,
            MemoryBudget::Standard if is_dense => Self::Dense { vocabulary_size },
            MemoryBudget::Standard => Self::Sparse,
        }
    }
}

/// Weights for up to sixteen classes, applicable to unscaled feature vectors.
pub struct Block {
    pub intercepts: Lanes,
    pub dense: Vec<[i8; LANES]>,
    pub sparse: Entries,
    pub embedding_solution: Option<BlockSolution>,
}

impl Block {
    pub fn new(solver: &Solver, vectors: &NodeVectors, layout: Layout) -> Self {
        let mut dense = Vec::new();
        let mut sparse = Vec::new();
        let rows = solver.weights.iter().zip(&vectors.scales);
        dispatch_simd(
            #[inline(always)]
            || match layout {
                Layout::Dense { vocabulary_size } => {
                    dense = vec![[0; LANES]; vocabulary_size];
                    for ((weights, scale), &id) in rows.zip(&vectors.ids) {
                        let steps = quantize(weights, scale / DENSE_STEP, i8::MAX.into());
                        dense[id as usize] = steps.map(|steps| steps as i8);
                    }
                }
                Layout::Sparse | Layout::Compact => {
                    let pruning_factor = if matches!(layout, Layout::Compact) {
                        COMPACT_PRUNING_FACTOR
                    } else {
                        1.0
                    };
                    for (feature, ((weights, scale), value)) in (0..).zip(rows.zip(&vectors.values))
                    {
                        let steps =
                            quantize(weights, scale * SPARSE_STEP.recip(), Entry::MAX_WEIGHT);
                        // The features of a long page have small values, so their small weights
                        // matter.
                        let threshold = pruning_factor * (PRUNING_THRESHOLD / scale).min(*value);
                        for lane in
                            weights.iter_outside(-NEGATIVE_PRUNING_FACTOR * threshold, threshold)
                        {
                            sparse.push((feature, Entry::new(lane, steps[lane])));
                        }
                    }
                }
            },
        );
        let embedding_solution = solver
            .embedding_solver
            .as_ref()
            .map(|state| (state.weights.clone(), state.duals.clone()));
        Self { intercepts: solver.intercepts(), dense, sparse, embedding_solution }
    }
}

/// Rounds by adding a number so large that the sum has no fraction. Unlike a cast, it vectorizes.
#[inline(always)]
fn quantize(values: &Lanes, scale: f32, limit: f32) -> [i32; LANES] {
    const ROUNDING_OFFSET: f32 = 1.5 * (1 << 23) as f32;
    let mut steps = [0; LANES];
    for (steps, value) in steps.iter_mut().zip(values.0) {
        *steps = ((value * scale).clamp(-limit, limit) + ROUNDING_OFFSET).to_bits() as i32
            - ROUNDING_OFFSET.to_bits() as i32;
    }
    steps
}
