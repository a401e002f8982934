//! A moderator's edits to listings and categories.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{CategoryId, CategoryLink, CategoryPath, LinkIssue, ListingSummary, PageId, PageUrl};

/// Identifies a listing or, if `category` is the root, a page in the inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListingKey {
    pub page: PageId,
    pub category: CategoryId,
}

/// The format of form values: `PAGE.CATEGORY`.
impl fmt::Display for ListingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.page, self.category)
    }
}

impl FromStr for ListingKey {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (page, category) = text.split_once('.').unwrap_or((text, "0"));
        Ok(Self { page: page.parse()?, category: CategoryId(category.parse()?) })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListingEdit {
    /// `None` leaves a field unchanged.
    #[serde(rename = "reword")]
    EditText {
        url: Option<PageUrl>,
        title: Option<String>,
        description: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tags: Option<Vec<String>>,
    },
    /// Replaces the page's note.
    SetNote(String),
    /// Also lists a page from the inbox, and confirms a listing that is already in the category.
    Move(CategoryId),
    /// Lists the page a second time.
    Copy(CategoryId),
    Remove,
    /// Keeps the page only as an off-topic training example.
    #[serde(rename = "turn_away")]
    MarkOffTopic,
    #[serde(rename = "feature")]
    SetFeatured(bool),
    /// Shows a private listing to visitors.
    Publish,
    /// Makes a listing private.
    Hide,
    /// Stops reporting this issue with its link.
    DismissIssue(LinkIssue),
    AddTags(Vec<String>),
    RemoveTags(Vec<String>),
    /// Makes the model's placement a person's.
    Confirm,
    /// Removes the listing. A page without another one waits in the inbox until a person places it.
    SendToInbox,
}

/// Pages whose listings move to the page `kept`.
#[derive(Clone, Debug, PartialEq)]
pub struct PageMerge {
    pub kept: PageId,
    pub duplicates: Vec<PageId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CategoryEdit {
    /// Creates a subcategory.
    Create {
        name: String,
        description: String,
    },
    #[serde(rename = "describe")]
    SetDescription(String),
    Rename(String),
    /// Moves it under the given parent.
    Move(CategoryId),
    /// Merges it into the given category, which receives its listings and subcategories.
    Merge(CategoryId),
    Delete,
    Link(CategoryLink),
    Unlink(CategoryId),
    /// Moves listings into descendant categories. At the root, it moves inbox pages and the
    /// model's listings.
    Split(Vec<SplitPart>),
    /// The precision target for the branch; `None` inherits the parent's.
    SetPrecision(Option<f32>),
    SetVisibility(VisibilityEdit),
    /// Replaces each occurrence of `find` in the names of `categories`, which are descendants.
    ReplaceInNames {
        find: String,
        replacement: String,
        categories: Vec<CategoryId>,
    },
}

/// Applies to every listing in a branch, and at the root also to the inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VisibilityEdit {
    Publish,
    /// Publishes only the listings that a person placed.
    PublishReviewed,
    Hide,
}

impl VisibilityEdit {
    pub fn publish(reviewed_only: bool) -> Self {
        if reviewed_only { Self::PublishReviewed } else { Self::Publish }
    }
    /// The `private` flag that it gives a listing.
    pub fn is_private(self) -> bool {
        self == Self::Hide
    }

    pub fn applies_to(self, summary: &ListingSummary) -> bool {
        summary.private != self.is_private()
            && (self != Self::PublishReviewed || summary.proposal.is_none())
    }
}

/// A destination category of a split, created if it does not exist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplitPart {
    /// The path of its parent, relative to the category that is split.
    #[serde(rename = "within")]
    pub parent_path: CategoryPath,
    pub name: String,
    /// Used only if the category has no description.
    pub description: String,
    pub pages: Vec<PageId>,
}
