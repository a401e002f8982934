//! A page prepared for clustering.

use hamcod_core::Document;

use super::tokens::{self, Word};
use crate::embedding::Embeddings;
use crate::features::Lexicon;
use crate::{Embedder, Embedding, embedding_text};

#[derive(Default)]
pub struct Page<'a> {
    pub words: Vec<Word<'a>>,
    /// The stem of each of `words`.
    pub stems: Vec<u32>,
    pub embedding: Option<Embedding>,
}

impl<'a> Page<'a> {
    pub fn from_documents(
        documents: &[&'a Document],
        lexicon: &Lexicon,
        embedder: Option<&dyn Embedder>,
    ) -> Vec<Self> {
        let embeddings =
            Embeddings::compute(embedder, documents, |document| embedding_text(document));
        let page = |(index, words): (usize, Vec<Word<'a>>)| Self {
            stems: words.iter().map(|word| word.stem).collect(),
            words,
            embedding: embeddings.get(index).cloned(),
        };
        tokens::tokenize_documents(documents, lexicon).into_iter().enumerate().map(page).collect()
    }
}
