//! The HTTP client that makes all of this crate's requests.

mod guard;

use std::io;
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::Duration;

use hamcod_core::PageUrl;
use ipnet::IpNet;
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{
    ACCEPT_ENCODING, CONTENT_ENCODING, COOKIE, HeaderValue, IF_MODIFIED_SINCE, IF_NONE_MATCH,
    LOCATION, SET_COOKIE, TRANSFER_ENCODING,
};
use reqwest::{Client, Response, redirect};
use tokio::sync::Semaphore;
use url::Url;

use self::guard::AddressGuard;
use crate::compression::decompress_body;
use crate::error::iter_causes;
use crate::response::{FetchResponse, Redirect, Validators};
use crate::urls::parse_http_url;
use crate::{FetchError, ROBOT_NAME, WebPage};

/// With the default of 90 seconds, a broad crawl would keep a socket open for every recent host.
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_HEADERS: usize = 1000;
const MAX_COOKIES_PER_REDIRECT: usize = 50;
const MAX_REFRESHES: usize = 3;

#[derive(Clone, Debug)]
pub struct FetchSettings {
    /// Private ranges that may be reached.
    pub allowed_networks: Vec<IpNet>,
    /// The directory's URL, sent in the user agent so that a site can identify the client.
    pub public_url: Option<Url>,
    /// For a whole fetch, from name resolution to the last byte after the last redirect.
    pub timeout: Duration,
    /// For a body, both as sent and decompressed.
    pub max_bytes: usize,
    pub max_redirects: usize,
}

impl Default for FetchSettings {
    fn default() -> Self {
        Self {
            allowed_networks: Vec::new(),
            public_url: None,
            timeout: Duration::from_secs(20),
            max_bytes: 10 << 20,
            max_redirects: 10,
        }
    }
}

/// Clones share their connections.
#[derive(Clone)]
pub struct Fetcher {
    client: Client,
    guard: AddressGuard,
    pub(crate) settings: Arc<FetchSettings>,
    /// One permit per core, which bounds the memory used by parsed pages.
    parser_permits: Arc<Semaphore>,
}

/// The result of one request, without following a redirect.
pub(crate) enum HopResult {
    Response(Box<FetchResponse>),
    Redirected(PageUrl, Redirect),
}

/// Decides from the headers whether to read the body.
pub(crate) type BodyPredicate = fn(&FetchResponse) -> bool;

impl Fetcher {
    pub fn new(settings: FetchSettings) -> Result<Self, FetchError> {
        let guard = AddressGuard { allowed: settings.allowed_networks.as_slice().into() };
        let contact = settings.public_url.as_ref().map(|url| format!(" (+{url})"));
        let version = env!("CARGO_PKG_VERSION");
        let client = Client::builder()
            .user_agent(format!("{ROBOT_NAME}/{version}{}", contact.unwrap_or_default()))
            .dns_resolver(Arc::new(guard.clone()))
            // A proxy would resolve host names itself and bypass the address guard.
            .no_proxy()
            .redirect(redirect::Policy::none())
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(MAX_HEADERS)
            .pool_idle_timeout(POOL_IDLE_TIMEOUT)
            .build()
            .map_err(FetchError::from_setup_error)?;
        let parser_permits =
            Arc::new(Semaphore::new(available_parallelism().map_or(1, usize::from)));
        Ok(Self { client, guard, settings: Arc::new(settings), parser_permits })
    }

    /// Follows redirects. Any status is `Ok`, including 304 and 404.
    pub async fn get(
        &self,
        url: &PageUrl,
        validators: &Validators,
    ) -> Result<FetchResponse, FetchError> {
        self.follow_redirects(url, validators, |_| true).await
    }

    /// Fetches and reads an HTML or plain-text page. A status outside 200–299 is an error.
    pub async fn fetch_page(&self, url: &PageUrl) -> Result<WebPage, FetchError> {
        let (fetched, page) = self.follow_refreshes(url).await?;
        fetched.error_for_status().and(page)
    }

    /// Returns the last response, whatever its status, and the page that its body holds.
    pub(crate) async fn follow_refreshes(
        &self,
        url: &PageUrl,
    ) -> Result<(FetchResponse, Result<WebPage, FetchError>), FetchError> {
        let mut url = url.clone();
        let mut redirect = None;
        for _ in 0..=MAX_REFRESHES {
            let mut fetched = self
                .follow_redirects(&url, &Validators::default(), FetchResponse::may_be_page)
                .await?;
            fetched.redirect = Redirect::combine(redirect, fetched.redirect);
            let (page, fetched) =
                self.run_blocking(move || Ok((WebPage::from_response(&fetched), fetched))).await?;
            match page.as_ref().ok().and_then(|page| page.refresh.clone()) {
                Some(next) if fetched.status == 200 => url = next,
                _ => return Ok((fetched, page)),
            }
            redirect = Redirect::combine(fetched.redirect, Some(Redirect::Permanent));
        }
        Err(FetchError::TooManyRedirects(MAX_REFRESHES))
    }

    /// A fetcher for larger bodies, with a timeout that is longer in proportion.
    pub(crate) fn with_max_bytes(&self, max_bytes: usize) -> Self {
        let factor = (max_bytes / self.settings.max_bytes.max(1)).clamp(1, 10) as u32;
        let timeout = self.settings.timeout.saturating_mul(factor);
        let settings = FetchSettings { max_bytes, timeout, ..(*self.settings).clone() };
        Self { settings: Arc::new(settings), ..self.clone() }
    }

    pub(crate) async fn follow_redirects(
        &self,
        url: &PageUrl,
        validators: &Validators,
        should_read_body: BodyPredicate,
    ) -> Result<FetchResponse, FetchError> {
        self.run_with_timeout(async {
            let mut url = url.clone();
            let mut redirect = None;
            let cookies = Jar::default();
            for _ in 0..=self.settings.max_redirects {
                match self.send_request(&url, validators, &cookies, should_read_body).await? {
                    HopResult::Response(fetched) => {
                        return Ok(FetchResponse { redirect, ..*fetched });
                    }
                    HopResult::Redirected(next, redirect_kind) => {
                        url = next;
                        redirect = Redirect::combine(redirect, Some(redirect_kind));
                    }
                }
            }
            Err(FetchError::TooManyRedirects(self.settings.max_redirects))
        })
        .await
    }

    pub(crate) async fn run_with_timeout<T>(
        &self,
        work: impl Future<Output = Result<T, FetchError>>,
    ) -> Result<T, FetchError> {
        let limit = self.settings.timeout;
        tokio::time::timeout(limit, work).await.unwrap_or(Err(FetchError::TimedOut(limit)))
    }

    /// Sends one request, and stores the cookies of a redirect. The caller must apply the timeout.
    pub(crate) async fn send_request(
        &self,
        address: &PageUrl,
        validators: &Validators,
        cookies: &Jar,
        should_read_body: BodyPredicate,
    ) -> Result<HopResult, FetchError> {
        let url = parse_http_url(address)?;
        self.guard.check_ip_literal(&url)?;
        let mut request = self.client.get(url.clone()).header(ACCEPT_ENCODING, "gzip");
        for (name, value) in
            [(IF_NONE_MATCH, &validators.etag), (IF_MODIFIED_SINCE, &validators.last_modified)]
        {
            if let Some(value) = value {
                request = request.header(name, value);
            }
        }
        if let Some(header) = cookies.cookies(&url) {
            request = request.header(COOKIE, header);
        }
        let response = request.send().await.map_err(FetchError::from_client_error)?;
        let redirect_kind = match response.status().as_u16() {
            301 | 308 => Redirect::Permanent,
            302 | 303 | 307 => Redirect::Temporary,
            _ => {
                let mut fetched = FetchResponse::from_headers(address.clone(), &response);
                if should_read_body(&fetched) {
                    fetched.body = self.read_body(response).await?;
                }
                return Ok(HopResult::Response(Box::new(fetched)));
            }
        };
        cookies.set_cookies(
            &mut response.headers().get_all(SET_COOKIE).iter().take(MAX_COOKIES_PER_REDIRECT),
            &url,
        );
        let next = response.headers().get(LOCATION).and_then(|to| resolve_redirect(&url, to));
        Ok(HopResult::Redirected(next.ok_or(FetchError::BadRedirect)?, redirect_kind))
    }

    async fn read_body(&self, mut response: Response) -> Result<Vec<u8>, FetchError> {
        let limit = self.settings.max_bytes;
        let mut body = Vec::new();
        let ends_at_close = response.content_length().is_none()
            && !response.headers().contains_key(TRANSFER_ENCODING)
            && response.version() < reqwest::Version::HTTP_2;
        loop {
            let chunk = match response.chunk().await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break,
                // Many servers end such a body without TLS's `close_notify`.
                Err(error) if ends_at_close && is_unexpected_eof(&error) => break,
                Err(error) => return Err(FetchError::from_client_error(error)),
            };
            if body.len() + chunk.len() > limit {
                return Err(FetchError::TooLarge(limit));
            }
            body.extend_from_slice(&chunk);
        }
        let content_encoding =
            response.headers().get(CONTENT_ENCODING).and_then(|name| name.to_str().ok());
        match content_encoding.filter(|_| !body.is_empty()).map(str::to_ascii_lowercase) {
            Some(content_encoding) => {
                self.run_blocking(move || decompress_body(&content_encoding, &body, limit)).await
            }
            None => Ok(body),
        }
    }

    pub(crate) async fn run_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, FetchError> + Send + 'static,
    ) -> Result<T, FetchError> {
        let permit = self.parser_permits.clone().acquire_owned().await;
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work()
        });
        task.await.map_err(FetchError::from_read_error)?
    }
}

fn is_unexpected_eof(error: &reqwest::Error) -> bool {
    let mut io_errors = iter_causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>());
    io_errors.any(|error| error.kind() == io::ErrorKind::UnexpectedEof)
}

/// As in a browser, the fragment of `from` is kept if `location` has none.
fn resolve_redirect(from: &Url, location: &HeaderValue) -> Option<PageUrl> {
    let mut next = from.join(&String::from_utf8_lossy(location.as_bytes())).ok()?;
    if next.fragment().is_none() {
        next.set_fragment(from.fragment());
    }
    next.as_str().parse().ok().filter(|next| parse_http_url(next).is_ok())
}
