//! Stores the items as terms, with document frequencies for feature weighting.

use std::cmp::Reverse;

use foldhash::HashMap;
use hamcod_core::{Document, PageId};

use super::text::select_ranked_text;
use crate::features::{Extractor, Feature, Lexicon, MAX_FEATURES};
use crate::int_map::IntMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelevanceLabel {
    Unread,
    Kept,
    Rejected,
}

pub struct Item {
    pub id: PageId,
    pub label: RelevanceLabel,
    /// Uses the store's term ids, without IDF.
    pub terms: Box<[Feature]>,
    /// The SVM's dual variable, which warm-starts the next fit.
    pub dual: f32,
    /// The store's `decision_count` when the item was labelled.
    sequence: u64,
}

/// The number of items that contain a term.
#[derive(Clone, Copy, Default)]
pub struct TermCounts {
    pub all: u32,
    pub kept: u32,
    pub rejected: u32,
}

#[derive(Default)]
pub struct ItemStore {
    pub items: Vec<Item>,
    /// Indexed by term id.
    pub term_counts: Vec<TermCounts>,
    /// Counts of all items.
    pub total: TermCounts,
    /// Number of decisions made, minus those undone.
    pub decision_count: u64,
    indices: HashMap<PageId, usize>,
    /// Maps a term's key to its id plus one.
    term_ids: IntMap,
}

impl ItemStore {
    /// Returns the indices of the `limit` items that most recently received `label`.
    pub fn find_latest(&self, label: RelevanceLabel, limit: usize) -> Vec<usize> {
        let mut indices: Vec<_> =
            (0..self.items.len()).filter(|&index| self.items[index].label == label).collect();
        if indices.len() > limit {
            indices.select_nth_unstable_by_key(limit, |&index| Reverse(self.items[index].sequence));
            indices.truncate(limit);
            indices.sort_unstable();
        }
        indices
    }

    pub fn extend<'a>(
        &mut self,
        items: impl Iterator<Item = (PageId, &'a Document, RelevanceLabel)>,
    ) {
        let empty_lexicon = Lexicon::default();
        let mut extractor = Extractor::new(&empty_lexicon);
        for (id, document, label) in items {
            self.remove(id);
            let terms = extractor.extract_terms(&select_ranked_text(document)).iter();
            let terms = terms.filter_map(|term| {
                Some(Feature::new(self.get_or_assign_id(term.key)?, term.weight))
            });
            let terms = terms.collect();
            self.decision_count += u64::from(label != RelevanceLabel::Unread);
            let item = Item { id, label, terms, dual: 0.0, sequence: self.decision_count };
            self.indices.insert(id, self.items.len());
            self.items.push(item);
            self.update_counts(self.items.len() - 1, 1);
        }
    }

    pub fn set_label(&mut self, id: PageId, label: RelevanceLabel) -> bool {
        let Some(&index) = self.indices.get(&id) else {
            return false;
        };
        self.update_counts(index, -1);
        let item = &mut self.items[index];
        self.decision_count += u64::from(label != RelevanceLabel::Unread);
        self.decision_count -= u64::from(item.label != RelevanceLabel::Unread);
        (item.label, item.dual, item.sequence) = (label, 0.0, self.decision_count);
        self.update_counts(index, 1);
        true
    }

    pub fn remove(&mut self, id: PageId) -> bool {
        let Some(index) = self.indices.remove(&id) else {
            return false;
        };
        self.update_counts(index, -1);
        self.items.swap_remove(index);
        self.indices.extend(self.items.get(index).map(|moved| (moved.id, index)));
        true
    }

    /// Reassigns term ids if most are unused, so that item turnover does not leak memory.
    pub fn compact(&mut self) {
        let used = self.term_counts.iter().filter(|counts| counts.all > 0).count();
        if 2 * used >= self.term_counts.len() {
            return;
        }
        let term_ids = std::mem::replace(&mut self.term_ids, IntMap::with_capacity(used));
        let term_counts = std::mem::take(&mut self.term_counts);
        let mut new_ids = vec![0; term_counts.len()];
        for (key, old) in term_ids.iter().map(|(key, entry)| (key, entry as usize - 1)) {
            if term_counts[old].all > 0
                && let Some(new) = self.get_or_assign_id(key)
            {
                (new_ids[old], self.term_counts[new as usize]) = (new, term_counts[old]);
            }
        }
        for term in self.items.iter_mut().flat_map(|item| &mut item.terms) {
            *term = term.with_id(new_ids[term.index()]);
        }
    }

    fn update_counts(&mut self, index: usize, delta: i32) {
        let Item { label, terms, .. } = &self.items[index];
        self.total.add(*label, delta);
        terms.iter().for_each(|term| self.term_counts[term.index()].add(*label, delta));
    }

    /// Returns `None` for a new term once all ids are in use.
    fn get_or_assign_id(&mut self, key: u32) -> Option<u32> {
        if self.term_ids.get(key) == 0 && self.term_counts.len() < MAX_FEATURES {
            self.term_counts.push(TermCounts::default());
            *self.term_ids.entry(key) = self.term_counts.len() as u32;
        }
        self.term_ids.get(key).checked_sub(1)
    }
}

impl TermCounts {
    fn add(&mut self, label: RelevanceLabel, delta: i32) {
        let delta_for = |expected| if label == expected { delta } else { 0 };
        self.all = self.all.wrapping_add_signed(delta);
        self.kept = self.kept.wrapping_add_signed(delta_for(RelevanceLabel::Kept));
        self.rejected = self.rejected.wrapping_add_signed(delta_for(RelevanceLabel::Rejected));
    }
}
