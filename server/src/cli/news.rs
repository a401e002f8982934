//! `hamcod feeds` and `hamcod picks`

use anyhow::{Context, Result};
use hamcod_core::{FeedItemStatus, format_count};
use hamcod_directory::DataDirectory;
use hamcod_services::news::FeedReport;
use serde_json::json;

use super::arguments::{FeedsCommand, ItemStateArg, PicksCommand};
use super::connection::{require_existing, send_request, with_client};
use super::output::Output;
use super::source_reader::SourceReader;
use crate::control::requests::news::{
    AddFeed, ExportFeeds, GetDigest, ImportFeedItems, ImportFeeds, ListFeeds, PollFeeds,
    RemoveFeed, SetFeedPublishing,
};

pub async fn run_feeds_command(
    data_directory: &DataDirectory,
    command: FeedsCommand,
    output: Output,
) -> Result<()> {
    match command {
        FeedsCommand::Add { url, publish } => {
            let title =
                send_request(data_directory, AddFeed { url, publishes_all: publish }).await?;
            output.print(&format!("Following “{title}”."), &json!({ "title": title }))
        }
        FeedsCommand::Import { file } => {
            let import =
                async { send_request(data_directory, ImportFeeds(std::fs::read(&file)?)).await };
            let report =
                import.await.with_context(|| format!("cannot import {}", file.display()))?;
            report.skipped.iter().for_each(|row| eprintln!("skipped {row}"));
            output.print(&report.format_summary(), &report)
        }
        FeedsCommand::Remove { url } => {
            send_request(require_existing(data_directory)?, RemoveFeed(url.clone())).await?;
            output.print(&format!("No longer following {url}."), &json!({ "removed": url }))
        }
        FeedsCommand::Publish { url } => {
            let text = format!("Every new item of {url} is now published.");
            send_request(
                require_existing(data_directory)?,
                SetFeedPublishing { url, publishes_all: true },
            )
            .await?;
            output.print(&text, &json!({ "publishes_all": true }))
        }
        FeedsCommand::Sift { url } => {
            let text = format!("New items of {url} now wait for an editor’s pick.");
            send_request(
                require_existing(data_directory)?,
                SetFeedPublishing { url, publishes_all: false },
            )
            .await?;
            output.print(&text, &json!({ "publishes_all": false }))
        }
        FeedsCommand::Export => {
            let opml = send_request(require_existing(data_directory)?, ExportFeeds).await?;
            output.print(opml.trim_end(), &json!({ "opml": opml }))
        }
        FeedsCommand::List => {
            let feeds = send_request(require_existing(data_directory)?, ListFeeds).await?;
            let lines = feeds.iter().map(describe_feed).collect::<Vec<_>>().join("\n");
            output.print(
                if feeds.is_empty() { "The directory follows no feeds." } else { &lines },
                &json!({ "items": feeds }),
            )
        }
        FeedsCommand::Fetch => {
            let (new_item_count, failed) =
                send_request(require_existing(data_directory)?, PollFeeds).await?;
            failed.iter().for_each(|feed| eprintln!("{}", describe_feed(feed)));
            let mut text = format_count(new_item_count as u64, "new item", "new items");
            if !failed.is_empty() {
                text += &format!("; {} failed", format_count(failed.len() as u64, "feed", "feeds"));
            }
            output.print(&(text + "."), &json!({ "new": new_item_count, "failed": failed.len() }))
        }
    }
}

fn describe_feed(feed: &FeedReport) -> String {
    let problem =
        feed.describe_failure().map(|problem| format!("\n  {problem}")).unwrap_or_default();
    let publishing = if feed.publishes_all { "; every item is published" } else { "" };
    format!("{} <{}>: {}{publishing}{problem}", feed.title, feed.url, feed.format_stats())
}

pub async fn run_picks_command(
    data_directory: &DataDirectory,
    command: PicksCommand,
    output: Output,
) -> Result<()> {
    let (sources, state) = match command {
        PicksCommand::Digest { days } => {
            let digest =
                send_request(require_existing(data_directory)?, GetDigest { days }).await?;
            return output.print(digest.trim_end(), &json!({ "digest": digest }));
        }
        PicksCommand::Import { sources, state: ItemStateArg::Kept } => {
            (sources, FeedItemStatus::Accepted)
        }
        PicksCommand::Import { sources, state: ItemStateArg::Rejected } => {
            (sources, FeedItemStatus::Rejected)
        }
        PicksCommand::Import { sources, state: ItemStateArg::Unread } => {
            (sources, FeedItemStatus::Unread)
        }
    };
    let mut reader = SourceReader::start(sources)?;
    let mut added = 0;
    let mut unchanged = 0;
    let mut skipped = 0;
    with_client(data_directory, async |client| {
        while let Some(batch) = reader.next_batch().await? {
            skipped += batch.skipped.len();
            let documents = batch.into_documents();
            let count = documents.len();
            let changed_count = client.send_request(ImportFeedItems { documents, state }).await?;
            added += changed_count;
            unchanged += count - changed_count;
        }
        Ok(())
    })
    .await
    .map_err(|error| match added {
        0 => error,
        _ => error.context(format!(
            "the import stopped after adding or marking {}",
            format_count(added as u64, "item", "items")
        )),
    })?;
    drop(reader);
    let text = format!(
        "Added or marked {}; {unchanged} unchanged, {skipped} skipped.",
        format_count(added as u64, "item", "items")
    );
    output.print(&text, &json!({ "read": added + unchanged + skipped, "added": added, "duplicates": unchanged, "skipped": skipped }))
}
