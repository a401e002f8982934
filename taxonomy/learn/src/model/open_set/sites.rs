//! Pages from a site that the training pages do not include.
//!
//! A held-out page is helped by the other pages of its site, which share its template and URL. A
//! page from another site is not, and so has a lower strength though it is on topic.

use foldhash::HashMap;
use hamcod_core::Document;

use crate::features::{Vocabulary, compute_host_key};

/// A host counts as a site if it has this many pages in a sample.
const MIN_SITE_PAGES: usize = 5;
/// The strength that a page from an unknown site lacks, relative to its own, if all training pages
/// are from sites.
const MAX_STRENGTH_DEFICIT: f32 = 2.8;

/// Returns the factor that makes the strength of a page from an unknown site comparable to those of
/// held-out pages. `sample` is of the training pages.
pub fn compute_unknown_site_factor(sample: &[&Document]) -> f32 {
    let site_page_count: usize = count_site_pages(sample.iter().copied()).values().sum();
    1.0 + MAX_STRENGTH_DEFICIT * site_page_count as f32 / sample.len().max(1) as f32
}

/// The sites of a batch whose hosts are not in the vocabulary.
#[derive(Default)]
pub struct UnknownSites(Vec<u32>);

impl UnknownSites {
    pub fn new<'a>(sample: impl Iterator<Item = &'a Document>, vocabulary: &Vocabulary) -> Self {
        let keys = count_site_pages(sample).into_keys();
        Self(keys.filter(|&key| vocabulary.get_id(key).is_none()).collect())
    }

    pub fn contains(&self, document: &Document) -> bool {
        !self.0.is_empty() && compute_host_key(document).is_some_and(|key| self.0.contains(&key))
    }
}

/// Returns the page count of each site, by host key.
fn count_site_pages<'a>(sample: impl Iterator<Item = &'a Document>) -> HashMap<u32, usize> {
    let mut counts = HashMap::default();
    sample.filter_map(compute_host_key).for_each(|key| *counts.entry(key).or_default() += 1);
    counts.retain(|_, count| *count >= MIN_SITE_PAGES);
    counts
}
