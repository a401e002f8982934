//! A comparable copy of a directory's stored and in-memory state.

use std::collections::BTreeMap;

use hamcod_core::{
    Actor, Audience, Category, CategoryId, Change, ChangeSummary, FeedItem, Listing, ListingOrder,
    ListingSummary, Page, PageId, Suggestion, SuggestionId, SuggestionState, User, VerifiedVisitor,
};
use hamcod_directory::Directory;
use hamcod_store::{AutoClassifiedPage, Job, Token};
use serde_json::{Value, json};

use crate::fixture::get_page_id;

#[derive(Debug, PartialEq)]
pub struct Snapshot {
    pub content: Content,
    pub users: Vec<User>,
    pub visitors: Vec<VerifiedVisitor>,
    /// The change log, its summaries, the tokens and the jobs.
    other_records: Value,
}

/// The part of the state that an undo restores.
#[derive(Clone, Debug, PartialEq)]
pub struct Content {
    pub categories: Vec<Category>,
    pub pages: Vec<Page>,
    pub suggestions: Vec<Suggestion>,
    pub feed_items: Vec<FeedItem>,
    summaries: Vec<ListingSummary>,
    proposals: Vec<(PageId, CategoryId)>,
    cached_summaries: BTreeMap<CategoryId, Vec<ListingSummary>>,
    cached_pending_suggestions: Vec<SuggestionId>,
}

impl Snapshot {
    pub async fn from_directory(directory: &Directory) -> Self {
        let store = directory.store();
        let tree = directory.tree();
        let categories = store.get_all::<Category>().await.unwrap();
        for category in &categories {
            assert_eq!(
                tree.get_including_deleted(category.id),
                Some(category),
                "the tree differs from the store"
            );
        }
        let cache = &directory.listing_cache;
        let mut cached_summaries = BTreeMap::new();
        for id in tree.ids().filter(|&id| tree.get(id).is_some()) {
            let pages = cache.list_pages(id, ListingOrder::Name, Audience::ADMINS).await.unwrap();
            cached_summaries.insert(id, cache.get_summaries(id, &pages).await.unwrap());
        }
        let pending =
            directory.queries.list_suggestions(&Actor::Owner, SuggestionState::Pending).await;
        let proposals = store.get_all::<AutoClassifiedPage>().await.unwrap();
        Self {
            content: Content {
                categories,
                pages: store.get_all().await.unwrap(),
                suggestions: store.get_all().await.unwrap(),
                feed_items: store.get_all().await.unwrap(),
                summaries: store.get_all().await.unwrap(),
                proposals: proposals.iter().map(|record| (record.page, record.category)).collect(),
                cached_summaries,
                cached_pending_suggestions: pending.unwrap().iter().map(|open| open.id).collect(),
            },
            users: store.get_all().await.unwrap(),
            visitors: store.get_all().await.unwrap(),
            other_records: json!([
                store.get_all::<Change>().await.unwrap(),
                store.get_all::<ChangeSummary>().await.unwrap(),
                store.get_all::<Token>().await.unwrap(),
                store.get_all::<Job>().await.unwrap(),
            ]),
        }
    }

    /// The content without what an undo leaves by design: the tombstones of the categories that it
    /// deletes, each category's last change number, and vetoes of the undone placements.
    pub fn to_restorable_content(&self) -> Content {
        let mut content = self.content.clone();
        content.categories.retain(|category| category.tombstone.is_none());
        content.categories.iter_mut().for_each(|category| category.last_change = 0);
        content.pages.iter_mut().for_each(|page| page.state.vetoed_categories.clear());
        content
    }

    pub fn get_category(&self, id: CategoryId) -> &Category {
        self.content.categories.iter().find(|category| category.id == id).unwrap()
    }

    pub fn find_child(&self, parent: CategoryId, name: &str) -> Option<&Category> {
        self.content.categories.iter().find(|child| child.parent == parent && child.name == name)
    }

    pub fn find_page(&self, name: &str) -> Option<&Page> {
        self.content.pages.iter().find(|page| page.id == get_page_id(name))
    }

    pub fn get_page(&self, name: &str) -> &Page {
        self.find_page(name).unwrap()
    }

    pub fn get_first_listing(&self, name: &str) -> &Listing {
        &self.get_page(name).state.listings()[0]
    }

    /// The categories that list the page; empty if it does not exist.
    pub fn list_categories(&self, name: &str) -> Vec<CategoryId> {
        let listings = self.find_page(name).into_iter().flat_map(|page| page.state.listings());
        listings.map(|listing| listing.category).collect()
    }

    pub fn count_suggestions(&self, state: SuggestionState) -> usize {
        self.content.suggestions.iter().filter(|suggestion| suggestion.state == state).count()
    }
}
