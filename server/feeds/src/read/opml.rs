//! Parses OPML subscription lists.

use std::collections::HashMap;

use hamcod_core::{CategoryPath, PageUrl, truncate_text};
use hamcod_formats::{Attributes, Outline, for_each_outline};
use url::Url;

use super::source::{Source, SourceKind};
use super::{MAX_TITLE_CHARS, is_http_url};
use crate::{Error, SkipReason, pattern};

const MAX_OUTLINES: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Opml {
    pub subscriptions: Vec<Subscription>,
    pub skipped: Vec<SkippedOutline>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscription {
    pub url: Url,
    /// The host name if the outline has no title.
    pub title: String,
    /// Outermost first.
    pub folders: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkippedOutline {
    pub line: usize,
    pub title: String,
    pub reason: SkipReason,
}

pub fn read_opml(bytes: &[u8]) -> Result<Opml, Error> {
    let source = Source::decode(bytes)?;
    match source.detect_kind() {
        SourceKind::Opml => {}
        SourceKind::XmlFeed(_) => return Err(Error::SingleFeed),
        SourceKind::WebPage => return Err(Error::WebPage),
        SourceKind::Json | SourceKind::Other => return Err(Error::NotOpml),
    }

    let mut builder = OpmlBuilder::default();
    let result = for_each_outline(source.text.as_bytes(), |line, outline| {
        match outline {
            Outline::Open(attributes) => builder.add_outline(attributes, line as usize),
            Outline::Close => drop(builder.open_outlines.pop()),
        }
        Ok(())
    });
    match result {
        _ if builder.outline_count > MAX_OUTLINES => {
            Err(Error::TooMany(MAX_OUTLINES, "feeds and folders"))
        }
        Ok(()) => Ok(builder.opml),
        // In-memory text within `MAX_BYTES` can fail only by truncation.
        Err(_) => Err(Error::Truncated),
    }
}

#[derive(Default)]
struct OpmlBuilder {
    opml: Opml,
    /// The name of each open outline; empty unless it is a folder.
    open_outlines: Vec<String>,
    /// The line of each feed, by its key.
    lines_by_key: HashMap<String, usize>,
    outline_count: usize,
}

impl OpmlBuilder {
    fn add_outline(&mut self, outline: Attributes, line: usize) {
        self.outline_count += 1;
        if self.outline_count > MAX_OUTLINES {
            return;
        }
        let title = outline.get(&["text", "title"]);
        let is_folder = !outline.is_self_closing() && outline.get(&["xmlurl", "url"]).is_empty();
        if !is_folder {
            let title = truncate_text(title.trim(), MAX_TITLE_CHARS);
            match self.parse_subscription(outline, &title, line) {
                Ok(subscription) => self.opml.subscriptions.push(subscription),
                Err(reason) => self.opml.skipped.push(SkippedOutline { line, title, reason }),
            }
        }
        let name = if is_folder { title.trim() } else { "" };
        self.open_outlines.push(truncate_text(name, CategoryPath::MAX_NAME_CHARS - 1));
    }

    fn parse_subscription(
        &mut self,
        outline: Attributes,
        title: &str,
        line: usize,
    ) -> Result<Subscription, SkipReason> {
        // The feed of a site is discovered at the first fetch. An `include` names another list.
        let is_list = outline.get(&["type"]).trim().eq_ignore_ascii_case("include");
        let raw_url =
            outline.get(if is_list { &["xmlurl"] } else { &["xmlurl", "url", "htmlurl"] });
        if raw_url.is_empty() {
            return Err(SkipReason::MissingUrl);
        }
        let (page_url, url) = parse_feed_url(raw_url.trim())?;
        if let Some(&first) = self.lines_by_key.get(&page_url.canonical_key()) {
            return Err(SkipReason::Duplicate(first));
        }
        self.lines_by_key.insert(page_url.canonical_key(), line);
        let folders = self.open_outlines.iter().filter(|name| !name.is_empty());
        Ok(Subscription {
            url,
            title: if title.is_empty() { page_url.site_name() } else { title.to_owned() },
            folders: folders.take(CategoryPath::MAX_DEPTH).cloned().collect(),
        })
    }
}

/// Also accepts the subscription schemes of browsers and podcast players: `feed`, `itpc` and
/// `pcast`.
fn parse_feed_url(raw_url: &str) -> Result<(PageUrl, Url), SkipReason> {
    let raw_url = pattern!("(?i)^feed:(http)").replace(raw_url, "$1");
    let page_url: PageUrl =
        pattern!("(?i)^(feed|itpc|pcast)://").replace(&raw_url, "http://").parse()?;
    let url = Url::parse(page_url.as_str()).map_err(|_| SkipReason::MissingUrl)?;
    if is_http_url(&url) {
        Ok((page_url, url))
    } else {
        Err(SkipReason::Scheme(url.scheme().into()))
    }
}
