//! Sets `Cache-Control` and `ETag`, and answers conditional requests.

use std::hash::BuildHasher;

use axum::body::{HttpBody, to_bytes};
use axum::extract::Request;
use axum::http::header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH, VARY};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use foldhash::quality::FixedState;
use hamcod_core::Actor;

use crate::extract::request_context::RequestContext;
use crate::request::get_header;

/// Caches must always revalidate, since a page can become private at any time.
pub async fn set_cache_headers(context: RequestContext, request: Request, next: Next) -> Response {
    let has_token_in_path =
        matches!(request.uri().path().split('/').nth(1), Some("sign-in" | "confirm"));
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD) && !has_token_in_path;
    let if_none_match = get_header(request.headers(), IF_NONE_MATCH).map(str::to_owned);
    let (mut parts, body) = next.run(request).await.into_parts();
    // A download is streamed, so it has no exact size.
    let is_cacheable =
        is_read && parts.status == StatusCode::OK && body.size_hint().exact().is_some();
    let policy = match context.actor {
        _ if !is_cacheable => "no-store",
        Actor::Visitor => "public, no-cache",
        _ => "private, no-cache",
    };
    parts.headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static(policy));
    if !is_cacheable {
        return (parts, body).into_response();
    }
    let bytes = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let etag = format!("\"{:016x}\"", FixedState::default().hash_one(&bytes));
    // The compression layer omits `accept-encoding` from a 304, which has no body.
    parts.headers.append(VARY, HeaderValue::from_static("cookie, authorization, accept-encoding"));
    // A weak ETag, since it also covers the compressed encodings.
    parts.headers.extend(HeaderValue::try_from(format!("W/{etag}")).map(|etag| (ETAG, etag)));
    if if_none_match.is_some_and(|if_none_match| if_none_match.contains(&etag)) {
        parts.status = StatusCode::NOT_MODIFIED;
        return parts.into_response();
    }
    Response::from_parts(parts, bytes.into())
}
