//! A page and its identity.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    CategoryId, Document, ListingSummary, PageSource, PageState, PageStatus, PageUrl, Time, Votes,
    is_default,
};

/// 63 bits of the hash of the page's key, so that one lookup finds a duplicate and every directory
/// gives a page the same id. Formatted as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PageId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub id: PageId,
    pub document: Document,
    #[serde(rename = "standing")]
    pub state: PageState,
    #[serde(rename = "added")]
    pub added_at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub votes: Votes,
    /// The import that created it, by the number of that import's first change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub import: Option<u64>,
}

impl Page {
    pub fn new(document: Document, added_at: Time) -> Self {
        Self {
            id: document.id(),
            document,
            state: PageState::default(),
            added_at,
            votes: Votes::default(),
            import: None,
        }
    }

    pub fn from_source(document: Document, added_at: Time, source: PageSource) -> Self {
        Self {
            state: PageState { source, ..PageState::default() },
            ..Self::new(document, added_at)
        }
    }

    /// One summary per listing, or one in the root category for a page in the inbox.
    pub fn listing_summaries(&self) -> Vec<ListingSummary> {
        match &self.state.status {
            PageStatus::Inbox(_) => vec![ListingSummary::new(self, CategoryId::ROOT)],
            PageStatus::Listed(listings) => {
                listings.iter().map(|listing| ListingSummary::new(self, listing.category)).collect()
            }
            PageStatus::OffTopic(_) | PageStatus::Removed => Vec::new(),
        }
    }
}

impl PageId {
    pub fn from_url(url: &PageUrl) -> Self {
        Self::from_digest("url", &[&url.canonical_key()])
    }

    /// Hashes `parts`, with `kind` as the domain separator.
    pub fn from_digest(kind: &str, parts: &[&str]) -> Self {
        let mut hash = Sha256::new_with_prefix(kind);
        for part in parts {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        let prefix =
            hash.finalize().iter().take(8).fold(0, |prefix, &byte| prefix << 8 | u64::from(byte));
        Self(prefix >> 1)
    }
}

impl fmt::Display for PageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for PageId {
    type Err = ParseIntError;

    fn from_str(digits: &str) -> Result<Self, ParseIntError> {
        u64::from_str_radix(digits, 16).map(|id| Self(id & (u64::MAX >> 1)))
    }
}

impl TryFrom<String> for PageId {
    type Error = ParseIntError;

    fn try_from(digits: String) -> Result<Self, ParseIntError> {
        digits.parse()
    }
}

impl From<PageId> for String {
    fn from(id: PageId) -> Self {
        id.to_string()
    }
}
