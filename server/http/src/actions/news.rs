//! An editor's actions on feeds and feed items.

use hamcod_core::{FeedItemStatus, PageId, PageUrl};
use hamcod_directory::{Error, Result};
use hamcod_learn::RankingOrder;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::extract::request_context::RequestContext;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PickVerb {
    Keep,
    Reject,
    /// Dismisses all unread items.
    #[serde(rename = "set_aside")]
    DismissAll,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PickRanking {
    #[default]
    Best,
    Teach,
    Random,
}

impl PickRanking {
    pub fn to_pick_order(self) -> RankingOrder {
        match self {
            Self::Best => RankingOrder::BestFirst,
            Self::Teach => RankingOrder::MostInformative,
            Self::Random => RankingOrder::Random,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FeedVerb {
    Add,
    Remove,
    Fetch,
    /// Publishes each new item of the feed as news.
    Publish,
    /// Queues new items of the feed for review by an editor.
    #[serde(rename = "sift")]
    RequireReview,
}

pub async fn run_feed_action(
    context: &RequestContext,
    verb: FeedVerb,
    url: &PageUrl,
) -> Result<()> {
    let services = context.services();
    let feed = PageId::from_url(url);
    match verb {
        FeedVerb::Add => services.news.follow_feed(url, false).await.map(drop),
        FeedVerb::Remove => services.news.unfollow_feed(feed).await,
        FeedVerb::Fetch => {
            services.news.poll_feeds(vec![services.news.get_feed(feed).await?]).await.map(drop)
        }
        FeedVerb::Publish | FeedVerb::RequireReview => {
            services.news.set_publishes_all(feed, verb == FeedVerb::Publish).await
        }
    }
}

/// Returns the number of the resulting change.
pub async fn review_items(
    context: &RequestContext,
    verb: PickVerb,
    items: Vec<PageId>,
) -> Result<u64> {
    let (items, state) = match verb {
        PickVerb::DismissAll => (None, FeedItemStatus::Dismissed),
        _ if items.is_empty() => return Err(Error::Invalid("say which items".into())),
        PickVerb::Keep => (Some(items), FeedItemStatus::Accepted),
        PickVerb::Reject => (Some(items), FeedItemStatus::Rejected),
    };
    context.services().news.review_items(&context.actor, items, state).await
}
