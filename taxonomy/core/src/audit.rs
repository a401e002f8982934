//! The audit: moderators' answers about a random sample of the model's placements.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CategoryId, PageId, Time, UserId, is_default};

/// How a page entered the directory.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum PageSource {
    #[default]
    Import,
    Crawl,
    Feed,
    Submission,
}

impl PageSource {
    /// In order of discriminant.
    pub const ALL: [Self; 4] = [Self::Import, Self::Crawl, Self::Feed, Self::Submission];
}

/// A moderator's response to one sampled placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuditDecision {
    Confirm,
    /// Removes the listing, so that the model classifies the page again.
    Reject,
    Move(CategoryId),
    MarkOffTopic,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuditVerdict {
    /// The page belongs in the category or in one of its descendants.
    Right,
    Wrong,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditAnswer {
    /// The number of the change that recorded it.
    pub change: u64,
    pub created_at: Time,
    pub author: Option<UserId>,
    /// The branch from which the placement was drawn: that of the author.
    pub sampled_branch: CategoryId,
    pub page: PageId,
    /// The category in which the model had placed the page.
    pub category: CategoryId,
    pub source: PageSource,
    /// The model's confidence before `logit_offset` was applied.
    pub raw_confidence: f32,
    /// The offset that was in force when the model placed the page.
    pub logit_offset: f32,
    /// The precision that was set for `category`.
    pub target_precision: f32,
    pub verdict: AuditVerdict,
    /// The page was private at the time of the answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
    /// The page has been made private since, and not published again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_hidden: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_undone: bool,
}

impl AuditAnswer {
    /// Whether it may affect the placement of public pages.
    pub fn is_public(&self) -> bool {
        !self.private && !self.is_hidden
    }
}
