//! Records the duration of each request, and counts it towards the server load.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;

use crate::extract::request_context::RequestContext;
use crate::state::RequestLabels;

pub async fn record_duration(context: RequestContext, request: Request, next: Next) -> Response {
    let route = request.extensions().get().map_or("other", MatchedPath::as_str).to_owned();
    let started = Instant::now();
    context.directory().state.load_monitor.count_request();
    let response = next.run(request).await;
    let labels = RequestLabels { route, status: response.status().as_u16() };
    context.request_durations().0.get_or_create(&labels).observe(started.elapsed().as_secs_f64());
    response
}
