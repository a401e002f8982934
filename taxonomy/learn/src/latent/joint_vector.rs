//! Combines a page's TF-IDF with its embedding, centered on the mean of the group.

use super::frequencies::BackgroundFrequencies;
use super::page::Page;
use super::tf_idf::{Row, TfIdfVectorizer};
use crate::Embedding;

/// Fraction of the similarity of two pages that comes from their embeddings, if they have them.
const EMBEDDING_WEIGHT: f32 = 0.6;

pub struct JointVectorizer {
    tf_idf: TfIdfVectorizer,
    /// The mean embedding. Empty if no page has one.
    mean: Vec<f32>,
}

/// For one page, the joint L2 norm of the two parts is about 1 or less.
pub struct JointVector {
    pub words: Row,
    /// The centered embedding and its dequantization scale.
    pub embedding: Option<(Embedding, f32)>,
}

impl JointVector {
    pub fn squared_norm(&self) -> f32 {
        let embedding =
            self.embedding.iter().map(|(values, scale)| values.dot(&values.0) * scale * scale);
        self.words.iter().map(|(_, value)| value * value).chain(embedding).sum()
    }
}

impl JointVectorizer {
    pub fn new(pages: &[&Page], background: &dyn BackgroundFrequencies) -> Self {
        let embeddings: Vec<_> = pages.iter().filter_map(|page| page.embedding.as_ref()).collect();
        let mut mean = vec![0.0; embeddings.first().map_or(0, |embedding| embedding.0.len())];
        for embedding in &embeddings {
            let values = dequantize(embedding, embedding.unit_scale() / embeddings.len() as f32);
            mean.iter_mut().zip(values).for_each(|(mean, value)| *mean += value);
        }
        Self { tf_idf: TfIdfVectorizer::new(pages, background), mean }
    }

    /// Scales the mean by `factor`, so that embeddings are only partly centered.
    pub fn shrink_mean(mut self, factor: f32) -> Self {
        self.mean.iter_mut().for_each(|value| *value *= factor);
        self
    }

    pub fn column_count(&self) -> usize {
        self.tf_idf.len() + self.mean.len()
    }

    pub fn vectorize(&self, page: &Page) -> JointVector {
        let mut words = self.tf_idf.to_row(&page.stems);
        let embedding = page.embedding.as_ref().map(|embedding| {
            words.iter_mut().for_each(|(_, value)| *value *= (1.0 - EMBEDDING_WEIGHT).sqrt());
            let unit = dequantize(embedding, embedding.unit_scale());
            let centered: Vec<_> = unit.zip(&self.mean).map(|(value, mean)| value - mean).collect();
            // Preserve the norm, so that rounding errors between duplicates are not amplified.
            let (centered, scale) = quantize(&centered);
            (centered, scale * EMBEDDING_WEIGHT.sqrt())
        });
        JointVector { words, embedding }
    }

    /// Returns the TF-IDF columns followed by the embedding columns.
    pub fn to_row(&self, page: &Page) -> Row {
        let JointVector { mut words, embedding } = self.vectorize(page);
        let values = embedding.iter().flat_map(|(embedding, scale)| dequantize(embedding, *scale));
        words.extend((self.tf_idf.len()..).zip(values));
        words
    }
}

/// Returns the bytes, and the scale that restores the norm of `values`.
pub fn quantize(values: &[f32]) -> (Embedding, f32) {
    let norm = values.iter().map(|value| value * value).sum::<f32>().sqrt();
    let embedding = Embedding::new(values);
    let scale = embedding.unit_scale() * norm;
    (embedding, scale)
}

pub fn dequantize(embedding: &Embedding, scale: f32) -> impl Iterator<Item = f32> {
    embedding.0.iter().map(move |&value| f32::from(value) * scale)
}
