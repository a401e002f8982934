//! The vectorized training examples: labelled pages and category names.

use std::collections::BTreeMap;

use hamcod_core::{CategoryId, Document, PageId, Provenance, TrainingLabel, Tree};
use rayon::prelude::*;

use super::Example;
use super::category_index::CategoryIndex;
use super::names::{CategoryNames, build_name_document};
use super::vector::{DocumentVector, Vectorizer, compute_digest};
use crate::embedding::Embeddings;
use crate::features::{DocumentFrequencies, Extractor, Lexicon, Term, Vocabulary};
use crate::{Embedder, Embedding, Model, embedding_text};

#[derive(Clone)]
pub struct TrainingPage {
    pub vector: DocumentVector,
    pub label: TrainingLabel,
    /// For a correction, the vector without the URL, so that the label also holds for the text
    /// alone.
    pub text_vector: Option<Box<DocumentVector>>,
}

impl TrainingPage {
    /// `vector` holds the example's term features.
    fn new(
        vector: DocumentVector,
        embedding: Option<&Embedding>,
        example: &Example,
        vectorizer: &mut Vectorizer,
        vocabulary: &Vocabulary,
    ) -> Self {
        let Example { document, label, .. } = example;
        let with_embedding = |vector| DocumentVector { embedding: embedding.cloned(), ..vector };
        let text_vector = (is_correction(label) && document.url.is_some())
            .then(|| vectorizer.vectorize(&Document { url: None, ..document.clone() }, vocabulary))
            .filter(|text_vector| !text_vector.features.is_empty());
        Self {
            vector: with_embedding(vector),
            label: label.clone(),
            text_vector: text_vector.map(with_embedding).map(Box::new),
        }
    }
}

/// A clone shares the vectors.
#[derive(Clone, Default)]
pub struct Corpus {
    pub pages: BTreeMap<PageId, TrainingPage>,
    pub category_index: CategoryIndex,
    pub names: CategoryNames,
}

impl Corpus {
    /// Vectorizes all examples, adds their words to `lexicon`, and fits the vocabulary.
    pub fn fit(
        tree: &Tree,
        examples: &[Example],
        lexicon: &mut Lexicon,
        embedder: Option<&dyn Embedder>,
    ) -> (Self, Vocabulary) {
        let categories: Vec<_> = tree.categories().map(|category| category.id).collect();
        let shard_count = rayon::current_num_threads().min(examples.len() / 1000 + 1);
        let extract_shard = |shard_index| {
            ShardTerms::extract(
                get_shard(examples, shard_index, shard_count),
                tree,
                get_shard(&categories, shard_index, shard_count),
                lexicon,
            )
        };
        let shards: Vec<_> = (0..shard_count).into_par_iter().map(extract_shard).collect();

        let mut terms = Vec::new();
        let mut frequencies = DocumentFrequencies::default();
        for shard in shards {
            terms.extend(shard.terms);
            frequencies.merge(shard.frequencies);
            lexicon.merge(&shard.new_words);
        }
        let vocabulary = Vocabulary::new(frequencies, lexicon.budget);
        let embeddings =
            Embeddings::compute(embedder, examples, |example| embedding_text(&example.document));
        let pages = terms.into_par_iter().zip(examples).enumerate().map_init(
            || Vectorizer::new(lexicon),
            |vectorizer, (index, (terms, example))| {
                let vector = vectorizer.vectorize_terms(&terms, &example.document, &vocabulary);
                (
                    example.page,
                    TrainingPage::new(
                        vector,
                        embeddings.get(index),
                        example,
                        vectorizer,
                        &vocabulary,
                    ),
                )
            },
        );
        (
            Self::new(
                pages.collect(),
                CategoryNames::from_known_terms(tree, lexicon, &vocabulary, embedder),
            ),
            vocabulary,
        )
    }

    /// Vectorizes all examples with the lexicon and vocabulary of `model`.
    pub fn resume(
        tree: &Tree,
        batches: impl IntoIterator<Item = impl AsRef<[Example]>>,
        model: &Model,
    ) -> Self {
        let Model { lexicon, vocabulary, .. } = model;
        let embedder = model.embedder.as_deref();
        let mut pages = Vec::new();
        for batch in batches {
            let embeddings = Embeddings::compute(embedder, batch.as_ref(), |example| {
                embedding_text(&example.document)
            });
            pages.par_extend(batch.as_ref().par_iter().enumerate().map_init(
                || Vectorizer::new(lexicon),
                |vectorizer, (index, example)| {
                    let vector = vectorizer.vectorize(&example.document, vocabulary);
                    (
                        example.page,
                        TrainingPage::new(
                            vector,
                            embeddings.get(index),
                            example,
                            vectorizer,
                            vocabulary,
                        ),
                    )
                },
            ));
        }
        Self::new(pages, CategoryNames::from_known_terms(tree, lexicon, vocabulary, embedder))
    }

    /// Takes a `Vec`, so that the map is bulk-built.
    fn new(pages: Vec<(PageId, TrainingPage)>, names: CategoryNames) -> Self {
        let pages: BTreeMap<_, _> = pages.into_iter().collect();
        let mut category_index = CategoryIndex::default();
        pages.iter().for_each(|(&id, page)| category_index.add(id, &page.label));
        Self { pages, category_index, names }
    }

    pub fn contains(&self, example: &Example) -> bool {
        self.pages.get(&example.page).is_some_and(|known| {
            known.label == example.label && known.vector.digest == compute_digest(&example.document)
        })
    }

    /// Inserts a page, and returns the one that it replaces.
    pub fn insert(
        &mut self,
        example: &Example,
        embedding: Option<&Embedding>,
        vectorizer: &mut Vectorizer,
        vocabulary: &mut Vocabulary,
    ) -> Option<TrainingPage> {
        let previous = self.remove(example.page);
        vectorizer.extend_vocabulary(&example.document, vocabulary);
        let vector = vectorizer.vectorize(&example.document, vocabulary);
        self.pages.insert(
            example.page,
            TrainingPage::new(vector, embedding, example, vectorizer, vocabulary),
        );
        self.category_index.add(example.page, &example.label);
        previous
    }

    pub fn remove(&mut self, page: PageId) -> Option<TrainingPage> {
        self.pages
            .remove(&page)
            .inspect(|previous| self.category_index.remove(page, &previous.label))
    }
}

/// The terms that one thread extracted from its shard of the corpus.
struct ShardTerms {
    /// One list per page.
    terms: Vec<Vec<Term>>,
    frequencies: DocumentFrequencies,
    new_words: Lexicon,
}

impl ShardTerms {
    fn extract(
        examples: &[Example],
        tree: &Tree,
        categories: &[CategoryId],
        lexicon: &Lexicon,
    ) -> Self {
        let mut extractor = Extractor::new(lexicon);
        let mut frequencies = DocumentFrequencies::default();
        let extract_terms = |example: &Example| {
            let terms = extractor.extract_terms(&example.document);
            frequencies.add_page(terms);
            if is_correction(&example.label) {
                frequencies.pin_terms(terms);
            }
            terms.to_vec()
        };
        let terms = examples.iter().map(extract_terms).collect();
        categories.iter().for_each(|&id| {
            frequencies.pin_terms(extractor.extract_terms(&build_name_document(tree, id)))
        });
        Self { terms, frequencies, new_words: extractor.into_new_words() }
    }
}

fn get_shard<T>(items: &[T], shard_index: usize, shard_count: usize) -> &[T] {
    &items[items.len() * shard_index / shard_count..items.len() * (shard_index + 1) / shard_count]
}

fn is_correction(label: &TrainingLabel) -> bool {
    match label {
        TrainingLabel::Positive(listings) => {
            listings.iter().any(|&(_, provenance)| provenance == Provenance::Chosen)
        }
        TrainingLabel::Negative(_) => true,
        TrainingLabel::OffTopic => false,
    }
}
