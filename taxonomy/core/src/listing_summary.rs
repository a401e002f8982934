//! The summary of a listing that category pages display.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CategoryId, Document, ListingKey, Page, PageId, PageUrl, Proposal, Time, is_default};

/// The fields that a list of pages needs, so that rendering a category reads no `Page` record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListingSummary {
    pub page: PageId,
    /// The root for a page in the inbox.
    pub category: CategoryId,
    pub url: Option<PageUrl>,
    pub title: String,
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(with = "chrono::serde::ts_seconds")]
    #[serde(rename = "added")]
    pub added_at: Time,
    /// The model's placement or, in the inbox, its proposal. `None` where a person placed the page.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "machine")]
    pub proposal: Option<Proposal>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub featured: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub votes: u32,
    /// The weighted vote count.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "support")]
    pub vote_score: f32,
}

/// The sort order of a category's listings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Order")]
pub enum ListingOrder {
    /// Featured first, then by fit and votes. In the inbox, by descending confidence.
    #[default]
    Best,
    Name,
    Newest,
}

impl ListingOrder {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Best => "best",
            Self::Name => "name",
            Self::Newest => "newest",
        }
    }
}

impl ListingSummary {
    pub fn new(page: &Page, category: CategoryId) -> Self {
        let listing = page.state.listing(category);
        let (title, description) = page.display_text(category);
        Self {
            page: page.id,
            category,
            url: page.document.url.clone(),
            title,
            description,
            tags: page.listing_document(category).tags.clone(),
            added_at: page.added_at,
            proposal: page.state.model_proposal(),
            private: listing.map_or(page.state.private, |listing| listing.private),
            featured: listing.is_some_and(|listing| listing.featured),
            votes: page.votes.count(),
            vote_score: page.votes.score(),
        }
    }

    /// The category whose moderators are responsible for it: its own or, in the inbox, the proposed
    /// one.
    pub fn responsible_category(&self) -> CategoryId {
        self.proposal.map_or(self.category, |proposal| proposal.category)
    }

    /// A document with the summary's URL, title and description.
    pub fn to_document(&self) -> Document {
        Document {
            url: self.url.clone(),
            title: self.title.clone(),
            description: self.description.clone(),
            ..Document::default()
        }
    }

    pub fn listing_key(&self) -> ListingKey {
        ListingKey { page: self.page, category: self.category }
    }
}
