//! A page's URL, and the canonical key that identifies duplicates.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

/// A URL that is safe to use in a link, stored as it was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PageUrl(String);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PageUrlError {
    #[error("the address is longer than {} bytes", PageUrl::MAX_BYTES)]
    TooLong,
    #[error("“{0}” is not a web address: {1}")]
    Malformed(String, url::ParseError),
    #[error("“{0}” is not a web address: it has no host")]
    NoHost(String),
    #[error("“{0}:” addresses cannot be listed; use http or https")]
    UnsupportedScheme(String),
}

const SCHEMES: [&str; 6] = ["http", "https", "ftp", "ftps", "gopher", "gemini"];
const TRACKING_PARAMETERS: [&str; 10] = [
    "fbclid", "gclid", "dclid", "gbraid", "wbraid", "msclkid", "yclid", "igshid", "mc_cid",
    "mc_eid",
];

/// The host labels under which sites serve their mobile and AMP versions.
const VARIANT_LABELS: [&str; 4] = ["www", "m", "mobile", "amp"];

impl PageUrl {
    pub const MAX_BYTES: usize = 8192;

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The host without `www.`, for display.
    pub fn site_name(&self) -> String {
        Url::parse(&self.0).map(|url| get_site_name(&url).to_owned()).unwrap_or_default()
    }

    /// Equal for URLs that differ only in scheme, `www.`, a trailing slash, percent-encoding,
    /// tracking parameters, the order of parameters, or a fragment that only highlights text.
    pub fn canonical_key(&self) -> String {
        let Ok(url) = Url::parse(&self.0) else {
            return self.0.clone();
        };
        let mut key = get_site_name(&url).to_owned();
        if let Some(port) = url.port() {
            key += &format!(":{port}");
        }
        key += normalize_escapes(url.path()).trim_end_matches('/');
        let query = normalize_escapes(url.query().unwrap_or_default());
        let mut parameters: Vec<&str> = query.split('&').collect();
        parameters.retain(|parameter| !parameter.is_empty() && !is_tracking_parameter(parameter));
        parameters.sort_unstable();
        if !parameters.is_empty() {
            key += &format!("?{}", parameters.join("&"));
        }
        let fragment = normalize_escapes(url.fragment().unwrap_or_default());
        // `:~:` starts the directives for the browser, such as the text to highlight.
        let fragment = fragment.split(":~:").next().unwrap_or_default();
        if !fragment.is_empty() && !is_tracking_fragment(fragment) {
            key += &format!("#{fragment}");
        }
        key
    }

    /// Like [`Self::canonical_key`], but also equal for a page's mobile and AMP versions, and for
    /// its fragments.
    pub fn variant_key(&self) -> String {
        let key = self.canonical_key();
        let key = key.split('#').next().unwrap_or_default();
        let (location, query) = key.split_once('?').unwrap_or((key, ""));
        let (host, path) = location.split_once('/').unwrap_or((location, ""));
        let mut labels: Vec<_> = host.split('.').collect();
        let domain = labels.split_off(labels.len().saturating_sub(2));
        labels.retain(|label| !VARIANT_LABELS.contains(label));
        labels.extend(domain);
        let path = path.replace(".amp.html", ".html");
        let segments = path.trim_end_matches(".amp").split('/');
        let segments: Vec<_> = segments.filter(|segment| !matches!(*segment, "" | "amp")).collect();
        let is_variant_parameter = |parameter: &str| {
            matches!(parameter, "amp" | "amp=" | "amp=1" | "amp=true" | "outputType=amp" | "m=1")
        };
        let parameters: Vec<_> = query.split('&').filter(|p| !is_variant_parameter(p)).collect();
        format!("{}/{}?{}", labels.join("."), segments.join("/"), parameters.join("&"))
    }
}

fn get_site_name(url: &Url) -> &str {
    let host = url.host_str().unwrap_or_default();
    host.strip_prefix("www.").unwrap_or(host)
}

/// Decodes the escapes of unreserved characters, and writes the others in upper case (RFC 3986,
/// section 6.2.2).
pub fn normalize_escapes(text: &str) -> Cow<'_, str> {
    let mut pieces = text.split('%');
    let first = pieces.next().unwrap_or_default();
    if first.len() == text.len() {
        return text.into();
    }
    let mut normalized = first.to_owned();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                normalized.push(byte.into());
                normalized += &piece[2..];
            }
            Some(_) => normalized.extend(["%", &piece[..2].to_ascii_uppercase(), &piece[2..]]),
            None => normalized.extend(["%", piece]),
        }
    }
    normalized.into()
}

/// Whether `fragment` consists of tracking parameters, as in `#utm_source=rss&utm_medium=rss`.
fn is_tracking_fragment(fragment: &str) -> bool {
    let mut parameters = fragment.trim_start_matches('?').split('&');
    parameters.all(|parameter| parameter.contains('=') && is_tracking_parameter(parameter))
}

fn is_tracking_parameter(parameter: &str) -> bool {
    let name = parameter.split('=').next().unwrap_or_default().to_ascii_lowercase();
    name.starts_with("utm_") || TRACKING_PARAMETERS.contains(&name.as_str())
}

/// Whether `text` starts with a host, like `example.org/page`, and so needs a default scheme.
fn lacks_scheme(text: &str) -> bool {
    let authority = text.split(['/', '?', '#']).next().unwrap_or_default();
    let (host, port) = authority.split_once(':').unwrap_or((authority, "0"));
    host.contains('.') && !host.contains('@') && port.parse::<u16>().is_ok()
}

impl FromStr for PageUrl {
    type Err = PageUrlError;

    fn from_str(text: &str) -> Result<Self, PageUrlError> {
        let text = text.trim();
        let input = if lacks_scheme(text) { format!("https://{text}") } else { text.to_owned() };
        if input.len() > Self::MAX_BYTES {
            return Err(PageUrlError::TooLong);
        }
        let quoted = || crate::truncate_text(text, 80);
        let url = Url::parse(&input).map_err(|error| PageUrlError::Malformed(quoted(), error))?;
        if !SCHEMES.contains(&url.scheme()) {
            return Err(PageUrlError::UnsupportedScheme(crate::truncate_text(url.scheme(), 20)));
        }
        if !url.has_host() {
            return Err(PageUrlError::NoHost(quoted()));
        }
        // A browser resolves `http:page` as a relative link, so only the `://` form is stored as
        // given.
        let is_absolute =
            input.get(url.scheme().len()..).is_some_and(|rest| rest.starts_with("://"));
        let stored =
            if is_absolute && !input.contains(char::is_control) { input } else { url.into() };
        // Percent-encoding can lengthen the URL, and the stored form must parse again.
        if stored.len() > Self::MAX_BYTES { Err(PageUrlError::TooLong) } else { Ok(Self(stored)) }
    }
}

impl TryFrom<String> for PageUrl {
    type Error = PageUrlError;

    fn try_from(text: String) -> Result<Self, PageUrlError> {
        text.parse()
    }
}

impl From<PageUrl> for String {
    fn from(url: PageUrl) -> Self {
        url.0
    }
}

impl fmt::Display for PageUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_key(text: &str) -> String {
        text.parse::<PageUrl>().unwrap().canonical_key()
    }

    #[test]
    fn equivalent_urls_have_the_same_key() {
        for variant in [
            "http://example.org/a?x=1&y=2",
            "https://WWW.Example.org/a/?y=2&x=1",
            "https://example.org:443/a?utm_source=feed&x=1&fbclid=9&y=2#",
            "example.org/a?x=1&y=2",
        ] {
            assert_eq!(get_key(variant), "example.org/a?x=1&y=2", "{variant}");
        }
    }

    #[test]
    fn fragment_port_and_path_case_change_the_key() {
        for other in ["example.org/a#part", "example.org:8080/a", "example.org/A"] {
            assert_ne!(get_key(other), get_key("example.org/a"), "{other}");
        }
    }

    #[test]
    fn percent_encoding_and_browser_fragments_are_normalized() {
        for (url, expected) in [
            ("a.example/Blé?q=é", "a.example/Bl%C3%A9?q=%C3%A9"),
            ("a.example/Bl%c3%a9?q=%c3%A9", "a.example/Bl%C3%A9?q=%C3%A9"),
            ("a.example/%7Eada/%41%2d", "a.example/~ada/A-"),
            ("a.example/a%2fb?x=%26&%75tm_source=y", "a.example/a%2Fb?x=%26"),
            ("a.example/100%/%zz%+1%4", "a.example/100%/%zz%+1%4"),
            ("a.example/a#:~:text=rye", "a.example/a"),
            ("a.example/a#part:~:text=rye", "a.example/a#part"),
            ("a.example/a#utm_source=rss&utm_medium=rss", "a.example/a"),
            ("a.example/a#utm_zones", "a.example/a#utm_zones"),
        ] {
            assert_eq!(get_key(url), expected, "{url}");
        }
    }

    #[test]
    fn url_is_stored_as_given() {
        let input = "HTTP://www.Example.org/a/?utm_source=x";
        assert_eq!(input.parse::<PageUrl>().unwrap().as_str(), input);
    }

    #[test]
    fn url_without_slashes_is_made_absolute() {
        let url: PageUrl = "http:example.org?to=a://b".parse().unwrap();
        assert_eq!(url.as_str(), "http://example.org/?to=a://b");
    }

    #[test]
    fn url_that_exceeds_the_limit_when_encoded_is_rejected() {
        let input = format!("https://example.org/\t{}", "é".repeat(3000));
        assert_eq!(input.parse::<PageUrl>(), Err(PageUrlError::TooLong));
    }

    #[test]
    fn executable_schemes_are_rejected() {
        for text in ["javascript:alert(1)", " JAVA\nSCRIPT://x.y/%0aalert(1)", "data:text/html,x"] {
            std::assert_matches!(
                text.parse::<PageUrl>(),
                Err(PageUrlError::UnsupportedScheme(_)),
                "{text}"
            );
        }
        assert!("just words".parse::<PageUrl>().is_err());
    }
}
