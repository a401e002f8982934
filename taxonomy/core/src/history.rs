//! The ordered change log. The search index and the model each consume it, and it holds the data
//! needed to undo a change.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    AuditVerdict, Category, CategoryEdit, CategoryId, Document, FeedItemStatus, Learning,
    ListingEdit, Page, PageId, PageLocation, PageState, ReviewState, Suggestion, Time, UserId,
    Verdict, is_default,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Counts up from 1, without gaps.
    pub number: u64,
    pub action: Action,
    /// Pages that did not exist before.
    #[serde(rename = "created")]
    pub created_pages: Vec<PageId>,
    /// Where it put each of `created_pages`. Empty in format 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub created_locations: Vec<PageLocation>,
    #[serde(rename = "revised")]
    pub updated_pages: Vec<PageRevision>,
    /// Pages that were deleted because the change that created them was undone.
    #[serde(rename = "erased")]
    pub deleted_pages: Vec<Page>,
    /// Categories that did not exist before, each after its parent.
    #[serde(rename = "founded")]
    pub created_categories: Vec<CategoryId>,
    /// In order of application.
    #[serde(rename = "reshaped")]
    pub updated_categories: Vec<CategoryRevision>,
    /// The existing categories whose `private` flag it changed, each with the previous value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous_privacy: Vec<(CategoryId, bool)>,
    /// The previous versions of the suggestions that it decided.
    #[serde(rename = "decided")]
    pub decided_suggestions: Vec<Suggestion>,
    /// The feed items that it reviewed, each with its previous review state.
    #[serde(rename = "marked")]
    pub reviewed_feed_items: Vec<(PageId, ReviewState)>,
    /// The number of pages whose training label changed.
    #[serde(rename = "lessons")]
    pub changed_label_count: usize,
    /// The nodes of the model that it invalidates.
    #[serde(rename = "nodes")]
    pub stale_nodes: Vec<CategoryId>,
    /// Set if it involves private training data. Otherwise `changed_label_count` and `stale_nodes`
    /// also describe its effect on the public model.
    #[serde(default, skip_serializing_if = "is_default")]
    pub public_training: Option<PublicTraining>,
}

/// A change's effect on the model that is trained on public data only.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PublicTraining {
    /// The number of public examples that it added, changed or removed.
    pub example_count: usize,
    /// The nodes of the public model that it invalidates.
    #[serde(rename = "nodes")]
    pub stale_nodes: Vec<CategoryId>,
    /// Whether it made a public example private.
    pub hides_examples: bool,
    /// The change in the number of pages that hold private training data.
    pub private_example_delta: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Import,
    #[serde(rename = "find")]
    AddCrawledPages,
    #[serde(rename = "enrich")]
    AddFetchedText,
    #[serde(rename = "sift")]
    ReviewFeedItems(FeedItemStatus),
    #[serde(rename = "refile")]
    Reclassify,
    Suggest,
    Confirm,
    Vote,
    Decide(Verdict),
    /// A move out of the moderator's branch, forwarded to the destination branch's queue.
    #[serde(rename = "pass_on")]
    Forward(CategoryId),
    #[serde(rename = "listings")]
    EditListings(ListingEdit),
    MergeDuplicates,
    SaveLink,
    #[serde(rename = "category")]
    EditCategory(CategoryId, CategoryEdit),
    /// An answer about the model's placement in this category.
    Audit(CategoryId, AuditVerdict),
    /// Reverted one part of the history entry with this number.
    Undo(u64),
    /// Reverted one part of the undo of the history entry with this number.
    Redo(u64),
    AddUser,
    RemoveUser,
    #[serde(rename = "forget")]
    EraseVisitor,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageRevision {
    pub page: PageId,
    pub before: PageState,
    pub after: PageState,
    /// The previous document, if it changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "document")]
    pub previous_document: Option<Document>,
}

impl PageRevision {
    /// Whether the category of the page's first listing differs.
    pub fn is_move(&self) -> bool {
        let get_category =
            |state: &PageState| state.listings().first().map(|listing| listing.category);
        get_category(&self.before) != get_category(&self.after)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CategoryRevision {
    pub before: Category,
    pub after: Category,
}

/// Compares a person's decision on one page with the model's proposal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelAgreement {
    /// The category that the person chose or, if none, the one that the model proposed.
    pub category: CategoryId,
    /// Whether that is the model's category or one of its descendants.
    pub agrees: bool,
}

/// One of the changes that a history entry consists of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangePart {
    pub change: u64,
    /// See [`Change::count_reported_pages`].
    pub page_count: usize,
}

/// A history entry: the metadata of a change, or of an operation that commits several. It is stored
/// separately, because a `Change` can be large.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangeSummary {
    /// The number of its first change.
    pub change: u64,
    #[serde(rename = "at")]
    pub created_at: Time,
    #[serde(rename = "by")]
    pub author: Option<UserId>,
    /// The smallest branch whose moderator could have made the change, and so may see and undo it.
    pub scope: CategoryId,
    /// A description that uses the titles and category names at the time of the change.
    pub summary: String,
    pub is_undo: bool,
    pub is_undone: bool,
    pub can_be_undone: bool,
    /// Only an admin may make or undo this change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub requires_admin: bool,
    pub agreements: Vec<ModelAgreement>,
    /// In order of commit. Empty in format 1, where an entry is one change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<ChangePart>,
    /// An undo reverts `parts` from the last, one commit each.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undone_part_count: usize,
    /// The entry that has undone it, wholly or in part.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo_entry: Option<u64>,
    /// Set if the change gives the model something to train on or to classify.
    #[serde(default, skip_serializing_if = "is_default")]
    pub learning: Option<Learning>,
    /// For the model's own entry, the entries that it had just trained on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub causes: Vec<u64>,
}

impl ChangeSummary {
    /// The storage key for the change number `change`, which sorts the newest first.
    pub fn descending_key(change: u64) -> u64 {
        (u64::MAX >> 1).saturating_sub(change)
    }
}

/// A change in the history, as shown to a moderator.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Deed")]
pub struct HistoryEntry {
    pub change: u64,
    #[serde(rename = "at")]
    pub created_at: Time,
    /// The user's current email address. `None` for the command line and the model.
    #[serde(rename = "by")]
    pub author: Option<String>,
    pub summary: String,
    /// Whether it reverted another change, so that undoing it reapplies that change.
    pub is_undo: bool,
    pub is_undone: bool,
    /// An undo is running, or was interrupted. Undoing it again completes that undo.
    pub is_partly_undone: bool,
    pub can_be_undone: bool,
    /// Whether the model's earlier answers for its pages were recorded.
    #[serde(skip)]
    pub has_answers: bool,
}

impl Change {
    pub fn affected_pages(&self) -> impl Iterator<Item = PageId> {
        let revised = self.updated_pages.iter().map(|revision| revision.page);
        self.created_pages
            .iter()
            .copied()
            .chain(revised)
            .chain(self.deleted_pages.iter().map(|page| page.id))
    }

    /// The revisions that history shows. The model's updates of a proposal are left out.
    pub fn iter_reported_revisions(&self) -> impl Iterator<Item = &PageRevision> {
        let is_reclassification = self.action == Action::Reclassify;
        self.updated_pages.iter().filter(move |revision| !is_reclassification || revision.is_move())
    }

    /// The number of pages that history shows.
    pub fn count_reported_pages(&self) -> usize {
        self.created_pages.len() + self.iter_reported_revisions().count() + self.deleted_pages.len()
    }

    /// The pages that were created or whose document changed.
    pub fn pages_with_new_text(&self) -> impl Iterator<Item = PageId> {
        let revised =
            self.updated_pages.iter().filter(|revision| revision.previous_document.is_some());
        self.created_pages.iter().copied().chain(revised.map(|revision| revision.page))
    }

    /// The categories that were created or edited, excluding those whose counts alone changed.
    pub fn affected_categories(&self) -> impl Iterator<Item = CategoryId> {
        self.created_categories
            .iter()
            .copied()
            .chain(self.updated_categories.iter().map(|revision| revision.after.id))
    }

    /// The categories whose parent changed.
    pub fn moved_categories(&self) -> impl Iterator<Item = CategoryId> {
        let moves = self
            .updated_categories
            .iter()
            .filter(|revision| revision.before.parent != revision.after.parent);
        moves.map(|revision| revision.after.id)
    }
}

impl Action {
    /// Whether only an admin may undo it. An undo or a redo needs what its original needs.
    pub fn requires_admin(&self) -> bool {
        matches!(self, Self::Import | Self::EditCategory(_, CategoryEdit::SetPrecision(_)))
    }

    /// History holds no email addresses from which to restore a user or visitor.
    pub fn can_be_undone(&self) -> bool {
        matches!(
            self,
            Self::Import
                | Self::AddCrawledPages
                | Self::AddFetchedText
                | Self::ReviewFeedItems(_)
                | Self::Reclassify
                | Self::Decide(_)
                | Self::Forward(_)
                | Self::EditListings(_)
                | Self::MergeDuplicates
                | Self::SaveLink
                | Self::EditCategory(..)
                | Self::Audit(..)
                | Self::Undo(_)
        )
    }
}
