//! URL helpers for the fetcher and the crawler.

use hamcod_core::PageUrl;
use url::Url;

use crate::FetchError;

/// A longer link is a crawler trap or an attack, and a page may contain thousands.
const MAX_LINK_BYTES: usize = 2048;

pub(crate) fn parse_http_url(address: &PageUrl) -> Result<Url, FetchError> {
    Url::parse(address.as_str()).ok().filter(is_http_url).ok_or(FetchError::Scheme)
}

/// Resolves `link` against `base` and removes its fragment. Returns `None` unless the result is an
/// HTTP(S) URL without credentials, within `MAX_LINK_BYTES`.
pub(crate) fn resolve_link(base: &Url, link: &str) -> Option<Url> {
    let mut url = base.join(link).ok()?;
    url.set_fragment(None);
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    (is_http_url(&url) && !has_credentials && url.as_str().len() <= MAX_LINK_BYTES).then_some(url)
}

pub(crate) fn resolve_page_url(base: &Url, link: &str) -> Option<PageUrl> {
    resolve_link(base, link)?.as_str().parse().ok()
}

pub(crate) fn strip_fragment(address: PageUrl) -> PageUrl {
    let stripped = address.as_str().split_once('#').and_then(|(stripped, _)| stripped.parse().ok());
    stripped.unwrap_or(address)
}

/// The host and any port. It is the same for `http` and `https`, with or without `www.`.
pub(crate) fn get_host_key(address: &PageUrl) -> String {
    let mut key = address.canonical_key();
    key.truncate(key.find(['/', '?', '#']).unwrap_or(key.len()));
    key
}

/// Whether `to` is the home page of the deeper URL `from`. Sites use it as a fallback target of
/// redirects and canonical links.
pub(crate) fn is_home_page_fallback(from: &PageUrl, to: &PageUrl) -> bool {
    let host = get_host_key(from);
    let is_below_root = |url: Url| {
        let path = url.path().to_ascii_lowercase();
        let name = path.split('.').next().unwrap_or_default();
        !["/", "/index", "/default", "/home"].contains(&name)
    };
    to.canonical_key() == host && parse_http_url(from).is_ok_and(is_below_root)
}

fn is_http_url(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
