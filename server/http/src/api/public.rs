//! The calls open to anyone who may read the directory.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::Query;
use hamcod_core::{
    Attribution, CategoryPath, Document, FeedItemStatus, ListingOrder, PageId, PageUrl, Time,
};
use hamcod_directory::DataScope;
use hamcod_services::news::Headline;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{ListingResponse, PageRef, Paginated};
use super::openapi::with_summary;
use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;
use crate::queries::browse::load_category_page;

const MAX_HEADLINES: usize = 200;

pub fn create_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route("/pages", get_with(get_page, with_summary("Get a page and its listings")))
        .api_route(
            "/similar",
            get_with(list_similar, with_summary("List the listings most similar to a page")),
        )
        .api_route(
            "/browse",
            get_with(
                browse_category,
                with_summary("Get a category, its subcategories and its listings"),
            ),
        )
        .api_route(
            "/news",
            get_with(list_news, with_summary("List the latest picks and published feed items")),
        )
        .api_route("/model", get_with(get_model, with_summary("Get the model's training status")))
}

#[derive(Serialize, JsonSchema)]
struct PageResponse {
    id: PageId,
    url: Option<PageUrl>,
    title: String,
    description: String,
    /// Present only for moderators of the whole tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    votes: u32,
    listings: Vec<ListingResponse>,
}

async fn get_page(
    context: RequestContext,
    Query(page_ref): Query<PageRef>,
) -> HttpResult<Json<PageResponse>> {
    let page =
        context.directory().queries.find_page(page_ref.get_page_id()?, context.audience()).await?;
    let listed = page.listing_summaries().into_iter().filter(|listing| !listing.category.is_root());
    let listings =
        listed.map(|listing| ListingResponse::new(listing, &context.directory().tree())).collect();
    let Document { url, title, description, .. } = page.document;
    Ok(Json(PageResponse {
        id: page.id,
        url,
        title,
        description,
        note: Some(page.state.note).filter(|note| !note.is_empty()),
        votes: page.votes.count(),
        listings,
    }))
}

async fn list_similar(
    context: RequestContext,
    Query(page_ref): Query<PageRef>,
) -> HttpResult<Json<Paginated<ListingResponse>>> {
    let page =
        context.directory().queries.find_page(page_ref.get_page_id()?, context.audience()).await?;
    let listings = context.services().search.find_similar(&page, context.audience()).await?;
    let tree = context.directory().tree();
    let items = listings.into_iter().map(|listing| ListingResponse::new(listing, &tree)).collect();
    Ok(Json(Paginated { items, next: None }))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct BrowseQuery {
    category: CategoryPath,
    order: ListingOrder,
    page: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct BrowseResponse {
    /// The current path, which differs from the requested one if the category has moved.
    category: CategoryPath,
    description: String,
    /// Includes the @links, whose names end in `@`.
    children: Vec<CategorySummary>,
    see_also: Vec<CategoryPath>,
    /// Only for its moderators: whether the model has too few examples of the category.
    #[serde(skip_serializing_if = "Option::is_none")]
    needs_examples: Option<bool>,
    /// The sources to credit when showing any part of the directory.
    attributions: Vec<Attribution>,
    #[serde(flatten)]
    listings: Paginated<ListingResponse>,
}

#[derive(Serialize, JsonSchema)]
struct CategorySummary {
    name: String,
    category: CategoryPath,
    /// The number of listings in the category and its descendants.
    listings: u64,
}

async fn browse_category(
    context: RequestContext,
    Query(query): Query<BrowseQuery>,
) -> HttpResult<Json<BrowseResponse>> {
    let directory = context.directory();
    let category_page = load_category_page(
        &context,
        directory.queries.find_category(&query.category, context.audience())?,
        query.order,
        query.page,
    )
    .await?;
    let children = category_page.children.into_iter().map(|child| CategorySummary {
        name: child.name,
        category: child.category.path,
        listings: child.category.count,
    });
    let listings = category_page
        .listings
        .into_iter()
        .map(|listing| ListingResponse::new(listing, &directory.tree()))
        .collect();
    let is_moderator = context.actor.moderates(&directory.tree(), category_page.id);
    Ok(Json(BrowseResponse {
        needs_examples: is_moderator.then(|| {
            directory.state.get_model(DataScope::Complete).needs_examples(category_page.id)
        }),
        category: category_page.path,
        description: category_page.description,
        children: children.collect(),
        see_also: category_page.see_also,
        attributions: directory.state.attributions(),
        listings: Paginated::from_site_page(listings, query.page, category_page.pagination),
    }))
}

#[derive(Serialize, JsonSchema)]
struct NewsItem {
    url: Option<PageUrl>,
    title: String,
    description: String,
    category: CategoryPath,
    is_pick: bool,
    at: Time,
}

async fn list_news(context: RequestContext) -> HttpResult<Json<Paginated<NewsItem>>> {
    let to_item = |Headline { item, published_at: at, category }| {
        let title = item.document.display_title();
        let description = item.document.summary();
        let is_pick = item.review.status == FeedItemStatus::Accepted;
        NewsItem {
            url: item.document.url,
            title,
            description,
            category: context.directory().tree().path(category),
            is_pick,
            at,
        }
    };
    Ok(Json(Paginated {
        items: context
            .services()
            .news
            .list_headlines(false, MAX_HEADLINES)
            .await?
            .into_iter()
            .map(to_item)
            .collect(),
        next: None,
    }))
}

#[derive(Serialize, JsonSchema)]
struct ModelResponse {
    generation: u64,
    nodes: usize,
    /// The number of nodes waiting to be retrained.
    pending: usize,
    last_retrained: Vec<CategoryPath>,
    /// Whether this generation uses sentence embeddings.
    embeddings: bool,
}

async fn get_model(context: RequestContext) -> HttpResult<Json<ModelResponse>> {
    // Read before the model, so that `pending: 0` is never reported with the previous generation.
    let pending = context.services().training.count_pending_nodes(context.audience()).await?;
    let current = context.directory().state.model.load_full();
    let tree = context.directory().tree();
    let scope = DataScope::from_audience(context.audience(), &tree);
    let model = current.get_model(scope);
    let retrained = current
        .get_retrained_nodes(scope)
        .iter()
        .filter(|&&id| tree.is_visible(id, context.audience()));
    let mut last_retrained: Vec<_> = retrained.map(|&id| tree.path(id)).collect();
    // The order of ids depends on private categories.
    last_retrained.sort_unstable();
    Ok(Json(ModelResponse {
        generation: current.get_number(scope),
        nodes: model.node_count(),
        pending,
        last_retrained,
        embeddings: model.embedder().is_some(),
    }))
}
