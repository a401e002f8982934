//! The table and the key of each record type.
//!
//! Keys are chosen so that each list that the product displays is one key range of a table, which
//! needs no index and has a cost independent of the table's size.

use hamcod_core::{
    AuditAnswer, Category, CategoryId, Change, ChangeSummary, FeedItem, ListingKey, ListingSummary,
    Page, PageId, PageSource, Suggestion, SuggestionId, User, UserId, VerifiedVisitor, VisitorId,
};
use serde::{Deserialize, Serialize};

use crate::{Job, Token, TokenHash};

/// A page that the model may reclassify: one in the inbox, or one that the model placed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AutoClassifiedPage {
    pub page: PageId,
    /// The category that it is listed in, or proposed for.
    pub category: CategoryId,
    pub is_listed: bool,
    /// The number of the change that imported it, if the file marked it as placed by a model.
    #[serde(rename = "imported_in")]
    pub import_change: Option<u64>,
    /// The page's `private` flag, which selects the model that classifies it. `None` if not
    /// recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: PageSource,
    /// The confidence in `category`. `None` if not recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
    /// See [`Page::import`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<u64>,
}

/// Finds a page whose id is not the hash of its URL's key, because format 1 derived keys differently.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageAlias {
    /// The hash of the current key. No page has this id.
    pub alias: PageId,
    pub page: PageId,
}

/// The pages that were saved last, newest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecentSaves(pub Vec<PageId>);

/// The progress of training. It is stored so that generation numbers continue if the model file is
/// lost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainingRun {
    /// The number of training runs.
    pub generation: u64,
    /// The nodes that the last run retrained.
    #[serde(rename = "retrained")]
    pub retrained_nodes: Vec<CategoryId>,
    /// The number of the last change at the time of that run.
    #[serde(rename = "trained_at")]
    pub trained_at_change: u64,
    /// The number of the last change that was examined. Those after `trained_at_change` changed no
    /// label.
    #[serde(rename = "seen")]
    pub last_seen_change: u64,
    /// How many of the `generation` runs left the public model unchanged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private_generation_count: u64,
    /// Like `retrained_nodes`, for the last run that changed the public model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(rename = "public_retrained")]
    pub public_retrained_nodes: Vec<CategoryId>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

crate::records! {
    Category: "category" by CategoryId = |category| category.id;
    Page: "page" by PageId = |page| page.id;
    PageAlias: "page_alias" by PageId = |record| record.alias;
    RecentSaves: "recent_saves" by () = |_| ();
    ListingSummary: "card" by ListingKey = ListingSummary::listing_key;
    AutoClassifiedPage: "unsettled" by PageId = |record| record.page;
    Change: "change" by u64 = |change| change.number;
    ChangeSummary: "minute" by u64 = |summary| ChangeSummary::descending_key(summary.change);
    Suggestion: "suggestion" by SuggestionId = |suggestion| suggestion.id;
    AuditAnswer: "audit" by u64 = |answer| answer.change;
    FeedItem: "story" by PageId = |item| item.id;
    User: "user" by UserId = |user| user.id;
    VerifiedVisitor: "reader" by VisitorId = |visitor| visitor.id;
    Token: "token" by TokenHash = |token| token.hash.clone();
    Job: "job" by String = |job| job.task.name();
    TrainingRun: "training" by () = |_| ();
}
