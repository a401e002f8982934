//! Scans the listed links, to check them or to fetch their text.

use std::collections::HashMap;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use futures::{Stream, StreamExt, stream};
use hamcod_core::{Actor, Audience, CategoryId, Command, Page, PageId, PageUrl};
use hamcod_crawler::{Fetcher, LinkObservation};
use hamcod_directory::PageCursor;
use hamcod_store::Transaction;

use super::{CrawlTaskKind, TaskRunner};
use crate::link_check::LinkCheck;

const PAGES_PER_BATCH: usize = 2000;
const MAX_CONCURRENT_HOSTS: usize = 16;
/// Observations are stored when this many are buffered, or after `FLUSH_INTERVAL`.
const MAX_BUFFERED_OBSERVATIONS: usize = 200;
const FLUSH_INTERVAL: Duration = Duration::from_secs(2);
/// The number of failing links that a report names. The page of broken links lists all of them.
const MAX_REPORTED_FAILURES: usize = 20;
/// A scan waits once for a `Retry-After` up to this long.
const MAX_RETRY_WAIT: Duration = Duration::from_secs(30);

type Link = (PageUrl, Page);

impl TaskRunner {
    pub(super) async fn scan_links(&mut self) -> Result<()> {
        let service = self.service.clone();
        service.training.catch_up().await?;
        let directory = &service.directory;
        let fetcher = service.fetcher.get_fetcher().await?;
        let mut cursor = PageCursor::new(match &self.task.kind {
            CrawlTaskKind::CheckLinks(path) | CrawlTaskKind::FetchText(path) => {
                directory.queries.find_category(path, Audience::ADMINS)?
            }
            _ => CategoryId::ROOT,
        });
        cursor.after = self.load_checkpoint::<Option<PageId>>().await?.flatten();
        loop {
            let after = cursor.after;
            let Some(pages) = cursor.next_batch(&directory.queries, PAGES_PER_BATCH).await? else {
                return Ok(());
            };
            let mut by_host = HashMap::<String, Vec<Link>>::new();
            for link in self.select_links(pages).await? {
                by_host.entry(link.0.site_name()).or_default().push(link);
            }
            let check_host = |links: Vec<Link>| {
                let delay =
                    service.fetcher.get_request_delay(links.iter().map(|(url, _)| url).take(1));
                Box::pin(check_sequentially(fetcher.clone(), links, delay))
            };
            let host_streams: Vec<_> = by_host.into_values().map(check_host).collect();
            let observed = stream::iter(host_streams)
                .flatten_unordered(MAX_CONCURRENT_HOSTS)
                .take_until(self.cancel.clone().cancelled_owned());
            let mut batches = pin!(tokio_stream::StreamExt::chunks_timeout(
                observed.boxed(),
                MAX_BUFFERED_OBSERVATIONS,
                FLUSH_INTERVAL
            ));
            while let Some(batch) = batches.next().await {
                self.store_observations(batch).await?;
                self.save_checkpoint(&after).await?;
            }
            if self.cancel.is_cancelled() {
                return Ok(());
            }
        }
    }

    /// The links of `pages` that the task covers and did not process before a restart.
    async fn select_links(&self, mut pages: Vec<Page>) -> Result<Vec<Link>> {
        let directory = &self.service.directory;
        let kind = &self.task.kind;
        pages.retain(|page| !page.state.listings().is_empty());
        pages.retain(|page| {
            !matches!(kind, CrawlTaskKind::FetchText(_)) || page.document.text.is_empty()
        });
        let checks = LinkCheck::load_for_pages(directory, &pages).await?;
        let is_due = |check: &LinkCheck| match kind {
            _ if check.health.postponed_until.is_some_and(|until| until > Utc::now()) => false,
            CrawlTaskKind::CheckDueLinks => check.health.get_next_check_time() <= Utc::now(),
            _ => check.health.checked_at.is_none_or(|checked| checked < self.task.started_at),
        };
        let is_http_url = |url: &PageUrl| url.as_str().to_ascii_lowercase().starts_with("http");
        let due = pages.into_iter().zip(checks).filter(|(_, check)| is_due(check));
        Ok(due
            .filter_map(|(page, _)| Some((page.document.url.clone().filter(is_http_url)?, page)))
            .collect())
    }

    async fn store_observations(&mut self, observed: Vec<(Page, LinkObservation)>) -> Result<()> {
        let directory = &self.service.directory;
        let stats = &mut self.task.stats;
        let (pages, observations): (Vec<_>, Vec<_>) = observed.into_iter().unzip();
        let (mut transaction, mut texts) = (Transaction::default(), Vec::new());
        let checks = LinkCheck::load_for_pages(directory, &pages).await?;
        for ((page, observation), mut check) in pages.iter().zip(observations).zip(checks) {
            let text = check.apply_observation(directory, page, observation);
            texts.extend(
                text.filter(|_| matches!(self.task.kind, CrawlTaskKind::FetchText(_)))
                    .map(|text| (page.id, text)),
            );
            let failing = (check.health.failure_count > 0).then_some("failing");
            let postponed = check.health.postponed_until.map(|_| "postponed");
            if let Some(reason) =
                postponed.or(check.get_issue().as_ref().map(|issue| issue.name())).or(failing)
            {
                *stats.reasons.entry(reason.to_lowercase()).or_default() += 1;
            }
            if let Some(url) = page.document.url.as_ref().filter(|_| failing.is_some())
                && stats.errors.len() < MAX_REPORTED_FAILURES
            {
                stats.errors.push(format!("{url}: {}", check.describe_failures()));
            }
            transaction.put(&check);
        }
        stats.fetched += pages.len() as u64;
        stats.texts_added += texts.len() as u64;
        directory.commands.execute(&Actor::Owner, Command::AddFetchedText(texts)).await?;
        directory.writer.write(|empty| *empty = transaction).await?;
        self.service.link_checks.record_write();
        Ok(())
    }
}

/// Checks one host's links in sequence, with `delay` between requests. Once the host postpones
/// a check, the rest are postponed without a request.
fn check_sequentially(
    fetcher: Fetcher,
    links: Vec<Link>,
    delay: Duration,
) -> impl Stream<Item = (Page, LinkObservation)> + Send {
    stream::unfold((links.into_iter().enumerate(), None), move |(mut links, postponement)| {
        let fetcher = fetcher.clone();
        async move {
            let (index, (url, page)) = links.next()?;
            let observation = match postponement {
                Some(delay) => LinkObservation::Postponed(delay),
                None => {
                    check_with_retry(&fetcher, &url, if index > 0 { delay } else { Duration::ZERO })
                        .await
                }
            };
            let postponement = if let LinkObservation::Postponed(delay) = observation {
                Some(delay)
            } else {
                None
            };
            Some(((page, observation), (links, postponement)))
        }
    })
}

async fn check_with_retry(fetcher: &Fetcher, url: &PageUrl, delay: Duration) -> LinkObservation {
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
    match fetcher.check_link(url).await {
        LinkObservation::Postponed(wait) if wait <= MAX_RETRY_WAIT => {
            tokio::time::sleep(wait.max(delay)).await;
            fetcher.check_link(url).await
        }
        observation => observation,
    }
}
