//! Streams an export as a file download.

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use hamcod_services::import::ExportOptions;

use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;

/// `options.branch` defaults to the caller's own branch.
pub fn stream_export(context: &RequestContext, mut options: ExportOptions) -> HttpResult<Response> {
    let directory = context.directory().clone();
    let own_branch = context.actor.branch().map(|branch| directory.tree().path(branch));
    options.branch = options.branch.filter(|branch| !branch.is_root()).or(own_branch);
    let export = options.start_export(&directory, context.audience())?;
    let format = options.file_format();
    let chunks =
        futures::stream::try_unfold((export, directory), async |(mut export, directory)| {
            anyhow::Ok(
                export.next_chunk(&directory).await?.map(|chunk| (chunk, (export, directory))),
            )
        });
    let attachment = format!("attachment; filename=directory.{}", format.extension());
    Ok((
        [(CONTENT_TYPE, format.media_type().to_owned()), (CONTENT_DISPOSITION, attachment)],
        Body::from_stream(chunks),
    )
        .into_response())
}
