//! Maps terms to feature ids and IDF values.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Feature, Term};
use crate::budget::MemoryBudget;
use crate::int_map::IntMap;

/// Below this page count, terms that occur once are kept, as they may be the only evidence.
const SMALL_CORPUS_PAGES: usize = 3000;
const MIN_COMMON_TERM_PAGES: u32 = 16;
/// Added to every IDF, so that common words keep some weight.
const IDF_OFFSET: f32 = 2.5;
/// Quantization step of the IDF, which is the low byte of a map value. The id is in the high bytes.
const IDF_STEP: f32 = 0.1;

pub const MAX_FEATURES: usize = 1 << 24;

/// Counts the pages that contain each term.
#[derive(Default)]
pub struct DocumentFrequencies {
    counts: IntMap,
    page_count: usize,
}

impl DocumentFrequencies {
    /// Flag in a count: the term becomes a feature regardless of its frequency.
    const PINNED: u32 = 1 << 31;

    pub fn add_page(&mut self, terms: &[Term]) {
        self.page_count += 1;
        terms.iter().for_each(|term| self.counts.prefetch(term.key));
        terms.iter().for_each(|term| *self.counts.entry(term.key) += 1);
    }

    pub fn pin_terms(&mut self, terms: &[Term]) {
        terms.iter().for_each(|term| *self.counts.entry(term.key) |= Self::PINNED);
    }

    pub fn merge(&mut self, other: Self) {
        if self.counts.len() == 0 {
            self.counts = other.counts;
        } else {
            self.counts.merge(&other.counts, |a, b| (a + (b & !Self::PINNED)) | b & Self::PINNED);
        }
        self.page_count += other.page_count;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Vocabulary {
    /// As of the last full refit, and shared by the generations since.
    fitted: Arc<IntMap>,
    appended: IntMap,
    /// The IDF of a term that at most one page had.
    max_idf: u8,
}

impl Vocabulary {
    pub fn new(
        DocumentFrequencies { counts, page_count }: DocumentFrequencies,
        budget: MemoryBudget,
    ) -> Self {
        let idf = |count: u32| {
            let idf = ((page_count + 2) as f32 / (count.max(1) + 1) as f32).ln() + IDF_OFFSET;
            (idf / IDF_STEP).round() as u8
        };
        let common_idfs: Vec<u8> = (0..64).map(idf).collect();
        // Minimum document frequencies for stems and for other terms.
        let (min_stem_count, min_other_count) = match budget {
            MemoryBudget::Reduced => (2, 3),
            MemoryBudget::Standard if page_count < SMALL_CORPUS_PAGES => (1, 1),
            MemoryBudget::Standard => (1, 3),
        };
        let is_feature = |&(key, count): &(u32, u32)| {
            count >= if Term::is_stem(key) { min_stem_count } else { min_other_count }
        };
        // Common terms get the lowest ids, so that their weights share cache lines.
        let (mut kept, rare): (Vec<_>, Vec<_>) = counts
            .iter()
            .filter(is_feature)
            .partition(|&(_, count)| count & !DocumentFrequencies::PINNED >= MIN_COMMON_TERM_PAGES);
        kept.extend(rare);
        kept.truncate(MAX_FEATURES);
        let mut fitted = IntMap::with_capacity(kept.len() * 3 / 2);
        for (id, (key, count)) in (0..).zip(kept) {
            let count = count & !DocumentFrequencies::PINNED;
            let idf = common_idfs.get(count as usize).copied().unwrap_or_else(|| idf(count));
            *fitted.entry(key) = id << 8 | u32::from(idf);
        }
        Self { fitted: Arc::new(fitted), appended: IntMap::default(), max_idf: idf(1) }
    }

    /// One past the highest id.
    pub fn len(&self) -> usize {
        self.fitted.len() + self.appended.len()
    }

    /// Assigns feature ids to the terms that have none.
    pub fn append(&mut self, terms: &[Term]) {
        for term in terms {
            if self.get_id(term.key).is_none() && self.len() < MAX_FEATURES {
                let entry = (self.len() as u32) << 8 | u32::from(self.max_idf);
                *self.appended.entry(term.key) = entry;
            }
        }
    }

    /// Prefetches the entry for `key`, ahead of `vectorize`.
    #[inline]
    pub fn prefetch(&self, key: u32) {
        self.fitted.prefetch(key);
    }

    pub fn get_id(&self, key: u32) -> Option<u32> {
        Some(self.get_entry(key)).filter(|&entry| entry != 0).map(|entry| entry >> 8)
    }

    /// Returns the fraction of pages that contained the term at the last refit, derived from its
    /// IDF.
    pub fn get_document_fraction(&self, key: u32) -> f32 {
        let idf = Some(self.get_entry(key) as u8).filter(|&idf| idf != 0).unwrap_or(self.max_idf);
        (IDF_OFFSET - f32::from(idf) * IDF_STEP).exp()
    }

    /// Fills `vector` with the TF-IDF of the known terms. Unknown terms count in the normalization,
    /// so a mostly out-of-vocabulary page has a short vector and small margins.
    pub fn vectorize(&self, terms: &[Term], vector: &mut Vec<Feature>) {
        // `vector` first holds raw map entries, whose id bits coincide with those of a `Feature`.
        vector.clear();
        vector.extend(terms.iter().map(|term| Feature(self.fitted.get(term.key))));
        if self.appended.len() > 0 {
            (vector.iter_mut().zip(terms))
                .for_each(|(entry, term)| entry.0 |= self.appended.get(term.key));
        }
        let entries = vector.as_mut_slice();
        let value = |term: &Term, entry: u32| {
            term.weight * f32::from(if entry == 0 { self.max_idf } else { entry as u8 })
        };
        let squares = terms.iter().zip(&*entries).map(|(term, entry)| value(term, entry.0).powi(2));
        let scale = squares.sum::<f32>().sqrt().recip();
        for (term, entry) in terms.iter().zip(&mut *entries) {
            let feature = Feature::new(entry.id(), term.weight * f32::from(entry.0 as u8) * scale);
            entry.0 = if entry.0 == 0 { 0 } else { feature.0 };
        }
        let mut known_count = 0;
        for index in 0..entries.len() {
            entries[known_count] = entries[index];
            known_count += usize::from(entries[index].0 != 0);
        }
        vector.truncate(known_count);
    }

    /// Returns 0 for an out-of-vocabulary term.
    fn get_entry(&self, key: u32) -> u32 {
        self.fitted.get(key) | self.appended.get(key)
    }
}
