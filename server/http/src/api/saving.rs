//! Saving a link, and listing recent saves.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::Json;
use hamcod_core::{CategoryPath, Document, Page, PageUrl};
use hamcod_directory::Error;
use hamcod_services::saving::SaveRequest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{ListingResponse, Paginated};
use super::openapi::with_summary;
use crate::actions::edits::{parse_tags, resolve_existing_prefix};
use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Editor;

pub fn create_routes() -> ApiRouter {
    ApiRouter::new().api_route(
        "/saves",
        post_with(save_link, with_summary("Read a page, save it and file it"))
            .get_with(list_saves, with_summary("List the last 100 saved links, newest first")),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SaveLinkRequest {
    url: PageUrl,
    /// By default the page's own, as is the description.
    #[serde(default)]
    title: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    note: String,
    #[serde(default)]
    tags: Vec<String>,
    /// Created if it is missing. Without it, the model files the page.
    #[serde(default)]
    category: CategoryPath,
    /// By default true, unless the category and most of the directory are public.
    private: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct SavedListing {
    #[serde(flatten)]
    listing: ListingResponse,
    note: String,
}

#[derive(Serialize, JsonSchema)]
struct SaveLinkResponse {
    #[serde(flatten)]
    saved: SavedListing,
    /// The change number, which `undo` takes. Null if nothing was new.
    change: Option<u64>,
    /// Why the page could not be read. It is saved anyway.
    fetch_error: Option<String>,
}

async fn save_link(
    Editor(context): Editor,
    Json(body): Json<SaveLinkRequest>,
) -> HttpResult<Json<SaveLinkResponse>> {
    let SaveLinkRequest { url, title, description, note, tags, category, private } = body;
    let document = Document {
        url: Some(url),
        title,
        description,
        tags: parse_tags(&tags)?,
        ..Document::default()
    };
    let category = resolve_existing_prefix(&context, category)?;
    let request = SaveRequest { document, note, category: category.clone(), private };
    let result = context.services().saving.save_link(&context.actor, request).await?;
    let saved =
        describe_page(&context, result.page, &category).ok_or_else(Error::page_not_found)?;
    Ok(Json(SaveLinkResponse { saved, change: result.change, fetch_error: result.fetch_error }))
}

async fn list_saves(Editor(context): Editor) -> HttpResult<Json<Paginated<SavedListing>>> {
    let pages = context.directory().queries.list_recent_saves(context.audience()).await?;
    let items = pages
        .into_iter()
        .filter_map(|page| describe_page(&context, page, &CategoryPath::default()));
    Ok(Json(Paginated { items: items.collect(), next: None }))
}

/// Describes the listing in `preferred`, or else the first.
fn describe_page(
    context: &RequestContext,
    page: Page,
    preferred: &CategoryPath,
) -> Option<SavedListing> {
    let tree = context.directory().tree();
    let preferred = tree.resolve_path(preferred);
    let listing = page
        .listing_summaries()
        .into_iter()
        .min_by_key(|listing| Some(listing.category) != preferred)?;
    Some(SavedListing { listing: ListingResponse::new(listing, &tree), note: page.state.note })
}
