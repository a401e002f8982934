//! Sitemaps and their indexes, gzipped or not: in their own XML, as RSS or Atom, or as plain lists.

use hamcod_core::PageUrl;
use html_escape::decode_html_entities;
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::compression::{GZIP_SIGNATURE, decompress_body};
use crate::urls::{parse_http_url, resolve_page_url};
use crate::{FetchError, FetchResponse};

/// A large site has thousands of sitemaps, which would exhaust the request limit before the first
/// page.
pub(super) const MAX_PER_HOST: usize = 20;
/// The protocol's limits.
pub(super) const MAX_BYTES: usize = 50 << 20;
const MAX_ENTRIES: usize = 50_000;
/// Tried if `robots.txt` names no sitemap.
pub(super) const DEFAULT_PATH: &str = "/sitemap.xml";
const MAX_DEPTH: usize = 256;

pub(super) struct Sitemap {
    pub pages: Vec<PageUrl>,
    pub sitemaps: Vec<PageUrl>,
}

/// The URLs as they are written.
#[derive(Default)]
struct Locations {
    pages: Vec<String>,
    sitemaps: Vec<String>,
}

impl Sitemap {
    pub fn from_response(fetched: FetchResponse) -> Result<Self, FetchError> {
        let base = parse_http_url(&fetched.url)?;
        let body = if fetched.body.starts_with(GZIP_SIGNATURE) {
            decompress_body("gzip", &fetched.body, MAX_BYTES)?
        } else {
            fetched.body
        };
        let text = hamcod_formats::decode_text(&body);
        let text = text.trim_start();
        let locations = if text.starts_with("http") {
            let lines = text.lines().filter(|line| line.starts_with("http")).take(MAX_ENTRIES);
            Locations { pages: lines.map(str::to_owned).collect(), sitemaps: Vec::new() }
        } else {
            Locations::from_xml(text)?
        };
        let resolve_urls = |locations: Vec<String>, limit| {
            let non_empty = locations.iter().filter(|location| !location.trim().is_empty());
            non_empty.filter_map(|location| resolve_page_url(&base, location)).take(limit).collect()
        };
        Ok(Self {
            pages: resolve_urls(locations.pages, MAX_ENTRIES),
            sitemaps: resolve_urls(locations.sitemaps, MAX_PER_HOST),
        })
    }
}

impl Locations {
    fn from_xml(xml: &str) -> Result<Self, FetchError> {
        let mut reader = Reader::from_str(xml);
        let config = reader.config_mut();
        (config.allow_dangling_amp, config.expand_empty_elements) = (true, true);
        let mut this = Self::default();
        let mut path = Vec::new();
        let mut text = String::new();
        while this.pages.len() + this.sitemaps.len() < MAX_ENTRIES {
            match reader.read_event().map_err(FetchError::from_read_error)? {
                Event::Start(tag) => {
                    let name = tag.local_name().into_inner().to_owned();
                    if path.is_empty()
                        && !matches!(&*name, "urlset" | "sitemapindex" | "rss" | "RDF" | "feed")
                    {
                        return Err(FetchError::from_read_error("it is not a sitemap or a feed"));
                    }
                    let get_attribute = |name: &str| {
                        let attribute = tag
                            .html_attributes()
                            .flatten()
                            .find(|attribute| attribute.key.into_inner() == name)?;
                        Some(decode_html_entities(&attribute.value).into_owned())
                    };
                    let is_alternate = || get_attribute("rel").is_none_or(|rel| rel == "alternate");
                    text = (name == "link" && is_alternate())
                        .then(|| get_attribute("href"))
                        .flatten()
                        .unwrap_or_default();
                    path.push(name);
                    if path.len() > MAX_DEPTH {
                        return Err(FetchError::from_read_error(
                            "its elements are nested too deeply",
                        ));
                    }
                }
                Event::Text(content) => text += &content,
                Event::CData(content) => text += &content,
                Event::GeneralRef(name) => text += &decode_html_entities(&format!("&{};", &*name)),
                Event::End(_) => match (path.pop().as_deref(), path.last().map(String::as_str)) {
                    (Some("loc"), Some("url")) | (Some("link"), Some("item" | "entry")) => {
                        this.pages.push(std::mem::take(&mut text))
                    }
                    (Some("loc"), Some("sitemap")) => this.sitemaps.push(std::mem::take(&mut text)),
                    _ => {}
                },
                Event::Eof => break,
                _ => {}
            }
        }
        Ok(this)
    }
}
