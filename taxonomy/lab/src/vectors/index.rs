//! The inverted index from each term to the pages that contain it.

use foldhash::HashMap;

use super::TermCounts;

#[derive(Clone, Copy)]
pub struct Posting {
    pub page: usize,
    pub count: u32,
}

#[derive(Default)]
pub struct InvertedIndex<'a> {
    postings: HashMap<&'a str, Vec<Posting>>,
}

impl<'a> InvertedIndex<'a> {
    pub fn new(term_counts: impl IntoIterator<Item = &'a TermCounts>) -> Self {
        let mut index = Self::default();
        for (page, page_terms) in term_counts.into_iter().enumerate() {
            for (term, count) in page_terms {
                index.postings.entry(term).or_default().push(Posting { page, count: *count });
            }
        }
        index
    }

    /// In arbitrary order.
    pub fn iter_terms(&self) -> impl Iterator<Item = &'a str> {
        self.postings.keys().copied()
    }

    pub fn postings(&self, term: &str) -> &[Posting] {
        self.postings.get(term).map_or(&[], Vec::as_slice)
    }

    pub fn count_occurrences(&self, term: &str) -> u64 {
        self.postings(term).iter().map(|posting| u64::from(posting.count)).sum()
    }
}
