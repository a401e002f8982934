//! `/healthz`. It is unauthenticated, so it gives no error details.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use axum::http::StatusCode;
use hamcod_services::Services;

pub async fn get_status(State(services): State<Arc<Services>>) -> (StatusCode, String) {
    let workers = services.supervisor.list_unhealthy_workers(Instant::now());
    let mut problems: Vec<_> =
        workers.iter().map(|name| format!("a background task panicked: {name}\n")).collect();
    if services.directory.state.is_read_only() {
        problems.push("read-only after a storage error\n".into());
    }
    if problems.is_empty() {
        (StatusCode::OK, "ok\n".into())
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, problems.concat())
    }
}
