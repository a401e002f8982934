//! The home page, category pages and single pages.

use axum::extract::Query;
use axum::http::Uri;
use axum::response::{IntoResponse, Redirect, Response};
use hamcod_app::pages::{CategoryPage, DetailsPage, HomePage};
use hamcod_core::{CategoryId, CategoryPath, ListingOrder, ListingSummary, PageId};
use serde::Deserialize;

use crate::error::HttpResult;
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::extract::selection::PageSelection;
use crate::queries::browse::{TreeView, load_category_page};

#[derive(Deserialize)]
pub struct CategoryQuery {
    page: Option<usize>,
    #[serde(default)]
    order: ListingOrder,
}

pub async fn show_home(context: RequestContext) -> Response {
    let tree = context.directory().tree();
    let view = TreeView { tree: &tree, audience: context.audience() };
    let common_prefix = view.find_common_prefix();
    context.render(HomePage {
        listing_count: view.count_listings(CategoryId::ROOT),
        common_prefix: tree.path(common_prefix),
        sections: view
            .list_children(common_prefix)
            .into_iter()
            .map(|id| view.build_section(id))
            .collect(),
    })
}

pub async fn show_category(
    context: RequestContext,
    uri: Uri,
    PageSelection(selection): PageSelection,
    Query(CategoryQuery { page, order }): Query<CategoryQuery>,
) -> HttpResult<Response> {
    // Parse the raw path, where a slash inside a name is still `%2F`.
    let path = CategoryPath::from_url_path(uri.path().strip_prefix("/browse").unwrap_or_default())?;
    let directory = context.directory();
    let audience = context.audience();
    let find_replacement =
        |error| TreeView { tree: &directory.tree(), audience }.find_replacement(&path).ok_or(error);
    let id = directory.queries.find_category(&path, audience).or_else(find_replacement)?;
    let current_path = directory.tree().path(id);
    if current_path != path {
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        return Ok(Redirect::permanent(
            &(context.links().build_category_url(&current_path) + &query),
        )
        .into_response());
    }
    if id.is_root() {
        return Ok(show_home(context).await);
    }
    let page = load_category_page(&context, id, order, page).await?;
    Ok(context.render(CategoryPage { selection, ..page }))
}

pub async fn show_page(
    context: RequestContext,
    PathParams(id): PathParams<PageId>,
) -> HttpResult<Response> {
    let page = context.directory().queries.find_page(id, context.audience()).await?;
    let similar = context.services().search.find_similar(&page, context.audience()).await?;
    let tree = context.directory().tree();
    let with_path = |listing: ListingSummary| (tree.path(listing.category), listing);
    let listed = page.listing_summaries().into_iter().filter(|listing| !listing.category.is_root());
    let listings = listed.map(with_path).collect();
    Ok(context.render(DetailsPage {
        page,
        listings,
        similar: similar.into_iter().map(with_path).collect(),
    }))
}
