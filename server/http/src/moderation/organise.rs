//! Initial setup: sentence embeddings, and a proposed tree for the inbox.

use axum::response::Response;
use hamcod_app::moderation::{EmbeddingsPanel, OrganisePanel, TreeSource};
use hamcod_services::embeddings::{ModelChoice, list_models};
use serde::Deserialize;

use super::form_origin::FormOrigin;
use crate::actions::embeddings;
use crate::actions::embeddings::EmbeddingsVerb;
use crate::error::HttpResult;
use crate::extract::form::FormData;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::roles::Admin;
use crate::queries::tree_proposals::load_tree_proposal;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EmbeddingsForm {
    model: Option<String>,
    #[serde(flatten)]
    origin: FormOrigin,
}

pub async fn show_organise(_: Admin, moderator: ModeratorContext) -> HttpResult<Response> {
    let tree = moderator.context.directory().tree();
    let inbox_count = tree.inbox_count();
    let has_categories = tree.categories().next().is_some();
    drop(tree);
    moderator.render(OrganisePanel { inbox_count, has_categories }).await
}

fn build_embeddings_panel(moderator: &ModeratorContext) -> EmbeddingsPanel {
    let embeddings = &moderator.context.services().embeddings;
    let settings = moderator.context.settings();
    let describe_model = |name: &str| {
        let info = hamcod_embed::MODELS.iter().find(|info| info.name == name);
        (name.to_owned(), info.map_or("From the settings", |info| info.description))
    };
    EmbeddingsPanel {
        status: embeddings.status(),
        model: embeddings.get_configured_model(),
        is_chosen_by_admin: matches!(embeddings.choice(), ModelChoice::Named(_)),
        has_automatic_default: settings.embedding_model.is_none(),
        available_models: list_models(settings).into_iter().map(describe_model).collect(),
        is_fixed: settings.embeddings.is_some(),
    }
}

pub async fn switch_embeddings(
    Admin(context): Admin,
    PathParams(verb): PathParams<EmbeddingsVerb>,
    FormData(form, _): FormData<EmbeddingsForm>,
) -> Response {
    let result = embeddings::switch_embeddings(&context, verb, form.model.as_deref()).await;
    form.origin.redirect_back(&context, result)
}

pub async fn show_proposal(
    _: Admin,
    moderator: ModeratorContext,
    PathParams(source): PathParams<TreeSource>,
) -> HttpResult<Response> {
    moderator.render(load_tree_proposal(&moderator.context, source).await?).await
}

pub async fn show_embeddings(_: Admin, moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(build_embeddings_panel(&moderator)).await
}
