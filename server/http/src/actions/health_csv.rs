//! The health figures of one branch, as a CSV download.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use chrono::Utc;
use hamcod_app::moderation::{EmptySearchRow, ListingFigures, MeasuredPrecision};
use hamcod_directory::Error;
use hamcod_formats::{ExportFormat, write_csv_header, write_csv_row};

use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;
use crate::queries::audit::load_measured_precision;
use crate::queries::health_figures::{compute_listing_figures, load_empty_searches};

const HEADER: [&str; 4] = ["figure", "category", "item", "value"];

pub async fn download_health_csv(moderator: &ModeratorContext) -> HttpResult<Response> {
    let context = &moderator.context;
    let stats = context.services().recommendations.wait_for_health_stats().await;
    let stats = stats.ok_or_else(|| {
        Error::Conflict("the figures are still being computed; try again in a minute".into())
    })?;
    let searches = load_empty_searches(moderator).await?.unwrap_or_default();
    let precision = load_measured_precision(context, moderator.category)?;
    let today = Utc::now().date_naive();
    let tree = context.directory().tree();
    let figures = compute_listing_figures(&stats, &tree, moderator.category, today);
    let branch = tree.path(moderator.category).to_string();
    let body = write_figures(&branch, &precision, &figures, &searches)
        .map_err(|error| Error::Internal(error.into()))?;
    let headers = [
        (CONTENT_TYPE, ExportFormat::Csv.media_type().to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=health-{today}.csv")),
    ];
    Ok((headers, body).into_response())
}

fn write_figures(
    branch: &str,
    precision: &MeasuredPrecision,
    figures: &ListingFigures,
    searches: &[EmptySearchRow],
) -> std::io::Result<Vec<u8>> {
    let format_fraction =
        |value: Option<f32>| value.map(|value| format!("{value:.4}")).unwrap_or_default();
    let sample = &precision.overall;
    let [lower, measured, upper] =
        [0, 1, 2].map(|index| format_fraction(sample.estimate.map(|estimate| estimate[index])));
    let mut out = Vec::new();
    write_csv_header(&mut out, &HEADER)?;
    for (name, value) in [
        ("precision_measured", measured),
        ("precision_lower_bound", lower),
        ("precision_upper_bound", upper),
        ("precision_target", format_fraction(Some(precision.target))),
        ("spot_checks_right", sample.right_count.to_string()),
        ("spot_checks_wrong", sample.wrong_count.to_string()),
        ("spot_checks_skipped", sample.skipped_count.to_string()),
        ("listings", figures.listing_count.to_string()),
        ("filed_by_model", figures.machine_count.to_string()),
        ("filed_by_model_share", format_fraction(figures.compute_machine_share())),
        ("added_last_30_days", figures.recent_count.to_string()),
    ] {
        write_csv_row(&mut out, [name, branch, "", &value])?;
    }
    for (start, count) in &figures.monthly_counts {
        let month = start.format("%Y-%m").to_string();
        write_csv_row(&mut out, ["added_in_month", branch, &month, &count.to_string()])?;
    }
    for EmptySearchRow { query, within, count } in searches {
        write_csv_row(&mut out, ["empty_search", &within.to_string(), query, &count.to_string()])?;
    }
    Ok(out)
}
