//! The audit of the model's placements.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use hamcod_app::moderation as view;
use hamcod_core::{CategoryPath, PageSource};
use hamcod_directory::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{ChangeResponse, ListingResponse, VerbPath, execute_command, resolve_category};
use super::openapi::with_summary;
use crate::actions::audit::{AuditVerb, build_audit_command};
use crate::error::HttpResult;
use crate::extract::path::PathParams;
use crate::extract::roles::Moderator;
use crate::queries::audit::{draw_placement, load_measured_precision};

pub fn create_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route(
            "/audit",
            get_with(
                get_audit,
                with_summary("Get a random machine placement to judge, and the measured precision"),
            ),
        )
        .api_route(
            "/audit/{verb}",
            post_with(answer_audit, with_summary("Judge a drawn placement")),
        )
}

#[derive(Serialize, JsonSchema)]
struct AuditResponse {
    /// `null` if no placement is left.
    draw: Option<DrawResponse>,
    precision: PrecisionResponse,
}

#[derive(Serialize, JsonSchema)]
struct DrawResponse {
    /// Identifies the placement in the answer.
    ticket: String,
    #[serde(flatten)]
    listing: ListingResponse,
    /// Other likely categories, best first.
    alternatives: Vec<CategoryPath>,
}

#[derive(Serialize, JsonSchema)]
pub struct PrecisionResponse {
    /// The precision that is set, from 0 to 1.
    target: f32,
    #[serde(flatten)]
    overall: SampleResponse,
    /// The sources that have answers or an offset.
    sources: Vec<SourceResponse>,
}

#[derive(Serialize, JsonSchema)]
struct SourceResponse {
    source: PageSource,
    #[serde(flatten)]
    sample: SampleResponse,
    /// Added to the log-odds of each confidence when the model places a page from this source.
    logit_offset: f32,
}

#[derive(Serialize, JsonSchema)]
struct SampleResponse {
    right: u32,
    wrong: u32,
    skipped: u32,
    /// `null` until a placement has been judged.
    measured: Option<f32>,
    /// The 95% interval of `measured`. Skips widen it.
    interval: Option<[f32; 2]>,
}

impl From<view::PrecisionSample> for SampleResponse {
    fn from(sample: view::PrecisionSample) -> Self {
        Self {
            right: sample.right_count,
            wrong: sample.wrong_count,
            skipped: sample.skipped_count,
            measured: sample.estimate.map(|[_, measured, _]| measured),
            interval: sample.estimate.map(|[lower, _, upper]| [lower, upper]),
        }
    }
}

impl From<view::MeasuredPrecision> for PrecisionResponse {
    fn from(view::MeasuredPrecision { target, overall, sources }: view::MeasuredPrecision) -> Self {
        let convert_source = |view::SourcePrecision { source, sample, logit_offset }| {
            SourceResponse { source, sample: sample.into(), logit_offset }
        };
        Self {
            target,
            overall: overall.into(),
            sources: sources.into_iter().map(convert_source).collect(),
        }
    }
}

async fn get_audit(Moderator(context): Moderator) -> HttpResult<Json<AuditResponse>> {
    let branch = context.actor.branch().ok_or_else(Error::outside_branch)?;
    let draw = draw_placement(&context).await?.map(|placement| DrawResponse {
        ticket: placement.ticket,
        listing: ListingResponse::new(placement.listing, &context.directory().tree()),
        alternatives: placement.alternatives,
    });
    Ok(Json(AuditResponse { draw, precision: load_measured_precision(&context, branch)?.into() }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AnswerRequest {
    ticket: String,
    /// For `move`.
    to: Option<CategoryPath>,
}

async fn answer_audit(
    Moderator(context): Moderator,
    PathParams(VerbPath { verb }): PathParams<VerbPath<AuditVerb>>,
    Json(AnswerRequest { ticket, to }): Json<AnswerRequest>,
) -> HttpResult<Json<ChangeResponse>> {
    let to = to.map(|to| resolve_category(&context, &to)).transpose()?;
    execute_command(&context, build_audit_command(context.directory(), verb, &ticket, to)?).await
}
