//! A node's trained weights, laid out for scoring.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::block::{Block, Layout};
use super::centered_embeddings::CenteredEmbeddings;
use super::compact::Compact;
use super::dense::DenseBlock;
use super::embedding_weights::EmbeddingWeights;
use super::sparse::Sparse;
use crate::Embedding;
use crate::features::{Feature, ModelInput};

/// A clone shares all but the intercepts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weights {
    /// One per class, padded to whole blocks.
    intercepts: Vec<f32>,
    matrix: Arc<Matrix>,
    /// `None` if the node was trained without embeddings.
    embedding_weights: Option<Arc<EmbeddingWeights>>,
    /// Intercepts and weights to add, learned by a very large node since its last full training.
    patch: Option<(Vec<f32>, Arc<Matrix>)>,
}

#[derive(Debug, Serialize, Deserialize)]
enum Matrix {
    Dense(Vec<DenseBlock>),
    Sparse(Sparse),
    Compact(Compact),
}

impl Weights {
    /// `ids` holds the vocabulary's id for each of the node's features.
    pub fn new(
        mut blocks: Vec<Block>,
        ids: &[u32],
        centered: Option<&CenteredEmbeddings>,
        layout: Layout,
    ) -> Self {
        let intercepts = blocks.iter().flat_map(|block| block.intercepts.0).collect();
        let solutions: Vec<_> =
            blocks.iter_mut().filter_map(|block| block.embedding_solution.take()).collect();
        let embedding_weights =
            centered.map(|centered| Arc::new(EmbeddingWeights::new(centered, &solutions)));
        let (dense, sparse): (_, Vec<_>) =
            blocks.into_iter().map(|block| (DenseBlock(block.dense), block.sparse)).unzip();
        let matrix = match layout {
            Layout::Dense { .. } => Matrix::Dense(dense),
            Layout::Sparse => Matrix::Sparse(Sparse::new(&sparse, ids)),
            Layout::Compact => Matrix::Compact(Compact::new(&sparse, ids)),
        };
        Self { intercepts, matrix: Arc::new(matrix), embedding_weights, patch: None }
    }

    /// Returns a copy whose patch is replaced by `patch`.
    pub fn with_patch(&self, patch: Option<Self>) -> Self {
        Self { patch: patch.map(|patch| (patch.intercepts, patch.matrix)), ..self.clone() }
    }

    /// Returns the margin of an empty input.
    pub fn get_intercept(&self, class: usize) -> f32 {
        self.intercepts[class] + self.patch.as_ref().map_or(0.0, |(offset, _)| offset[class])
    }

    /// Prefetches the weights of `features`, ahead of `compute_margins`.
    pub fn prefetch(&self, features: &[Feature]) {
        if let Matrix::Dense(blocks) = &*self.matrix {
            blocks.iter().for_each(|block| block.prefetch(features));
        }
    }

    /// Fills `margins` with one value per class, followed by padding.
    pub fn compute_margins(
        &self,
        ModelInput { features, embedding }: ModelInput,
        margins: &mut Vec<f32>,
    ) {
        margins.clone_from(&self.intercepts);
        self.matrix.add_margins(margins, features);
        if let Some((intercepts, matrix)) = &self.patch {
            margins.iter_mut().zip(intercepts).for_each(|(margin, offset)| *margin += offset);
            matrix.add_margins(margins, features);
        }
        if let Some((embedding_weights, embedding)) = self.embedding_weights.as_ref().zip(embedding)
        {
            embedding_weights.add_margins(margins, embedding);
        }
    }

    /// The cosine between a page's embedding and those of a class's examples.
    pub fn compute_similarity(&self, class: usize, embedding: &Embedding) -> Option<f32> {
        self.embedding_weights.as_ref()?.compute_similarity(class, embedding)
    }
}

impl Matrix {
    fn add_margins(&self, margins: &mut [f32], features: &[Feature]) {
        match self {
            Self::Dense(blocks) => {
                for (block, margins) in blocks.iter().zip(margins.as_chunks_mut().0) {
                    block.add_margins(margins, features);
                }
            }
            Self::Sparse(sparse) => sparse.add_margins(margins, features),
            Self::Compact(compact) => compact.add_margins(margins, features),
        }
    }
}
