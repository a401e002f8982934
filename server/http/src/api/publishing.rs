//! Publishing and hiding a branch. `GET` previews what `POST` would do.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::Query;
use hamcod_core::{CategoryPath, VisibilityEdit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{ListingResponse, PageQuery, Paginated, resolve_category};
use super::openapi::with_summary;
use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Moderator;

pub fn create_routes() -> ApiRouter {
    let publishing = get_with(preview_publishing, with_summary("Preview publishing a branch"))
        .post_with(publish_branch, with_summary("Make a branch public"));
    let hiding = get_with(preview_hiding, with_summary("Preview hiding a branch"))
        .post_with(hide_branch, with_summary("Make a branch private"));
    ApiRouter::new().api_route("/publish", publishing).api_route("/hide", hiding)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PublishRequest {
    category: CategoryPath,
    /// Leaves out the pages that no person has filed.
    #[serde(default)]
    reviewed_only: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HideRequest {
    category: CategoryPath,
}

#[derive(Deserialize, JsonSchema)]
struct PreviewQuery {
    #[serde(default)]
    category: CategoryPath,
    /// For publishing: leaves out the pages that no person has filed.
    #[serde(default)]
    reviewed_only: bool,
    page: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct PreviewResponse {
    /// Listings and inbox pages.
    total: u64,
    /// How many of those no person has filed. They come first.
    unreviewed: u64,
    /// The categories that visitors would start or stop seeing.
    categories: Vec<CategoryPath>,
    #[serde(flatten)]
    listings: Paginated<ListingResponse>,
}

#[derive(Serialize, JsonSchema)]
struct PublishResponse {
    published: u64,
    /// The numbers in history by which it can be undone: one for each 20,000 listings.
    changes: Vec<u64>,
}

#[derive(Serialize, JsonSchema)]
struct HideResponse {
    hidden: u64,
    /// The numbers in history by which it can be undone: one for each 20,000 listings.
    changes: Vec<u64>,
}

async fn preview_publishing(
    Moderator(context): Moderator,
    Query(query): Query<PreviewQuery>,
) -> HttpResult<Json<PreviewResponse>> {
    get_preview(&context, &query, VisibilityEdit::publish(query.reviewed_only)).await
}

async fn preview_hiding(
    Moderator(context): Moderator,
    Query(query): Query<PreviewQuery>,
) -> HttpResult<Json<PreviewResponse>> {
    get_preview(&context, &query, VisibilityEdit::Hide).await
}

async fn get_preview(
    context: &RequestContext,
    query: &PreviewQuery,
    edit: VisibilityEdit,
) -> HttpResult<Json<PreviewResponse>> {
    let directory = context.directory();
    let branch = directory.queries.find_category(&query.category, context.audience())?;
    let preview = directory.commands.preview_visibility(&context.actor, branch, edit).await?;
    let Paginated { items, next } = PageQuery { page: query.page }.paginate(preview.listings);
    let tree = directory.tree();
    let items =
        items.into_iter().map(|(_, listing)| ListingResponse::new(listing, &tree)).collect();
    Ok(Json(PreviewResponse {
        total: preview.total,
        unreviewed: preview.unreviewed,
        categories: preview.categories,
        listings: Paginated { items, next },
    }))
}

async fn publish_branch(
    Moderator(context): Moderator,
    Json(body): Json<PublishRequest>,
) -> HttpResult<Json<PublishResponse>> {
    let branch = resolve_category(&context, &body.category)?;
    let edit = VisibilityEdit::publish(body.reviewed_only);
    let report = context.directory().commands.set_visibility(&context.actor, branch, edit).await?;
    Ok(Json(PublishResponse { published: report.listing_count, changes: report.changes }))
}

async fn hide_branch(
    Moderator(context): Moderator,
    Json(body): Json<HideRequest>,
) -> HttpResult<Json<HideResponse>> {
    let branch = resolve_category(&context, &body.category)?;
    let report = context
        .directory()
        .commands
        .set_visibility(&context.actor, branch, VisibilityEdit::Hide)
        .await?;
    Ok(Json(HideResponse { hidden: report.listing_count, changes: report.changes }))
}
