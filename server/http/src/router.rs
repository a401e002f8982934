//! Combines the routes and wraps them in the middleware. The first layer listed is the outermost.

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, from_fn_with_state, map_response};
use axum::routing::get;
use hamcod_directory::Error;
use hamcod_services::Services;
use tower::ServiceBuilder;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use crate::error::HttpError;
use crate::limits::MAX_BODY_BYTES;
use crate::middleware::{
    authentication, body_limits, caching, double_submit, error_pages, form_redisplay, security,
    timing,
};
use crate::state::AppState;
use crate::{api, assets, health_check, metrics, moderation, pages};

/// Each request must have a `ConnectInfo<SocketAddr>` extension, and no base path in its URI.
pub fn build_router(services: Arc<Services>) -> Router {
    let state = Arc::new(AppState::new(services));
    let api = api::create_routes(&state.layout.links);
    let health_check = get(health_check::get_status).with_state(state.services.clone());
    let layers = ServiceBuilder::new()
        .layer(from_fn_with_state(state, authentication::authenticate))
        .layer(from_fn(timing::record_duration))
        .layer(from_fn(caching::set_cache_headers))
        .layer(from_fn(error_pages::render_errors))
        .layer(from_fn(security::reject_cross_site))
        .layer(from_fn(security::require_read_access))
        .layer(from_fn(security::enforce_timeout))
        .layer(from_fn_with_state(Arc::default(), body_limits::limit_bodies))
        .layer(from_fn_with_state(Arc::default(), double_submit::deduplicate_submissions))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    let moderation = moderation::create_routes();
    pages::create_routes()
        .merge(
            moderation
                .clone()
                .route_layer(from_fn_with_state(moderation, form_redisplay::redisplay_forms)),
        )
        .route("/metrics", get(metrics::get_metrics))
        .nest("/api/v1", api)
        .fallback(async || HttpError(Error::not_found()))
        .layer(layers)
        .route("/pkg/{version}/{file}", get(assets::serve_asset))
        .route("/healthz", health_check)
        .layer(map_response(security::set_security_headers))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}
