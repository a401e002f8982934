//! Resolution of old paths and ids after renames, moves, merges and deletions.

use super::{Tree, compare_ignoring_case};
use crate::{Category, CategoryId, CategoryPath, Redirect, Tombstone};

impl Tree {
    /// The category that `id` was merged into, transitively, or else `id`.
    pub fn resolve_merges(&self, id: CategoryId) -> CategoryId {
        self.follow_tombstones(id, |category| match category.tombstone? {
            Tombstone::MergedInto(other) => Some(other),
            Tombstone::Deleted => None,
        })
    }

    /// Like `resolve_merges`, but also resolves a deleted category to its parent.
    pub fn find_live_category(&self, id: CategoryId) -> CategoryId {
        self.follow_tombstones(id, |category| match category.tombstone? {
            Tombstone::MergedInto(other) => Some(other),
            Tombstone::Deleted => Some(category.parent),
        })
    }

    /// The category that formerly had `name` under `parent`. It may be a deleted category.
    pub fn find_by_former_name(&self, parent: CategoryId, name: &str) -> Option<CategoryId> {
        let is_match = |redirect: &Redirect| {
            self.resolve_merges(redirect.parent) == parent
                && compare_ignoring_case(&redirect.name, name).is_eq()
        };
        let latest_first = self.former_names.get(&name.to_lowercase())?.iter().rev();
        let mut records = latest_first.filter_map(|&id| self.get_including_deleted(id));
        records
            .find(|record| record.redirects.iter().any(is_match))
            .map(|found| self.resolve_merges(found.id))
    }

    /// Like `find_by_path`, but also follows redirects. The result may be a deleted category.
    pub fn resolve_path(&self, path: &CategoryPath) -> Option<CategoryId> {
        path.names().iter().try_fold(CategoryId::ROOT, |parent, name| {
            self.find_child_ignoring_case(parent, name)
                .or_else(|| self.find_by_former_name(parent, name))
        })
    }

    pub(super) fn index_former_names(&mut self, category: &Category) {
        for redirect in &category.redirects {
            let ids = self.former_names.entry(redirect.name.to_lowercase()).or_default();
            if !ids.contains(&category.id) {
                ids.push(category.id);
            }
        }
    }

    fn follow_tombstones(
        &self,
        id: CategoryId,
        next: impl Fn(&Category) -> Option<CategoryId>,
    ) -> CategoryId {
        let chain = std::iter::successors(Some(id), |&id| next(self.get_including_deleted(id)?));
        chain.take(self.nodes.len()).last().unwrap_or(id)
    }
}
