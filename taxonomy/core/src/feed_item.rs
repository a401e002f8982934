//! A feed item and its review state. It becomes a page only if it is accepted or published.

use serde::{Deserialize, Serialize};

use crate::{Document, PageId, Time};

/// The page id of the feed's original URL.
pub type FeedId = PageId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeedItem {
    /// The id of its page or, if several items share a link, a hash of its text.
    pub id: PageId,
    pub document: Document,
    /// Set if the title is distinctive enough to identify the item in another feed.
    pub title_key: Option<String>,
    /// The feeds that contained it. Empty for an item imported from a file.
    pub feeds: Vec<FeedId>,
    #[serde(rename = "published")]
    pub published_at: Time,
    #[serde(rename = "arrived")]
    pub received_at: Time,
    #[serde(rename = "mark")]
    pub review: ReviewState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewState {
    #[serde(rename = "state")]
    pub status: FeedItemStatus,
    /// `None` while the item is unread, and for a decision imported from a file.
    #[serde(rename = "at")]
    pub reviewed_at: Option<Time>,
    /// The number of the change that set this state.
    pub change: u64,
    #[serde(rename = "forecast")]
    pub prediction: Option<Prediction>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FeedItemStatus {
    #[default]
    Unread,
    #[serde(rename = "kept")]
    Accepted,
    Rejected,
    /// Dismissed without being read. Not used for training.
    #[serde(rename = "set_aside")]
    Dismissed,
    /// From a feed whose items are all published automatically. Not used for training.
    Published,
}

/// The model's prediction for an item, recorded before the editor's decision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    /// Positive if the model would accept the item.
    pub score: f32,
    /// The item was shown as a random sample.
    #[serde(rename = "is_drawn")]
    pub is_random_sample: bool,
}

impl FeedItem {
    pub fn new(id: PageId, document: Document, now: Time) -> Self {
        Self {
            id,
            document,
            title_key: None,
            feeds: Vec::new(),
            published_at: now,
            received_at: now,
            review: ReviewState::default(),
        }
    }

    /// The id of the page that it becomes. Without a link the id is a hash of the text, so the
    /// document must be complete.
    pub fn page_id(&self) -> PageId {
        self.document.id()
    }
}

impl FeedItemStatus {
    pub fn is_news(self) -> bool {
        matches!(self, Self::Accepted | Self::Published)
    }
}
