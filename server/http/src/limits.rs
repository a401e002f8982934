//! Request size limits, and the routes that are exempt from them.

use axum::extract::Request;
use hamcod_app::routes;

/// Large enough for a page with the maximum text length.
pub const MAX_BODY_BYTES: usize = 5 << 20;

/// Whether `request` uploads a file, which may be large and slow.
pub fn is_upload(request: &Request) -> bool {
    matches!(request.uri().path(), routes::UPLOAD | "/api/v1/imports")
}

/// The number of subcategories that the category picker lists.
pub const MAX_BROWSED_CATEGORIES: usize = 1000;
