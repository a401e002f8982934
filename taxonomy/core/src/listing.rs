//! A page's entry in one category.

use serde::{Deserialize, Serialize};

use crate::{CategoryId, Document, LinkIssue, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub category: CategoryId,
    pub placement: Placement,
    /// Hidden from visitors.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
    /// Shown before the category's other listings.
    #[serde(default, skip_serializing_if = "is_default")]
    pub featured: bool,
    /// Overrides the page's title, description and tags for this listing.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "wording")]
    pub text_override: Option<Box<Document>>,
    /// The link issue that a moderator dismissed for this listing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dismissed_issue: Option<Box<LinkIssue>>,
}

impl Listing {
    pub fn new(category: CategoryId, placement: Placement, private: bool) -> Self {
        Self {
            category,
            placement,
            private,
            featured: false,
            text_override: None,
            dismissed_issue: None,
        }
    }

    pub fn has_dismissed(&self, issue: &LinkIssue) -> bool {
        self.dismissed_issue.as_deref() == Some(issue)
    }
}

/// Who placed a listing in its category.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    Person(Provenance),
    Machine { confidence: f32 },
}

/// How a person placed a listing. Only imported listings are an unbiased sample of the directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    Imported,
    /// Picked or approved one at a time: a correction.
    Chosen,
    /// A batch of the model's proposals, accepted together.
    Bulk,
}

impl Placement {
    /// The model's confidence, if the model made the placement.
    pub fn confidence(self) -> Option<f32> {
        match self {
            Self::Person(_) => None,
            Self::Machine { confidence } => Some(confidence),
        }
    }

    pub fn is_machine(self) -> bool {
        self.confidence().is_some()
    }

    /// The value of `placed_by` in exports and in the API.
    pub fn placed_by(self) -> &'static str {
        if self.is_machine() { "machine" } else { "person" }
    }
}
