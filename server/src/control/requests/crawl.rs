//! Requests that fetch pages, and run crawls and link checks.

use anyhow::Result;
use hamcod_core::{CategoryPath, Document, PageUrl};
use hamcod_services::crawl::{CrawlTask, CrawlTaskKind};
use hamcod_services::recommendations::ListingLinkIssue;
use serde::{Deserialize, Serialize};

use super::Request;
use crate::control::session::ControlSession;

#[derive(Serialize, Deserialize)]
pub struct FetchPage(pub PageUrl);

impl Request for FetchPage {
    type Response = Document;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.fetcher.fetch_document(&self.0).await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct StartTask(pub CrawlTaskKind);

impl Request for StartTask {
    type Response = CrawlTask;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.crawl.start_task(self.0).await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct GetTask(pub u64);

impl Request for GetTask {
    type Response = CrawlTask;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.crawl.get_task(self.0).await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct StopTask(pub u64);

impl Request for StopTask {
    type Response = CrawlTask;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.crawl.stop_task(self.0).await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListLinkIssues;

impl Request for ListLinkIssues {
    type Response = Vec<LinkIssueRow>;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let listings = ListingLinkIssue::load_all(session.directory()).await?;
        let tree = session.directory().tree();
        let to_row = |listing: ListingLinkIssue| LinkIssueRow {
            detail: listing.describe_issue(&tree),
            issue: listing.issue.name().into(),
            category: tree.path(listing.listing.category),
            url: listing.listing.url,
        };
        Ok(listings.into_iter().map(to_row).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct LinkIssueRow {
    pub url: Option<PageUrl>,
    pub category: CategoryPath,
    #[serde(rename = "trouble")]
    pub issue: String,
    pub detail: String,
}
