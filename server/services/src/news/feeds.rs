//! Feed subscriptions: discovery, storage and polling.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use futures::{StreamExt, stream};
use hamcod_core::{
    Actor, Command, Document, FeedId, FeedItem, FeedItemStatus, PageId, PageUrl, Time,
};
use hamcod_crawler::{FetchResponse, Redirect, Validators, WebPage};
use hamcod_directory::{Error, Result};
use hamcod_feeds::{Item, Schedule, SeenItems, Subscription, guess_feed_urls, read_feed};
use hamcod_store::{Transaction, records};
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;
use url::Url;

use super::News;

const MAX_FEEDS: usize = 10_000;
const MAX_CONCURRENT_FETCHES: usize = 8;
const MAX_POLL_INTERVAL: TimeDelta = TimeDelta::hours(1);
/// Shorter than the HTTP request timeout.
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(25);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feed {
    pub id: FeedId,
    pub url: PageUrl,
    /// The URL that the user entered to subscribe.
    #[serde(default)]
    site: Option<PageUrl>,
    pub title: String,
    /// The folder path in the OPML file that it was imported from.
    pub folders: Vec<String>,
    /// Whether all of its items are published without review.
    pub publishes_all: bool,
    pub schedule: Schedule,
    validators: Validators,
}

/// Stored separately from the feed, because it is large.
#[derive(Serialize, Deserialize)]
struct SeenItemsRecord {
    feed: FeedId,
    #[serde(rename = "memory")]
    seen_items: SeenItems,
}

records! {
    Feed: "feed" by FeedId = |record| record.id;
    SeenItemsRecord: "feed_memory" by FeedId = |record| record.feed;
}

impl Feed {
    pub fn new(url: PageUrl, title: String, folders: Vec<String>) -> Self {
        let (site, publishes_all, schedule, validators) = Default::default();
        Self {
            id: PageId::from_url(&url),
            url,
            site,
            title,
            folders,
            publishes_all,
            schedule,
            validators,
        }
    }

    /// The ids of its original and its current URL, which differ after a permanent redirect.
    fn get_url_ids(&self) -> [FeedId; 2] {
        [self.id, PageId::from_url(&self.url)]
    }

    fn delete_records(&self, transaction: &mut Transaction) {
        transaction.delete::<Self>(&self.id);
        transaction.delete::<SeenItemsRecord>(&self.id);
    }

    pub fn to_subscription(&self) -> Option<Subscription> {
        Some(Subscription {
            url: self.url.as_str().parse().ok()?,
            title: self.title.clone(),
            folders: self.folders.clone(),
        })
    }
}

/// The error message, and the server's `Retry-After` delay.
type FetchFailure = (String, Option<Duration>);

impl News {
    /// Sorted by title.
    pub async fn list_feeds(&self) -> Result<Vec<Feed>> {
        let mut feeds = self.directory.store().get_all::<Feed>().await?;
        feeds.sort_by_cached_key(|feed| feed.title.to_lowercase());
        Ok(feeds)
    }

    /// Omits the feeds that are no longer followed.
    pub async fn get_feeds(&self, ids: &[FeedId]) -> Result<Vec<Feed>> {
        Ok(self.directory.store().get_many(ids).await?)
    }

    /// Looks `id` up among the feed URLs, then among the site URLs.
    pub async fn get_feed(&self, id: FeedId) -> Result<Feed> {
        let feeds = self.list_feeds().await?;
        let matches_site = |feed: &&Feed| feed.site.as_ref().map(PageId::from_url) == Some(id);
        let by_url = feeds.iter().find(|feed| feed.get_url_ids().contains(&id));
        let feed = by_url.or_else(|| feeds.iter().find(matches_site)).cloned();
        feed.ok_or_else(|| {
            Error::NotFound(
                "the directory follows no feed at that address; `hamcod feeds list` shows theirs"
                    .into(),
            )
        })
    }

    /// Returns the feeds that were added. They are fetched at a server's next poll.
    pub async fn add_feeds(&self, mut new_feeds: Vec<Feed>) -> Result<Vec<Feed>> {
        let insert = async {
            let existing = self.list_feeds().await?;
            let mut transaction = Transaction::default();
            let mut used_ids: HashSet<_> = existing.iter().flat_map(Feed::get_url_ids).collect();
            new_feeds.retain(|feed| used_ids.insert(feed.id));
            if existing.len() + new_feeds.len() > MAX_FEEDS {
                return Err(Error::Invalid(format!(
                    "a directory follows at most {MAX_FEEDS} feeds"
                )));
            }
            new_feeds.iter().for_each(|feed| transaction.put(feed));
            Ok((transaction, new_feeds))
        };
        let added = self.directory.writer.run_write_transaction(insert).await?;
        self.directory.state.signals.feeds.notify_one();
        Ok(added)
    }

    /// Subscribes to the feed at `url`, or to the feed of the site at `url`.
    pub async fn follow_feed(self: &Arc<Self>, url: &PageUrl, publishes_all: bool) -> Result<Feed> {
        let found = tokio::time::timeout(DISCOVERY_TIMEOUT, self.discover_feed(url)).await;
        let (response, parsed) =
            found.map_err(|_| Error::unusable_url(url, "the site is too slow to answer"))??;
        let feed = Feed {
            publishes_all,
            site: Some(url.clone()),
            ..Feed::new(response.url.clone(), parsed.title.clone(), Vec::new())
        };
        let mut scheduled = feed.clone();
        // Schedule the next fetch, so that no poller fetches it concurrently.
        scheduled.schedule.record_success(&[], Utc::now());
        if self.add_feeds(vec![scheduled]).await?.is_empty() {
            if publishes_all {
                return self.set_publishes_all(feed.id, true).await.map(|()| feed);
            }
            return Err(Error::Conflict(format!("the directory follows “{}” already", feed.title)));
        }
        self.store_fetch_result(feed.id, Ok((response, Some(parsed)))).await.map(|_| feed)
    }

    /// The feed's items are retained.
    pub async fn unfollow_feed(&self, id: FeedId) -> Result<()> {
        self.edit_feed(id, |feed, transaction| feed.delete_records(transaction)).await
    }

    pub async fn set_publishes_all(&self, id: FeedId, publishes_all: bool) -> Result<()> {
        self.edit_feed(id, |feed, transaction| transaction.put(&Feed { publishes_all, ..feed }))
            .await
    }

    async fn edit_feed(&self, id: FeedId, edit: impl FnOnce(Feed, &mut Transaction)) -> Result<()> {
        let update = async {
            let mut transaction = Transaction::default();
            edit(self.get_feed(id).await?, &mut transaction);
            Ok((transaction, ()))
        };
        self.directory.writer.run_write_transaction(update).await
    }

    /// Fetches the feeds that are due or, if there are none, waits until one may be.
    pub async fn poll_due_feeds(self: &Arc<Self>) -> Result<()> {
        let (now, feeds) = (Utc::now(), self.list_feeds().await?);
        let next = feeds
            .iter()
            .map(|feed| feed.schedule.next_fetch())
            .min()
            .unwrap_or(now + MAX_POLL_INTERVAL);
        match (next - now).min(MAX_POLL_INTERVAL).to_std() {
            Ok(wait) => drop(
                tokio::time::timeout(wait, self.directory.state.signals.feeds.notified()).await,
            ),
            Err(_) => {
                let _lease = self.directory.store().acquire_lease("feeds").await?;
                let feeds = self.list_feeds().await?.into_iter();
                self.poll_feeds(feeds.filter(|feed| feed.schedule.next_fetch() <= now).collect())
                    .await?;
            }
        }
        Ok(())
    }

    /// Returns the number of new items.
    pub async fn poll_feeds(self: &Arc<Self>, feeds: Vec<Feed>) -> Result<usize> {
        let poll_feed = |feed: Feed| {
            let news = self.clone();
            async move {
                let response =
                    news.fetcher.get_fetcher().await?.get(&feed.url, &feed.validators).await;
                let result = match response {
                    Ok(response) if news.is_unresolved_site(&feed, &response).await? => {
                        news.discover_site_feed(&feed.url).await
                    }
                    Ok(response) => parse_if_modified(response),
                    Err(error) => Err((error.to_string(), None)),
                };
                news.store_fetch_result(feed.id, result).await
            }
        };
        let polls: Vec<_> = feeds.into_iter().map(poll_feed).collect();
        stream::iter(polls)
            .buffer_unordered(MAX_CONCURRENT_FETCHES)
            .collect::<Vec<_>>()
            .await
            .into_iter()
            .sum()
    }

    /// Whether `feed` has never been read, and its URL is a web page.
    async fn is_unresolved_site(&self, feed: &Feed, response: &FetchResponse) -> Result<bool> {
        Ok(response.status == 200
            && feed.validators == Validators::default()
            && self.directory.store().get::<SeenItemsRecord>(&feed.id).await?.is_none()
            && parse_feed(response) == Err(hamcod_feeds::Error::WebPage))
    }

    /// For a subscription that names a site. It moves to the site's feed, as after a redirect.
    async fn discover_site_feed(
        &self,
        site: &PageUrl,
    ) -> Result<(FetchResponse, Option<hamcod_feeds::Feed>), FetchFailure> {
        let (response, parsed) =
            self.discover_feed(site).await.map_err(|error| (error.to_string(), None))?;
        Ok((FetchResponse { redirect: Some(Redirect::Permanent), ..response }, Some(parsed)))
    }

    async fn discover_feed(&self, url: &PageUrl) -> Result<(FetchResponse, hamcod_feeds::Feed)> {
        let fetcher = self.fetcher.get_fetcher().await?;
        let get = async |url: PageUrl| {
            fetcher.get(&url, &Validators::default()).await?.error_for_status()
        };
        let response = get(url.clone()).await.map_err(|error| Error::unusable_url(url, error))?;
        match parse_feed(&response) {
            Err(hamcod_feeds::Error::WebPage) => {}
            parsed => {
                return parsed
                    .map(|parsed| (response, parsed))
                    .map_err(|error| Error::unusable_url(url, error));
            }
        }
        let linked = block_in_place(|| WebPage::from_response(&response))
            .map(|page| page.feeds)
            .unwrap_or_default();
        let guessed =
            response.url.as_str().parse().map(|page| guess_feed_urls(&page)).unwrap_or_default();
        let guessed = guessed.into_iter().filter_map(|guess| guess.as_str().parse().ok());
        for candidate in linked.into_iter().map(|link| link.url).chain(guessed).collect::<Vec<_>>()
        {
            if let Ok(response) = get(candidate).await
                && let Ok(parsed) = parse_feed(&response)
            {
                return Ok((response, parsed));
            }
        }
        Err(Error::unusable_url(
            url,
            "it is a web page that names no feed, and has none in the usual places",
        ))
    }

    /// Stores the items and the feed's `SeenItems` in one transaction, so a crash neither loses nor
    /// duplicates an item.
    async fn store_fetch_result(
        self: &Arc<Self>,
        id: FeedId,
        result: Result<(FetchResponse, Option<hamcod_feeds::Feed>), FetchFailure>,
    ) -> Result<usize> {
        let (directory, now) = (&self.directory, Utc::now());
        let update = async {
            let store = directory.store();
            let mut transaction = Transaction::default();
            let mut merged = Vec::new();
            let Some(mut feed) = store.get::<Feed>(&id).await? else {
                return Ok((transaction, (merged, false)));
            };
            match result {
                Err((reason, retry_after)) => {
                    feed.schedule.record_failure(&reason, retry_after, now)
                }
                Ok((_, None)) => feed.schedule.record_success(&[], now),
                Ok((response, Some(parsed))) => {
                    let mut seen_items = store
                        .get::<SeenItemsRecord>(&id)
                        .await?
                        .map(|old| old.seen_items)
                        .unwrap_or_default();
                    let items = seen_items.filter_new(parsed.items, now);
                    feed.schedule.record_success(&items, now);
                    feed.validators = response.validators;
                    if feed.url.site_name() == feed.title.trim_start_matches("www.") {
                        feed.title = parsed.title;
                    }
                    if response.redirect == Some(Redirect::Permanent) {
                        let is_duplicate = |other: &Feed| {
                            other.id != id
                                && other.url.canonical_key() == response.url.canonical_key()
                        };
                        if self.list_feeds().await?.iter().any(is_duplicate) {
                            feed.delete_records(&mut transaction);
                            return Ok((transaction, (merged, false)));
                        }
                        feed.url = response.url;
                    }
                    transaction.put(&SeenItemsRecord { feed: id, seen_items });
                    let new_items =
                        items.iter().filter_map(|item| convert_item(item, id, now)).collect();
                    merged =
                        directory.queries.merge_feed_items(new_items, &mut transaction).await?;
                }
            }
            transaction.put(&feed);
            Ok((transaction, (merged, feed.publishes_all)))
        };
        let (merged, publishes_all) = directory.writer.run_write_transaction(update).await?;
        let unread = merged
            .iter()
            .filter(|(item, _)| publishes_all && item.review.status == FeedItemStatus::Unread);
        let unread: Vec<_> = unread.map(|(item, _)| (item.id, None)).collect();
        if !unread.is_empty() {
            directory
                .commands
                .execute(&Actor::Owner, Command::ReviewFeedItems(unread, FeedItemStatus::Published))
                .await?;
            self.set_has_news();
        }
        Ok(merged.iter().filter(|(_, is_new)| *is_new).count())
    }
}

fn parse_feed(response: &FetchResponse) -> Result<hamcod_feeds::Feed, hamcod_feeds::Error> {
    let url: Url = response.url.as_str().parse().map_err(|_| hamcod_feeds::Error::NotAFeed)?;
    block_in_place(|| read_feed(&response.body, &url, response.content_type.as_deref()))
}

/// The feed is `None` for status 304.
fn parse_if_modified(
    response: FetchResponse,
) -> Result<(FetchResponse, Option<hamcod_feeds::Feed>), FetchFailure> {
    if response.status == 304 {
        return Ok((response, None));
    }
    let retry_after = response.retry_after;
    let response = response.error_for_status().map_err(|error| (error.to_string(), retry_after))?;
    let parsed = parse_feed(&response).map_err(|error| (error.to_string(), None))?;
    Ok((response, Some(parsed)))
}

fn convert_item(item: &Item, feed: FeedId, now: Time) -> Option<FeedItem> {
    let document = item.to_document().validate().ok()?;
    let published = item.published.unwrap_or(now);
    // The same text with another publication date is a different item.
    let hash_content =
        || Document { url: None, headings: published.to_rfc3339(), ..document.clone() }.id();
    let id = item.get_link_key().unwrap_or_else(hash_content);
    Some(FeedItem {
        title_key: item.get_title_key(),
        feeds: vec![feed],
        published_at: published,
        ..FeedItem::new(id, document, now)
    })
}
