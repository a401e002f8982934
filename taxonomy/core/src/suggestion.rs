//! A change that a visitor suggests, and its moderation state.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CategoryId, Document, Email, PageId, Time, Tree, UserId, VisitorId, is_default};

/// The number of the change that created the suggestion, so ids are in order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SuggestionId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    pub id: SuggestionId,
    #[serde(rename = "wish")]
    pub change: SuggestedChange,
    /// The change as submitted, if a moderator approved it with a different destination.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "original_wish")]
    pub original_change: Option<SuggestedChange>,
    pub note: String,
    /// Stored only until the suggestion is confirmed.
    pub email: Option<Email>,
    /// The visitor to notify of the outcome, unless their email address has been erased by then.
    #[serde(rename = "reader")]
    pub visitor: Option<VisitorId>,
    /// The signed-in user who submitted it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub user: Option<UserId>,
    /// Whether the submitter followed the confirmation link, or was signed in.
    pub confirmed: bool,
    pub state: SuggestionState,
    #[serde(rename = "made")]
    pub created_at: Time,
    /// When it was last moved to the back of the queue.
    #[serde(rename = "postponed")]
    pub postponed_at: Option<Time>,
    /// The source branch has approved the move, and the destination branch has not yet decided.
    #[serde(rename = "is_passed_on")]
    pub is_forwarded: bool,
    /// The spam classifier held it.
    #[serde(rename = "is_suspect")]
    pub is_suspected_spam: bool,
    /// The number of the last change that a moderator made to it.
    #[serde(rename = "decided_in")]
    pub decision_change: u64,
    /// The `decision_change` of the last outcome that was mailed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mailed_decision: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SuggestedChange {
    Move {
        page: PageId,
        from: CategoryId,
        to: CategoryId,
    },
    Flag {
        page: PageId,
        from: CategoryId,
    },
    Delete {
        page: PageId,
        from: CategoryId,
    },
    /// If `to` is the root, the model chooses the category.
    Add {
        document: Document,
        to: CategoryId,
    },
    /// Takes effect on confirmation, without moderation.
    Vote {
        page: PageId,
        from: CategoryId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuggestionKind {
    Move,
    Flag,
    Delete,
    Add,
    Vote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuggestionState {
    /// The link has not been followed yet; no moderator sees it.
    Unconfirmed,
    Pending,
    /// Held by the spam classifier.
    Held,
    Approved,
    Rejected,
    Spam,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Reject,
    /// Rejects a new site, and keeps it as an off-topic training example.
    OffTopic,
    /// Rejects it without notification, and trains the spam classifier.
    Spam,
    /// Sends it to the back of the queue.
    Postpone,
    /// Moves a suggestion that was held as spam to the queue.
    Rescue,
}

impl Suggestion {
    pub const MAX_NOTE_CHARS: usize = 1000;

    /// Creates a confirmed, pending suggestion.
    pub fn new(id: SuggestionId, change: SuggestedChange, created_at: Time) -> Self {
        Self {
            id,
            change,
            original_change: None,
            mailed_decision: None,
            note: String::new(),
            email: None,
            visitor: None,
            user: None,
            confirmed: true,
            state: SuggestionState::Pending,
            created_at,
            postponed_at: None,
            is_forwarded: false,
            is_suspected_spam: false,
            decision_change: 0,
        }
    }

    /// The category whose moderators decide it next.
    pub fn responsible_category(&self) -> CategoryId {
        let source = self.change.from().filter(|_| !self.is_forwarded);
        source.or(self.change.to()).unwrap_or(CategoryId::ROOT)
    }

    /// Replaces the destination with `to`, if given, and records the original change.
    pub fn override_destination(&mut self, to: Option<CategoryId>) {
        let updated = self.change.clone().with_destination(to);
        if updated != self.change {
            self.original_change.get_or_insert(std::mem::replace(&mut self.change, updated));
        }
    }

    /// The text that the submitter entered, as input for the spam classifier. `None` if there is
    /// none.
    pub fn extract_submitted_text(change: &SuggestedChange, note: &str) -> Option<Document> {
        let site =
            if let SuggestedChange::Add { document, .. } = change { Some(document) } else { None };
        (site.is_some() || !note.is_empty())
            .then(|| Document { text: note.to_owned(), ..site.cloned().unwrap_or_default() })
    }
}

impl Verdict {
    /// The state of a suggestion after this verdict.
    pub fn resulting_state(self) -> SuggestionState {
        match self {
            Self::Approve => SuggestionState::Approved,
            Self::Reject | Self::OffTopic => SuggestionState::Rejected,
            Self::Spam => SuggestionState::Spam,
            Self::Postpone | Self::Rescue => SuggestionState::Pending,
        }
    }
}

impl SuggestedChange {
    /// Creates a change to an existing listing. Only a move uses `to`.
    pub fn for_listing(
        kind: SuggestionKind,
        page: PageId,
        from: CategoryId,
        to: CategoryId,
    ) -> Self {
        match kind {
            SuggestionKind::Flag => Self::Flag { page, from },
            SuggestionKind::Delete => Self::Delete { page, from },
            SuggestionKind::Vote => Self::Vote { page, from },
            SuggestionKind::Move | SuggestionKind::Add => Self::Move { page, from, to },
        }
    }

    pub fn kind(&self) -> SuggestionKind {
        match self {
            Self::Move { .. } => SuggestionKind::Move,
            Self::Flag { .. } => SuggestionKind::Flag,
            Self::Delete { .. } => SuggestionKind::Delete,
            Self::Add { .. } => SuggestionKind::Add,
            Self::Vote { .. } => SuggestionKind::Vote,
        }
    }

    pub fn page(&self) -> PageId {
        match self {
            Self::Move { page, .. }
            | Self::Flag { page, .. }
            | Self::Delete { page, .. }
            | Self::Vote { page, .. } => *page,
            Self::Add { document, .. } => document.id(),
        }
    }

    /// The category of the affected listing. `None` for a new page.
    pub fn from(&self) -> Option<CategoryId> {
        match self {
            Self::Move { from, .. }
            | Self::Flag { from, .. }
            | Self::Delete { from, .. }
            | Self::Vote { from, .. } => Some(*from),
            Self::Add { .. } => None,
        }
    }

    /// The destination, if the visitor named one.
    pub fn to(&self) -> Option<CategoryId> {
        match self {
            Self::Move { to, .. } | Self::Add { to, .. } => Some(*to).filter(|to| !to.is_root()),
            Self::Flag { .. } | Self::Delete { .. } | Self::Vote { .. } => None,
        }
    }

    /// Whether both request the same change, ignoring the title and description of a new site.
    pub fn is_equivalent_to(&self, other: &Self) -> bool {
        self.competes_with(other) && self.kind() == other.kind() && self.to() == other.to()
    }

    /// Whether both affect the same listing, or the same new site.
    pub fn competes_with(&self, other: &Self) -> bool {
        self.page() == other.page() && self.from() == other.from()
    }

    /// The change with its destination replaced by `to`, if given.
    fn with_destination(self, to: Option<CategoryId>) -> Self {
        match (self, to) {
            (change, None) | (change @ Self::Vote { .. }, _) => change,
            (Self::Add { document, .. }, Some(to)) => Self::Add { document, to },
            (
                Self::Move { page, from, .. }
                | Self::Flag { page, from }
                | Self::Delete { page, from },
                Some(to),
            ) => Self::Move { page, from, to },
        }
    }

    /// Replaces the ids of merged or deleted categories with their current equivalents in `tree`.
    pub fn resolve_categories(mut self, tree: &Tree) -> Self {
        match &mut self {
            Self::Move { from, to, .. } => {
                (*from, *to) = (tree.resolve_merges(*from), tree.find_live_category(*to))
            }
            Self::Flag { from, .. } | Self::Delete { from, .. } | Self::Vote { from, .. } => {
                *from = tree.resolve_merges(*from);
            }
            Self::Add { to, .. } => *to = tree.find_live_category(*to),
        }
        self
    }
}

impl SuggestionKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Move => "move",
            Self::Flag => "flag",
            Self::Delete => "delete",
            Self::Add => "add",
            Self::Vote => "vote",
        }
    }
}

impl SuggestionState {
    /// Whether the visitor is notified of this state by mail.
    pub fn is_outcome(self) -> bool {
        matches!(self, Self::Approved | Self::Rejected)
    }

    /// Whether a moderator has yet to decide.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Held)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unconfirmed => "unconfirmed",
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::Held => "held",
            Self::Spam => "spam",
        }
    }
}

impl fmt::Display for SuggestionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
