//! TF-IDF over the stems that occur in several pages of a group.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::frequencies::{BackgroundFrequencies, DocumentFrequencies};
use super::page::Page;
use crate::counts::count_occurrences;

const MAX_STEMS: usize = 4000;

/// A sparse unit vector of column indices and TF-IDF values.
pub type Row = Vec<(usize, f32)>;

pub struct TfIdfVectorizer {
    /// Each stem's column index and weight.
    stems: HashMap<u32, (usize, f32)>,
}

impl TfIdfVectorizer {
    pub fn new(pages: &[&Page], background: &dyn BackgroundFrequencies) -> Self {
        let counts = DocumentFrequencies::from_pages(pages).counts.into_iter();
        let mut shared: Vec<_> = counts.filter(|&(_, count)| count > 1).collect();
        shared.sort_unstable_by_key(|&(stem, count)| (Reverse(count), stem));
        let weight = |stem, count: usize| {
            let idf = ((pages.len() + 1) as f32 / count as f32).ln();
            idf * background.compute_topicality(stem, count, pages.len()).sqrt()
        };
        let columns = shared.into_iter().take(MAX_STEMS).enumerate();
        Self {
            stems: columns
                .map(|(column, (stem, count))| (stem, (column, weight(stem, count))))
                .collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.stems.len()
    }

    pub fn to_row(&self, page: &[u32]) -> Row {
        let to_entry = |(stem, count): (u32, usize)| {
            let &(column, weight) = self.stems.get(&stem)?;
            Some((column, weight * (1.0 + (count as f32).ln())))
        };
        let mut row: Row = count_occurrences(page).into_iter().filter_map(to_entry).collect();
        let norm = row.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
        row.iter_mut().for_each(|(_, value)| *value /= norm);
        row
    }
}
