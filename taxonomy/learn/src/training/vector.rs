//! Vectorized training documents.

use std::sync::Arc;

use hamcod_core::Document;

use crate::Embedding;
use crate::features::{Extractor, Feature, Lexicon, ModelInput, Term, Vocabulary};
use crate::text::hash;

#[derive(Clone)]
pub struct DocumentVector {
    pub features: Arc<[Feature]>,
    pub embedding: Option<Embedding>,
    /// Hash of the text, to detect changes without storing it.
    pub digest: u64,
}

impl DocumentVector {
    fn new(
        terms: &[Term],
        document: &Document,
        vocabulary: &Vocabulary,
        buffer: &mut Vec<Feature>,
    ) -> Self {
        terms.iter().for_each(|term| vocabulary.prefetch(term.key));
        vocabulary.vectorize(terms, buffer);
        Self {
            features: buffer.as_slice().into(),
            embedding: None,
            digest: compute_digest(document),
        }
    }

    pub fn as_input(&self) -> ModelInput<'_> {
        ModelInput { features: &self.features, embedding: self.embedding.as_ref() }
    }
}

/// Turns documents into vectors, reusing its buffers.
pub struct Vectorizer<'a> {
    extractor: Extractor<'a>,
    buffer: Vec<Feature>,
}

impl<'a> Vectorizer<'a> {
    pub fn new(lexicon: &'a Lexicon) -> Self {
        Self { extractor: Extractor::new(lexicon), buffer: Vec::new() }
    }

    pub fn vectorize(&mut self, document: &Document, vocabulary: &Vocabulary) -> DocumentVector {
        DocumentVector::new(
            self.extractor.extract_terms(document),
            document,
            vocabulary,
            &mut self.buffer,
        )
    }

    /// Like `vectorize`, for already extracted `terms`.
    pub fn vectorize_terms(
        &mut self,
        terms: &[Term],
        document: &Document,
        vocabulary: &Vocabulary,
    ) -> DocumentVector {
        DocumentVector::new(terms, document, vocabulary, &mut self.buffer)
    }

    /// Returns `None` if any term of `document` is out of vocabulary.
    pub fn vectorize_if_known(
        &mut self,
        document: &Document,
        vocabulary: &Vocabulary,
    ) -> Option<DocumentVector> {
        let terms = self.extractor.extract_terms(document);
        let vector = DocumentVector::new(terms, document, vocabulary, &mut self.buffer);
        (vector.features.len() == terms.len()).then_some(vector)
    }

    /// Adds the new terms of `document` to `vocabulary`, so that they take effect immediately.
    pub fn extend_vocabulary(&mut self, document: &Document, vocabulary: &mut Vocabulary) {
        vocabulary.append(self.extractor.extract_terms(document));
    }
}

pub fn compute_digest(document: &Document) -> u64 {
    let url = document.url.as_ref().map_or("", |url| url.as_str());
    let fields = [url, &document.title, &document.description, &document.headings, &document.text];
    fields.into_iter().map(hash::hash_text).fold(0, hash::chain)
}
