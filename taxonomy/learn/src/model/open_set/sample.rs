//! The pages of a batch from which its profile is estimated.

use std::borrow::Borrow;

use hamcod_core::Document;
use rayon::prelude::*;

use super::exemplars::CompactVector;
use crate::embedding::Embeddings;
use crate::model::scored_page::ScoredPage;
use crate::model::{ClassifyOptions, Model, Predictor};

const MAX_SAMPLE_SIZE: usize = 500;

pub struct SamplePage<'a> {
    pub document: &'a Document,
    pub vector: CompactVector,
    pub scored: ScoredPage,
}

/// Returns evenly spaced pages, without those that the model cannot place or knows to be off topic.
pub fn score_sample<'a>(
    model: &Model,
    documents: &'a [impl Borrow<Document> + Sync],
    embeddings: &Embeddings,
) -> Vec<SamplePage<'a>> {
    let size = documents.len().min(MAX_SAMPLE_SIZE);
    let indices =
        (0..size).into_par_iter().with_min_len(64).map(|rank| rank * documents.len() / size);
    let pages = indices.map_init(
        || Predictor::new(model),
        |predictor, index| {
            let document = documents[index].borrow();
            let vector = CompactVector::new(predictor.vectorize(document, embeddings.get(index)).1);
            let scored = predictor.score(&ClassifyOptions::default())?;
            let is_informative = scored.strength.is_some() && !scored.is_off_topic();
            is_informative.then_some(SamplePage { document, vector, scored })
        },
    );
    pages.flatten().collect()
}
