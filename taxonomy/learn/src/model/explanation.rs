//! Attributes each level of a prediction to words of the page.

use std::collections::HashMap;

use hamcod_core::{CategoryId, Document};

use super::Model;
use crate::features::{Extractor, Feature, ModelInput};

const MAX_TERMS: usize = 5;
/// Minimum contribution of a reported word, relative to the largest.
const MIN_RELATIVE_CONTRIBUTION: f32 = 0.15;

#[derive(Clone, Debug, PartialEq)]
pub struct LevelExplanation {
    pub category: CategoryId,
    /// Words in their original spelling, by descending contribution. Empty at a single-class level.
    pub terms: Vec<String>,
}

/// A word with its part of the page's vector.
struct WordFeatures<'a> {
    text: &'a str,
    features: Vec<Feature>,
}

impl Model {
    /// Returns the top contributing words for each level from the root down to `category`.
    pub fn explain(&self, document: &Document, category: CategoryId) -> Vec<LevelExplanation> {
        let words = self.attribute_features(document);
        let explain_edge = |(parent, category)| LevelExplanation {
            category,
            terms: self.find_top_words(&words, parent, category).unwrap_or_default(),
        };
        self.tree_snapshot.list_path_edges(category).into_iter().map(explain_edge).collect()
    }

    /// Distributes each feature's value among the words that produced it. Forms of a word are
    /// merged under the first.
    fn attribute_features<'a>(&self, document: &'a Document) -> Vec<WordFeatures<'a>> {
        let mut extractor = Extractor::new(&self.lexicon);
        let mut vector = Vec::new();
        self.vocabulary.vectorize(extractor.extract_terms(document), &mut vector);
        let values: HashMap<u32, f32> =
            vector.iter().map(|feature| (feature.id(), feature.value())).collect();
        let mut totals = HashMap::<u32, f32>::new();
        for term in extractor.iter_word_terms(document).flat_map(|(_, terms)| terms) {
            *totals.entry(term.key).or_default() += term.weight;
        }

        let mut words = Vec::new();
        let mut by_stem = HashMap::new();
        let mut by_spelling = HashMap::new();
        for (text, terms) in extractor.iter_word_terms(document) {
            let index = *by_spelling
                .entry(text.to_lowercase())
                .or_insert_with(|| *by_stem.entry(terms[0].key).or_insert(words.len()));
            if index == words.len() {
                words.push(WordFeatures { text, features: Vec::new() });
            }
            words[index].features.extend(terms.iter().filter_map(|term| {
                let id = self.vocabulary.get_id(term.key)?;
                Some(Feature::new(id, values.get(&id)? * term.weight / totals.get(&term.key)?))
            }));
        }
        words
    }

    fn find_top_words(
        &self,
        words: &[WordFeatures],
        parent: CategoryId,
        child: CategoryId,
    ) -> Option<Vec<String>> {
        let node = self.classifiers.get(parent)?;
        let weights = node.weights.as_ref()?;
        let class = node.find_class_index(child)?;
        let mut margins = Vec::new();
        let mut contributions = Vec::new();
        for source in words {
            weights.compute_margins(
                ModelInput { features: &source.features, embedding: None },
                &mut margins,
            );
            contributions.push((margins[class] - weights.get_intercept(class), source.text));
        }
        contributions.sort_by(|a, b| b.0.total_cmp(&a.0));
        let cutoff = (contributions.first()?.0 * MIN_RELATIVE_CONTRIBUTION).max(0.0);
        let strong =
            contributions.iter().take(MAX_TERMS).filter(|(contribution, _)| *contribution > cutoff);
        Some(strong.map(|&(_, text)| text.to_owned()).collect())
    }
}
