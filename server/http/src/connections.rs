//! The accept loop, with the connection limits and timeouts that `axum::serve` lacks.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

/// Further connections wait in the listen backlog. This leaves the store some of the usual 1,024
/// file descriptors.
const MAX_CONNECTIONS: u32 = 800;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// Timeout for receiving a request head, and therefore for an idle connection.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);
/// Timeout for a blocked write of a response.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

/// Serves until `shutdown` is cancelled, then waits for in-flight requests.
pub async fn accept_connections(
    mut listener: TcpListener,
    router: Router,
    base_path: Arc<str>,
    shutdown: CancellationToken,
) {
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    while let Some((Ok(permit), (stream, peer))) = shutdown
        .run_until_cancelled(async {
            (permits.clone().acquire_owned().await, Listener::accept(&mut listener).await)
        })
        .await
    {
        let router = router.clone();
        let base_path = base_path.clone();
        let shutdown = shutdown.clone();
        tokio::spawn(async move {
            serve_connection(stream, peer, router, &base_path, shutdown).await;
            drop(permit);
        });
    }
    drop(listener);
    drop(permits.acquire_many(MAX_CONNECTIONS).await);
}

async fn serve_connection(
    stream: TcpStream,
    peer: SocketAddr,
    router: Router,
    base_path: &str,
    shutdown: CancellationToken,
) {
    // A compressed response is written in chunks; Nagle's algorithm would delay the last one.
    let _ = stream.set_nodelay(true);
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        router.clone().oneshot(strip_base_path(base_path, request))
    });
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(WRITE_TIMEOUT));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(Box::pin(stream)), service));
    if shutdown.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// Removes `base_path` from the URI if present, so a reverse proxy may either strip or keep it.
fn strip_base_path<B>(
    base_path: &str,
    mut request: axum::http::Request<B>,
) -> axum::http::Request<B> {
    let rest =
        request.uri().path_and_query().and_then(|target| target.as_str().strip_prefix(base_path));
    let rest = rest
        .filter(|rest| !base_path.is_empty() && (rest.is_empty() || rest.starts_with(['/', '?'])));
    if let Some(Ok(uri)) = rest.map(|rest| format!("/{}", rest.trim_start_matches('/')).parse()) {
        *request.uri_mut() = uri;
    }
    request
}
