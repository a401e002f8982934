//! Imports and exports.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::Query;
use axum::response::Response;
use hamcod_services::import::{ExportOptions, FieldAssignments, ImportOptions, Upload};
use schemars::JsonSchema;
use serde::Deserialize;

use super::openapi::{Accepted, with_summary};
use crate::actions::export;
use crate::error::HttpResult;
use crate::extract::path::PathParams;
use crate::extract::roles::{Admin, Moderator};

pub fn create_admin_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route(
            "/imports",
            post_with(receive_upload, |operation| {
                operation.summary("Upload a file and start its preview").input::<Bytes>()
            }),
        )
        .api_route(
            "/imports/{id}",
            get_with(get_upload, with_summary("Get the preview, progress or report of an upload")),
        )
        .api_route(
            "/imports/{id}/fields",
            post_with(
                assign_fields,
                with_summary("Assign columns or keys to fields, and preview again"),
            ),
        )
        .api_route(
            "/imports/{id}/start",
            post_with(start_import, with_summary("Import an upload that has been previewed")),
        )
}

pub fn create_moderator_routes() -> ApiRouter {
    ApiRouter::new().api_route(
        "/export",
        get_with(download_export, |operation| {
            operation.summary("Export the directory or a branch as a file").response::<200, ()>()
        }),
    )
}

#[derive(Deserialize, JsonSchema)]
struct UploadQuery {
    /// The file name. Its extension selects the format if the content is ambiguous.
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct UploadPath {
    id: u64,
}

async fn receive_upload(
    Admin(context): Admin,
    Query(UploadQuery { name }): Query<UploadQuery>,
    Query(options): Query<ImportOptions>,
    body: Body,
) -> HttpResult<Accepted<Upload>> {
    let upload = context
        .services()
        .uploads
        .receive_file(&name.unwrap_or_default(), body.into_data_stream())
        .await?;
    Ok(context.services().uploads.start_preview(upload, options).map(Accepted)?)
}

async fn get_upload(
    Admin(context): Admin,
    PathParams(UploadPath { id }): PathParams<UploadPath>,
) -> HttpResult<Json<Upload>> {
    Ok(context.services().uploads.get_upload(id).map(Json)?)
}

async fn assign_fields(
    Admin(context): Admin,
    PathParams(UploadPath { id }): PathParams<UploadPath>,
    Json(fields): Json<FieldAssignments>,
) -> HttpResult<Accepted<Upload>> {
    Ok(context.services().uploads.assign_fields(id, fields).map(Accepted)?)
}

async fn start_import(
    Admin(context): Admin,
    PathParams(UploadPath { id }): PathParams<UploadPath>,
) -> HttpResult<Accepted<Upload>> {
    Ok(context.services().uploads.start_import(&context.actor, id).map(Accepted)?)
}

async fn download_export(
    Moderator(context): Moderator,
    Query(options): Query<ExportOptions>,
) -> HttpResult<Response> {
    export::stream_export(&context, options)
}
