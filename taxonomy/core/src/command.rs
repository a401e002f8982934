//! The commands that change a directory, and the permission check for each.

use crate::{
    Actor, AuditDecision, CategoryEdit, CategoryId, CategoryPath, Document, Email, Entry,
    FeedItemStatus, ListingEdit, ListingKey, PageId, PageMerge, Prediction, Proposal, Role,
    SplitPart, SuggestedChange, SuggestionId, Verdict,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Imports one batch of a collection.
    Import(Vec<Entry>),
    /// Adds the crawler's pages. They stay in the inbox unless `may_publish` is set.
    AddCrawledPages {
        pages: Vec<CrawledPage>,
        may_publish: bool,
    },
    /// Stores the text that was fetched for listed pages.
    AddFetchedText(Vec<(PageId, Document)>),
    /// Sets the status of feed items. Accepted and published items become pages.
    ReviewFeedItems(Vec<(PageId, Option<Prediction>)>, FeedItemStatus),
    /// Classifies these pages again.
    Reclassify(Vec<PageId>),
    Suggest {
        change: SuggestedChange,
        note: String,
        email: Option<Email>,
        /// The spam classifier would hold it.
        is_suspected_spam: bool,
        /// The open suggestion of the same change from the same anonymous client.
        duplicate_of: Option<SuggestionId>,
    },
    /// Consumes the token of a confirmation link, which submits its suggestion for moderation.
    Confirm {
        token: String,
    },
    Vote {
        page: PageId,
        has_vote: bool,
    },
    Decide(Decision),
    /// Lists a page as a person's placement, and creates the page if it is new.
    AddListing {
        document: Document,
        category: CategoryId,
        private: bool,
    },
    /// Adds a page, or adds tags, a note or a listing to a stored one.
    SaveLink(SavedLink),
    /// Applies one edit to each of these listings, atomically.
    EditListings(Vec<ListingKey>, ListingEdit),
    /// Applies each merge, atomically.
    MergeDuplicates(Vec<PageMerge>),
    EditCategory(CategoryId, CategoryEdit),
    /// Accepts part of a proposal. The model does not place the `excluded` pages afterwards.
    AcceptProposal {
        accepted: AcceptedProposal,
        excluded: Vec<PageId>,
    },
    /// Records a moderator's answer about a placement that the audit drew, and applies it.
    Audit(ListingKey, AuditDecision),
    /// Reverts the change with this number.
    Undo(u64),
    /// Adds a user, or changes the role of the user with this email address.
    AddUser {
        email: Email,
        role: Role,
    },
    RemoveUser(Email),
    /// Erases a visitor's email address and votes.
    EraseVisitor(Email),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub suggestions: Vec<SuggestionId>,
    pub verdict: Verdict,
    /// Overrides the destination that the visitors named.
    pub to: Option<CategoryId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SavedLink {
    pub document: Document,
    pub note: String,
    /// Created if it is missing. The root leaves the choice to the model.
    pub category: CategoryPath,
    /// A stored page that is private stays so.
    pub private: bool,
}

/// The part of a proposal that a moderator accepted.
#[derive(Clone, Debug, PartialEq)]
pub enum AcceptedProposal {
    /// Lists these pages in one category.
    Group(Vec<ListingKey>, CategoryId),
    /// Creates these subcategories of a category.
    Tree(CategoryId, Vec<SplitPart>),
}

/// A crawled page, with the deepest category that meets the precision target (`safe`) and the most
/// probable category.
#[derive(Clone, Debug, PartialEq)]
pub struct CrawledPage {
    pub document: Document,
    pub safe: Proposal,
    pub most_likely: Proposal,
    /// The correction that both confidences include.
    pub logit_offset: f32,
}

impl Decision {
    pub fn new(suggestion: SuggestionId, verdict: Verdict) -> Self {
        Self { suggestions: vec![suggestion], verdict, to: None }
    }
}

impl Actor {
    /// Whether the actor's role permits this kind of command. A moderator's branch is checked
    /// later, once the affected categories are known.
    pub fn can_execute(&self, command: &Command) -> bool {
        match command {
            Command::Suggest { .. } | Command::Confirm { .. } => true,
            Command::Vote { .. } => matches!(self, Self::User(_) | Self::VerifiedVisitor(_)),
            Command::EraseVisitor(email) if matches!(self, Self::VerifiedVisitor(own) if own.email == *email) => {
                true
            }
            Command::Import(_)
            | Command::AddCrawledPages { .. }
            | Command::AddFetchedText(_)
            | Command::Reclassify(_)
            | Command::EditCategory(_, CategoryEdit::SetPrecision(_))
            | Command::AddUser { .. }
            | Command::RemoveUser(_)
            | Command::EraseVisitor(_) => self.is_admin(),
            Command::ReviewFeedItems(..)
            | Command::SaveLink(_)
            | Command::EditListings(_, ListingEdit::SetNote(_)) => self.is_editor(),
            Command::Decide(_)
            | Command::AddListing { .. }
            | Command::EditListings(..)
            | Command::MergeDuplicates(_)
            | Command::EditCategory(..)
            | Command::AcceptProposal { .. }
            | Command::Audit(..)
            | Command::Undo(_) => self.branch().is_some(),
        }
    }
}
