//! Answers a mistake in a moderation form with the form's own page: the submitted values are filled
//! in, and the message stands beside its field.
//!
//! The page is rendered by its usual handler, so a form needs no code of its own for this. If the
//! form is no longer on the page, or has only buttons, the error stays an error page.

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::{Form, Router};
use hamcod_app::moderation::Tab;
use hamcod_app::routes;
use tower::ServiceExt;

use super::form_fill::{FailedSubmission, fill_form};
use crate::error::to_sentence;
use crate::extract::request_context::RequestContext;
use crate::form_error::FormErrorDetails;
use crate::limits::MAX_BODY_BYTES;
use crate::request::get_header;

const FORM_CONTENT_TYPE: &str = "application/x-www-form-urlencoded";

/// `pages` is the moderation router without this layer.
pub async fn redisplay_forms(
    State(pages): State<Router>,
    context: RequestContext,
    request: Request,
    next: Next,
) -> Response {
    if request.method() != Method::POST || context.actor.branch().is_none() {
        return next.run(request).await;
    }
    let action = request.uri().path().to_owned();
    let (request, form_body) = if has_content_type(request.headers(), FORM_CONTENT_TYPE) {
        let (parts, body) = request.into_parts();
        let Ok(body) = to_bytes(body, MAX_BODY_BYTES).await else {
            return StatusCode::PAYLOAD_TOO_LARGE.into_response();
        };
        (Request::from_parts(parts, body.clone().into()), Some(body))
    } else {
        (request, None)
    };
    let response = next.run(request).await;
    let is_mistake = matches!(response.status().as_u16(), 403 | 404 | 409 | 422);
    if !is_mistake || !has_content_type(response.headers(), "text/plain") {
        return response;
    }

    let (parts, message) = response.into_parts();
    let message = to_bytes(message, usize::MAX).await.unwrap_or_default();
    let mut details = parts.extensions.get::<FormErrorDetails>().cloned().unwrap_or_default();
    let fields = match &form_body {
        Some(body) => parse_fields(body.clone()).await,
        None => details.multipart_fields.take(),
    };
    let submission = FailedSubmission {
        action: context.links().build_url(&action),
        fields: fields.unwrap_or_default(),
        message: to_sentence(&String::from_utf8_lossy(&message)),
        details,
    };
    let own_page = submission.get_field("origin").or(submission.get_field("back"));
    // A multipart form names no page, and a page that answered a POST cannot be requested again.
    let tab_page =
        Tab::find_by_path(&action).map(Tab::get_path).filter(|&path| own_page != Some(path));
    for path in [own_page, tab_page].into_iter().flatten() {
        let page = render_page(pages.clone(), &context, path, form_body.clone()).await;
        if let Some(page) = page.and_then(|page| fill_form(&page, &submission)) {
            return (parts.status, Html(page)).into_response();
        }
    }
    Response::from_parts(parts, message.into())
}

fn has_content_type(headers: &HeaderMap, media_type: &str) -> bool {
    get_header(headers, CONTENT_TYPE).is_some_and(|value| value.starts_with(media_type))
}

fn build_form_request(path: &str, body: Bytes) -> Option<Request> {
    Request::post(path).header(CONTENT_TYPE, FORM_CONTENT_TYPE).body(body.into()).ok()
}

async fn parse_fields(body: Bytes) -> Option<Vec<(String, String)>> {
    let Form(fields) = Form::from_request(build_form_request("/", body)?, &()).await.ok()?;
    Some(fields)
}

/// Requests the moderation page at `path` as the caller. `path` comes from the client, so only a
/// preview, which changes nothing, gets a POST with `form_body`.
async fn render_page(
    pages: Router,
    context: &RequestContext,
    path: &str,
    form_body: Option<Bytes>,
) -> Option<String> {
    let mut request = if routes::is_preview_path(path) {
        build_form_request(path, form_body?)?
    } else {
        Request::get(path).body(Body::empty()).ok()?
    };
    request.extensions_mut().insert(context.clone());
    let Ok(response) = pages.oneshot(request).await;
    if response.status() != StatusCode::OK || !has_content_type(response.headers(), "text/html") {
        return None;
    }
    String::from_utf8(to_bytes(response.into_body(), usize::MAX).await.ok()?.into()).ok()
}
