//! Security headers, CSRF protection, request timeouts, and access control for a private site.

use std::time::Duration;

use axum::extract::Request;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hamcod_directory::Error;

use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::deny_access;
use crate::limits::is_upload;
use crate::request::{get_bearer_token, get_header};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(3600);
const SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
                      img-src 'self'; connect-src 'self'; manifest-src 'self'; \
                      base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub async fn set_security_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(SECURITY_POLICY));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // A path may contain a token, so the referrer is only the origin.
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("strict-origin"));
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// CSRF protection. Browsers send `Sec-Fetch-Site` or `Origin`; other clients send neither, and
/// have no ambient cookies.
pub async fn reject_cross_site(
    context: RequestContext,
    request: Request,
    next: Next,
) -> HttpResult<Response> {
    let headers = request.headers();
    let is_own_origin = |origin: &str| {
        let public_origin =
            context.settings().public_url.as_ref().map(|url| url.origin().ascii_serialization());
        public_origin.as_deref() == Some(origin)
            || origin.split_once("://").map(|(_, host)| host) == get_header(headers, HOST)
    };
    let is_cross_site = match get_header(headers, "sec-fetch-site") {
        Some(relation) => !matches!(relation, "same-origin" | "none"),
        None => get_header(headers, ORIGIN).is_some_and(|origin| !is_own_origin(origin)),
    };
    let has_token = get_bearer_token(headers).is_some();
    if is_cross_site && !request.method().is_safe() && !has_token {
        return Err(
            Error::Forbidden("that request came from another site, so it was ignored").into()
        );
    }
    Ok(next.run(request).await)
}

pub async fn enforce_timeout(request: Request, next: Next) -> Response {
    let timeout = if is_upload(&request) { UPLOAD_TIMEOUT } else { REQUEST_TIMEOUT };
    tokio::time::timeout(timeout, next.run(request))
        .await
        .unwrap_or_else(|_| StatusCode::REQUEST_TIMEOUT.into_response())
}

/// On a private site, an anonymous caller can only sign in, sign out or erase their address.
pub async fn require_read_access(
    context: RequestContext,
    request: Request,
    next: Next,
) -> Response {
    let is_account_route =
        matches!(request.uri().path().split('/').nth(1), Some("sign-in" | "sign-out" | "forget"));
    if context.can_read() || is_account_route {
        return next.run(request).await;
    }
    deny_access(
        &context,
        &request.into_parts().0,
        Error::Unauthenticated("this directory is private"),
    )
}
