//! The domain types and rules of a directory. The crate does no I/O, so it also builds for wasm.

mod actor;
mod audit;
mod category;
mod command;
mod document;
mod edit;
mod embedding_status;
mod entry;
mod feed_item;
mod folding;
mod highlight;
mod history;
mod import_field;
mod learning;
mod link_issue;
mod links;
mod listing;
mod listing_summary;
mod note;
mod numbers;
mod page;
mod page_location;
mod page_state;
mod page_url;
mod path;
mod schema;
mod suggestion;
mod text;
mod text_override;
mod training_label;
mod tree;
mod user;
mod visibility;
mod visitor;
mod votes;

pub use actor::{Actor, Audience};
pub use audit::{AuditAnswer, AuditDecision, AuditVerdict, PageSource};
pub use category::{
    Attribution, Category, CategoryId, CategoryLink, ListingCounts, Redirect, Tombstone,
};
pub use command::{AcceptedProposal, Command, CrawledPage, Decision, SavedLink};
pub use document::{Document, DocumentError};
pub use edit::{CategoryEdit, ListingEdit, ListingKey, PageMerge, SplitPart, VisibilityEdit};
pub use embedding_status::EmbeddingStatus;
pub use entry::{CategoryEntry, Entry, EntryPlacement, LinkEntry, PageEntry};
pub use feed_item::{FeedId, FeedItem, FeedItemStatus, Prediction, ReviewState};
pub use folding::fold_accents;
pub use highlight::HighlightedText;
pub use history::{
    Action, CategoryRevision, Change, ChangePart, ChangeSummary, HistoryEntry, ModelAgreement,
    PageRevision, PublicTraining,
};
pub use import_field::{IgnoredField, ImportField, UnknownFieldError};
pub use learning::{Learning, ModelAnswer, RecordedAnswer};
pub use link_issue::LinkIssue;
pub use links::{Links, add_page_number};
pub use listing::{Listing, Placement, Provenance};
pub use listing_summary::{ListingOrder, ListingSummary};
pub use note::{MAX_NOTE_BYTES, validate_note};
pub use numbers::{format_count, format_number};
pub use page::{Page, PageId};
pub use page_location::PageLocation;
pub use page_state::{PageState, PageStatus, PlacementError, Proposal};
pub use page_url::{PageUrl, PageUrlError, normalize_escapes};
pub use path::{CategoryPath, PathError};
pub use suggestion::{
    SuggestedChange, Suggestion, SuggestionId, SuggestionKind, SuggestionState, Verdict,
};
pub use text::{normalize_whitespace, truncate_text};
pub use training_label::TrainingLabel;
pub use tree::{Tree, TreeEditError, TreeError};
pub use user::{Email, EmailError, Role, TokenInfo, User, UserId, UserInfo};
pub use visibility::Resource;
pub use visitor::{VerifiedVisitor, VisitorId};
pub use votes::Votes;

/// A timestamp in UTC.
pub type Time = chrono::DateTime<chrono::Utc>;

/// For `skip_serializing_if`: omitting default values keeps stored records small.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
