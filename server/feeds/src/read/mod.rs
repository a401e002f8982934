//! Parses feeds and OPML subscription lists.

mod feed;
mod json;
mod opml;
mod source;
mod text;
mod xml;

pub use feed::{Feed, read_feed};
pub use opml::{Opml, SkippedOutline, Subscription, read_opml};

/// The parser allocates about a kilobyte per item, even an empty one.
const MAX_ELEMENTS: usize = 200_000;
const MAX_TITLE_CHARS: usize = 300;

fn is_http_url(url: &url::Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
