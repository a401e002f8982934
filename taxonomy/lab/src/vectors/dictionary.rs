//! Maps terms to feature ids, and term counts to feature values.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use foldhash::HashMap;
use hamcod_learn::SparseVector;
use serde::{Deserialize, Serialize};

use super::{InvertedIndex, SelectionOptions, TermCounts};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TermWeighting {
    /// 1 if the page holds the term
    Binary,
    /// How often it does
    Count,
    /// The count, over the count of all the page's terms
    RelativeFrequency,
    /// Sublinear TF-IDF, at unit length
    TfIdf,
}

#[derive(Clone, Copy, Debug, clap::Args, Serialize, Deserialize)]
pub struct FeatureOptions {
    /// What a term is worth in a page
    #[arg(long, default_value = "tf-idf")]
    pub values: TermWeighting,
    /// Count pairs of adjacent words as terms too
    #[arg(long)]
    pub pairs: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DictionaryEntry {
    pub term: String,
    idf: f32,
    /// The score under the metric that selected the term.
    pub score: f32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Dictionary {
    pub entries: Vec<DictionaryEntry>,
}

impl Dictionary {
    pub fn fit(
        index: &InvertedIndex,
        classes: &[usize],
        selection: SelectionOptions,
    ) -> Result<Self> {
        let mut dictionary = Self::default();
        dictionary.extend(index, classes, selection);
        ensure!(
            !dictionary.entries.is_empty(),
            "no term is in {} or more training pages; lower --min-pages",
            selection.min_pages
        );
        Ok(dictionary)
    }

    /// Appends the highest-ranked new terms. Existing terms keep their ids and IDF.
    pub fn extend(
        &mut self,
        index: &InvertedIndex,
        classes: &[usize],
        selection: SelectionOptions,
    ) {
        let existing_ids = self.build_id_map();
        let selected =
            selection.select_terms(index, classes, |term| !existing_ids.contains_key(term));
        self.entries.extend(selected.into_iter().map(|(term, score)| {
            let inverse_frequency =
                (1 + classes.len()) as f32 / (1 + index.postings(term).len()) as f32;
            DictionaryEntry {
                term: term.to_owned(),
                idf: 1.0 + inverse_frequency.ln(),
                score: score as f32,
            }
        }));
    }

    /// Validates a dictionary that was read from a file.
    pub fn validate(&self) -> Result<()> {
        ensure!(!self.entries.is_empty(), "it has no terms");
        let mut seen = BTreeSet::new();
        for DictionaryEntry { term, idf, .. } in &self.entries {
            ensure!(!term.contains(char::is_control), "term {term:?} contains a control character");
            ensure!(seen.insert(term), "duplicate term “{term}”");
            ensure!(
                (1.0..100.0).contains(idf),
                "the IDF of “{term}” is {idf}, outside the range 1 to 100"
            );
        }
        Ok(())
    }

    /// Each vector is sorted by feature id, which starts at 0.
    pub fn vectorize<'a>(
        &self,
        term_counts: impl IntoIterator<Item = &'a TermCounts>,
        values: TermWeighting,
    ) -> Vec<SparseVector> {
        let ids = self.build_id_map();
        let vector = |page_terms: &TermCounts| {
            let total: f32 = page_terms.iter().map(|(_, count)| *count as f32).sum();
            let feature = |(term, count): &(String, u32)| {
                let id = *ids.get(term.as_str())?;
                let count = *count as f32;
                let value = match values {
                    TermWeighting::Binary => 1.0,
                    TermWeighting::Count => count,
                    TermWeighting::RelativeFrequency => count / total,
                    TermWeighting::TfIdf => (1.0 + count.ln()) * self.entries[id as usize].idf,
                };
                Some((id, value))
            };
            let mut vector: SparseVector = page_terms.iter().filter_map(feature).collect();
            vector.sort_unstable_by_key(|&(id, _)| id);
            if values == TermWeighting::TfIdf {
                let norm = vector.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
                vector.iter_mut().for_each(|(_, value)| *value /= norm);
            }
            vector
        };
        term_counts.into_iter().map(vector).collect()
    }

    fn build_id_map(&self) -> HashMap<&str, u32> {
        self.entries.iter().map(|entry| entry.term.as_str()).zip(0..).collect()
    }
}
