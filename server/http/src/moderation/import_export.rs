//! Import by file upload, and export.

use axum::extract::Multipart;
use axum::extract::multipart::MultipartError;
use axum::response::{IntoResponse, Redirect, Response};
use hamcod_app::moderation::{FieldAssignment, ImportExportPanel, UploadReport};
use hamcod_app::routes;
use hamcod_core::{CategoryPath, IgnoredField};
use hamcod_directory::Error;
use hamcod_services::import::{ExportOptions, ImportOptions, Upload, UploadStage};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::actions::export;
use crate::error::HttpResult;
use crate::extract::form::{FormData, deserialize_flag};
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::{Admin, Moderator};
use crate::form_error::{FieldResultExt, FormResult};

const MAX_FIELD_BYTES: usize = 64 << 10;
const MAX_UPLOAD_FIELDS: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ExportForm {
    format: String,
    #[serde(deserialize_with = "deserialize_flag")]
    public: bool,
}

pub async fn show_import_export(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(ImportExportPanel { can_import: moderator.context.actor.is_admin() }).await
}

pub async fn download_export(
    Moderator(context): Moderator,
    FormData(form, raw_form): FormData<ExportForm>,
) -> HttpResult<Response> {
    let branch = match raw_form.resolve_category(&context) {
        Ok(branch) => Some(context.directory().tree().path(branch)),
        Err(choice_page) => return Ok(*choice_page),
    };
    export::stream_export(
        &context,
        ExportOptions {
            format: serde_json::from_value(form.format.into()).unwrap_or_default(),
            branch,
            public: form.public,
        },
    )
}

pub async fn receive_upload(Admin(context): Admin, mut form: Multipart) -> FormResult<Response> {
    let to_invalid_error = |error: MultipartError| Error::Invalid(error.body_text());
    let mut fields = Vec::new();
    let mut upload = None;
    while let Some(mut field) = form.next_field().await.map_err(to_invalid_error)? {
        if let Some(name) = field.file_name().map(str::to_owned) {
            upload =
                Some(context.services().uploads.receive_file(&name, field).await.in_field("file")?);
            continue;
        }
        let mut value = Vec::new();
        while let Some(chunk) =
            field.chunk().await.map_err(to_invalid_error)?.filter(|_| value.len() < MAX_FIELD_BYTES)
        {
            value.extend(chunk);
        }
        if fields.len() < MAX_UPLOAD_FIELDS {
            let name = field.name().unwrap_or_default().to_owned();
            fields.push((name, String::from_utf8_lossy_owned(value)));
        }
    }
    let options = parse_import_options(&fields).map_err(|mut error| {
        error.details.multipart_fields = Some(fields);
        error
    })?;
    let upload =
        upload.ok_or_else(|| Error::Invalid("choose a file first".into())).in_field("file")?;
    Ok(redirect_to_report(&context, &context.services().uploads.start_preview(upload, options)?))
}

fn parse_import_options(fields: &[(String, String)]) -> FormResult<ImportOptions> {
    let mut options = ImportOptions::default();
    for (name, value) in fields {
        let parse_path = || value.parse::<CategoryPath>().map(Some).in_field(name);
        match name.as_str() {
            "branch" => options.branch = parse_path()?,
            "into" => options.into = parse_path()?,
            "public" => options.public = true,
            "review" => options.review = true,
            _ => {}
        }
    }
    Ok(options)
}

pub async fn start_import(
    Admin(context): Admin,
    PathParams(id): PathParams<u64>,
) -> HttpResult<Response> {
    Ok(redirect_to_report(&context, &context.services().uploads.start_import(&context.actor, id)?))
}

/// The form has a numbered `name` and `field` for each column or key.
pub async fn assign_fields(
    Admin(context): Admin,
    PathParams(id): PathParams<u64>,
    FormData(IgnoredAny, raw_form): FormData<IgnoredAny>,
) -> HttpResult<Response> {
    let rows = (0..).map_while(|index| {
        raw_form.get(&format!("name-{index}")).zip(raw_form.get(&format!("field-{index}")))
    });
    let fields = rows.filter_map(|(name, field)| Some((name.to_owned(), field.parse().ok()?)));
    Ok(redirect_to_report(
        &context,
        &context.services().uploads.assign_fields(id, fields.collect())?,
    ))
}

fn redirect_to_report(context: &RequestContext, upload: &Upload) -> Response {
    Redirect::to(&context.links().build_url(&routes::build_upload_report_path(upload.id)))
        .into_response()
}

pub async fn show_upload(
    _: Admin,
    moderator: ModeratorContext,
    PathParams(id): PathParams<u64>,
) -> HttpResult<Response> {
    let upload = moderator.context.services().uploads.get_upload(id)?;
    let assignments =
        if upload.can_assign_fields() { list_assignments(&upload) } else { Vec::new() };
    let Upload { name, stage, dry_run, progress, stats, samples, skipped, error, .. } = upload;
    let mut lines = Vec::new();
    let is_failed_preview = dry_run && stage == UploadStage::Failed;
    if !stats.format.is_empty() && !is_failed_preview {
        lines.extend(stats.format_report(dry_run).lines().map(str::to_owned));
    }
    lines.extend(
        (stage == UploadStage::Previewed && progress < 1.0)
            .then(|| "That is only the start of the file; the import reads all of it.".into()),
    );
    let filing = stats.filing.unwrap_or_default();
    let report = UploadReport {
        id,
        name,
        lines,
        progress: stage.is_busy().then_some(progress),
        is_ready: stage == UploadStage::Previewed,
        is_done: stage == UploadStage::Done,
        has_unfiled_pages: stats.inbox > Some(0),
        entry: stats.change,
        filed_count: filing.filed,
        has_waiting_pages: filing.waiting > 0,
        error: error.map(|error| {
            format!("The {} failed: {error}.", if dry_run { "preview" } else { "import" })
        }),
        samples: samples
            .into_iter()
            .filter(|_| dry_run)
            .map(|row| (row.title, row.category, row.private))
            .collect(),
        skipped,
        assignments,
    };
    moderator.render(report).await
}

fn list_assignments(upload: &Upload) -> Vec<FieldAssignment> {
    let assigned = upload.fields.iter().map(|(name, &field)| FieldAssignment {
        name: name.clone(),
        example: String::new(),
        field: Some(field),
    });
    let ignored = upload
        .stats
        .ignored
        .iter()
        .filter(|ignored| !upload.fields.contains_key(&ignored.name))
        .cloned();
    assigned
        .chain(ignored.map(|IgnoredField { name, example }| FieldAssignment {
            name,
            example,
            field: None,
        }))
        .collect()
}
