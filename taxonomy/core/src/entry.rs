//! One row of a collection, common to all import and export formats.

use serde::{Deserialize, Serialize};

use crate::{Attribution, CategoryPath, Document, PageId, PathError, Placement, Provenance, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Page(Box<PageEntry>),
    Category(CategoryEntry),
    /// A page that a moderator removed, and that must not be added again.
    Removed(PageId),
}

/// The properties of a category that page rows do not contain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CategoryEntry {
    pub path: CategoryPath,
    pub description: String,
    pub precision: Option<f32>,
    /// Hidden from visitors until it has a public listing.
    pub private: bool,
    pub links: Vec<LinkEntry>,
    pub attribution: Option<Attribution>,
    /// Paths that redirect to it.
    #[serde(rename = "former")]
    pub redirects: Vec<CategoryPath>,
    /// A folder on a browser's toolbar.
    pub in_toolbar: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkEntry {
    pub category: CategoryPath,
    /// The name of an @link; `None` for a see-also link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// One listing of a page, or a page that has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PageEntry {
    pub document: Document,
    #[serde(rename = "shelving")]
    pub placement: EntryPlacement,
    /// Hidden from visitors until published.
    pub private: bool,
    pub featured: bool,
    /// Stays in the inbox until a person places it.
    pub held: bool,
    /// A moderator has edited its text, so other rows do not add to it.
    pub edited: bool,
    /// Categories that a person removed the page from.
    #[serde(rename = "not_in")]
    pub excluded_categories: Vec<CategoryPath>,
    /// Categories in whose subtrees the model may not place the page.
    #[serde(rename = "vetoed")]
    pub vetoed_categories: Vec<CategoryPath>,
    #[serde(rename = "added")]
    pub added_at: Option<Time>,
    pub note: String,
    /// A link directly on a browser's toolbar.
    pub in_toolbar: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum EntryPlacement {
    /// To be classified by the model.
    #[default]
    #[serde(rename = "Unfiled")]
    Unclassified,
    /// Never at the root.
    Listed { category: CategoryPath, placement: Placement },
    /// Exported from an inbox. An import classifies it again.
    Inbox { proposed: CategoryPath },
    /// An off-topic training example.
    #[serde(rename = "Outside")]
    OffTopic(Provenance),
}

impl Entry {
    /// The document of a page row.
    pub fn document(&self) -> Option<&Document> {
        if let Self::Page(page) = self { Some(&page.document) } else { None }
    }

    /// Restricts the row to `branch`; `None` if it is outside. Ancestors of `branch` are kept for
    /// their attribution, and references to categories outside it are dropped. The comparison
    /// ignores case, and treats `_` as a space, as in DMOZ's URLs.
    pub fn restrict_to_branch(mut self, branch: &CategoryPath) -> Option<Self> {
        let normalize = |name: &str| name.to_lowercase().replace('_', " ");
        let shares_prefix = |path: &CategoryPath| {
            path.names().iter().zip(branch.names()).all(|(a, b)| normalize(a) == normalize(b))
        };
        let is_inside =
            |path: &CategoryPath| path.names().len() >= branch.names().len() && shares_prefix(path);
        let is_included = match &mut self {
            _ if branch.is_root() => true,
            Self::Removed(_) => false,
            Self::Category(CategoryEntry { path, links, redirects: former, .. }) => {
                links.retain(|link| is_inside(&link.category));
                former.retain(is_inside);
                shares_prefix(path)
            }
            Self::Page(page) => {
                page.excluded_categories.retain(is_inside);
                page.vetoed_categories.retain(is_inside);
                matches!(&page.placement, EntryPlacement::Listed { category, .. } if is_inside(category))
            }
        };
        is_included.then_some(self)
    }

    /// Prepends `prefix` to every path in the row, and lists an unclassified page at `prefix`.
    pub fn prepend_path(mut self, prefix: &CategoryPath) -> Result<Self, PathError> {
        let prepend = |path: &mut CategoryPath| prefix.join(path).map(|joined| *path = joined);
        match &mut self {
            _ if prefix.is_root() => {}
            Self::Removed(_) => {}
            Self::Category(CategoryEntry { path, links, redirects: former, .. }) => {
                let linked = links.iter_mut().map(|link| &mut link.category);
                linked.chain(former).chain([path]).try_for_each(prepend)?;
            }
            Self::Page(page) => {
                page.excluded_categories
                    .iter_mut()
                    .chain(&mut page.vetoed_categories)
                    .try_for_each(prepend)?;
                match &mut page.placement {
                    EntryPlacement::OffTopic(_) => {}
                    EntryPlacement::Listed { category: path, .. }
                    | EntryPlacement::Inbox { proposed: path } => prepend(path)?,
                    EntryPlacement::Unclassified => {
                        let placement = Placement::Person(Provenance::Imported);
                        page.placement =
                            EntryPlacement::Listed { category: prefix.clone(), placement };
                    }
                }
            }
        }
        Ok(self)
    }
}

impl PageEntry {
    /// The size of its long fields, by which batches are bounded.
    pub fn count_text_bytes(&self) -> usize {
        let Document { description, headings, text, .. } = &self.document;
        description.len() + headings.len() + text.len() + self.note.len()
    }

    /// The category, if a person chose it.
    pub fn labelled_category(&self) -> Option<&CategoryPath> {
        match &self.placement {
            EntryPlacement::Listed { category, placement: Placement::Person(_) } => Some(category),
            _ => None,
        }
    }
}
