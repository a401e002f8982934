//! A parsed page: its content, links and robots directives.

mod links;

use hamcod_core::{Document, PageUrl, truncate_text};
use hamcod_formats::{HtmlPage, decode_text};

pub use self::links::Link;
use self::links::LinkExtractor;
use crate::urls::{parse_http_url, strip_fragment};
use crate::{FetchError, FetchResponse, Interstitial, ROBOT_NAME};

/// Directives that take a value, so that the text before their colon is not a robot name.
const VALUED_DIRECTIVES: [&str; 4] =
    ["max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"];
/// A page with more text is content, even if it refreshes to another.
const MAX_FORWARDING_TEXT_BYTES: usize = 1000;
const SNIFFED_CHARS: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct WebPage {
    /// After any redirects. The document has it too.
    pub url: PageUrl,
    /// An interstitial has no document, so that its text cannot be stored by mistake.
    pub content: Result<Document, Interstitial>,
    pub canonical: Option<PageUrl>,
    /// The target of its `<meta>` refresh, if the page only forwards to that.
    pub refresh: Option<PageUrl>,
    /// From robots meta tags and `X-Robots-Tag`.
    pub noindex: bool,
    pub nofollow: bool,
    pub links: Vec<Link>,
    pub feeds: Vec<Link>,
}

impl WebPage {
    /// Parses the body regardless of the status. This is CPU-bound, so do not call it on an async
    /// worker thread.
    pub fn from_response(fetched: &FetchResponse) -> Result<Self, FetchError> {
        let source = decode_text(&fetched.body);
        let is_binary = source.chars().take(SNIFFED_CHARS).filter(|&c| c == '\0').count() > 1;
        let html = match fetched.content_type.as_deref() {
            Some(kind) if !fetched.may_be_page() => {
                return Err(FetchError::NotAPage(truncate_text(kind, 80)));
            }
            _ if is_binary => return Err(FetchError::NotAPage("binary data".into())),
            Some("text/plain") => HtmlPage::parse(&format!("<plaintext>{source}")),
            _ => HtmlPage::parse(&source),
        };
        let url = fetched.url.clone();
        let document = Document { url: Some(url.clone()), ..html.to_document() };
        let tags = fetched.robots_tags.iter().map(String::as_str);
        let tags = tags.chain(html.find_meta_contents(&["robots", ROBOT_NAME]));
        let directives: Vec<String> = tags.flat_map(parse_robots_directives).collect();
        let has_directive = |name: &str| {
            directives.iter().any(|directive| directive == name || directive == "none")
        };
        let links = LinkExtractor::new(&html, parse_http_url(&url)?);
        Ok(Self {
            refresh: links.find_refresh().filter(|target| {
                document.text.len() <= MAX_FORWARDING_TEXT_BYTES
                    && target.as_str() != strip_fragment(url.clone()).as_str()
            }),
            content: Interstitial::detect(&document, &source).map_or(Ok(document), Err),
            canonical: links.find_canonical(),
            noindex: has_directive("noindex"),
            nofollow: has_directive("nofollow"),
            links: links.extract_links(),
            feeds: links.extract_feeds(),
            url,
        })
    }
}

/// Returns the directives in `tag` that apply to this crawler. In `noarchive, otherbot: noindex,
/// nofollow`, everything after the name applies only to that robot.
fn parse_robots_directives(tag: &str) -> Vec<String> {
    let mut applies = true;
    let mut directives = Vec::new();
    for mut part in tag.to_ascii_lowercase().split(',') {
        if let Some((name, rest)) = part.trim().split_once(':')
            && !VALUED_DIRECTIVES.contains(&name)
            && !name.contains(' ')
        {
            applies = name == ROBOT_NAME;
            part = rest;
        }
        // `max-image-preview: none` is not the directive `none`.
        let part = part.split(':').next().unwrap_or_default();
        if applies {
            directives.extend(part.split_whitespace().map(str::to_owned));
        }
    }
    directives
}
