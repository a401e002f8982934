//! The JSON API under `/api/v1`. docs/api.md describes each call in more detail than its summary
//! here.

mod audit;
mod bulk;
mod classification;
mod common;
mod history;
mod import_export;
mod moderation;
mod openapi;
mod organise;
mod public;
mod publishing;
mod recommendations;
mod responses;
mod saving;
mod search;
mod sources;
mod suggestions;

use std::sync::Arc;

use aide::axum::ApiRouter;
use aide::openapi::OpenApi;
use axum::routing::get;
use axum::{Json, Router};
use hamcod_app::Links;

pub fn create_routes(links: &Links) -> Router {
    let mut document = OpenApi::default();
    let router = ApiRouter::new()
        .merge(import_export::create_admin_routes().merge(organise::create_routes()))
        .merge(sources::create_routes())
        .merge(saving::create_routes())
        .merge(recommendations::create_routes())
        .merge(audit::create_routes())
        .merge(moderation::create_routes())
        .merge(history::create_routes())
        .merge(bulk::create_routes())
        .merge(publishing::create_routes())
        .merge(suggestions::create_moderator_routes())
        .merge(import_export::create_moderator_routes())
        .merge(classification::create_routes())
        .merge(public::create_routes())
        .merge(search::create_routes())
        .merge(suggestions::create_routes())
        .finish_api_with(&mut document, |api| {
            openapi::describe_api(api, links.build_url("/api/v1"))
        });
    let document = Arc::new(openapi::serialize_document(&document));
    router.route("/openapi.json", get(move || std::future::ready(Json(document))))
}
