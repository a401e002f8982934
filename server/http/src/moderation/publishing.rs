//! Publishing and hiding a branch: a preview, and the form that it submits.

use axum::extract::Query;
use axum::response::Response;
use hamcod_app::moderation::PublishingPreview;
use hamcod_app::{Pagination, routes};
use hamcod_core::{CategoryId, VisibilityEdit};
use hamcod_directory::{Error, VisibilityPreview};
use serde::Deserialize;

use super::form_origin::FormOrigin;
use crate::error::HttpResult;
use crate::extract::form::{FormData, RawForm, deserialize_flag};
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Moderator;

const LISTINGS_PER_PAGE: usize = 100;

#[derive(Deserialize)]
pub struct PreviewQuery {
    page: Option<usize>,
    #[serde(default)]
    reviewed_only: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PublishForm {
    #[serde(deserialize_with = "deserialize_flag")]
    reviewed_only: bool,
    #[serde(flatten)]
    origin: FormOrigin,
}

pub async fn preview_publishing(
    moderator: ModeratorContext,
    Query(query): Query<PreviewQuery>,
) -> HttpResult<Response> {
    show_preview(moderator, VisibilityEdit::publish(query.reviewed_only), query.page).await
}

pub async fn preview_hiding(
    moderator: ModeratorContext,
    Query(query): Query<PreviewQuery>,
) -> HttpResult<Response> {
    show_preview(moderator, VisibilityEdit::Hide, query.page).await
}

pub async fn publish_branch(
    Moderator(context): Moderator,
    PathParams(branch): PathParams<CategoryId>,
    FormData(form, raw_form): FormData<PublishForm>,
) -> Response {
    let edit = VisibilityEdit::publish(form.reviewed_only);
    let result = submit_edit(&context, branch, edit, &form.origin, &raw_form).await;
    result.unwrap_or_else(|error| form.origin.build_error_response(error.0))
}

pub async fn hide_branch(
    Moderator(context): Moderator,
    PathParams(branch): PathParams<CategoryId>,
    FormData(origin, raw_form): FormData<FormOrigin>,
) -> Response {
    let result = submit_edit(&context, branch, VisibilityEdit::Hide, &origin, &raw_form).await;
    result.unwrap_or_else(|error| origin.build_error_response(error.0))
}

async fn show_preview(
    moderator: ModeratorContext,
    edit: VisibilityEdit,
    page: Option<usize>,
) -> HttpResult<Response> {
    let directory = moderator.context.directory();
    let id = moderator.category;
    let VisibilityPreview { total, unreviewed, categories, listings } =
        directory.commands.preview_visibility(&moderator.context.actor, id, edit).await?;
    let pagination = Pagination::new(page, listings.len() as u64, LISTINGS_PER_PAGE);
    let listings = pagination.slice_items(&listings).to_vec();
    let path = directory.tree().path(id);
    moderator
        .render(PublishingPreview {
            id,
            path,
            edit,
            total,
            unreviewed_count: unreviewed,
            categories,
            listings,
            pagination,
        })
        .await
}

async fn submit_edit(
    context: &RequestContext,
    branch: CategoryId,
    edit: VisibilityEdit,
    origin: &FormOrigin,
    raw_form: &RawForm,
) -> HttpResult<Response> {
    let directory = context.directory();
    // The model or an import may have added private pages since the preview was shown.
    if let Some(previewed) =
        raw_form.parse_list::<u64>("total")?.pop().filter(|_| !edit.is_private())
    {
        let total =
            directory.commands.preview_visibility(&context.actor, branch, edit).await?.total;
        if total != previewed {
            return Err(Error::Conflict(format!(
                "the number of pages changed from {previewed} to {total} since the preview, so nothing was published"
            )).into());
        }
    }
    let report = directory.commands.set_visibility(&context.actor, branch, edit).await?;
    match report.changes[..] {
        [] => Ok(origin.redirect_back(context, HttpResult::Ok(()))),
        [change] => Ok(origin.redirect_back_with_undo(context, change)),
        // Each part has its own entry in history, and its own Undo.
        [.., last] => {
            Ok(origin.redirect_with_undo(&context.links().build_url(routes::HISTORY), last))
        }
    }
}
