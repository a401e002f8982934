//! Validation and application of tree edits, which keep the subtree counts up to date.

use super::{Node, Tree};
use crate::{Category, CategoryId, CategoryPath, ListingCounts};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TreeEditError {
    #[error("the top of the directory cannot be renamed, moved, merged or deleted")]
    Root,
    #[error("the category “{0}” is gone")]
    Deleted(CategoryPath),
    #[error("a category cannot go inside itself")]
    Cycle,
    #[error("there is a category “{0}” already")]
    NameTaken(CategoryPath),
    #[error("the tree would be more than {} levels deep", CategoryPath::MAX_DEPTH)]
    TooDeep,
    #[error("“{0}” is not empty")]
    NotEmpty(CategoryPath),
}

impl Tree {
    /// Checks that the tree stays valid if `category` is inserted or replaced.
    pub fn validate_category(&self, category: &Category) -> Result<(), TreeEditError> {
        let Category { id, parent, ref name, .. } = *category;
        if self.get_including_deleted(id).is_some_and(|old| old.has_same_position_as(category)) {
            return Ok(());
        }
        let height =
            || self.subtree(id).map(|descendant| self.depth(descendant) - self.depth(id)).max();
        match self.find_child(parent, name).filter(|&sibling| sibling != id) {
            _ if id.is_root() => Err(TreeEditError::Root),
            _ if category.tombstone.is_some() => Ok(()),
            _ if self.get(parent).is_none() => Err(TreeEditError::Deleted(self.path(parent))),
            _ if self.is_within(parent, id) => Err(TreeEditError::Cycle),
            Some(sibling) => Err(TreeEditError::NameTaken(self.path(sibling))),
            None if self.depth(parent) + height().unwrap_or(0) >= CategoryPath::MAX_DEPTH => {
                Err(TreeEditError::TooDeep)
            }
            None => Ok(()),
        }
    }

    /// Checks that a deleted or merged category has no remaining children or listings.
    pub fn validate_removal(&self, id: CategoryId) -> Result<(), TreeEditError> {
        let node = self.nodes.get(id.index()).and_then(Option::as_ref);
        match node.filter(|node| node.category.tombstone.is_some()) {
            Some(node) if !node.children.is_empty() || node.total != ListingCounts::default() => {
                Err(TreeEditError::NotEmpty(self.path(id)))
            }
            _ => Ok(()),
        }
    }

    /// Inserts or replaces a category. A new name or parent must have passed `validate_category`.
    pub fn upsert_category(&mut self, category: Category) {
        let id = category.id;
        let mut delta = category.direct_counts;
        self.index_former_names(&category);
        let has_same_position =
            self.get_including_deleted(id).is_some_and(|old| old.has_same_position_as(&category));
        if !has_same_position {
            self.detach(id);
            self.name_index.take();
        }
        self.nodes.resize(self.nodes.len().max(id.index() + 1), None);
        match &mut self.nodes[id.index()] {
            // The root's direct count is the size of the inbox, which no subtree count includes.
            Some(node) if id.is_root() => node.category = category,
            Some(node) => {
                delta -= node.category.direct_counts;
                node.total += delta;
                node.category = category;
            }
            empty => *empty = Some(Node::new(category)),
        }
        if has_same_position {
            self.update_ancestor_totals(id, |total| *total += delta);
        } else {
            self.attach(id);
        }
    }

    fn detach(&mut self, id: CategoryId) {
        let counts = self.subtree_counts(id);
        self.update_ancestor_totals(id, |total| *total -= counts);
        if let Some(parent) = self.parent(id).and_then(|parent| self.node_mut(parent)) {
            parent.children.retain(|&child| child != id);
        }
    }

    fn attach(&mut self, id: CategoryId) {
        let Some(parent) = self.parent(id) else {
            return;
        };
        let counts = self.subtree_counts(id);
        let index = self.search_children(parent, self.name(id)).unwrap_or_else(|index| index);
        if let Some(parent) = self.node_mut(parent) {
            parent.children.insert(index, id);
        }
        self.update_ancestor_totals(id, |total| *total += counts);
    }

    fn update_ancestor_totals(&mut self, mut id: CategoryId, update: impl Fn(&mut ListingCounts)) {
        while let Some(ancestor) = self.parent(id).and_then(|parent| self.node_mut(parent)) {
            update(&mut ancestor.total);
            id = ancestor.category.id;
        }
    }

    fn node_mut(&mut self, id: CategoryId) -> Option<&mut Node> {
        self.nodes.get_mut(id.index())?.as_mut()
    }
}
