//! An error in a moderation form, with what `middleware::form_redisplay` needs to show it beside
//! its field.

use axum::Extension;
use axum::response::{IntoResponse, Response};
use hamcod_directory::Error;

use crate::error::HttpError;

pub struct FormError {
    pub error: Error,
    pub details: FormErrorDetails,
}

pub type FormResult<T> = Result<T, FormError>;

/// A response extension.
#[derive(Clone, Default)]
pub struct FormErrorDetails {
    /// The name of the field that caused the error.
    pub field: Option<String>,
    /// The name and label of a checkbox with which the user can submit the value regardless.
    pub override_checkbox: Option<(&'static str, &'static str)>,
    /// The fields of a multipart form, whose body the middleware does not buffer.
    pub multipart_fields: Option<Vec<(String, String)>>,
}

impl<E: Into<Error>> From<E> for FormError {
    fn from(error: E) -> Self {
        Self { error: error.into(), details: FormErrorDetails::default() }
    }
}

impl From<HttpError> for FormError {
    fn from(HttpError(error): HttpError) -> Self {
        error.into()
    }
}

impl IntoResponse for FormError {
    fn into_response(self) -> Response {
        (Extension(self.details), HttpError(self.error)).into_response()
    }
}

pub trait FieldResultExt<T> {
    /// Attributes an error to the field `name`, unless it has a field already.
    fn in_field(self, name: &str) -> FormResult<T>;
}

impl<T, E: Into<FormError>> FieldResultExt<T> for Result<T, E> {
    fn in_field(self, name: &str) -> FormResult<T> {
        self.map_err(|error| {
            let mut error = error.into();
            error.details.field.get_or_insert_with(|| name.to_owned());
            error
        })
    }
}
