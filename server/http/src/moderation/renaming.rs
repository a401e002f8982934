//! Find and replace in category names: a preview, and the form that it submits.

use axum::extract::Query;
use axum::http::Uri;
use axum::response::Response;
use hamcod_app::moderation::{RenameRow, ReplacePanel};
use hamcod_core::{CategoryEdit, CategoryId, Command};
use hamcod_directory::{Error, Rename, RenameIssue};
use serde::Deserialize;

use super::edits::{EditForm, execute_form};
use crate::error::{HttpResult, to_sentence};
use crate::extract::form::FormData;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::roles::Moderator;
use crate::queries::categories::build_current_category;

#[derive(Deserialize)]
pub struct ReplaceQuery {
    find: Option<String>,
    #[serde(default)]
    replace: String,
}

pub async fn preview_renames(
    mut moderator: ModeratorContext,
    uri: Uri,
    Query(ReplaceQuery { find, replace }): Query<ReplaceQuery>,
) -> HttpResult<Response> {
    // The form is only on the page that has these parameters.
    moderator.return_path = uri.path_and_query().map(ToString::to_string).unwrap_or_default();
    let context = &moderator.context;
    let commands = &context.directory().commands;
    let preview = find
        .as_deref()
        .map(|find| commands.preview_renames(&context.actor, moderator.category, find, &replace));
    let (preview, error) = match preview.transpose() {
        Err(Error::Invalid(message)) => (None, Some(to_sentence(&message))),
        result => (result?, None),
    };
    let panel = ReplacePanel {
        category: build_current_category(&moderator),
        find: find.unwrap_or_default(),
        replacement: replace,
        error,
        is_truncated: preview.as_ref().is_some_and(|preview| preview.is_truncated),
        rows: preview.map(|preview| preview.renames.into_iter().map(build_row).collect()),
    };
    moderator.render(panel).await
}

fn build_row(Rename { category, path, new_name, issue }: Rename) -> RenameRow {
    let can_be_renamed = !matches!(issue, Some(RenameIssue::Rejected(_)));
    let warning = issue.map(|issue| to_sentence(&issue.to_string()));
    RenameRow { category, path, new_name, warning, can_be_renamed }
}

pub async fn rename_categories(
    Moderator(context): Moderator,
    PathParams(branch): PathParams<CategoryId>,
    FormData(form, raw_form): FormData<EditForm>,
) -> Response {
    execute_form(&context, &form, &raw_form, |_| {
        let [find, replacement] =
            ["find", "replace"].map(|name| raw_form.get(name).unwrap_or_default().to_owned());
        let categories = raw_form.parse_list("category")?.into_iter().map(CategoryId).collect();
        let edit = CategoryEdit::ReplaceInNames { find, replacement, categories };
        Ok(Command::EditCategory(branch, edit))
    })
    .await
}
