//! Turning sentence embeddings on and off.

use hamcod_directory::Result;
use hamcod_services::embeddings::ModelChoice;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::extract::request_context::RequestContext;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EmbeddingsVerb {
    On,
    Off,
}

/// Without a `model`, the settings or the directory select it.
pub async fn switch_embeddings(
    context: &RequestContext,
    verb: EmbeddingsVerb,
    model: Option<&str>,
) -> Result<()> {
    let choice = match (verb, model) {
        (EmbeddingsVerb::Off, _) => ModelChoice::Off,
        (EmbeddingsVerb::On, None | Some("")) => ModelChoice::Default,
        (EmbeddingsVerb::On, Some(model)) => ModelChoice::Named(model.to_owned()),
    };
    context.services().embeddings.set_choice(&context.actor, choice).await
}
