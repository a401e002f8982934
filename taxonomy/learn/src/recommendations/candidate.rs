//! An unlabelled page, vectorized and scored for active learning.

use hamcod_core::Document;

use crate::Embedding;
use crate::features::{Feature, Term};
use crate::model::Predictor;

pub struct Candidate {
    /// Index in the pool.
    pub index: usize,
    /// From 0 to 1. It is 1 if the two best paths tie or no word of the page is in the vocabulary.
    pub uncertainty: f32,
    /// All stems, including out-of-vocabulary ones, with weights normalized to unit length.
    pub stems: Vec<Term>,
    pub features: Vec<Feature>,
}

impl Candidate {
    pub fn from_document<'a>(
        predictor: &mut Predictor<'a>,
        index: usize,
        document: &Document,
        embedding: Option<&'a Embedding>,
    ) -> Self {
        let (terms, input) = predictor.vectorize(document, embedding);
        let mut stems: Vec<_> =
            terms.iter().copied().filter(|term| Term::is_stem(term.key)).collect();
        let norm = stems.iter().map(|stem| stem.weight.powi(2)).sum::<f32>().sqrt();
        stems.iter_mut().for_each(|stem| stem.weight /= norm);
        let features = input.features.to_vec();
        // Labelling a page without words has no value.
        let uncertainty =
            if stems.is_empty() { 0.0 } else { (-predictor.compute_cost_gap()).exp() };
        Self { index, uncertainty, stems, features }
    }
}
