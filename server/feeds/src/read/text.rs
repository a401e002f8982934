//! Converts a feed's text fields to plain text. They may contain HTML regardless of their declared
//! type.

use hamcod_core::normalize_whitespace;
use hamcod_formats::read_html_fragment;
use html_escape::decode_html_entities;

use crate::pattern;

const MAX_MARKUP_BYTES: usize = 512 << 10;
const MAX_TEXT_BYTES: usize = 64 << 10;

/// Returns one paragraph per line.
pub(super) fn to_plain_text(source: &str, media_type: &str) -> String {
    let source = &source[..source.floor_char_boundary(MAX_MARKUP_BYTES)];
    // `Vec<T>` in a title is not a tag, so an angle bracket alone does not indicate undeclared
    // HTML.
    let markup = pattern!(r"(?i)</[a-z][a-z0-9]*>|<(?:br|p)\s*/?>|<(?:img|a)\s[^<>]*=");
    let mut text = if media_type.contains("html") || markup.is_match(source) {
        read_html_fragment(source)
    } else {
        let decoded = decode_html_entities(source);
        let lines = decoded.lines().map(normalize_whitespace).filter(|line| !line.is_empty());
        lines.collect::<Vec<_>>().join("\n")
    };
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text
}
