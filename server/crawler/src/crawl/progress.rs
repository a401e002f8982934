//! Progress statistics of a crawl.

use std::collections::BTreeMap;
use std::fmt;

use hamcod_core::PageUrl;
use serde::{Deserialize, Serialize};

use crate::FetchError;

const MAX_REPORTED_ERRORS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CrawlProgress {
    /// The number of successful page responses. The page limits apply to this count.
    pub fetched: usize,
    /// The number of pages passed to
    /// [`CrawlHandler::store_pages`](crate::CrawlHandler::store_pages).
    pub found: usize,
    /// The number of enqueued URLs that produced no page, whether fetched or not, by reason.
    pub skipped: BTreeMap<SkipReason, usize>,
    #[serde(rename = "waiting")]
    pub pending: usize,
    /// The number of all requests, including redirects, failures, sitemaps and `robots.txt`.
    pub requests: usize,
    /// The first `MAX_REPORTED_ERRORS` failures, which explain a crawl that finds nothing.
    #[serde(rename = "problems")]
    pub errors: Vec<UrlError>,
    /// Nothing is left to fetch within the limits.
    pub is_finished: bool,
    /// No start URL has been read yet.
    #[serde(default)]
    pub are_starts_unread: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UrlError {
    pub url: PageUrl,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    Robots,
    Noindex,
    Duplicate,
    NotAPage,
    NoContent,
    Trap,
    OffHost,
    HostBudget,
    Busy,
    Refused,
    Failed,
    Overflow,
}

impl CrawlProgress {
    /// Whether the crawl finished without reading any start URL.
    pub fn has_failed(&self) -> bool {
        self.is_finished && self.are_starts_unread
    }

    pub(super) fn record_error(&mut self, url: &PageUrl, reason: impl ToString) {
        if self.errors.len() < MAX_REPORTED_ERRORS {
            self.errors.push(UrlError { url: url.clone(), reason: reason.to_string() });
        }
    }
}

impl SkipReason {
    pub(super) fn from_error(error: &FetchError) -> Self {
        match error {
            FetchError::Scheme | FetchError::Refused(_) => Self::Refused,
            FetchError::NotAPage(_) => Self::NotAPage,
            FetchError::Status { status: 429 | 503, .. } => Self::Busy,
            _ => Self::Failed,
        }
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Robots => "forbidden by robots.txt",
            Self::Noindex => "marked noindex",
            Self::Duplicate => "another address of a known page",
            Self::NotAPage => "not a web page",
            Self::NoContent => "empty, or a captcha, cookie wall, soft 404 or parked page",
            Self::Trap => "part of an endless series",
            Self::OffHost => "redirected away from the start hosts",
            Self::HostBudget => "past the budget for its host",
            Self::Busy => "its host is busy or has stopped answering",
            Self::Refused => "not a public web address",
            Self::Failed => "could not be fetched",
            Self::Overflow => "dropped for more promising links",
        })
    }
}
