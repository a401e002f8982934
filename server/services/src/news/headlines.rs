//! The published news: headlines, outgoing feed entries and the digest.

use std::cmp::Reverse;

use chrono::{TimeDelta, Utc};
use hamcod_core::{Audience, CategoryId, FeedItem, FeedItemStatus, Page, Time, Tree};
use hamcod_directory::{Error, Result, is_live};
use hamcod_feeds::{Entry, write_digest};
use tokio::task::block_in_place;

use super::News;

const MAX_DIGEST_ENTRIES: usize = 2000;

pub struct Headline {
    pub item: FeedItem,
    /// When the item was accepted or published.
    pub published_at: Time,
    /// The public category of its page, or the root while the page is in the inbox.
    pub category: CategoryId,
}

impl News {
    /// Newest first, without those whose page a moderator has since removed or hidden.
    pub async fn list_headlines(&self, picks_only: bool, limit: usize) -> Result<Vec<Headline>> {
        let items = {
            let cache = self.lock_item_cache().await?;
            let is_included = |state: FeedItemStatus| {
                if picks_only { state == FeedItemStatus::Accepted } else { state.is_news() }
            };
            let news = cache.items().filter(|item| is_included(item.review.status));
            let mut news: Vec<_> =
                news.filter_map(|item| Some((item.review.reviewed_at?, item))).collect();
            news.sort_unstable_by_key(|&(at, item)| (Reverse((at, item.published_at)), item.id));
            news.into_iter().take(limit).map(|(at, item)| (at, item.clone())).collect::<Vec<_>>()
        };
        let ids: Vec<_> = items.iter().map(|(_, item)| item.page_id()).collect();
        let pages = self.directory.queries.get_current_pages(ids).await?;
        let mut headlines = Vec::new();
        for (at, mut item) in items {
            let category = match pages.get(&item.page_id()) {
                Some(page) if !is_live(&page.state) => continue,
                Some(page) if !page.state.private => {
                    apply_public_edits(&mut item, page, &self.directory.tree())
                }
                Some(page) if self.is_item_hidden(&item, page).await? => continue,
                // A private bookmark of the same URL must not affect the result, not even its
                // category.
                _ => self.classify_item(&item),
            };
            headlines.push(Headline { item, published_at: at, category });
        }
        Ok(headlines)
    }

    async fn is_item_hidden(&self, item: &FeedItem, private_page: &Page) -> Result<bool> {
        let key = (item.id, item.review.change, private_page.state.last_manual_change);
        if let Some(is_hidden) = self.hidden_items.get(&key) {
            return Ok(is_hidden);
        }
        let is_hidden = self.directory.queries.was_hidden_after(item).await?;
        self.hidden_items.insert(key, is_hidden);
        Ok(is_hidden)
    }

    /// The public category that the model predicts for the item's text.
    fn classify_item(&self, item: &FeedItem) -> CategoryId {
        let directory = &self.directory;
        let path = block_in_place(|| {
            directory.classifier.classify_page(&item.document, &[], Audience::Visitors)
        })
        .category;
        directory.queries.find_category(&path, Audience::Visitors).unwrap_or(CategoryId::ROOT)
    }

    pub async fn list_pick_entries(&self, limit: usize) -> Result<Vec<Entry>> {
        let headlines = self.list_headlines(true, limit).await?;
        let links = self.directory.state.get_public_links();
        let make_entry = |Headline { item, published_at: at, category }| {
            Some(Entry {
                permalink: links.build_url(&format!("/news#s{}", item.id)).parse().ok()?,
                title: item.document.display_title(),
                summary: item.document.summary(),
                url: item.document.url,
                category: self.directory.tree().path(category),
                published: at,
            })
        };
        Ok(headlines.into_iter().filter_map(make_entry).collect())
    }

    /// The picks of the last `days` days, in Markdown.
    pub async fn render_digest(&self, days: u32) -> Result<String> {
        if !(1..=366).contains(&days) {
            return Err(Error::Invalid("a digest covers from 1 to 366 days".into()));
        }
        let now = Utc::now();
        let mut picks = self.list_pick_entries(MAX_DIGEST_ENTRIES).await?;
        picks.retain(|pick| now - pick.published < TimeDelta::days(days.into()));
        Ok(write_digest(
            &format!("{}: picks of {}", self.directory.settings().name, now.format("%-d %B %Y")),
            &picks,
        ))
    }
}

/// Applies the public page's new URL and edited text to `item`, and returns the page's category.
fn apply_public_edits(item: &mut FeedItem, page: &Page, tree: &Tree) -> CategoryId {
    if page.id != item.page_id() {
        item.document.url.clone_from(&page.document.url);
    }
    let mut listings = page.state.listings().iter();
    let Some(listing) = listings.find(|&listing| Audience::Visitors.can_read(tree, listing)) else {
        return CategoryId::ROOT;
    };
    if page.state.is_text_edited {
        (item.document.title, item.document.description) = page.display_text(listing.category);
    }
    tree.find_visible_ancestor(listing.category, Audience::Visitors)
}
