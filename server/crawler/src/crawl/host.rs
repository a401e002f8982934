//! Per-host request counts and rate limiting.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{CrawlSettings, SkipReason};

/// After this many consecutive failures a host counts as down, because each further request could
/// cost a timeout.
const MAX_CONSECUTIVE_FAILURES: u32 = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct HostState {
    #[serde(rename = "pages")]
    pub page_count: usize,
    #[serde(rename = "sitemaps")]
    pub sitemap_count: usize,
    #[serde(rename = "strikes")]
    pub consecutive_failures: u32,
    pub crawl_delay: Duration,
    /// Wall-clock time, so that a pause survives a restart.
    paused_until: Option<SystemTime>,
    #[serde(rename = "wants_too_long_a_pause")]
    exceeds_max_pause: bool,
    #[serde(skip)]
    pub in_flight: usize,
    #[serde(skip)]
    pub is_reading_robots: bool,
}

impl HostState {
    /// Returns the reason if no more URLs of this host will be fetched.
    pub fn get_skip_reason(&self, settings: &CrawlSettings) -> Option<SkipReason> {
        if self.page_count >= settings.max_pages_per_host {
            Some(SkipReason::HostBudget)
        } else {
            (self.exceeds_max_pause || self.consecutive_failures >= MAX_CONSECUTIVE_FAILURES)
                .then_some(SkipReason::Busy)
        }
    }

    /// Returns the time until the next entry can be dequeued, or `None` if a request must finish
    /// first.
    pub fn get_wait_time(&self, settings: &CrawlSettings, now: SystemTime) -> Option<Duration> {
        if self.get_skip_reason(settings).is_some() {
            return Some(Duration::ZERO);
        }
        let is_serial = self.is_reading_robots || !self.get_delay(settings).is_zero();
        let concurrency = if is_serial { 1 } else { settings.concurrency_per_host.max(1) };
        let pause = self.paused_until.and_then(|until| until.duration_since(now).ok());
        (self.in_flight < concurrency.min(settings.max_pages_per_host - self.page_count))
            .then(|| pause.unwrap_or_default())
    }

    /// Called after each response. Pauses for the longer of `requested` and the host's delay.
    pub fn extend_pause(&mut self, requested: Duration, settings: &CrawlSettings) {
        self.exceeds_max_pause |= requested.max(self.crawl_delay) > settings.max_pause;
        let until = SystemTime::now().checked_add(requested.max(self.get_delay(settings)));
        self.paused_until = self.paused_until.max(until);
    }

    fn get_delay(&self, settings: &CrawlSettings) -> Duration {
        self.crawl_delay.max(settings.delay)
    }
}
