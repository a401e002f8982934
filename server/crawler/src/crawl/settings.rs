//! The limits and politeness settings of a crawl.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CrawlSettings {
    pub max_pages: usize,
    /// The maximum number of links from a start URL.
    pub max_depth: u32,
    pub max_pages_per_host: usize,
    /// A host that a start URL redirects to is a start host too.
    pub stay_on_hosts: bool,
    /// The time between a response and the next request to its host, unless `robots.txt` requires
    /// more.
    pub delay: Duration,
    /// A host that requests a longer pause is skipped for the rest of the crawl.
    pub max_pause: Duration,
    /// The maximum number of concurrent requests, in total and to one host that has no delay.
    pub concurrency: usize,
    pub concurrency_per_host: usize,
    /// The lowest-priority links are evicted to keep the frontier within this size.
    #[serde(rename = "max_waiting")]
    pub max_frontier_size: usize,
    #[serde(rename = "save_every")]
    pub checkpoint_interval: Duration,
}

impl Default for CrawlSettings {
    fn default() -> Self {
        Self {
            max_pages: 1000,
            max_depth: 20,
            max_pages_per_host: 10_000,
            stay_on_hosts: true,
            delay: Duration::from_secs(1),
            max_pause: Duration::from_secs(300),
            concurrency: 32,
            concurrency_per_host: 8,
            max_frontier_size: 50_000,
            checkpoint_interval: Duration::from_secs(2),
        }
    }
}
