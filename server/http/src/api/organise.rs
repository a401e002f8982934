//! An admin's calls for sentence embeddings and proposed trees.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use hamcod_app::moderation::{EmbeddingStatus, TreeSource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::VerbPath;
use super::openapi::with_summary;
use super::responses::{ProposedCategory, convert_all};
use crate::actions::embeddings;
use crate::actions::embeddings::EmbeddingsVerb;
use crate::error::HttpResult;
use crate::extract::path::PathParams;
use crate::extract::roles::Admin;
use crate::queries::tree_proposals::load_tree_proposal;

pub fn create_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route(
            "/embeddings",
            get_with(get_embeddings, with_summary("Get the status of sentence embeddings")),
        )
        .api_route(
            "/embeddings/{verb}",
            post_with(switch_embeddings, with_summary("Turn sentence embeddings on or off")),
        )
        .api_route(
            "/trees/{source}",
            get_with(
                get_tree_proposal,
                with_summary("Get the categories proposed for the inbox, or the starter taxonomy"),
            ),
        )
}

#[derive(Serialize, JsonSchema)]
struct EmbeddingsResponse {
    #[serde(flatten)]
    status: EmbeddingStatus,
    model: Option<String>,
    /// Whether embeddings are off while most categories are small.
    recommended: bool,
}

async fn get_embeddings(Admin(context): Admin) -> Json<EmbeddingsResponse> {
    let embeddings = &context.services().embeddings;
    let recommended = embeddings.are_recommended(&context.directory().tree());
    Json(EmbeddingsResponse {
        status: embeddings.status(),
        model: embeddings.get_configured_model(),
        recommended,
    })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EmbeddingsRequest {
    /// Defaults to the `embedding_model` setting, or else the model for the directory's size and
    /// language.
    model: Option<String>,
}

async fn switch_embeddings(
    Admin(context): Admin,
    PathParams(VerbPath { verb }): PathParams<VerbPath<EmbeddingsVerb>>,
    body: Option<Json<EmbeddingsRequest>>,
) -> HttpResult<Json<EmbeddingsResponse>> {
    embeddings::switch_embeddings(&context, verb, body.unwrap_or_default().model.as_deref())
        .await?;
    Ok(get_embeddings(Admin(context)).await)
}

#[derive(Deserialize, JsonSchema)]
struct TreeSourcePath {
    source: TreeSource,
}

#[derive(Serialize, JsonSchema)]
struct TreeProposalResponse {
    ready: bool,
    topics: Vec<ProposedCategory>,
}

async fn get_tree_proposal(
    Admin(context): Admin,
    PathParams(TreeSourcePath { source }): PathParams<TreeSourcePath>,
) -> HttpResult<Json<TreeProposalResponse>> {
    let topics = load_tree_proposal(&context, source).await?.topics;
    Ok(Json(TreeProposalResponse {
        ready: topics.is_some(),
        topics: convert_all(topics.unwrap_or_default()),
    }))
}
