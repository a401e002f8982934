//! Writes Atom feeds, Markdown digests and OPML subscription lists.

mod atom;
mod digest;
mod opml;

use hamcod_core::{CategoryPath, PageUrl, Time, normalize_whitespace};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::Url;

pub use atom::{Channel, write_atom};
pub use digest::write_digest;
pub use opml::write_opml;

/// Characters that browsers leave unescaped in a URL but that are invalid in a URI.
const URI_ESCAPE_SET: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// A listing or a published feed item. Its text fields are plain text.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The entry's permanent URL in the directory: its Atom id, and its link if `url` is `None`.
    pub permalink: Url,
    pub url: Option<PageUrl>,
    pub title: String,
    pub summary: String,
    /// The root if the entry has no category.
    pub category: CategoryPath,
    pub published: Time,
}

impl Entry {
    fn get_link(&self) -> String {
        let url = self.url.as_ref().and_then(|url| Url::parse(url.as_str()).ok());
        encode_uri(url.as_ref().unwrap_or(&self.permalink))
    }

    /// The title, or the link if the title is empty.
    fn get_label(&self) -> String {
        Some(normalize_whitespace(&self.title))
            .filter(|title| !title.is_empty())
            .unwrap_or_else(|| self.get_link())
    }
}

fn encode_uri(url: &Url) -> String {
    utf8_percent_encode(url.as_str(), URI_ESCAPE_SET).to_string()
}

/// Escapes `text` as one line of an element or attribute, without the characters that XML forbids.
fn escape_xml(text: &str) -> String {
    quick_xml::escape::escape(normalize_whitespace(&text.replace(['\u{fffe}', '\u{ffff}'], " ")))
        .into_owned()
}
