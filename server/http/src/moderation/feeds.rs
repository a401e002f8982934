//! The feed list, its actions, and OPML import and export.

use axum::extract::Multipart;
use axum::extract::multipart::MultipartError;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use hamcod_app::moderation::{FeedRow, FeedsPanel};
use hamcod_directory::Error;
use hamcod_services::news::FeedReport;
use serde::Deserialize;

use super::form_origin::FormOrigin;
use crate::actions::news::{FeedVerb, run_feed_action};
use crate::error::{HttpResult, to_sentence};
use crate::extract::form::FormData;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::roles::Editor;
use crate::form_error::{FieldResultExt, FormResult};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FeedForm {
    url: String,
    #[serde(flatten)]
    origin: FormOrigin,
}

pub async fn show_feeds(_: Editor, moderator: ModeratorContext) -> HttpResult<Response> {
    render_feeds(&moderator, Vec::new()).await
}

async fn render_feeds(
    moderator: &ModeratorContext,
    import_report: Vec<String>,
) -> HttpResult<Response> {
    let reports = moderator.context.services().news.list_feed_reports().await?;
    let to_row = |feed: &FeedReport| FeedRow {
        title: feed.title.clone(),
        url: feed.url.clone(),
        outcome: feed.format_stats(),
        error: feed.describe_failure(),
        publishes_all: feed.publishes_all,
    };
    let pagination = moderator.paginate(reports.len());
    moderator
        .render(FeedsPanel {
            import_report,
            rows: pagination.slice_items(&reports).iter().map(to_row).collect(),
            pagination,
        })
        .await
}

pub async fn run_action(
    Editor(context): Editor,
    PathParams(verb): PathParams<FeedVerb>,
    FormData(form, _): FormData<FeedForm>,
) -> Response {
    let action = async { run_feed_action(&context, verb, &form.url.parse()?).await };
    form.origin.redirect_back(&context, action.await.in_field("url"))
}

pub async fn import_feeds(
    _: Editor,
    moderator: ModeratorContext,
    mut upload: Multipart,
) -> FormResult<Response> {
    let to_invalid_error = |error: MultipartError| Error::Invalid(error.body_text());
    let file = match upload.next_field().await.map_err(to_invalid_error)? {
        Some(field) => field.bytes().await.map_err(to_invalid_error)?,
        None => Default::default(),
    };
    let opml = hamcod_feeds::read_opml(&file)
        .map_err(|error| Error::unusable_url(&"that file", error))
        .in_field("file")?;
    let report = moderator.context.services().news.import_feeds(opml).await?;
    let skipped = report.skipped.iter().map(|row| to_sentence(&format!("skipped {row}")));
    let lines = [report.format_summary()].into_iter().chain(skipped).collect();
    Ok(render_feeds(&moderator, lines).await?)
}

pub async fn export_feeds(Editor(context): Editor) -> HttpResult<Response> {
    let headers = [
        (CONTENT_TYPE, "text/x-opml; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=feeds.opml"),
    ];
    Ok((headers, context.services().news.export_feeds().await?).into_response())
}
