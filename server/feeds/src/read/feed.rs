//! Parses RSS, Atom and JSON Feed into plain-text items.

use std::cmp::Reverse;
use std::collections::HashSet;

use feed_rs::model::{Entry, FeedType, Link, Text};
use hamcod_core::{PageUrl, Time, truncate_text};
use hamcod_formats::parse_date;
use url::Url;

use super::source::{Source, SourceKind};
use super::text::to_plain_text;
use super::xml::SanitizedFeed;
use super::{MAX_TITLE_CHARS, json, xml};
use crate::limits::MAX_ITEMS;
use crate::{Error, Item};

const MAX_SUMMARY_CHARS: usize = 500;
const MAX_ID_CHARS: usize = 2000;
const MAX_ERROR_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Feed {
    /// The host name if the feed has no title.
    pub title: String,
    pub items: Vec<Item>,
}

/// `feed_url` is the URL of `bytes` after redirects.
pub fn read_feed(bytes: &[u8], feed_url: &Url, content_type: Option<&str>) -> Result<Feed, Error> {
    let content_type = content_type.unwrap_or_default().to_ascii_lowercase();
    let source = Source::decode(bytes)?;
    let sanitized = match source.detect_kind() {
        SourceKind::XmlFeed(root_offset) => xml::sanitize_xml(&source.text, root_offset)?,
        SourceKind::Json => {
            SanitizedFeed { text: json::sanitize_json(&source.text)?, ..SanitizedFeed::default() }
        }
        SourceKind::Opml => return Err(Error::ListOfFeeds),
        SourceKind::Other if !content_type.contains("html") => return Err(Error::NotAFeed),
        SourceKind::Other | SourceKind::WebPage => return Err(Error::WebPage),
    };
    // A generated id would be indistinguishable from one that the feed supplied.
    let parser = feed_rs::parser::Builder::new()
        .timestamp_parser(parse_date)
        .id_generator(|_, _, _| String::new());
    let mut parsed = (parser.base_uri(Some(feed_url)).build().parse(sanitized.text.as_bytes()))
        .map_err(|error| Error::Invalid(truncate_text(&error.to_string(), MAX_ERROR_CHARS)))?;

    if parsed.entries.len() > MAX_ITEMS {
        parsed.entries.sort_by_key(|entry| Reverse(get_entry_date(entry)));
        parsed.entries.truncate(MAX_ITEMS);
    }
    let has_typed_titles = parsed.feed_type == FeedType::Atom;
    let converter =
        ItemConverter { feed_url, has_typed_titles, non_link_ids: sanitized.non_link_ids };
    let host = || feed_url.host_str().unwrap_or_default().to_owned();
    Ok(Feed {
        title: converter.convert_title(parsed.title.as_ref()).unwrap_or_else(host),
        items: parsed.entries.iter().filter_map(|entry| converter.convert_entry(entry)).collect(),
    })
}

struct ItemConverter<'a> {
    feed_url: &'a Url,
    /// Atom declares whether a title is text or HTML. In the other formats it may be either.
    has_typed_titles: bool,
    non_link_ids: HashSet<String>,
}

impl ItemConverter<'_> {
    /// Returns `None` for an entry with neither link nor text.
    fn convert_entry(&self, entry: &Entry) -> Option<Item> {
        let media_descriptions = entry.media.iter().filter_map(|media| media.description.as_ref());
        let summary = entry
            .summary
            .iter()
            .chain(media_descriptions)
            .map(extract_text)
            .find(|s| !s.is_empty());
        let content = entry.content.as_ref().and_then(|content| {
            let text = to_plain_text(content.body.as_ref()?, content.content_type.as_str());
            Some(text).filter(|text| !text.is_empty())
        });
        let text = content.or_else(|| summary.clone()).unwrap_or_default();
        let mut item = Item {
            id: truncate_text(&entry.id, MAX_ID_CHARS),
            url: self.find_item_url(entry),
            title: self.convert_title(entry.title.as_ref()).unwrap_or_default(),
            summary: truncate_text(summary.as_ref().unwrap_or(&text), MAX_SUMMARY_CHARS),
            text,
            published: get_entry_date(entry),
            ..Item::default()
        };
        if item.title.is_empty() {
            item.title = if item.summary.is_empty() {
                item.to_document().display_title()
            } else {
                truncate_text(&item.summary, MAX_TITLE_CHARS / 3)
            };
        }
        (!item.title.is_empty()).then_some(item)
    }

    fn convert_title(&self, title: Option<&Text>) -> Option<String> {
        let title = title?;
        let is_literal = self.has_typed_titles && title.content_type.as_str() == "text/plain";
        let text = if is_literal { &title.content } else { &extract_text(title) };
        Some(truncate_text(text, MAX_TITLE_CHARS)).filter(|title| !title.is_empty())
    }

    fn find_item_url(&self, entry: &Entry) -> Option<PageUrl> {
        let mut enclosures = entry.media.iter().flat_map(|media| &media.content);
        self.find_link(&entry.links, "alternate")
            .or_else(|| {
                to_http_url(
                    Url::parse(&entry.id)
                        .ok()
                        .filter(|_| !self.non_link_ids.contains(&entry.id))?,
                )
            })
            .or_else(|| self.find_link(&entry.links, "enclosure"))
            .or_else(|| enclosures.find_map(|enclosure| to_http_url(enclosure.url.clone()?)))
    }

    /// Returns the first usable link with `relation`, preferring HTML to other media types.
    fn find_link(&self, links: &[Link], relation: &str) -> Option<PageUrl> {
        let is_related = |link: &&Link| link.rel.as_deref().unwrap_or("alternate") == relation;
        (links.iter().filter(is_related))
            .filter_map(|link| {
                let url = self.feed_url.join(&link.href).ok().filter(|url| url != self.feed_url)?;
                let is_page = link.media_type.as_ref().is_none_or(|kind| kind.contains("html"));
                Some((is_page, to_http_url(url)?))
            })
            .min_by_key(|(is_page, _)| !is_page)
            .map(|(_, url)| url)
    }
}

fn extract_text(text: &Text) -> String {
    to_plain_text(&text.content, text.content_type.as_str())
}

fn to_http_url(url: Url) -> Option<PageUrl> {
    url.as_str().parse().ok().filter(|_| super::is_http_url(&url))
}

/// Feed generators write 1970, or the year 1, for a missing date.
fn get_entry_date(entry: &Entry) -> Option<Time> {
    entry.published.into_iter().chain(entry.updated).find(|time| time.timestamp() > 0)
}
