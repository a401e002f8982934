//! An index from categories to the pages whose labels refer to them, to read a branch without a
//! full scan.

use foldhash::HashMap;
use hamcod_core::{CategoryId, PageId, TrainingLabel, Tree};

/// Off-topic examples are indexed under the root.
#[derive(Clone, Default)]
pub struct CategoryIndex(HashMap<CategoryId, CategoryPages>);

#[derive(Clone, Default)]
struct CategoryPages {
    /// Sorted by id.
    pages: Vec<PageId>,
    /// Number of `pages` with a positive label for the category.
    listing_count: u32,
}

impl CategoryIndex {
    pub fn add(&mut self, page: PageId, label: &TrainingLabel) {
        self.for_each_entry(label, |entry, is_listed| {
            // At a full refit the pages come in order.
            let index = match entry.pages.last() {
                Some(&last) if last < page => entry.pages.len(),
                _ => entry.pages.partition_point(|&other| other < page),
            };
            entry.pages.insert(index, page);
            entry.listing_count += u32::from(is_listed);
        });
    }

    pub fn remove(&mut self, page: PageId, label: &TrainingLabel) {
        self.for_each_entry(label, |entry, is_listed| {
            if let Ok(index) = entry.pages.binary_search(&page) {
                entry.pages.remove(index);
                entry.listing_count -= u32::from(is_listed);
            }
        });
    }

    pub fn count_listings(&self, category: CategoryId) -> u32 {
        self.0.get(&category).map_or(0, |entry| entry.listing_count)
    }

    /// Sorted by id.
    pub fn get_pages(&self, category: CategoryId) -> &[PageId] {
        self.0.get(&category).map_or(&[], |entry| &entry.pages)
    }

    /// Yields the direct pages of `branch_root` first. A page is repeated for each of its
    /// categories.
    pub fn iter_branch(
        &self,
        tree: &Tree,
        branch_root: CategoryId,
    ) -> impl Iterator<Item = PageId> {
        tree.subtree(branch_root).flat_map(|id| self.get_pages(id)).copied()
    }

    fn for_each_entry(
        &mut self,
        label: &TrainingLabel,
        mut update: impl FnMut(&mut CategoryPages, bool),
    ) {
        let mut update_entry =
            |category, is_listed| update(self.0.entry(category).or_default(), is_listed);
        match label {
            TrainingLabel::Positive(listings) => {
                listings.iter().for_each(|&(id, _)| update_entry(id, true))
            }
            TrainingLabel::Negative(categories) => {
                categories.iter().for_each(|&id| update_entry(id, false))
            }
            TrainingLabel::OffTopic => update_entry(CategoryId::ROOT, false),
        }
    }
}
