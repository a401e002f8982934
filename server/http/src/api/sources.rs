//! An editor's calls: crawl tasks, feeds and feed items.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::body::Bytes;
use axum::extract::Query;
use hamcod_core::{Document, FeedId, PageId, PageUrl, Time};
use hamcod_directory::Error;
use hamcod_services::crawl::{CrawlTask, CrawlTaskKind};
use hamcod_services::news::{FeedImportReport, FeedReport};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{
    ChangeResponse, EmptyResponse, PageQuery, Paginated, VerbPath, describe_change,
};
use super::openapi::with_summary;
use super::responses::RemainingEstimate;
use crate::actions::news;
use crate::actions::news::{PickRanking, PickVerb};
use crate::error::HttpResult;
use crate::extract::path::PathParams;
use crate::extract::roles::Editor;

const MAX_PICKS: usize = 20;

pub fn create_routes() -> ApiRouter {
    let crawl_tasks =
        get_with(list_crawl_tasks, with_summary("List crawls and link checks, newest first"))
            .post_with(start_crawl_task, with_summary("Start or resume a crawl or link check"));
    let opml = get_with(export_feeds, with_summary("Export the feeds as OPML"))
        .post_with(import_feeds, with_summary("Follow the feeds in an OPML file"));
    ApiRouter::new()
        .api_route("/errands", crawl_tasks)
        .api_route(
            "/errands/{id}/stop",
            post_with(stop_crawl_task, with_summary("Stop a crawl or link check")),
        )
        .api_route(
            "/feeds",
            get_with(list_feeds, with_summary("List the feeds, with their yield and last error")),
        )
        .api_route("/feeds/opml", opml)
        .api_route(
            "/feeds/{verb}",
            post_with(
                run_feed_action,
                with_summary("Follow a feed, change it, fetch it now or stop following it"),
            ),
        )
        .api_route(
            "/picks",
            get_with(list_picks, with_summary("List the next feed items to review")),
        )
        .api_route(
            "/picks/{verb}",
            post_with(
                review_items,
                with_summary("Keep or reject feed items, or dismiss all unread ones"),
            ),
        )
}

async fn list_crawl_tasks(Editor(context): Editor) -> HttpResult<Json<Paginated<CrawlTask>>> {
    Ok(Json(Paginated { items: context.services().crawl.list_tasks().await?, next: None }))
}

async fn start_crawl_task(
    Editor(context): Editor,
    Json(work): Json<CrawlTaskKind>,
) -> HttpResult<Json<CrawlTask>> {
    Ok(context.services().crawl.start_task(work).await.map(Json)?)
}

#[derive(Deserialize, JsonSchema)]
struct CrawlTaskPath {
    id: u64,
}

async fn stop_crawl_task(
    Editor(context): Editor,
    PathParams(CrawlTaskPath { id }): PathParams<CrawlTaskPath>,
) -> HttpResult<Json<CrawlTask>> {
    Ok(context.services().crawl.stop_task(id).await.map(Json)?)
}

async fn list_feeds(
    Editor(context): Editor,
    Query(page): Query<PageQuery>,
) -> HttpResult<Json<Paginated<FeedReport>>> {
    Ok(Json(page.paginate(context.services().news.list_feed_reports().await?)))
}

async fn export_feeds(Editor(context): Editor) -> HttpResult<String> {
    Ok(context.services().news.export_feeds().await?)
}

async fn import_feeds(Editor(context): Editor, file: Bytes) -> HttpResult<Json<FeedImportReport>> {
    let opml =
        hamcod_feeds::read_opml(&file).map_err(|error| Error::unusable_url(&"that file", error))?;
    Ok(context.services().news.import_feeds(opml).await.map(Json)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FeedRequest {
    /// The feed's URL or, for `add`, that of its site.
    url: PageUrl,
}

async fn run_feed_action(
    Editor(context): Editor,
    PathParams(VerbPath { verb }): PathParams<VerbPath<news::FeedVerb>>,
    Json(FeedRequest { url }): Json<FeedRequest>,
) -> HttpResult<Json<EmptyResponse>> {
    Ok(news::run_feed_action(&context, verb, &url).await.map(|()| Json(EmptyResponse {}))?)
}

#[derive(Deserialize, JsonSchema)]
struct PicksQuery {
    order: Option<PickRanking>,
}

#[derive(Serialize, JsonSchema)]
struct PicksResponse {
    items: Vec<PickResponse>,
    unread: usize,
    remaining: Option<RemainingEstimate>,
    accuracy: Option<f32>,
    precision: Option<f32>,
    recall: Option<f32>,
}

#[derive(Serialize, JsonSchema)]
struct PickResponse {
    id: PageId,
    url: Option<PageUrl>,
    title: String,
    description: String,
    feeds: Vec<FeedId>,
    published: Time,
    /// Positive if the editor is likely to keep the item.
    score: f32,
    /// Whether the item is a random sample.
    drawn: bool,
}

async fn list_picks(
    Editor(context): Editor,
    Query(PicksQuery { order }): Query<PicksQuery>,
) -> HttpResult<Json<PicksResponse>> {
    let mut cache = context.services().news.lock_item_cache().await?;
    let items = cache
        .rank_unread(order.unwrap_or_default().to_pick_order(), MAX_PICKS)
        .into_iter()
        .map(|(item, prediction)| {
            let Document { url, title, description, .. } = item.document;
            PickResponse {
                id: item.id,
                url,
                title,
                description,
                feeds: item.feeds,
                published: item.published_at,
                score: prediction.score,
                drawn: prediction.is_random_sample,
            }
        });
    let items = items.collect();
    let (metrics, remaining) = cache.compute_progress();
    let unread = cache.iter_unread().count();
    let remaining = remaining.map(RemainingEstimate::from);
    Ok(Json(PicksResponse {
        items,
        unread,
        remaining,
        accuracy: metrics.accuracy,
        precision: metrics.precision,
        recall: metrics.recall,
    }))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ReviewItemsRequest {
    items: Vec<PageId>,
}

async fn review_items(
    Editor(context): Editor,
    PathParams(VerbPath { verb }): PathParams<VerbPath<PickVerb>>,
    body: Option<Json<ReviewItemsRequest>>,
) -> HttpResult<Json<ChangeResponse>> {
    describe_change(
        &context,
        news::review_items(&context, verb, body.unwrap_or_default().0.items).await?,
    )
    .await
}
