//! The calls that search listings and categories.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::Query;
use hamcod_core::{Audience, CategoryId, CategoryPath, Tree};
use hamcod_search::SearchResults;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{ListingResponse, Paginated, resolve_category};
use super::openapi::with_summary;
use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;
use crate::limits::MAX_BROWSED_CATEGORIES;
use crate::queries::search::{SearchParams, count_search};

const MAX_CATEGORY_MATCHES: usize = 8;
const MAX_INSTANT_RESULTS: usize = 6;

pub fn create_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route("/search", get_with(search_listings, with_summary("Search listings")))
        .api_route(
            "/search/instant",
            get_with(search_instantly, with_summary("Get the first results of a partial query")),
        )
        .api_route(
            "/categories",
            get_with(
                search_categories,
                with_summary(
                    "Search categories by their paths and listings, or list subcategories",
                ),
            ),
        )
}

#[derive(Serialize, JsonSchema)]
struct SearchResponse {
    total: u64,
    /// 20 per page.
    results: Vec<ListingResponse>,
    /// The categories whose names match. Only the first page has them.
    categories: Vec<CategoryPath>,
    /// The words that every result has, with misspellings corrected.
    searched: Vec<String>,
    /// The similar spellings that were also matched.
    corrections: Vec<String>,
    /// The words that some or all results lack.
    dropped: Vec<String>,
}

impl SearchResponse {
    fn new(found: SearchResults, tree: &Tree) -> Self {
        let listings = found.results.into_iter();
        Self {
            total: found.total,
            results: listings.map(|(_, listing)| ListingResponse::new(listing, tree)).collect(),
            categories: found.categories.into_iter().map(|id| tree.path(id)).collect(),
            searched: found.interpretation.list_searched_words(),
            corrections: found.interpretation.list_corrections(),
            dropped: found.interpretation.dropped_words,
        }
    }
}

async fn search_listings(
    context: RequestContext,
    Query(query): Query<SearchParams>,
) -> HttpResult<Json<SearchResponse>> {
    let request = query.to_query(&context)?;
    let found = context.services().search.find_pages(request).await?;
    count_search(&context, request, found.total);
    Ok(Json(SearchResponse::new(found, &context.directory().tree())))
}

async fn search_instantly(
    context: RequestContext,
    Query(query): Query<SearchParams>,
) -> HttpResult<Json<SearchResponse>> {
    let request = query.to_query(&context)?;
    let found = context.services().search.find_best_pages(request, MAX_INSTANT_RESULTS).await?;
    Ok(Json(SearchResponse::new(found, &context.directory().tree())))
}

#[derive(Deserialize, JsonSchema)]
struct CategorySearchQuery {
    #[serde(default)]
    q: String,
    /// Lists this category's subcategories, and `q` is ignored.
    parent: Option<CategoryPath>,
}

#[derive(Serialize, JsonSchema)]
struct CategoryMatch {
    name: String,
    category: CategoryPath,
    /// The number of listings in the category and its descendants.
    listings: u64,
    has_subcategories: bool,
}

impl CategoryMatch {
    fn new(id: CategoryId, tree: &Tree, audience: Audience) -> Self {
        Self {
            name: tree.name(id).into(),
            category: tree.path(id),
            listings: tree.count_listings(id, audience),
            has_subcategories: !tree.visible_children(id, audience).is_empty(),
        }
    }
}

async fn search_categories(
    context: RequestContext,
    Query(CategorySearchQuery { q, parent }): Query<CategorySearchQuery>,
) -> HttpResult<Json<Paginated<CategoryMatch>>> {
    let tree = context.directory().tree();
    let audience = context.audience();
    let ids = match parent {
        Some(parent) => tree.visible_children(resolve_category(&context, &parent)?, audience),
        None => context.services().search.find_categories(&q, audience, MAX_CATEGORY_MATCHES),
    };
    let ids = ids.into_iter().take(MAX_BROWSED_CATEGORIES);
    let items = ids.map(|id| CategoryMatch::new(id, &tree, audience)).collect();
    Ok(Json(Paginated { items, next: None }))
}
