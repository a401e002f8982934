//! The crawler. One loop owns all state; requests and parsing run as separate tasks.

mod checkpoint;
mod frontier;
mod host;
mod parsed_page;
mod progress;
mod request;
mod responses;
mod robots;
mod settings;
mod sitemap;
mod traps;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{mem, panic};

use hamcod_core::{Document, PageId};
use reqwest::cookie::Jar;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub use self::checkpoint::Checkpoint;
use self::frontier::{EntryKind, FrontierEntry};
use self::parsed_page::ParsedPage;
pub use self::progress::{CrawlProgress, SkipReason, UrlError};
use self::request::{ParsedResponse, RequestKind, execute_request};
use self::robots::RobotsCache;
pub use self::settings::CrawlSettings;
use crate::urls::get_host_key;
use crate::{FetchError, Fetcher};

/// The approximate maximum time before a fetched page is passed to the handler.
const FLUSH_INTERVAL: Duration = Duration::from_millis(250);
const MAX_BATCH_PAGES: usize = 256;
/// Failures and redirects do not count towards `max_pages`, so requests have their own limit.
const MAX_REQUESTS_PER_PAGE: usize = 10;
const EXTRA_REQUESTS: usize = 100;

/// The callbacks of a crawl. Scores range from 0 to 1, one per document, in order. An error ends
/// the crawl, which can resume from the last saved checkpoint.
pub trait CrawlHandler: Send {
    type Error;

    /// Scores how likely each link is to lead to a relevant page. A link's title is its anchor
    /// text.
    fn score_links(
        &mut self,
        links: Vec<Document>,
    ) -> impl Future<Output = Result<Vec<f32>, Self::Error>> + Send;

    /// Stores `pages` and scores their relevance. After a crash, the pages stored since the last
    /// checkpoint are passed again.
    fn store_pages(
        &mut self,
        pages: Vec<Document>,
    ) -> impl Future<Output = Result<Vec<f32>, Self::Error>> + Send;

    /// Called periodically while the state changes, and once at the end.
    fn save_checkpoint(
        &mut self,
        checkpoint: &Checkpoint,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send;
}

/// Crawls from a new or a saved checkpoint until it is finished or cancelled.
pub async fn crawl<G: CrawlHandler>(
    fetcher: &Fetcher,
    settings: &CrawlSettings,
    mut checkpoint: Checkpoint,
    handler: &mut G,
    cancel: &CancellationToken,
) -> Result<CrawlProgress, G::Error> {
    for entry in mem::take(&mut checkpoint.in_flight) {
        checkpoint.frontier.push(entry);
    }
    for host in checkpoint.hosts.values_mut() {
        (host.in_flight, host.is_reading_robots) = (0, false);
    }
    checkpoint.progress.is_finished = false;

    Crawler {
        fetcher,
        settings,
        cancel,
        state: checkpoint,
        rules: RobotsCache::default(),
        requests_in_flight: JoinSet::new(),
        parsed_pages: Vec::new(),
        cookies: Arc::default(),
        redirect_origins: HashMap::new(),
    }
    .run(handler)
    .await
}

struct Crawler<'a> {
    fetcher: &'a Fetcher,
    settings: &'a CrawlSettings,
    cancel: &'a CancellationToken,
    state: Checkpoint,
    rules: RobotsCache,
    requests_in_flight: JoinSet<CompletedRequest>,
    parsed_pages: Vec<ParsedPage>,
    /// The cookies that redirects have set.
    cookies: Arc<Jar>,
    /// The first URL of each entry that is being redirected, by its sequence number.
    redirect_origins: HashMap<u64, PageId>,
}

struct CompletedRequest {
    entry: FrontierEntry,
    request_kind: RequestKind,
    response: Result<ParsedResponse, FetchError>,
}

impl Crawler<'_> {
    async fn run<G: CrawlHandler>(mut self, handler: &mut G) -> Result<CrawlProgress, G::Error> {
        let mut last_flush = Instant::now();
        let mut last_save = Instant::now();
        let mut is_dirty = false;
        while !self.cancel.is_cancelled() {
            // Batches start small, so that page scores affect the order of even a short crawl.
            let batch_size = (self.state.progress.fetched / 8).clamp(1, MAX_BATCH_PAGES);
            if self.parsed_pages.len() >= batch_size || last_flush.elapsed() >= FLUSH_INTERVAL {
                self.flush_pages(handler).await?;
                last_flush = Instant::now();
            }
            if is_dirty && last_save.elapsed() >= self.settings.checkpoint_interval {
                self.save_checkpoint(handler).await?;
                (last_save, is_dirty) = (Instant::now(), false);
            }
            let wait = self.start_ready_requests().await;
            if self.requests_in_flight.is_empty() && !self.parsed_pages.is_empty() {
                self.flush_pages(handler).await?;
                continue;
            }
            if self.requests_in_flight.is_empty() && wait.is_none() {
                self.state.progress.is_finished = !self.cancel.is_cancelled();
                break;
            }
            tokio::select! {
                Some(joined) = self.requests_in_flight.join_next() => match joined {
                    Ok(completed) => { self.handle_response(completed);
                        is_dirty = true;
                    }
                    Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
                    Err(_runtime_is_stopping) => break,
                },
                () = tokio::time::sleep(wait.unwrap_or(FLUSH_INTERVAL).min(FLUSH_INTERVAL)) => {}
                () = self.cancel.cancelled() => {}
            }
        }
        self.requests_in_flight.abort_all();
        self.save_checkpoint(handler).await?;
        Ok(self.state.progress)
    }

    async fn flush_pages<G: CrawlHandler>(&mut self, handler: &mut G) -> Result<(), G::Error> {
        self.state.flush_pages(mem::take(&mut self.parsed_pages), handler, self.settings).await
    }

    async fn save_checkpoint<G: CrawlHandler>(&mut self, handler: &mut G) -> Result<(), G::Error> {
        self.flush_pages(handler).await?;
        self.state.progress.pending = self.state.frontier.len() + self.state.in_flight.len();
        handler.save_checkpoint(&self.state).await
    }

    /// Starts every request that the limits allow. Returns the time until a paused host is ready.
    async fn start_ready_requests(&mut self) -> Option<Duration> {
        while self.has_capacity() && !self.cancel.is_cancelled() {
            let now = SystemTime::now();
            let mut waits = Vec::new();
            let entry = self.state.frontier.pop(|host| {
                let host = self.state.hosts.get(host);
                let wait = host
                    .map_or(Some(Duration::ZERO), |host| host.get_wait_time(self.settings, now));
                waits.extend(wait);
                wait == Some(Duration::ZERO)
            });
            let Some(entry) = entry else {
                return waits.into_iter().min();
            };
            match self.plan_request(&entry) {
                Ok(request_kind) => self.spawn_request(entry, request_kind),
                Err(reason) => {
                    if entry.depth == 0 && entry.kind == EntryKind::Page
                        || entry.is_declared_sitemap()
                    {
                        self.state.progress.record_error(&entry.url, reason);
                    }
                    self.state.skip_entry(entry, reason);
                    tokio::task::coop::consume_budget().await;
                }
            }
        }
        None
    }

    fn has_capacity(&self) -> bool {
        let progress = &self.state.progress;
        let in_flight = self.requests_in_flight.len();
        in_flight < self.settings.concurrency.max(1)
            && progress.fetched + in_flight < self.settings.max_pages
            && progress.requests.saturating_sub(EXTRA_REQUESTS) / MAX_REQUESTS_PER_PAGE
                < self.settings.max_pages
    }

    fn plan_request(&mut self, entry: &FrontierEntry) -> Result<RequestKind, SkipReason> {
        let host = self.state.hosts.get(&get_host_key(&entry.url));
        if let Some(reason) = host.and_then(|host| host.get_skip_reason(self.settings)) {
            return Err(reason);
        }
        if self.state.traps.is_trap(entry) {
            return Err(SkipReason::Trap);
        }
        let robots_url = robots::get_robots_url(&entry.url).ok_or(SkipReason::Refused)?;
        let request_kind =
            if entry.kind == EntryKind::Sitemap { RequestKind::Sitemap } else { RequestKind::Page };
        match self.rules.check_permission(&robots_url, &entry.url) {
            Some(permission) => permission.map(|()| request_kind),
            None => Ok(RequestKind::Robots(robots_url)),
        }
    }

    fn spawn_request(&mut self, entry: FrontierEntry, request_kind: RequestKind) {
        let host = self.state.hosts.entry(get_host_key(&entry.url)).or_default();
        host.in_flight += 1;
        host.is_reading_robots |= matches!(request_kind, RequestKind::Robots(_));
        self.state.in_flight.push(entry.clone());
        let (fetcher, cookies) = (self.fetcher.clone(), self.cookies.clone());
        self.requests_in_flight.spawn(async move {
            let response =
                execute_request(&fetcher, &entry.url, &cookies, request_kind.clone()).await;
            CompletedRequest { entry, request_kind, response }
        });
    }
}
