//! Which part of the directory a model, or a statistic, is computed from.

use std::sync::Arc;

use anyhow::Result;
use hamcod_core::{
    Audience, CategoryId, Change, PageState, PageStatus, Resource, TrainingLabel, Tree,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataScope {
    /// No private listing, page or category.
    Public,
    Complete,
}

impl DataScope {
    /// Whether a page's stored proposal of `category` is from the model of this scope. A public page is
    /// proposed for a private category only if the public model proposes none.
    pub fn has_proposed(self, category: CategoryId, tree: &Tree) -> bool {
        !category.is_root() && tree.is_visible(category, self.audience())
    }

    /// The largest scope all of whose data `audience` may read.
    pub fn from_audience(audience: Audience, tree: &Tree) -> Self {
        Self::from_privacy(audience.can_read(tree, Resource::PrivateListing(CategoryId::ROOT)))
    }

    /// The scope of the model that classifies and ranks a page or listing with this `private` flag.
    pub fn from_privacy(private: bool) -> Self {
        if private { Self::Complete } else { Self::Public }
    }

    pub fn audience(self) -> Audience {
        match self {
            Self::Public => Audience::Visitors,
            Self::Complete => Audience::ADMINS,
        }
    }

    pub fn has_categories(self, tree: &Tree) -> bool {
        tree.children(CategoryId::ROOT).iter().any(|&id| tree.is_visible(id, self.audience()))
    }

    /// The page's training label in this scope. The example's text is the page's document in both
    /// scopes, since that belongs to a public listing if there is any.
    pub fn get_label(self, state: &PageState, tree: &Tree) -> Option<TrainingLabel> {
        if self == Self::Complete {
            return state.training_label();
        }
        if state.private {
            return None;
        }
        let audience = self.audience();
        let mut status = state.status.clone();
        if let PageStatus::Listed(listings) = &mut status {
            listings.retain(|listing| audience.can_read(tree, listing));
        }
        let mut excluded_categories = state.excluded_categories.clone();
        excluded_categories.retain(|&id| audience.can_read(tree, Resource::Category(id)));
        PageState { status, excluded_categories, ..PageState::default() }.training_label()
    }

    /// The number of examples in this scope that `change` added, changed or removed.
    pub fn count_changed_examples(self, change: &Change) -> usize {
        match (self, &change.public_training) {
            (Self::Public, Some(public)) => public.example_count,
            _ => change.changed_label_count,
        }
    }

    /// The tree without the categories outside this scope. Ids are unchanged.
    pub fn filter_tree(self, tree: Arc<Tree>) -> Result<Arc<Tree>> {
        if self == Self::Complete || !has_private_category(&tree) {
            return Ok(tree);
        }
        let visible =
            tree.categories().filter(|category| tree.is_visible(category.id, self.audience()));
        Ok(Arc::new(Tree::from_categories(visible.cloned().collect())?))
    }
}

pub fn has_private_category(tree: &Tree) -> bool {
    tree.categories().any(|category| !tree.is_visible(category.id, Audience::Visitors))
}

/// Whether the page is a training example that the public model lacks, wholly or in part.
pub fn has_private_example(state: &PageState) -> bool {
    (state.private || state.listings().iter().any(|listing| listing.private))
        && state.training_label().is_some()
}
