//! `/metrics`, in the OpenMetrics format that Prometheus scrapes.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use hamcod_core::{CategoryId, SuggestionState};
use hamcod_directory::Error;
use prometheus_client::encoding::text;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::{Registry, Unit};

use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;

const MAX_COUNTED_MAILS: usize = 10_000;

pub async fn get_metrics(context: RequestContext) -> HttpResult<Response> {
    // Not the `Admin` extractor, which would redirect a scraper to the sign-in page.
    if !context.actor.is_admin() {
        return Err(Error::permission_denied(&context.actor).into());
    }
    let services = context.services();
    let directory = context.directory();
    let mail_count = directory.queries.count_queued_mails(MAX_COUNTED_MAILS).await? as u64;
    let pending_node_count =
        services.training.count_pending_nodes(context.audience()).await? as u64;
    let tree = directory.tree();
    let gauges = [
        (
            "listings",
            "Listings, public and private",
            tree.subtree_counts(CategoryId::ROOT).sum(true),
        ),
        ("categories", "Categories", tree.categories().count() as u64),
        ("inbox_pages", "Pages in the inbox", tree.inbox_count()),
        (
            "pending_suggestions",
            "Suggestions that wait for a moderator",
            directory.queries.count_open_suggestions(&context.actor, SuggestionState::Pending),
        ),
        ("waiting_mails", "Mails not yet sent", mail_count),
        ("last_change", "The number of the last change in history", directory.state.last_change()),
        (
            "unindexed_changes",
            "Changes that search has yet to reflect",
            directory.state.last_change().saturating_sub(services.search.last_indexed_change()),
        ),
        (
            "model_generation",
            "The generation of the model in use",
            directory.state.model.load().run.generation,
        ),
        ("pending_nodes", "Nodes of the model that wait to retrain", pending_node_count),
        (
            "halted",
            "1 if a storage error has put an end to changes",
            directory.state.is_read_only().into(),
        ),
    ];
    let mut registry = Registry::with_prefix("hamcod");
    for (name, help, value) in gauges {
        registry.register(name, help, ConstGauge::new(value.cast_signed()));
    }
    registry.register_with_unit(
        "request_duration",
        "Time to answer",
        Unit::Seconds,
        context.request_durations().0.clone(),
    );
    let mut body = String::new();
    text::encode(&mut body, &registry).map_err(anyhow::Error::from)?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body)
        .into_response())
}
