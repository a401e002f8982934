//! Sentence embeddings, their input text and the `Embedder` trait.

use std::sync::Arc;

use hamcod_core::{Document, truncate_text};
use rayon::prelude::*;

use crate::simd::{dispatch_simd, dot};

/// The topic of a page is stated early, and embedding time grows with the word count. A listing
/// summary holds no more of a page's text than this.
const MAX_TEXT_CHARS: usize = Document::MAX_EXCERPT_CHARS;
/// Number of texts held in memory at a time.
const BATCH_SIZE: usize = 4096;

/// An embedding quantized to one byte per dimension, without its norm. Clones share the bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Embedding(pub Arc<[i8]>);

impl Embedding {
    pub fn new(vector: &[f32]) -> Self {
        let max_abs = vector.iter().fold(f32::MIN_POSITIVE, |max, value| max.max(value.abs()));
        Self(
            vector
                .iter()
                .map(|value| (value / max_abs * 127.0 + 0.5f32.copysign(*value)) as i8)
                .collect(),
        )
    }

    /// Returns a value from −1 to 1, or 0 if either vector is zero.
    pub fn cosine(&self, other: &Self) -> f32 {
        self.dot(&other.0) * self.unit_scale() * other.unit_scale()
    }

    /// Returns the factor that normalizes the bytes to unit length, or 0 for a zero vector.
    pub(crate) fn unit_scale(&self) -> f32 {
        let squared_norm = self.dot(&self.0);
        if squared_norm > 0.0 { squared_norm.sqrt().recip() } else { 0.0 }
    }

    pub(crate) fn dot(&self, other: &[i8]) -> f32 {
        dispatch_simd(
            #[inline(always)]
            || dot(&self.0, other),
        )
    }
}

/// An embedding model. It receives the same text many times and should cache its results.
pub trait Embedder: Send + Sync {
    /// Vectors from embedders of different names cannot be compared.
    fn name(&self) -> &str;

    /// Returns one embedding per text, all with the same dimension.
    fn embed(&self, texts: &[String]) -> Vec<Embedding>;
}

/// Returns the text to embed for `document`. A listing summary yields the same text as its page.
pub fn embedding_text(document: &Document) -> String {
    let label = document.display_title();
    let summary = truncate_text(&document.summary(), MAX_TEXT_CHARS);
    // The label of an untitled page is a prefix of its summary.
    let is_repeated = summary.starts_with(label.trim_end_matches('…'));
    if is_repeated { summary } else { truncate_text(&format!("{label} {summary}"), MAX_TEXT_CHARS) }
}

/// Embeddings by item index. Empty without an embedder.
#[derive(Default)]
pub struct Embeddings(Vec<Option<Embedding>>);

impl Embeddings {
    /// Must be called outside parallel loops: the embedder may block, and has its own threads.
    pub fn compute<T: Sync>(
        embedder: Option<&dyn Embedder>,
        items: &[T],
        get_text: impl Fn(&T) -> String + Sync,
    ) -> Self {
        let Some(embedder) = embedder else {
            return Self::default();
        };
        let mut embeddings = Vec::with_capacity(items.len());
        for batch in items.chunks(BATCH_SIZE) {
            let texts: Vec<_> = batch.par_iter().with_min_len(256).map(&get_text).collect();
            let has_words: Vec<_> =
                texts.iter().map(|text| text.contains(char::is_alphanumeric)).collect();
            let nonempty_texts =
                texts.into_iter().zip(&has_words).filter_map(|(text, keep)| keep.then_some(text));
            let mut outputs = embedder.embed(&nonempty_texts.collect::<Vec<_>>()).into_iter();
            let next_output = |has_words: bool| {
                has_words.then(|| outputs.next())?.filter(|output| output.unit_scale() > 0.0)
            };
            embeddings.extend(has_words.into_iter().map(next_output));
        }
        Self(embeddings)
    }

    pub fn get(&self, index: usize) -> Option<&Embedding> {
        self.0.get(index)?.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cosine_is_scale_invariant() {
        let cosine = |other: &[f32]| Embedding::new(&[3.0, 4.0]).cosine(&Embedding::new(other));
        assert!((cosine(&[-0.1, 0.0]) + 0.6).abs() < 0.01);
        assert_eq!(cosine(&[0.0, 0.0]), 0.0);
    }

    #[test]
    fn page_without_description_fills_the_limit_from_its_text_like_its_summary() {
        let page =
            Document { text: "Rye flour, water and salt. ".repeat(30), ..Document::default() };
        let summarized = Document {
            title: page.display_title(),
            description: page.summary(),
            ..Document::default()
        };
        assert!(embedding_text(&page).len() > 380);
        assert_eq!(embedding_text(&summarized), embedding_text(&page));
    }

    #[test]
    fn embedding_text_is_truncated_and_omits_repeated_label() {
        let description = "Rye flour, water and salt. ".repeat(30);
        let untitled = Document { description, ..Document::default() };
        let summarized = Document { title: untitled.display_title(), ..untitled.clone() };
        assert_eq!(embedding_text(&untitled), truncate_text(&untitled.description, MAX_TEXT_CHARS));
        assert_eq!(embedding_text(&summarized), embedding_text(&untitled));
        let titled = Document { title: "Bread".into(), ..untitled };
        assert!(
            embedding_text(&titled).starts_with("Bread Rye flour")
                && embedding_text(&titled).len() < 410
        );
    }
}
