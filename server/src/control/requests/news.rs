//! Requests about feeds and picks.

use anyhow::Result;
use hamcod_core::{Document, FeedItemStatus, PageId, PageUrl};
use hamcod_services::news::{FeedImportReport, FeedReport};
use serde::{Deserialize, Serialize};

use super::Request;
use crate::control::session::ControlSession;

/// The response is the feed's title.
#[derive(Serialize, Deserialize)]
pub struct AddFeed {
    pub url: PageUrl,
    pub publishes_all: bool,
}

impl Request for AddFeed {
    type Response = String;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.news.follow_feed(&self.url, self.publishes_all).await?.title)
    }
}

#[derive(Serialize, Deserialize)]
pub struct SetFeedPublishing {
    pub url: PageUrl,
    pub publishes_all: bool,
}

impl Request for SetFeedPublishing {
    type Response = ();

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session
            .services
            .news
            .set_publishes_all(PageId::from_url(&self.url), self.publishes_all)
            .await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct RemoveFeed(pub PageUrl);

impl Request for RemoveFeed {
    type Response = ();

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.news.unfollow_feed(PageId::from_url(&self.0)).await?)
    }
}

/// Holds an OPML file.
#[derive(Serialize, Deserialize)]
pub struct ImportFeeds(pub Vec<u8>);

impl Request for ImportFeeds {
    type Response = FeedImportReport;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.news.import_feeds(hamcod_feeds::read_opml(&self.0)?).await?)
    }
}

/// The response is OPML.
#[derive(Serialize, Deserialize)]
pub struct ExportFeeds;

impl Request for ExportFeeds {
    type Response = String;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.news.export_feeds().await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListFeeds;

impl Request for ListFeeds {
    type Response = Vec<FeedReport>;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.news.list_feed_reports().await?)
    }
}

/// The response is the number of new items, and the feeds that failed.
#[derive(Serialize, Deserialize)]
pub struct PollFeeds;

impl Request for PollFeeds {
    type Response = (usize, Vec<FeedReport>);

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let news = &session.services.news;
        let new_item_count = news.poll_feeds(news.list_feeds().await?).await?;
        let mut failed = news.list_feed_reports().await?;
        failed.retain(|feed| feed.failure.is_some());
        Ok((new_item_count, failed))
    }
}

/// The response is the number of items that were added or changed.
#[derive(Serialize, Deserialize)]
pub struct ImportFeedItems {
    pub documents: Vec<Document>,
    pub state: FeedItemStatus,
}

impl Request for ImportFeedItems {
    type Response = usize;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.news.import_items(self.documents, self.state).await?)
    }
}

/// The response is Markdown.
#[derive(Serialize, Deserialize)]
pub struct GetDigest {
    pub days: u32,
}

impl Request for GetDigest {
    type Response = String;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.services.news.render_digest(self.days).await?)
    }
}
