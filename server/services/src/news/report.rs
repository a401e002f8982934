//! Feed status reports, and OPML import and export.

use hamcod_core::{FeedId, PageUrl, Time, format_count};
use hamcod_directory::Result;
use hamcod_feeds::{Failure, Opml, Subscription, write_opml};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::item_cache::FeedStats;
use super::{Feed, News};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FeedReport {
    pub id: FeedId,
    pub url: PageUrl,
    pub title: String,
    pub publishes_all: bool,
    pub next_fetch: Time,
    /// `{reason, count, since}`, while its fetches fail.
    #[schemars(with = "Option<serde_json::Value>")]
    pub failure: Option<Failure>,
    #[serde(flatten)]
    pub stats: FeedStats,
}

/// The result of an OPML import.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Subscribed")]
pub struct FeedImportReport {
    pub added: u64,
    pub duplicates: u64,
    /// The skipped entries, each with its line number and the reason.
    pub skipped: Vec<String>,
}

impl FeedReport {
    pub fn format_stats(&self) -> String {
        let FeedStats { item_count: items, read_count: read, accepted_count: kept } = self.stats;
        let share = (read > 0 && !self.publishes_all)
            .then(|| format!(", {read} read, {kept} kept: a yield of {}%", kept * 100 / items));
        format_count(items, "item", "items") + &share.unwrap_or_default()
    }

    pub fn describe_failure(&self) -> Option<String> {
        let Failure { reason, count, since } = self.failure.as_ref()?;
        Some(format!(
            "Failed {} since {}: {reason}",
            format_count((*count).into(), "time", "times"),
            since.format("%-d %B")
        ))
    }
}

impl FeedImportReport {
    pub fn format_summary(&self) -> String {
        format!(
            "Added {}; {} followed already, {} skipped.",
            format_count(self.added, "feed", "feeds"),
            self.duplicates,
            self.skipped.len()
        )
    }
}

impl News {
    /// Failing feeds first, then by title.
    pub async fn list_feed_reports(&self) -> Result<Vec<FeedReport>> {
        let stats_by_feed = self.lock_item_cache().await?.compute_feed_stats();
        let make_report = |Feed { id, url, title, publishes_all, schedule, .. }| {
            let (next_fetch, failure) = (schedule.next_fetch(), schedule.failure().cloned());
            FeedReport {
                id,
                url,
                title,
                publishes_all,
                next_fetch,
                failure,
                stats: stats_by_feed.get(&id).copied().unwrap_or_default(),
            }
        };
        let mut reports: Vec<_> = self.list_feeds().await?.into_iter().map(make_report).collect();
        reports.sort_by_key(|make_report| make_report.failure.is_none());
        Ok(reports)
    }

    pub async fn import_feeds(
        &self,
        Opml { subscriptions, skipped }: Opml,
    ) -> Result<FeedImportReport> {
        let make_feed = |Subscription { url, title, folders }| {
            Ok(Feed::new(url.as_str().parse()?, title, folders))
        };
        let feeds = subscriptions.into_iter().map(make_feed).collect::<Result<Vec<_>>>()?;
        let total = feeds.len() as u64;
        let added = self.add_feeds(feeds).await?.len() as u64;
        let skipped = skipped
            .iter()
            .map(|row| format!("line {} (“{}”): {}", row.line, row.title, row.reason));
        Ok(FeedImportReport { added, duplicates: total - added, skipped: skipped.collect() })
    }

    pub async fn export_feeds(&self) -> Result<String> {
        let subscriptions: Vec<_> =
            self.list_feeds().await?.iter().filter_map(Feed::to_subscription).collect();
        Ok(write_opml(&self.directory.settings().name, &subscriptions))
    }
}
