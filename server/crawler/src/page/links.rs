//! Extracts the links of a page.

use hamcod_core::{PageUrl, truncate_text};
use hamcod_formats::HtmlPage;
use scraper::{ElementRef, Node};
use url::Url;

use crate::urls::{resolve_link, resolve_page_url};

const MAX_LINKS: usize = 10_000;
const MAX_TEXT_CHARS: usize = 200;
/// An unclosed anchor contains the rest of the page.
const MAX_TEXT_NODES: usize = 32;
/// A longer delay is a reload or a session's timeout, and not a move.
const MAX_REFRESH_SECONDS: f32 = 30.0;
/// WordPress also announces its API as `application/json`.
const FEED_TYPES: [&str; 5] = [
    "application/rss+xml",
    "application/atom+xml",
    "application/rdf+xml",
    "application/feed+json",
    "application/json",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// Absolute, and without a fragment.
    pub url: PageUrl,
    /// The anchor's text, or else its title.
    pub text: String,
    /// Its `rel` is `nofollow`, `ugc` or `sponsored`.
    pub nofollow: bool,
}

pub(super) struct LinkExtractor<'a> {
    html: &'a HtmlPage,
    base: Url,
}

impl<'a> LinkExtractor<'a> {
    pub fn new(html: &'a HtmlPage, url: Url) -> Self {
        let declared = html.find_elements(&["base"]).find_map(|base| base.attr("href"));
        Self { html, base: declared.and_then(|base| resolve_link(&url, base)).unwrap_or(url) }
    }

    /// Anchors, image maps, frames, and the target of a `<meta>` refresh.
    pub fn extract_links(&self) -> Vec<Link> {
        let refresh = self.find_refresh().into_iter().map(|url| Link {
            url,
            text: String::new(),
            nofollow: false,
        });
        let anchors = self.html.find_elements(&["a", "area", "x-frame"]);
        refresh
            .chain(anchors.filter_map(|anchor| self.parse_link(anchor)))
            .take(MAX_LINKS)
            .collect()
    }

    /// Ignores a refresh in `<noscript>`, which browsers do not follow.
    pub fn find_refresh(&self) -> Option<PageUrl> {
        let is_refresh = |tag: &ElementRef| {
            let mut ancestors = tag.ancestors().filter_map(ElementRef::wrap);
            tag.attr("http-equiv").is_some_and(|name| name.trim().eq_ignore_ascii_case("refresh"))
                && ancestors.all(|ancestor| ancestor.value().name() != "noscript")
        };
        let content = self.html.find_elements(&["meta"]).find(is_refresh)?.attr("content")?;
        let (delay, target) = content.trim().split_once([';', ',', ' '])?;
        let target = match target.split_once('=') {
            Some((name, url)) if name.trim_matches([' ', ';']).eq_ignore_ascii_case("url") => url,
            _ => target,
        };
        let target =
            Some(target.trim_matches([' ', '\'', '"'])).filter(|target| !target.is_empty())?;
        resolve_page_url(&self.base, target)
            .filter(|_| delay.parse().is_ok_and(|delay: f32| delay <= MAX_REFRESH_SECONDS))
    }

    pub fn find_canonical(&self) -> Option<PageUrl> {
        let tag = self.html.find_elements(&["link"]).find(|&tag| has_rel(tag, &["canonical"]))?;
        Some(self.parse_link(tag)?.url)
    }

    /// Those of a generic JSON type are last.
    pub fn extract_feeds(&self) -> Vec<Link> {
        let is_feed = |tag: &ElementRef| {
            let kind = tag.attr("type").unwrap_or_default().trim().to_ascii_lowercase();
            has_rel(*tag, &["alternate", "feed"]) && FEED_TYPES.contains(&kind.as_str())
        };
        let tags = self.html.find_elements(&["link", "a"]).filter(is_feed);
        let mut tags: Vec<_> = tags.take(MAX_LINKS).collect();
        tags.sort_by_key(|tag| tag.attr("type") == Some("application/json"));
        tags.into_iter().filter_map(|tag| self.parse_link(tag)).collect()
    }

    fn parse_link(&self, tag: ElementRef) -> Option<Link> {
        let url = resolve_page_url(&self.base, tag.attr("href").or_else(|| tag.attr("src"))?)?;
        let mut text = String::new();
        // A frame has no end tag, so what follows it is parsed as inside it.
        let node_limit = if tag.value().name() == "x-frame" { 0 } else { MAX_TEXT_NODES };
        for node in tag.descendants().take(node_limit) {
            let node_text = match node.value() {
                Node::Text(node_text) => &**node_text,
                Node::Element(element) => element.attr("alt").unwrap_or_default(),
                _ => "",
            };
            text.push_str(&node_text[..node_text.floor_char_boundary(MAX_TEXT_CHARS * 4)]);
        }
        let text = if text.trim().is_empty() { tag.attr("title").unwrap_or("") } else { &text };
        let nofollow = has_rel(tag, &["nofollow", "ugc", "sponsored"]);
        Some(Link { url, text: truncate_text(text, MAX_TEXT_CHARS), nofollow })
    }
}

fn has_rel(tag: ElementRef, expected: &[&str]) -> bool {
    let mut rel = tag.attr("rel").unwrap_or_default().split([' ', '\t', '\n', ',']);
    rel.any(|value| expected.iter().any(|name| value.eq_ignore_ascii_case(name)))
}
