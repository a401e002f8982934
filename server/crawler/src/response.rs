//! An HTTP response.

use std::time::{Duration, SystemTime};

use hamcod_core::PageUrl;
use reqwest::header::{CONTENT_TYPE, ETAG, HeaderValue, LAST_MODIFIED, RETRY_AFTER};
use serde::{Deserialize, Serialize};

use crate::FetchError;

/// Cache validators. A conditional request sends them, and gets a 304 if the resource is unchanged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Validators {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redirect {
    /// Every redirect in the chain was a 301, a 308 or a `<meta>` refresh.
    Permanent,
    Temporary,
}

impl Redirect {
    /// The kind of a chain of redirects that continues with `next`.
    pub(crate) fn combine(chain: Option<Self>, next: Option<Self>) -> Option<Self> {
        chain.filter(|&kind| kind == Self::Temporary).or(next).or(chain)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FetchResponse {
    pub status: u16,
    /// After any redirects.
    pub url: PageUrl,
    pub redirect: Option<Redirect>,
    /// In lower case and without parameters, as in `text/html`.
    pub content_type: Option<String>,
    pub validators: Validators,
    pub retry_after: Option<Duration>,
    /// Each `X-Robots-Tag` header.
    pub robots_tags: Vec<String>,
    /// Decoded according to `Content-Encoding`.
    pub body: Vec<u8>,
}

impl FetchResponse {
    pub(crate) fn from_headers(url: PageUrl, response: &reqwest::Response) -> Self {
        let headers = response.headers();
        let text = |value: &HeaderValue| value.to_str().ok().map(str::to_owned);
        let header = |name| headers.get(name).and_then(text);
        let content_type = header(CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
        let essence = content_type.split([';', ',']).next().unwrap_or_default().trim();
        Self {
            status: response.status().as_u16(),
            url,
            redirect: None,
            content_type: essence.contains('/').then(|| essence.to_owned()),
            validators: Validators { etag: header(ETAG), last_modified: header(LAST_MODIFIED) },
            retry_after: header(RETRY_AFTER).and_then(|value| parse_retry_after(&value)),
            robots_tags: headers.get_all("x-robots-tag").iter().filter_map(text).collect(),
            body: Vec::new(),
        }
    }

    /// Returns an error for any status outside 200–299, including 304.
    pub fn error_for_status(self) -> Result<Self, FetchError> {
        match self.status {
            200..300 => Ok(self),
            status => Err(FetchError::Status { status, retry_after: self.retry_after }),
        }
    }

    pub(crate) fn may_be_page(&self) -> bool {
        let kind = self.content_type.as_deref();
        matches!(kind, None | Some("text/html" | "application/xhtml+xml" | "text/plain"))
    }
}

fn parse_retry_after(retry_after: &str) -> Option<Duration> {
    retry_after.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(retry_after).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}
