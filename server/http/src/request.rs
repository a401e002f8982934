//! Reads properties of a request that several modules need.

use axum::extract::OriginalUri;
use axum::http::header::{AUTHORIZATION, AsHeaderName};
use axum::http::{Extensions, HeaderMap, Uri};

pub fn get_header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// The scheme's name is case-insensitive (RFC 9110, section 11.1).
pub fn get_bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = get_header(headers, AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub fn is_api_request(uri: &Uri, extensions: &Extensions) -> bool {
    let uri = extensions.get::<OriginalUri>().map_or(uri, |original| &original.0);
    uri.path().starts_with("/api/")
}
