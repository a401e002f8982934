//! Bounds the memory used by the request bodies of anonymous clients.

use std::sync::Arc;

use axum::body::{HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;

use crate::extract::request_context::RequestContext;
use crate::limits::{MAX_BODY_BYTES, is_upload};

const SMALL_BODY_BYTES: usize = 64 << 10;

/// Concurrency limits for large bodies. A parsed body takes many times its size.
pub struct BodyPermits {
    receiving: Semaphore,
    parsing: Semaphore,
}

impl Default for BodyPermits {
    fn default() -> Self {
        Self { receiving: Semaphore::new(32), parsing: Semaphore::new(2) }
    }
}

pub async fn limit_bodies(
    State(permits): State<Arc<BodyPermits>>,
    context: RequestContext,
    request: Request,
    next: Next,
) -> Response {
    let size = request.body().size_hint();
    if size.lower() > MAX_BODY_BYTES as u64 && !is_upload(&request) {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    }
    // An anonymous upload is rejected before its body is read.
    let is_small = size.upper().is_some_and(|upper_bound| upper_bound <= SMALL_BODY_BYTES as u64);
    if is_small || is_upload(&request) || context.actor.role().is_some() {
        return next.run(request).await;
    }
    let _receiving = permits.receiving.acquire().await;
    let (parts, body) = request.into_parts();
    let Ok(body) = to_bytes(body, MAX_BODY_BYTES).await else {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    };
    let _parsing =
        if body.len() > SMALL_BODY_BYTES { Some(permits.parsing.acquire().await) } else { None };
    next.run(Request::from_parts(parts, body.into())).await
}
