//! Path parameters.

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use hamcod_directory::Error;
use serde::de::DeserializeOwned;

use crate::error::{HttpError, HttpResult};

/// Like axum's `Path`, but a parameter that does not parse gives 404 instead of 400.
pub struct PathParams<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for PathParams<T> {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> HttpResult<Self> {
        let result = Path::from_request_parts(parts, state).await;
        Ok(result.map(|Path(parameters)| Self(parameters)).map_err(|_| Error::not_found())?)
    }
}
