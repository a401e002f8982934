//! The stylesheet, the icon and the islands, all embedded in the binary.

use std::borrow::Cow;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

// Defines `Islands`, Trunk's output. It is empty in a build without Trunk; pages then use plain
// forms.
include!(concat!(env!("OUT_DIR"), "/islands.rs"));

pub fn has_islands() -> bool {
    Islands::get("islands.js").is_some()
}

/// The prefix contains a hash of all assets, so browsers can cache them indefinitely.
pub fn build_url_prefix() -> String {
    let mut hash = Sha256::new_with_prefix(hamcod_app::STYLESHEET).chain_update(hamcod_app::ICON);
    for file in Islands::iter().filter_map(|name| Islands::get(&name)) {
        hash.update(file.metadata.sha256_hash());
    }
    format!("/pkg/{}", hex::encode(&hash.finalize()[..6]))
}

pub async fn serve_asset(Path((_version, name)): Path<(String, String)>) -> Response {
    let island_file = Islands::get(&name);
    let (content_type, bytes): (&str, Cow<'static, [u8]>) = match (name.as_str(), &island_file) {
        ("site.css", _) => ("text/css; charset=utf-8", hamcod_app::STYLESHEET.as_bytes().into()),
        ("icon.svg", _) => ("image/svg+xml", hamcod_app::ICON.as_bytes().into()),
        (_, Some(file)) => (file.metadata.mimetype(), file.data.clone()),
        (_, None) => return StatusCode::NOT_FOUND.into_response(),
    };
    ([(CONTENT_TYPE, content_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")], bytes)
        .into_response()
}
