//! A draft's changes to the tree.

use hamcod_core::{
    Audience, Category, CategoryId, CategoryPath, CategoryRevision, Tree, TreeEditError,
};

use super::Draft;

impl Draft {
    /// Edits a live or deleted category, and records the revision for undo.
    pub fn update_category(
        &mut self,
        id: CategoryId,
        edit: impl FnOnce(&mut Category),
    ) -> Result<(), TreeEditError> {
        let before = self
            .tree
            .get_including_deleted(id)
            .cloned()
            .ok_or_else(|| TreeEditError::Deleted(Default::default()))?;
        let mut after = before.clone();
        edit(&mut after);
        if after != before {
            self.tree.validate_category(&after)?;
            self.put_category(after.clone());
            if !self.is_created(id) {
                self.category_revisions.push(CategoryRevision { before, after });
            }
        }
        Ok(())
    }

    /// The child of `parent` called `name`, created if missing. A deleted one is restored under its
    /// old id, so that exclusions from it still apply.
    pub fn get_or_create_child(
        &mut self,
        parent: CategoryId,
        name: &str,
        private: bool,
    ) -> CategoryId {
        if let Some(child) = self.tree.find_child(parent, name) {
            return child;
        }
        let deleted =
            self.tree.find_by_former_name(parent, name).filter(|&id| self.tree.get(id).is_none());
        let restore = |category: &mut Category| {
            category.tombstone = None;
            category.parent = parent;
            category.name = name.to_owned();
        };
        deleted.filter(|&id| self.update_category(id, restore).is_ok()).unwrap_or_else(|| {
            let id = self.tree.next_id();
            self.put_category(Category { private, ..Category::new(id, parent, name) });
            self.created_categories.push(id);
            id
        })
    }

    /// The category for an imported `path`, following renames and moves, and created if missing.
    pub fn get_or_create_category(&mut self, path: &CategoryPath, private: bool) -> CategoryId {
        path.names().iter().fold(CategoryId::ROOT, |parent, name| {
            let id = self
                .find_imported_child(parent, name)
                .unwrap_or_else(|| self.get_or_create_child(parent, name, private));
            if self.tree.get(id).is_some_and(|category| category.is_placeholder) {
                self.update_derived_fields(id, |category| {
                    category.is_placeholder = false;
                    category.private = private;
                });
            }
            id
        })
    }

    /// Like [`Self::get_or_create_category`], for a row that only refers to `path`. The reference
    /// says nothing about visibility, so a category that it creates is a private placeholder.
    pub fn get_or_create_placeholder(&mut self, path: &CategoryPath) -> CategoryId {
        path.names().iter().fold(CategoryId::ROOT, |parent, name| {
            self.find_imported_child(parent, name).unwrap_or_else(|| {
                let id = self.get_or_create_child(parent, name, true);
                if self.is_created(id) {
                    self.update_derived_fields(id, |category| category.is_placeholder = true);
                }
                id
            })
        })
    }

    fn find_imported_child(&self, parent: CategoryId, name: &str) -> Option<CategoryId> {
        let child = self
            .tree
            .find_child(parent, name)
            .or_else(|| self.tree.find_by_former_name(parent, name));
        child.filter(|&id| self.tree.get(id).is_some())
    }

    /// Creates a subcategory for a moderator, unless it exists. It is private if `private` is set
    /// or its parent is hidden.
    pub fn create_child(
        &mut self,
        parent: CategoryId,
        name: &str,
        private: bool,
    ) -> Result<CategoryId, TreeEditError> {
        if let Some(child) = self.tree.find_child(parent, name) {
            return Ok(child);
        }
        self.tree.validate_category(&Category::new(self.tree.next_id(), parent, name))?;
        let private = private || !self.tree.is_visible(parent, Audience::Visitors);
        let child = self.get_or_create_child(parent, name, private);
        // A restored category has its previous flag.
        self.set_category_private(child, private);
        Ok(child)
    }

    /// The flag holds unless the category's listings contradict it when the draft is finished.
    pub fn set_category_private(&mut self, id: CategoryId, private: bool) {
        if !id.is_root()
            && self
                .tree
                .get_including_deleted(id)
                .is_some_and(|category| category.private != private)
        {
            self.update_derived_fields(id, |category| category.private = private);
        }
    }

    /// The categories that the draft creates, or restores after their deletion.
    pub fn list_new_categories(&self) -> Vec<CategoryId> {
        let restored = self.category_revisions.iter().filter(|revision| {
            revision.before.tombstone.is_some() && revision.after.tombstone.is_none()
        });
        let restored = restored.map(|revision| revision.after.id);
        self.created_categories.iter().copied().chain(restored).collect()
    }

    fn is_created(&self, id: CategoryId) -> bool {
        self.created_categories.binary_search(&id).is_ok()
    }

    pub fn has_changed_tree(&self) -> bool {
        !self.changed_category_ids.is_empty()
    }

    /// Applies the draft's changes to `tree`, a copy of the tree from before them.
    pub fn apply_to_tree(&self, tree: &mut Tree) {
        if self
            .category_revisions
            .iter()
            .all(|revision| revision.before.has_same_position_as(&revision.after))
        {
            self.iter_changed_categories()
                .for_each(|category| tree.upsert_category(category.clone()));
        } else {
            tree.clone_from(&self.tree);
        }
    }

    pub(super) fn iter_changed_categories(&self) -> impl Iterator<Item = &Category> {
        self.changed_category_ids.iter().filter_map(|&id| self.tree.get_including_deleted(id))
    }

    /// Edits fields that derive from other changes, and so records no revision.
    pub(super) fn update_derived_fields(
        &mut self,
        id: CategoryId,
        edit: impl FnOnce(&mut Category),
    ) {
        if let Some(mut category) = self.tree.get_including_deleted(id).cloned() {
            edit(&mut category);
            self.put_category(category);
        }
    }

    /// The categories whose `private` flag differs from the stored one, with the stored value.
    pub(super) fn list_privacy_changes(&self) -> Vec<(CategoryId, bool)> {
        let has_changed = |&(id, stored): &(CategoryId, bool)| {
            !self.is_created(id)
                && self
                    .tree
                    .get_including_deleted(id)
                    .is_some_and(|category| category.private != stored)
        };
        self.stored_privacy.iter().map(|(&id, &stored)| (id, stored)).filter(has_changed).collect()
    }

    fn put_category(&mut self, category: Category) {
        if self
            .tree
            .get_including_deleted(category.id)
            .is_some_and(|old| old.private != category.private)
        {
            self.stored_privacy.entry(category.id).or_insert(!category.private);
        }
        self.changed_category_ids.insert(category.id);
        self.tree.upsert_category(Category { last_change: self.number, ..category });
    }
}
