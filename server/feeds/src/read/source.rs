//! Decodes a file and detects its kind.

use std::borrow::Cow;

use hamcod_formats::decode_text;

use crate::limits::MAX_BYTES;
use crate::{Error, pattern};

pub(super) struct Source<'a> {
    pub text: Cow<'a, str>,
}

pub(super) enum SourceKind {
    /// With the offset of its root element.
    XmlFeed(usize),
    Json,
    Opml,
    WebPage,
    Other,
}

impl<'a> Source<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.len() > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        let text = decode_text(bytes);
        if text.trim().is_empty() {
            return Err(Error::Empty);
        }
        Ok(Self { text })
    }

    /// Uses the first recognised tag, because a server may print warnings before its feed.
    pub fn detect_kind(&self) -> SourceKind {
        if self.text.trim_start().starts_with('{') {
            return SourceKind::Json;
        }
        let root_tag_pattern = pattern!(
            r"(?isx) <!--.*?(?:-->|\z)
            | (?<feed> <(?:\w+:)?(?:rss|feed|entry|rdf) [\s>] )
            | (?<opml> <opml [\s>] )
            | (?<page> <(?:!doctype\s+html|html|head|body) [\s>] )"
        );
        let kind = root_tag_pattern.captures_iter(&self.text).find_map(|tag| {
            (tag.name("feed").map(|root| SourceKind::XmlFeed(root.start())))
                .or(tag.name("opml").map(|_| SourceKind::Opml))
                .or(tag.name("page").map(|_| SourceKind::WebPage))
        });
        kind.unwrap_or(SourceKind::Other)
    }
}

/// Counts LF, CRLF and CR as one line break each.
pub(super) fn count_line_breaks(text: &str) -> usize {
    text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}
