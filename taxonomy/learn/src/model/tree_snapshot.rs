//! The model's copy of the tree structure, with per-category thresholds.

use hamcod_core::{CategoryId, Tree};
use serde::{Deserialize, Serialize};

use crate::text::hash;

/// Indexed by category.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TreeSnapshot(Vec<Option<CategoryEntry>>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct CategoryEntry {
    parent: CategoryId,
    precision: f32,
    /// Minimum confidence to classify a page into this category.
    threshold: f32,
    /// From `compute_name_digests`.
    name: u64,
    /// Number of training listings in the branch.
    page_count: u32,
}

impl TreeSnapshot {
    /// `precision` applies to branches that do not override it.
    pub fn new(
        tree: &Tree,
        precision: f32,
        find_threshold: impl Fn(f32) -> f32,
        count_listings: impl Fn(CategoryId) -> u32,
    ) -> Self {
        let mut tree_snapshot = Self(vec![None; tree.next_id().index()]);
        let names = compute_name_digests(tree);
        let top_down: Vec<_> =
            tree.subtree(CategoryId::ROOT).filter_map(|id| tree.get(id)).collect();
        let mut page_counts = vec![0; names.len()];
        for category in top_down.iter().skip(1).rev() {
            page_counts[category.id.index()] += count_listings(category.id);
            page_counts[category.parent.index()] += page_counts[category.id.index()];
        }
        for category in top_down {
            let (precision, threshold) = match category.precision {
                Some(own) => (own, find_threshold(own)),
                None => tree_snapshot
                    .get_target(category.parent)
                    .unwrap_or_else(|| (precision, find_threshold(precision))),
            };
            let index = category.id.index();
            let parent = category.parent;
            tree_snapshot.0[index] = Some(CategoryEntry {
                parent,
                precision,
                threshold,
                name: names[index],
                page_count: page_counts[index],
            });
        }
        tree_snapshot
    }

    /// Returns the target precision of `category`, and the threshold that gives it on held-out pages.
    pub fn get_target(&self, category: CategoryId) -> Option<(f32, f32)> {
        self.get_entry(category).map(|entry| (entry.precision, entry.threshold))
    }

    pub fn get_page_count(&self, category: CategoryId) -> u32 {
        self.get_entry(category).map_or(0, |entry| entry.page_count)
    }

    /// The categories that only one of the two has, or whose path or description differs.
    pub fn iter_differences(&self, other: &Self) -> impl Iterator<Item = CategoryId> {
        let name = |tree_snapshot: &Self, id| tree_snapshot.get_entry(id).map(|entry| entry.name);
        let ids = (1..self.0.len().max(other.0.len()) as u32).map(CategoryId);
        ids.filter(move |&id| name(self, id) != name(other, id))
    }

    /// The categories that only one of the two has, and the topmost ones whose path, description or
    /// threshold differs.
    pub fn list_edits(&self, other: &Self) -> Vec<CategoryId> {
        let get_key = |tree_snapshot: &Self, id| {
            tree_snapshot.get_entry(id).map(|entry| (entry.name, entry.precision, entry.threshold))
        };
        let differs = |id| get_key(self, id) != get_key(other, id);
        let is_inherited = |id| {
            self.get_entry(id).and(other.get_entry(id)).is_some_and(|entry| differs(entry.parent))
        };
        let ids = (1..self.0.len().max(other.0.len()) as u32).map(CategoryId);
        ids.filter(|&id| differs(id) && !is_inherited(id)).collect()
    }

    /// Returns the (parent, child) edges from the root down to `category`.
    pub fn list_path_edges(&self, category: CategoryId) -> Vec<(CategoryId, CategoryId)> {
        let get_edge = |child: CategoryId| {
            self.get_entry(child).filter(|_| !child.is_root()).map(|entry| (entry.parent, child))
        };
        let mut steps: Vec<_> =
            std::iter::successors(get_edge(category), |&(parent, _)| get_edge(parent)).collect();
        steps.reverse();
        steps
    }

    pub fn is_within(&self, category: CategoryId, branch: CategoryId) -> bool {
        branch.is_root() || self.list_path_edges(category).iter().any(|&(_, child)| child == branch)
    }

    fn get_entry(&self, category: CategoryId) -> Option<CategoryEntry> {
        *self.0.get(category.index())?
    }
}

/// Indexed by category: a hash of its description and of each name and id on its path.
pub fn compute_name_digests(tree: &Tree) -> Vec<u64> {
    let mut paths = vec![0; tree.next_id().index()];
    let mut digests = paths.clone();
    for category in tree.subtree(CategoryId::ROOT).filter_map(|id| tree.get(id)) {
        let own = hash::mix(hash::hash_text(&category.name), category.id.0.into());
        let path = hash::chain(paths[category.parent.index()], own);
        paths[category.id.index()] = path;
        digests[category.id.index()] = hash::chain(path, hash::hash_text(&category.description));
    }
    digests
}
