//! Read access. [`Audience::can_read`] is the only implementation of the rule; the other functions
//! here apply it to pages and to the tree.

use crate::{Audience, CategoryId, Listing, ListingSummary, Page, PageStatus, Tree};

/// Something to which read access is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// A category's name and description, also after it was deleted or merged.
    Category(CategoryId),
    PublicListing,
    /// A private listing in this category, or an inbox page that is proposed for it.
    PrivateListing(CategoryId),
}

impl Resource {
    /// A listing in `category`, or an inbox page if that is the root. `owner` is the category whose
    /// moderators are responsible for it.
    pub fn from_listing(category: CategoryId, owner: CategoryId, private: bool) -> Self {
        if private || category.is_root() {
            Self::PrivateListing(owner)
        } else {
            Self::PublicListing
        }
    }
}

impl From<&ListingSummary> for Resource {
    fn from(summary: &ListingSummary) -> Self {
        Self::from_listing(summary.category, summary.responsible_category(), summary.private)
    }
}

impl From<&Listing> for Resource {
    fn from(listing: &Listing) -> Self {
        Self::from_listing(listing.category, listing.category, listing.private)
    }
}

impl Audience {
    pub fn can_read(self, tree: &Tree, resource: impl Into<Resource>) -> bool {
        match resource.into() {
            Resource::PublicListing => true,
            Resource::PrivateListing(category) => self.moderates(tree, category),
            Resource::Category(id) => {
                let is_private =
                    |id| tree.get_including_deleted(id).is_some_and(|category| category.private);
                // A moderator needs the names on the path down to their own branch.
                let is_above_branch =
                    || matches!(self, Self::ModeratorsOf(branch) if tree.is_within(branch, id));
                !tree.ancestors(id).any(is_private) || self.moderates(tree, id) || is_above_branch()
            }
        }
    }
}

impl Page {
    /// The page without the listings and text that `audience` may not read; `None` if nothing
    /// remains.
    pub fn filter_for_audience(mut self, audience: Audience, tree: &Tree) -> Option<Self> {
        if !audience.can_read(tree, Resource::PrivateListing(CategoryId::ROOT)) {
            self.state.private_texts.clear();
            self.state.note.clear();
            self.state.in_toolbar = false;
        }
        match &mut self.state.status {
            PageStatus::Listed(listings) => {
                listings.retain(|listing| audience.can_read(tree, listing));
                // The document of a private page belongs to a listing that may have been dropped.
                let is_document_hidden = self.state.private
                    && listings.iter().all(|listing| listing.text_override.is_some());
                let first = listings.first_mut()?;
                if let Some(text_override) = first.text_override.take_if(|_| is_document_hidden) {
                    self.document = *text_override;
                }
                Some(self)
            }
            PageStatus::Inbox(proposal) => {
                audience.can_read(tree, Resource::PrivateListing(proposal.category)).then_some(self)
            }
            PageStatus::OffTopic(_) | PageStatus::Removed => None,
        }
    }
}

impl Tree {
    /// Whether the category exists and `audience` may read it.
    pub fn is_visible(&self, id: CategoryId, audience: Audience) -> bool {
        self.get(id).is_some() && audience.can_read(self, Resource::Category(id))
    }

    /// The category itself, or its nearest ancestor that `audience` may read.
    pub fn find_visible_ancestor(&self, id: CategoryId, audience: Audience) -> CategoryId {
        let mut ancestors = self.ancestors(self.find_live_category(id));
        ancestors.find(|&id| self.is_visible(id, audience)).unwrap_or(CategoryId::ROOT)
    }

    pub fn visible_children(&self, id: CategoryId, audience: Audience) -> Vec<CategoryId> {
        self.children(id).iter().copied().filter(|&id| self.is_visible(id, audience)).collect()
    }

    /// The number of listings that `audience` may read in the category's subtree.
    pub fn count_listings(&self, id: CategoryId, audience: Audience) -> u64 {
        self.subtree_counts(id).sum(audience.can_read(self, Resource::PrivateListing(id)))
    }

    /// The value of the category's `private` flag for its current counts. It stays set when the
    /// last private listing is removed, because the name still describes private pages.
    pub fn should_be_private(&self, id: CategoryId) -> bool {
        let total = self.subtree_counts(id);
        let was_private = self.get(id).is_some_and(|old| old.private);
        !id.is_root() && total.public == 0 && (was_private || total.private > 0)
    }
}
