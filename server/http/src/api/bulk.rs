//! Edits to all listings that match, find and replace in category names, and duplicates.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::Query;
use hamcod_app::moderation::DuplicateGroup;
use hamcod_core::{CategoryEdit, CategoryPath, Command, ListingSummary, PageMerge};
use hamcod_directory::{Error, Rename, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{
    ChangeResponse, ListingResponse, PageQuery, PageRef, Paginated, VerbPath, execute_command,
    resolve_category,
};
use super::openapi::with_summary;
use crate::actions::edits::{EditParams, ListingVerb};
use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Moderator;
use crate::queries::duplicates::load_duplicates;
use crate::queries::search::SearchParams;
use crate::queries::selection::{SelectedListings, SelectionSource, select_listings};

pub fn create_routes() -> ApiRouter {
    let edit_summary =
        with_summary("Apply one edit to the results of a search, or to a category's listings");
    ApiRouter::new()
        .api_route("/bulk/{verb}", post_with(edit_matches, edit_summary))
        .api_route(
            "/replace",
            post_with(replace_in_names, with_summary("Find and replace in category names")),
        )
        .api_route(
            "/duplicates",
            get_with(list_duplicates, with_summary("List the groups of duplicate pages")),
        )
        .api_route(
            "/duplicates/merge",
            post_with(merge_duplicates, with_summary("Merge duplicate pages")),
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BulkEditRequest {
    /// Selects the results of this search.
    q: Option<String>,
    /// The branch that `q` is searched in.
    #[serde(rename = "in")]
    within: Option<CategoryPath>,
    /// Selects this category's own listings. `[]` is the inbox.
    category: Option<CategoryPath>,
    to: Option<CategoryPath>,
    #[serde(default)]
    tags: Vec<String>,
    /// Only lists what would change.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
struct BulkResponse<T> {
    /// What is changed, as it was before.
    items: Vec<T>,
    /// The number of matches that are left as they are.
    skipped: u64,
    /// Whether more match than one change takes.
    truncated: bool,
    /// Absent in a dry run.
    #[serde(flatten)]
    change: Option<ChangeResponse>,
}

async fn edit_matches(
    Moderator(context): Moderator,
    PathParams(VerbPath { verb }): PathParams<VerbPath<ListingVerb>>,
    Json(body): Json<BulkEditRequest>,
) -> HttpResult<Json<BulkResponse<ListingResponse>>> {
    let BulkEditRequest { q, within, category, to, tags, dry_run } = body;
    for path in within.iter().chain(&category) {
        resolve_category(&context, path)?;
    }
    let source = match (q, within, category) {
        (Some(q), within, None) => SelectionSource::Search(SearchParams {
            q,
            within: within.unwrap_or_default(),
            page: None,
        }),
        (None, None, Some(category)) => SelectionSource::Category(category),
        _ => {
            return Err(Error::Invalid(
                "give either `q`, with an optional `in`, or `category`".into(),
            )
            .into());
        }
    };
    let to = to.map(|to| resolve_category(&context, &to)).transpose()?;
    let edit =
        EditParams { to, tags: Some(tags), ..EditParams::default() }.into_listing_edit(verb)?;
    let SelectedListings { listings, skipped_count, is_truncated } =
        select_listings(&context, source, verb).await?;
    let keys = listings.iter().map(ListingSummary::listing_key).collect();
    let tree = context.directory().tree();
    let items: Vec<_> =
        listings.into_iter().map(|listing| ListingResponse::new(listing, &tree)).collect();
    drop(tree);
    let command = (!items.is_empty()).then_some(Command::EditListings(keys, edit));
    let change = execute_unless_dry_run(&context, command, dry_run).await?;
    Ok(Json(BulkResponse { items, skipped: skipped_count, truncated: is_truncated, change }))
}

/// `command` is `None` if there is nothing to change.
async fn execute_unless_dry_run(
    context: &RequestContext,
    command: Option<Command>,
    dry_run: bool,
) -> HttpResult<Option<ChangeResponse>> {
    if dry_run {
        return Ok(None);
    }
    Ok(Some(execute_command(context, command.ok_or(Error::Unchanged)?).await?.0))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReplaceRequest {
    /// Only its descendants are renamed. The default is the caller's branch.
    category: Option<CategoryPath>,
    find: String,
    replace: String,
    /// Only lists what would change.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
struct RenameResponse {
    category: CategoryPath,
    new_name: String,
    /// Why the category is skipped, if it is.
    conflict: Option<String>,
}

async fn replace_in_names(
    Moderator(context): Moderator,
    Json(body): Json<ReplaceRequest>,
) -> HttpResult<Json<BulkResponse<RenameResponse>>> {
    let ReplaceRequest { category, find, replace: replacement, dry_run } = body;
    let branch = category.map(|path| resolve_category(&context, &path)).transpose()?;
    let branch = branch.or(context.actor.branch()).ok_or_else(Error::outside_branch)?;
    let preview = context.directory().commands.preview_renames(
        &context.actor,
        branch,
        &find,
        &replacement,
    )?;
    let renamed = preview.renames.iter().filter(|rename| rename.issue.is_none());
    let categories: Vec<_> = renamed.map(|rename| rename.category).collect();
    let skipped = (preview.renames.len() - categories.len()) as u64;
    let command = (!categories.is_empty()).then_some(Command::EditCategory(
        branch,
        CategoryEdit::ReplaceInNames { find, replacement, categories },
    ));
    let change = execute_unless_dry_run(&context, command, dry_run).await?;
    let convert_rename = |Rename { path, new_name, issue, .. }| RenameResponse {
        category: path,
        new_name,
        conflict: issue.map(|issue| issue.to_string()),
    };
    let items = preview.renames.into_iter().map(convert_rename).collect();
    Ok(Json(BulkResponse { items, skipped, truncated: preview.is_truncated, change }))
}

#[derive(Serialize, JsonSchema)]
struct DuplicatesResponse {
    ready: bool,
    #[serde(flatten)]
    groups: Paginated<DuplicateGroupResponse>,
}

#[derive(Serialize, JsonSchema)]
struct DuplicateGroupResponse {
    /// The plainest URL comes first.
    listings: Vec<ListingResponse>,
}

async fn list_duplicates(
    Moderator(context): Moderator,
    Query(PageQuery { page }): Query<PageQuery>,
) -> HttpResult<Json<DuplicatesResponse>> {
    let branch = context.actor.branch().ok_or_else(Error::outside_branch)?;
    let moderator = ModeratorContext::new(context, branch, page)?;
    let panel = load_duplicates(&moderator).await?;
    let tree = moderator.context.directory().tree();
    let convert_group = |group: DuplicateGroup| {
        let listings =
            group.listings.into_iter().map(|(_, listing)| ListingResponse::new(listing, &tree));
        DuplicateGroupResponse { listings: listings.collect() }
    };
    let ready = panel.groups.is_some();
    let groups = panel.groups.into_iter().flatten().map(convert_group).collect();
    let groups = Paginated::from_site_page(groups, page, panel.pagination);
    Ok(Json(DuplicatesResponse { ready, groups }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MergeRequest {
    groups: Vec<MergeGroupRequest>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MergeGroupRequest {
    keep: PageRef,
    duplicates: Vec<PageRef>,
}

async fn merge_duplicates(
    Moderator(context): Moderator,
    Json(body): Json<MergeRequest>,
) -> HttpResult<Json<ChangeResponse>> {
    let parse_group = |group: &MergeGroupRequest| {
        let duplicates =
            group.duplicates.iter().map(PageRef::get_page_id).collect::<Result<_>>()?;
        Ok(PageMerge { kept: group.keep.get_page_id()?, duplicates })
    };
    let merges = body.groups.iter().map(parse_group).collect::<Result<_>>()?;
    execute_command(&context, Command::MergeDuplicates(merges)).await
}
