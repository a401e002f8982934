//! How much of one model a sequence of changes invalidates.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use hamcod_core::{CategoryId, Tree};
use hamcod_directory::DataScope;
use hamcod_learn::Model;

use super::change_digest::ChangeDigest;
use super::examples::ExampleFilter;

/// The plan for the public model is a function of public data alone.
pub struct TrainingPlan {
    pub filter: ExampleFilter,
    /// The categories in the model's scope.
    pub tree: Arc<Tree>,
    /// The categories that differ from the tree that the model was trained on.
    pub edited_categories: Vec<CategoryId>,
    /// Whether to train the whole tree, and not only the invalidated nodes.
    pub is_refit: bool,
}

impl TrainingPlan {
    /// `None` if `changes` leave `model` valid and no refit is forced.
    pub fn new(
        filter: ExampleFilter,
        model: &Model,
        changes: &ChangeDigest,
        is_refit_forced: bool,
    ) -> Result<Option<Self>> {
        let scope = filter.scope;
        let example_count = changes.get_examples(scope).count;
        // Hiding an example changes no label, but separates the complete model from the public one.
        let is_due = is_refit_forced
            || example_count > 0
            || scope == DataScope::Complete && changes.has_example_privacy_changes;
        let has_category_changes = changes.has_category_changes;
        if !is_due && !has_category_changes {
            return Ok(None);
        }
        let tree = scope.filter_tree(filter.tree.clone())?;
        let edited_categories =
            if has_category_changes { model.list_edited_categories(&tree) } else { Vec::new() };
        if !is_due && edited_categories.is_empty() {
            return Ok(None);
        }

        // An update keeps the vocabulary, and the weights of patched nodes.
        let is_hidden = |&id: &CategoryId| filter.tree.get(id).is_some() && tree.get(id).is_none();
        let contains_private_data = scope == DataScope::Public
            && (changes.hides_examples || edited_categories.iter().any(is_hidden));
        let is_refit = is_refit_forced
            || contains_private_data
            || model.needs_refit(example_count + edited_categories.len());
        Ok(Some(Self { filter, tree, edited_categories, is_refit }))
    }

    /// The roots of the branches in which the model's predictions may have changed, sorted by id.
    pub fn list_branches_to_reclassify(&self, retrained: &[CategoryId]) -> Vec<CategoryId> {
        let parents = self.edited_categories.iter().filter_map(|&id| self.tree.parent(id));
        let changed: BTreeSet<CategoryId> = retrained.iter().copied().chain(parents).collect();
        let is_branch_root = |id: &CategoryId| {
            !self.tree.ancestors(*id).skip(1).any(|ancestor| changed.contains(&ancestor))
        };
        changed.iter().copied().filter(is_branch_root).collect()
    }
}
