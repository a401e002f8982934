//! One node of the taxonomy.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{PageUrl, is_default};

/// A category's identity. Ids are dense, never reused, and survive renames and moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CategoryId(pub u32);

impl CategoryId {
    /// The root category. It has no listings: its listing summaries are the inbox.
    pub const ROOT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_root(self) -> bool {
        self == Self::ROOT
    }
}

impl fmt::Display for CategoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Category {
    pub id: CategoryId,
    /// The root is its own parent.
    pub parent: CategoryId,
    pub name: String,
    pub description: String,
    /// The number of listings in the category itself, excluding its descendants.
    #[serde(rename = "own")]
    pub direct_counts: ListingCounts,
    /// The precision target for the subtree; `None` inherits the parent's.
    pub precision: Option<f32>,
    /// Hidden from visitors, because its name came with private pages and it has no public one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
    /// An import has only referenced it. It is private until a row declares it or adds a listing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_placeholder: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: Vec<CategoryLink>,
    /// The attribution that the site displays while this category exists.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attribution: Option<Attribution>,
    /// Its former parents and names, which still resolve to it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "former")]
    pub redirects: Vec<Redirect>,
    /// It was imported from a browser's toolbar, where a bookmarks export puts it again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_toolbar: bool,
    /// Set once it is deleted or merged. The record is kept for redirects and history.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "fate")]
    pub tombstone: Option<Tombstone>,
    /// The number of the last change that wrote this record. Every change to its listings does.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "written_in")]
    pub last_change: u64,
}

/// The credit that a source's licence asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attribution {
    pub text: String,
    pub url: PageUrl,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CategoryLink {
    pub to: CategoryId,
    /// The name under which an @link appears among the subcategories. `None` for a see-also link.
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Redirect {
    pub parent: CategoryId,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tombstone {
    Deleted,
    MergedInto(CategoryId),
}

impl Category {
    pub fn new(id: CategoryId, parent: CategoryId, name: &str) -> Self {
        Self {
            id,
            parent,
            name: name.to_owned(),
            description: String::new(),
            direct_counts: ListingCounts::default(),
            precision: None,
            private: false,
            is_placeholder: false,
            in_toolbar: false,
            links: Vec::new(),
            attribution: None,
            redirects: Vec::new(),
            tombstone: None,
            last_change: 0,
        }
    }

    /// Adds a redirect from the current parent and name.
    pub fn add_redirect(&mut self) {
        let redirect = Redirect { parent: self.parent, name: self.name.clone() };
        if !self.redirects.contains(&redirect) {
            self.redirects.push(redirect);
        }
    }

    pub fn has_same_position_as(&self, other: &Self) -> bool {
        (self.parent, &self.name, self.tombstone) == (other.parent, &other.name, other.tombstone)
    }
}

/// Listing counts. They are signed, so that the type also represents a delta.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListingCounts {
    pub public: i64,
    pub private: i64,
}

impl ListingCounts {
    pub fn from_privacy(private: bool) -> Self {
        Self { public: i64::from(!private), private: i64::from(private) }
    }

    pub fn sum(self, include_private: bool) -> u64 {
        (self.public + if include_private { self.private } else { 0 }).try_into().unwrap_or(0)
    }
}

impl std::ops::AddAssign for ListingCounts {
    fn add_assign(&mut self, other: Self) {
        self.public += other.public;
        self.private += other.private;
    }
}

impl std::ops::SubAssign for ListingCounts {
    fn sub_assign(&mut self, other: Self) {
        self.public -= other.public;
        self.private -= other.private;
    }
}
