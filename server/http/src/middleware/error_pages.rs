//! Renders every error as an HTML page, or as `{"error": …}` for the API.
//!
//! Both `HttpError` and axum's rejections produce a status and plain text, which this layer wraps.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hamcod_app::moderation::Tab;
use hamcod_app::pages::{NoticeKind, NoticePage};

use crate::error::{ErrorResponse, ReturnPath, to_sentence};
use crate::extract::request_context::RequestContext;
use crate::limits::MAX_BODY_BYTES;
use crate::request::{get_header, is_api_request};

pub async fn render_errors(context: RequestContext, request: Request, next: Next) -> Response {
    let is_api = is_api_request(request.uri(), request.extensions());
    // A form that failed to parse has set no `ReturnPath`, so fall back to its tab.
    let tab = Tab::find_by_path(request.uri().path()).filter(|_| !request.method().is_safe());
    let mut response = next.run(request).await;
    if let Some(tab) = tab {
        response.extensions_mut().get_or_insert(ReturnPath(tab.get_path().into()));
    }
    render_error(&context, is_api, response).await
}

pub async fn render_error(context: &RequestContext, is_api: bool, response: Response) -> Response {
    let status = response.status();
    let is_plain_text = get_header(response.headers(), CONTENT_TYPE)
        .is_none_or(|content_type| content_type.starts_with("text/plain"));
    if !(is_plain_text && (status.is_client_error() || status.is_server_error())) {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    parts.headers.remove(CONTENT_TYPE);
    parts.headers.remove(CONTENT_LENGTH);
    let body = axum::body::to_bytes(body, 64 << 10).await.unwrap_or_default();
    let message = match String::from_utf8_lossy(&body) {
        _ if status == StatusCode::PAYLOAD_TOO_LARGE => {
            format!("a request is at most {} MiB", MAX_BODY_BYTES >> 20)
        }
        text if text.is_empty() => status.canonical_reason().unwrap_or("refused").to_lowercase(),
        text => reword_query_rejection(&text).unwrap_or_else(|| text.into_owned()),
    };
    if is_api {
        return (parts, Json(ErrorResponse { error: message.into() })).into_response();
    }
    let notice = build_notice(context, status, &message, parts.extensions.remove());
    (parts, context.render(notice)).into_response()
}

/// Rewords axum's query string rejection for a user who mistyped a URL.
fn reword_query_rejection(rejection: &str) -> Option<String> {
    let detail = rejection.strip_prefix("Failed to deserialize query string: ")?;
    Some(match detail.split_once(": ") {
        Some((name, error)) if error.contains("digit") || error.contains("integer") => {
            format!("“{name}” in the address must be a whole number")
        }
        _ => format!("the address makes no sense: {detail}"),
    })
}

fn build_notice(
    context: &RequestContext,
    status: StatusCode,
    message: &str,
    return_path: Option<ReturnPath>,
) -> NoticePage {
    let heading = match status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::GONE => "This link no longer works",
        StatusCode::CONFLICT => "Could not make this change",
        StatusCode::UNAUTHORIZED => "Please sign in",
        StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::TOO_MANY_REQUESTS => "Too many at once",
        status if status.is_server_error() => "Something went wrong",
        _ => "That did not work",
    };
    let (label, path) = match status {
        StatusCode::UNAUTHORIZED => ("Sign in", "/sign-in"),
        _ if let Some(ReturnPath(path)) = &return_path => ("Go back", path.as_str()),
        _ => ("Go to the directory", "/"),
    };
    let next_link = (label.to_owned(), context.links().build_url(path));
    NoticePage {
        kind: NoticeKind::Error,
        heading: heading.into(),
        message: to_sentence(message),
        next_link,
    }
}
