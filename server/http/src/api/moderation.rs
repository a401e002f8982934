//! A moderator's calls: edits, history and users.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::Query;
use hamcod_core::{CategoryPath, Command, HistoryEntry, PageId, PageUrl, SplitPart, UserInfo};
use hamcod_directory::{MAX_LISTINGS_PER_EDIT, Result, RoleName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{
    ChangePath, ChangeResponse, PageQuery, PageRef, Paginated, VerbPath, execute_command,
    resolve_category,
};
use super::openapi::with_summary;
use crate::actions::edits::{CategoryVerb, EditParams, ListingVerb, exclude_pages};
use crate::actions::users;
use crate::actions::users::{UserActionParams, UserVerb};
use crate::error::HttpResult;
use crate::extract::path::PathParams;
use crate::extract::roles::Moderator;

pub fn create_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route(
            "/listings/{verb}",
            post_with(edit_listings, with_summary("Apply one edit to up to 5,000 listings")),
        )
        .api_route("/categories/{verb}", post_with(edit_category, with_summary("Edit a category")))
        .api_route(
            "/history",
            get_with(
                list_history,
                with_summary("List the changes in the caller's branch, newest first"),
            ),
        )
        .api_route("/history/{change}/undo", post_with(undo_change, with_summary("Undo a change")))
        .api_route(
            "/people",
            get_with(
                list_users,
                with_summary("List all users for an admin, otherwise only the caller"),
            ),
        )
        .api_route(
            "/people/{verb}",
            post_with(
                run_user_action,
                with_summary("Manage users, tokens, reminders and verified visitors"),
            ),
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EditListingsRequest {
    pages: Vec<PageRef>,
    /// For `move`: pages of the same group that were left out. They stay in the inbox.
    #[serde(default)]
    excluded: Vec<PageRef>,
    to: Option<CategoryPath>,
    url: Option<PageUrl>,
    title: Option<String>,
    description: Option<String>,
    /// For `tag` and `untag`. With `edit`, they replace the listing's tags.
    tags: Option<Vec<String>>,
    /// For `note`.
    note: Option<String>,
}

async fn edit_listings(
    Moderator(context): Moderator,
    PathParams(VerbPath { verb }): PathParams<VerbPath<ListingVerb>>,
    Json(body): Json<EditListingsRequest>,
) -> HttpResult<Json<ChangeResponse>> {
    let EditListingsRequest { pages, excluded, to, url, title, description, tags, note } = body;
    let mut listings = Vec::new();
    // One more than the limit is enough for the command to reject the request.
    for page in pages.iter().take(MAX_LISTINGS_PER_EDIT + 1) {
        listings.push(page.resolve_listing(&context).await?);
    }
    let to = to.map(|to| resolve_category(&context, &to)).transpose()?;
    let edit = EditParams { to, url, title, description, tags, note, ..EditParams::default() }
        .into_listing_edit(verb)?;
    execute_command(
        &context,
        exclude_pages(Command::EditListings(listings, edit), get_page_ids(&excluded)?)?,
    )
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EditCategoryRequest {
    category: CategoryPath,
    to: Option<CategoryPath>,
    #[serde(default)]
    name: String,
    description: Option<String>,
    precision: Option<f32>,
    #[serde(default)]
    parts: Vec<SplitPartRequest>,
    /// For `split`: pages of the proposal that were left out. They stay in the inbox.
    #[serde(default)]
    excluded: Vec<PageRef>,
}

#[derive(Deserialize, JsonSchema)]
struct SplitPartRequest {
    name: String,
    /// The path of the part's parent, relative to the category.
    #[serde(default)]
    within: CategoryPath,
    #[serde(default)]
    description: String,
    pages: Vec<PageRef>,
}

async fn edit_category(
    Moderator(context): Moderator,
    PathParams(VerbPath { verb }): PathParams<VerbPath<CategoryVerb>>,
    Json(body): Json<EditCategoryRequest>,
) -> HttpResult<Json<ChangeResponse>> {
    let EditCategoryRequest { category: path, to, name, description, precision, parts, excluded } =
        body;
    let parse_part = |SplitPartRequest { name, within, description, pages }| {
        let pages = get_page_ids(&pages)?;
        Ok(SplitPart { parent_path: within, name, description, pages })
    };
    let parts = parts.into_iter().map(parse_part).collect::<Result<_>>()?;
    let to = to.map(|to| resolve_category(&context, &to)).transpose()?;
    let edit = EditParams { to, name, description, precision, parts, ..EditParams::default() }
        .into_category_edit(verb)?;
    let command = Command::EditCategory(resolve_category(&context, &path)?, edit);
    execute_command(&context, exclude_pages(command, get_page_ids(&excluded)?)?).await
}

fn get_page_ids(pages: &[PageRef]) -> Result<Vec<PageId>> {
    pages.iter().map(PageRef::get_page_id).collect()
}

#[derive(Deserialize, JsonSchema)]
struct HistoryQuery {
    before: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct HistoryResponse {
    items: Vec<HistoryEntry>,
    /// The value of `before` for the next page.
    earlier: Option<u64>,
}

async fn list_history(
    Moderator(context): Moderator,
    Query(HistoryQuery { before }): Query<HistoryQuery>,
) -> HttpResult<Json<HistoryResponse>> {
    let (items, earlier) =
        context.directory().change_log.list_history(&context.actor, before).await?;
    Ok(Json(HistoryResponse { items, earlier }))
}

async fn undo_change(
    Moderator(context): Moderator,
    PathParams(ChangePath { change }): PathParams<ChangePath>,
) -> HttpResult<Json<ChangeResponse>> {
    execute_command(&context, Command::Undo(change)).await
}

async fn list_users(
    Moderator(context): Moderator,
    Query(page): Query<PageQuery>,
) -> HttpResult<Json<Paginated<UserInfo>>> {
    Ok(Json(page.paginate(context.directory().auth.list_user_infos(&context.actor).await?)))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct UserActionRequest {
    email: String,
    role: Option<RoleName>,
    branch: CategoryPath,
    id: String,
}

#[derive(Serialize, JsonSchema)]
struct UserActionResponse {
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

async fn run_user_action(
    Moderator(context): Moderator,
    PathParams(VerbPath { verb }): PathParams<VerbPath<UserVerb>>,
    body: Option<Json<UserActionRequest>>,
) -> HttpResult<Json<UserActionResponse>> {
    let Json(UserActionRequest { email, role, branch, id }) = body.unwrap_or_default();
    let params = UserActionParams {
        email: &email,
        role,
        branch: resolve_category(&context, &branch)?,
        id: &id,
    };
    let secret = users::run_user_action(&context, verb, params).await?;
    Ok(Json(if verb == UserVerb::Add {
        UserActionResponse { link: secret, token: None }
    } else {
        UserActionResponse { link: None, token: secret }
    }))
}
