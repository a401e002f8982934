//! Document frequencies of stems in a background collection, for comparison with a subset.

use foldhash::HashMap;

use super::page::Page;
use crate::Model;
use crate::counts::count_occurrences;

pub trait BackgroundFrequencies: Sync {
    fn page_count(&self) -> usize;

    fn get_document_fraction(&self, stem: u32) -> f32;

    /// Returns the ratio of the stem's frequency in a subset (`count / subset_size`) to its
    /// background frequency. This prevents clustering on uniformly frequent words such as
    /// "official" and "information".
    fn compute_topicality(&self, stem: u32, count: usize, subset_size: usize) -> f32 {
        let fraction = count as f32 / subset_size as f32;
        (fraction / self.get_document_fraction(stem))
            .min(self.page_count() as f32 / subset_size as f32)
            .max(1.0)
    }
}

impl BackgroundFrequencies for Model {
    fn page_count(&self) -> usize {
        self.fitted_count
    }

    fn get_document_fraction(&self, stem: u32) -> f32 {
        self.vocabulary.get_document_fraction(stem)
    }
}

/// The number of pages that contain each stem.
pub struct DocumentFrequencies {
    pub counts: HashMap<u32, usize>,
    page_count: usize,
}

impl DocumentFrequencies {
    pub fn from_pages(pages: &[&Page]) -> Self {
        let mut counts = HashMap::default();
        for (stem, _) in pages.iter().flat_map(|page| count_occurrences(&page.stems)) {
            *counts.entry(stem).or_default() += 1;
        }
        Self { counts, page_count: pages.len() }
    }
}

impl BackgroundFrequencies for DocumentFrequencies {
    fn page_count(&self) -> usize {
        self.page_count
    }

    fn get_document_fraction(&self, stem: u32) -> f32 {
        self.counts.get(&stem).map_or(1.0, |&count| count as f32) / self.page_count as f32
    }
}
