//! Request and response types that many calls share.

use axum::Json;
use hamcod_app::Pagination;
use hamcod_core::{
    CategoryId, CategoryPath, Command, ListingKey, ListingSummary, PageId, PageStatus, PageUrl,
    Tree,
};
use hamcod_directory::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;

const ITEMS_PER_PAGE: usize = 500;

/// Identifies a page or one of its listings.
#[derive(Default, Deserialize, JsonSchema)]
pub struct PageRef {
    pub url: Option<PageUrl>,
    /// For a page without a URL.
    id: Option<PageId>,
    /// The category, for a page with several listings.
    from: Option<CategoryPath>,
}

#[derive(Deserialize, JsonSchema)]
pub struct PageQuery {
    /// The page number, starting at 1.
    pub page: Option<usize>,
}

/// One page of a list.
#[derive(Serialize, JsonSchema)]
pub struct Paginated<T> {
    pub items: Vec<T>,
    /// The number of the next page, if there is one.
    pub next: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct EmptyResponse {}

#[derive(Serialize, JsonSchema)]
pub struct ListingResponse {
    id: PageId,
    url: Option<PageUrl>,
    title: String,
    description: String,
    tags: Vec<String>,
    /// `[]` in the inbox.
    category: CategoryPath,
    /// `person` or `machine`.
    placed_by: &'static str,
    /// The model's confidence, if it placed the listing.
    confidence: Option<f32>,
    featured: bool,
    private: bool,
    votes: u32,
}

impl PageRef {
    pub fn get_page_id(&self) -> Result<PageId> {
        let page = self.url.as_ref().map(PageId::from_url).or(self.id);
        page.ok_or_else(|| Error::Invalid("give the page's `url`, or its `id`".into()))
    }

    pub async fn resolve_listing(&self, context: &RequestContext) -> Result<ListingKey> {
        let page =
            context.directory().queries.find_page(self.get_page_id()?, context.audience()).await?;
        let category = match (&self.from, &page.state.status) {
            (Some(from), _) => resolve_category(context, from)?,
            (None, PageStatus::Listed(listings)) => match &listings[..] {
                [only] => only.category,
                _ => {
                    return Err(Error::Invalid(
                        "that page has several listings; say which with `from`".into(),
                    ));
                }
            },
            (None, _) => CategoryId::ROOT,
        };
        Ok(ListingKey { page: page.id, category })
    }
}

/// Resolves a category path from a request body. An unknown one is 422, not 404, since the route
/// exists.
pub fn resolve_category(context: &RequestContext, path: &CategoryPath) -> Result<CategoryId> {
    let result = context.directory().queries.find_category(path, context.audience());
    result.map_err(|error| Error::Invalid(error.to_string()))
}

impl PageQuery {
    /// A page past the end is empty.
    pub fn paginate<T>(&self, all_items: Vec<T>) -> Paginated<T> {
        let page = self.page.unwrap_or(1).max(1);
        let page_count = all_items.len().div_ceil(ITEMS_PER_PAGE);
        let items = all_items
            .into_iter()
            .skip((page - 1).saturating_mul(ITEMS_PER_PAGE))
            .take(ITEMS_PER_PAGE)
            .collect();
        Paginated { items, next: (page < page_count).then(|| page + 1) }
    }
}

impl<T> Paginated<T> {
    /// Adapts the site's pagination, which clamps `requested_page` to the last page, so that a page
    /// past the end is empty.
    pub fn from_site_page(
        mut items: Vec<T>,
        requested_page: Option<usize>,
        pagination: Pagination,
    ) -> Self {
        items.retain(|_| {
            requested_page.is_none_or(|requested_page| requested_page <= pagination.page_count)
        });
        Self {
            items,
            next: (pagination.page < pagination.page_count).then_some(pagination.page + 1),
        }
    }
}

impl ListingResponse {
    pub fn new(listing: ListingSummary, tree: &Tree) -> Self {
        let ListingSummary {
            page: id,
            category,
            url,
            title,
            description,
            tags,
            proposal,
            private,
            featured,
            votes,
            ..
        } = listing;
        let placed_by = if proposal.is_some() { "machine" } else { "person" };
        let confidence = proposal.map(|proposal| proposal.confidence);
        Self {
            id,
            url,
            title,
            description,
            tags,
            category: tree.path(category),
            placed_by,
            confidence,
            featured,
            private,
            votes,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ChangePath {
    pub change: u64,
}

/// The last segment of the path.
#[derive(Deserialize, JsonSchema)]
pub struct VerbPath<T> {
    pub verb: T,
}

#[derive(Serialize, JsonSchema)]
pub struct ChangeResponse {
    /// The change number, which `undo` takes.
    pub change: u64,
    summary: Option<String>,
}

pub async fn describe_change(
    context: &RequestContext,
    change: u64,
) -> HttpResult<Json<ChangeResponse>> {
    let entry = context.directory().change_log.get_history_entry(&context.actor, change).await?;
    Ok(Json(ChangeResponse { change, summary: entry.map(|entry| entry.summary) }))
}

pub async fn execute_command(
    context: &RequestContext,
    command: Command,
) -> HttpResult<Json<ChangeResponse>> {
    describe_change(
        context,
        context.directory().commands.execute(&context.actor, command).await?.change,
    )
    .await
}
