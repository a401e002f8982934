//! The link issues that searches filter by.

use std::sync::Arc;

use anyhow::Result;
use hamcod_core::{LinkIssue, ListingKey};
use hamcod_directory::Directory;
use hamcod_search::LinkIssueSource;
use tokio::sync::Mutex;

use crate::link_check::LinkCheckService;
use crate::recommendations::ListingLinkIssue;

type LinkIssues = Vec<(ListingKey, LinkIssue)>;

pub struct LinkIssueCache {
    directory: Arc<Directory>,
    link_checks: Arc<LinkCheckService>,
    /// The issues as of one [`LinkCheckService::get_version`].
    cached: Mutex<Option<(u64, LinkIssues)>>,
}

impl LinkIssueCache {
    pub fn new(directory: Arc<Directory>, link_checks: Arc<LinkCheckService>) -> Self {
        Self { directory, link_checks, cached: Mutex::default() }
    }
}

#[async_trait::async_trait]
impl LinkIssueSource for LinkIssueCache {
    /// Never stale, because a bulk command can act on the results.
    async fn list_link_issues(&self) -> Result<LinkIssues> {
        let mut cached = self.cached.lock().await;
        let version = self.link_checks.get_version();
        if let Some((_, issues)) = cached.as_ref().filter(|(other, _)| *other == version) {
            return Ok(issues.clone());
        }
        let entries = ListingLinkIssue::load_all(&self.directory).await?.into_iter();
        let issues: Vec<_> =
            entries.map(|entry| (entry.listing.listing_key(), entry.issue)).collect();
        *cached = Some((version, issues.clone()));
        Ok(issues)
    }
}
