//! Deduplicates form submissions.
//!
//! A double click submits a form twice, and the browser shows only the second response, which would
//! be a conflict error. So the second request gets the response to the first.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, AUTHORIZATION, COOKIE, USER_AGENT};
use axum::http::response::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use hamcod_app::routes;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::extract::request_context::RequestContext;
use crate::limits::{MAX_BODY_BYTES, is_upload};
use crate::request::{get_header, is_api_request};

const DOUBLE_CLICK_WINDOW: Duration = Duration::from_secs(2);

type SharedResponse = Shared<BoxFuture<'static, Option<(Parts, Bytes)>>>;
/// The client's IP address and its `Authorization`, `Cookie` and `User-Agent` headers.
type ClientKey = (IpAddr, [Option<String>; 3]);

/// The last form submission of each client.
#[derive(Default)]
pub struct RecentSubmissions(Mutex<HashMap<ClientKey, Submission>>);

struct Submission {
    digest: [u8; 32],
    received_at: Instant,
    response: SharedResponse,
}

pub async fn deduplicate_submissions(
    State(recent): State<Arc<RecentSubmissions>>,
    context: RequestContext,
    request: Request,
    next: Next,
) -> Response {
    let is_from_browser = get_header(request.headers(), ACCEPT)
        .is_some_and(|media_types| media_types.contains("text/html"));
    // Uploads and downloads are too large to buffer.
    let has_file = is_upload(&request) || request.uri().path() == routes::EXPORT;
    if request.method() != Method::POST
        || !is_from_browser
        || is_api_request(request.uri(), request.extensions())
        || has_file
    {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let Ok(body) = to_bytes(body, MAX_BODY_BYTES).await else {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    };
    let client_key = (
        context.client,
        [AUTHORIZATION, COOKIE, USER_AGENT]
            .map(|name| get_header(&parts.headers, name).map(str::to_owned)),
    );
    let digest = Sha256::new_with_prefix(parts.uri.to_string())
        .chain_update([0])
        .chain_update(&body)
        .finalize()
        .into();
    let response = {
        let mut recent = recent.0.lock();
        recent.retain(|_, submission| submission.received_at.elapsed() < DOUBLE_CLICK_WINDOW);
        let duplicate = recent.remove(&client_key).filter(|submission| submission.digest == digest);
        let start_submission = || Submission {
            digest,
            received_at: Instant::now(),
            response: spawn_handler(next, Request::from_parts(parts, body.into())),
        };
        recent
            .entry(client_key)
            .or_insert(duplicate.unwrap_or_else(start_submission))
            .response
            .clone()
    };
    match response.await {
        Some((parts, body)) => Response::from_parts(parts, Body::from(body)),
        None => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Runs the handler in its own task, since the browser aborts the first request.
fn spawn_handler(next: Next, request: Request) -> SharedResponse {
    let task = tokio::spawn(async move {
        let (parts, body) = next.run(request).await.into_parts();
        Some((parts, to_bytes(body, usize::MAX).await.ok()?))
    });
    task.map(|result| result.ok().flatten()).boxed().shared()
}
