//! A feed item, and the keys that identify its duplicates in other feeds.

use hamcod_core::{Document, PageId, PageUrl, Time};

use crate::title;

/// All text fields are plain text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// The id from the feed, which may be empty, repeated or unstable.
    pub id: String,
    pub url: Option<PageUrl>,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub published: Option<Time>,
    /// Whether another item of the feed has had this link. Set by [`crate::SeenItems::filter_new`].
    pub shares_link: bool,
    /// Whether another item of the feed has had this title.
    pub shares_title: bool,
}

impl Item {
    /// The id of the linked page, unless several items of the feed link to it.
    pub fn get_link_key(&self) -> Option<PageId> {
        self.url.as_ref().filter(|_| !self.shares_link).map(PageId::from_url)
    }

    /// The normalized title, if it is distinctive enough to identify the item.
    pub fn get_title_key(&self) -> Option<String> {
        title::build_title_key(&self.title).filter(|_| !self.shares_title)
    }

    /// The document for the model and the search index.
    pub fn to_document(&self) -> Document {
        Document {
            url: self.url.clone(),
            title: self.title.clone(),
            description: self.summary.clone(),
            text: self.text.clone(),
            ..Document::default()
        }
    }
}
