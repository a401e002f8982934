//! Executes one crawl request and parses its response.

use hamcod_core::{PageId, PageUrl};
use reqwest::cookie::Jar;

use super::robots::Rules;
use super::sitemap::{self, Sitemap};
use super::traps::hash_content;
use crate::fetch::{BodyPredicate, HopResult};
use crate::{FetchError, FetchResponse, Fetcher, Validators, WebPage};

/// Links with these extensions are not pages. Fetching one would waste a request and a host delay.
const NON_PAGE_EXTENSIONS: &str = "7z avi bmp bz2 css dmg doc docx dvi eps exe flac gif gz ico iso \
    jar jpeg jpg mov mp3 mp4 mpeg mpg ogg pdf png ppt pptx ps rar svg tar tgz tif tiff wav webm \
    webp woff woff2 xls xlsx xz z zip";

#[derive(Clone)]
pub(super) enum RequestKind {
    /// The `robots.txt` that must be fetched before the entry.
    Robots(PageUrl),
    Page,
    Sitemap,
}

pub(super) enum ParsedResponse {
    Rules(PageUrl, Rules),
    /// Not followed here, because the target host has its own rules and delay.
    Redirect(PageUrl),
    Page {
        page: Box<WebPage>,
        content_hash: Option<PageId>,
    },
    Sitemap(Sitemap),
}

pub(super) async fn execute_request(
    fetcher: &Fetcher,
    url: &PageUrl,
    cookies: &Jar,
    request_kind: RequestKind,
) -> Result<ParsedResponse, FetchError> {
    let validators = Validators::default();
    let (fetcher, should_read_body): (_, BodyPredicate) = match request_kind {
        RequestKind::Robots(robots_url) => {
            let fetched = fetcher.get(&robots_url, &validators).await?;
            return fetcher
                .run_blocking(|| {
                    Ok(ParsedResponse::Rules(robots_url, Rules::from_response(fetched)?))
                })
                .await;
        }
        RequestKind::Page => (fetcher, FetchResponse::may_be_page),
        RequestKind::Sitemap => (&fetcher.with_max_bytes(sitemap::MAX_BYTES), |_| true),
    };
    let fetched = match fetcher
        .run_with_timeout(fetcher.send_request(url, &validators, cookies, should_read_body))
        .await?
    {
        HopResult::Redirected(next, _) => return Ok(ParsedResponse::Redirect(next)),
        HopResult::Response(fetched) => fetched.error_for_status()?,
    };
    if let RequestKind::Sitemap = request_kind {
        fetcher
            .run_blocking(move || Sitemap::from_response(fetched).map(ParsedResponse::Sitemap))
            .await
    } else {
        fetcher.run_blocking(move || parse_page(&fetched)).await
    }
}

fn parse_page(fetched: &FetchResponse) -> Result<ParsedResponse, FetchError> {
    let mut page = WebPage::from_response(fetched)?;
    let may_follow = !page.nofollow && page.content.is_ok();
    page.links.retain(|link| may_follow && !link.nofollow && !has_non_page_extension(&link.url));
    let content_hash = page.content.as_ref().ok().map(hash_content);
    Ok(ParsedResponse::Page { page: Box::new(page), content_hash })
}

/// A resolved URL has a slash after its host, so `https://example.zip/` has no extension.
fn has_non_page_extension(url: &PageUrl) -> bool {
    let path = url.as_str().split('?').next().unwrap_or_default();
    let extension = path.rsplit('.').next().unwrap_or_default();
    NON_PAGE_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}
