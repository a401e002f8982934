//! Extractors that reject a caller without the role. Commands also check permissions themselves.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use hamcod_directory::Error;

use super::request_context::RequestContext;
use crate::error::HttpError;
use crate::request::is_api_request;

/// A moderator of any branch, or an admin.
pub struct Moderator(pub RequestContext);

/// A moderator of the whole tree, or an admin.
pub struct Editor(pub RequestContext);

pub struct Admin(pub RequestContext);

impl<S: Sync> FromRequestParts<S> for Moderator {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let context = RequestContext::from_request_parts(parts, state)
            .await
            .map_err(IntoResponse::into_response)?;
        if context.actor.branch().is_none() {
            return Err(deny_access(&context, parts, Error::permission_denied(&context.actor)));
        }
        Ok(Self(context))
    }
}

impl<S: Sync> FromRequestParts<S> for Editor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let Moderator(context) = Moderator::from_request_parts(parts, state).await?;
        if !context.actor.is_editor() {
            return Err(HttpError(Error::editor_required()).into_response());
        }
        Ok(Self(context))
    }
}

impl<S: Sync> FromRequestParts<S> for Admin {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let Moderator(context) = Moderator::from_request_parts(parts, state).await?;
        if !context.actor.is_admin() {
            return Err(HttpError(Error::permission_denied(&context.actor)).into_response());
        }
        Ok(Self(context))
    }
}

/// Redirects a browser that is not signed in to the sign-in page, and otherwise returns `error`.
pub fn deny_access(context: &RequestContext, parts: &Parts, error: Error) -> Response {
    if matches!(error, Error::Unauthenticated(_))
        && parts.method.is_safe()
        && !is_api_request(&parts.uri, &parts.extensions)
    {
        Redirect::to(&context.links().build_url("/sign-in")).into_response()
    } else {
        HttpError(error).into_response()
    }
}
