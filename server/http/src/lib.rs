//! The HTTP server: the public site (`pages`), the moderation interface (`moderation`) and the JSON
//! API (`api`).
//!
//! Those three modules never import each other. What they share is in `queries` (reads), `actions`
//! (writes) and `extract` (extractors). `router` combines them and adds `middleware`.

mod actions;
mod api;
mod assets;
mod connections;
mod error;
mod extract;
mod form_error;
mod health_check;
mod limits;
mod metrics;
mod middleware;
mod moderation;
mod pages;
mod queries;
mod request;
mod router;
mod state;

use std::sync::Arc;

use hamcod_services::Services;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use self::assets::has_islands;
pub use self::router::build_router;

/// Serves until `shutdown` is cancelled, then waits for in-flight requests.
pub async fn serve(services: Arc<Services>, listener: TcpListener, shutdown: CancellationToken) {
    let base_path = services.directory.settings().base_path().into();
    connections::accept_connections(listener, build_router(services), base_path, shutdown).await;
}
