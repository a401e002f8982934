//! Counts search results by category, for the links that narrow a search.

use std::cmp::Reverse;

use foldhash::HashMap;
use hamcod_core::{CategoryId, Tree};

use super::snapshot::Snapshot;

#[derive(Default)]
pub struct FacetCounts {
    /// The category of each result that has exactly one listing.
    single_categories: Vec<CategoryId>,
    /// For each category, the number of other results in its subtree.
    other_counts: HashMap<CategoryId, u64>,
}

impl FacetCounts {
    /// `documents` must be ascending.
    pub fn from_documents(snapshot: &Snapshot, documents: &[u32]) -> Self {
        let mut counts = Self::default();
        let categories = snapshot.read_column(documents, |segment| &segment.category);
        for (&document, category) in documents.iter().zip(categories) {
            if category > 0 {
                counts.single_categories.push(CategoryId(category as u32));
                continue;
            }
            for category in snapshot.list_branches(document) {
                *counts.other_counts.entry(category).or_default() += 1;
            }
        }
        counts
    }

    /// The subcategories of `within` that contain results, by descending count. Skips levels at
    /// which one category contains all `total` results, because selecting it would filter nothing.
    pub fn count_subcategories(
        &self,
        tree: &Tree,
        mut within: CategoryId,
        total: u64,
    ) -> Vec<(CategoryId, u64)> {
        loop {
            let mut counts = HashMap::<_, u64>::default();
            for child in self
                .single_categories
                .iter()
                .filter_map(|&category| tree.find_child_containing(within, category))
            {
                *counts.entry(child).or_default() += 1;
            }
            let count = |id: CategoryId| {
                counts.get(&id).into_iter().chain(self.other_counts.get(&id)).sum()
            };
            let child_counts = tree.children(within).iter().map(|&id| (id, count(id)));
            let mut children: Vec<_> = child_counts.filter(|&(_, count)| count > 0).collect();
            match children[..] {
                [(only, count)] if count == total => within = only,
                _ => {
                    children.sort_by_key(|&(_, count)| Reverse(count));
                    return children;
                }
            }
        }
    }
}
