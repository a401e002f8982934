//! Maps each error to a status and a plain-text body, which `middleware::error_pages` renders as a
//! page or as JSON.

use std::borrow::Cow;

use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use hamcod_directory::Error;
use schemars::JsonSchema;
use serde::Serialize;

pub struct HttpError(pub Error);

pub type HttpResult<T> = Result<T, HttpError>;

impl<E: Into<Error>> From<E> for HttpError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

pub fn get_status(error: &Error) -> StatusCode {
    match error {
        Error::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
        Error::NotFound(_) => StatusCode::NOT_FOUND,
        Error::Conflict(_) | Error::Unchanged => StatusCode::CONFLICT,
        Error::Gone(_) => StatusCode::GONE,
        Error::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
        Error::Forbidden(_) => StatusCode::FORBIDDEN,
        Error::RateLimited { .. } => StatusCode::TOO_MANY_REQUESTS,
        Error::ReadOnly(_) => StatusCode::SERVICE_UNAVAILABLE,
        Error::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let status = get_status(&self.0);
        let message = self.0.to_string();
        match self.0 {
            Error::Internal(error) => {
                tracing::error!("{error:#}");
                (status, "the fault is ours, and its cause is in the server's log").into_response()
            }
            Error::ReadOnly(_) => {
                tracing::error!("{message}");
                (status, "the directory cannot store changes at present; its log says why")
                    .into_response()
            }
            Error::RateLimited { wait, .. } => {
                (status, [(RETRY_AFTER, wait.as_secs() + 1)], message).into_response()
            }
            Error::Unauthenticated(_) => {
                (status, [(WWW_AUTHENTICATE, "Bearer")], message).into_response()
            }
            _ => (status, message).into_response(),
        }
    }
}

/// Response extension on a failed form submission: the path of the page that contained the form.
#[derive(Clone)]
pub struct ReturnPath(pub String);

/// Capitalizes `clause` and appends a period. Error messages are clauses, so that they can also
/// follow a file name.
pub fn to_sentence(clause: &str) -> String {
    let mut characters = clause.chars();
    let capital = characters.next().into_iter().flat_map(char::to_uppercase);
    capital.chain(characters).chain(['.']).collect()
}

/// The body of every error response.
#[derive(Serialize, JsonSchema)]
pub struct ErrorResponse<'a> {
    pub error: Cow<'a, str>,
}
