//! The persistent state of a crawl, and the rules for adding a URL to its frontier.

use std::collections::{HashMap, HashSet};

use hamcod_core::{PageId, PageUrl};
use serde::{Deserialize, Serialize};

use super::frontier::{EntryKind, Frontier, FrontierEntry};
use super::host::HostState;
use super::traps::TrapDetector;
use super::{CrawlProgress, CrawlSettings, SkipReason, sitemap};
use crate::urls::{get_host_key, strip_fragment};

const START_PRIORITY: u16 = u16::MAX;
const SITEMAP_PRIORITY: u16 = START_PRIORITY - 1;
/// The priority of a link with a score of 1.
pub(super) const MAX_LINK_PRIORITY: u16 = 10_000;

/// A snapshot of a crawl. Every page that it counts as found has been stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) progress: CrawlProgress,
    pub(super) frontier: Frontier,
    /// Fetched again after a restart.
    #[serde(rename = "underway")]
    pub(super) in_flight: Vec<FrontierEntry>,
    pub(super) hosts: HashMap<String, HostState>,
    pub(super) start_hosts: HashSet<String>,
    pub(super) traps: TrapDetector,
    seen: HashSet<PageId>,
    /// Separate from `seen`, because a missing sitemap may redirect to a page.
    seen_sitemaps: HashSet<String>,
    #[serde(rename = "serials")]
    last_sequence: u64,
}

impl Checkpoint {
    /// The initial state of a crawl from `start_urls`.
    pub fn new(start_urls: impl IntoIterator<Item = PageUrl>) -> Self {
        let mut checkpoint = Self::default();
        for url in start_urls.into_iter().map(strip_fragment) {
            checkpoint.start_hosts.insert(get_host_key(&url));
            if checkpoint.seen.insert(PageId::from_url(&url)) {
                checkpoint.enqueue(FrontierEntry::new(url, EntryKind::Page, START_PRIORITY, 0));
            }
        }
        checkpoint.progress.pending = checkpoint.frontier.len();
        checkpoint.progress.are_starts_unread = true;
        checkpoint
    }

    pub fn progress(&self) -> &CrawlProgress {
        &self.progress
    }

    /// Marks `url` as seen. Fails if it was already seen or is out of scope.
    pub(super) fn mark_seen(
        &mut self,
        url: &PageUrl,
        settings: &CrawlSettings,
    ) -> Result<(), SkipReason> {
        self.check_scope(&get_host_key(url), settings)?;
        if self.seen.insert(PageId::from_url(url)) { Ok(()) } else { Err(SkipReason::Duplicate) }
    }

    pub(super) fn enqueue(&mut self, entry: FrontierEntry) {
        self.last_sequence += 1;
        self.frontier.push(FrontierEntry { sequence: self.last_sequence, ..entry });
    }

    pub(super) fn enqueue_sitemap(&mut self, url: PageUrl, settings: &CrawlSettings) {
        let host = get_host_key(&url);
        // A site may keep its sitemap on another host. The pages in it are checked for scope.
        if settings.max_depth == 0
            || self.check_scope(&host, settings).is_err_and(|reason| reason != SkipReason::OffHost)
        {
            return;
        }
        let queued = &mut self.hosts.entry(host).or_default().sitemap_count;
        if *queued < sitemap::MAX_PER_HOST && self.seen_sitemaps.insert(url.to_string()) {
            *queued += 1;
            self.enqueue(FrontierEntry::new(url, EntryKind::Sitemap, SITEMAP_PRIORITY, 0));
        }
    }

    /// Handles an entry that produced no page.
    pub(super) fn skip_entry(&mut self, entry: FrontierEntry, reason: SkipReason) {
        match entry.kind {
            EntryKind::Sitemap => {}
            EntryKind::CanonicalOf(url) => {
                self.enqueue(FrontierEntry::new(
                    url,
                    EntryKind::Original,
                    entry.priority,
                    entry.depth,
                ));
            }
            EntryKind::Page | EntryKind::Original => self.count_skip(reason),
        }
    }

    pub(super) fn count_skip(&mut self, reason: SkipReason) {
        *self.progress.skipped.entry(reason).or_default() += 1;
    }

    /// An evicted link is also removed from `seen`, so that a better page can enqueue it again.
    pub(super) fn trim_frontier(&mut self, settings: &CrawlSettings) {
        for entry in self.frontier.evict_excess(settings.max_frontier_size.max(1)) {
            self.seen.remove(&PageId::from_url(&entry.url));
            self.count_skip(SkipReason::Overflow);
        }
    }

    fn check_scope(&self, host: &str, settings: &CrawlSettings) -> Result<(), SkipReason> {
        if settings.stay_on_hosts && !self.start_hosts.contains(host) {
            return Err(SkipReason::OffHost);
        }
        self.hosts.get(host).and_then(|host| host.get_skip_reason(settings)).map_or(Ok(()), Err)
    }
}
