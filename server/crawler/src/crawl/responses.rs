//! Updates the crawl state for each kind of response.

use std::time::Duration;

use hamcod_core::{PageId, PageUrl};

use super::frontier::{EntryKind, FrontierEntry};
use super::parsed_page::ParsedPage;
use super::request::{ParsedResponse, RequestKind};
use super::robots::Rules;
use super::sitemap::Sitemap;
use super::{CompletedRequest, Crawler, SkipReason};
use crate::urls::{get_host_key, is_home_page_fallback, strip_fragment};
use crate::{FetchError, Link, WebPage};

const MAX_RETRIES: u32 = 2;

impl Crawler<'_> {
    pub(super) fn handle_response(
        &mut self,
        CompletedRequest { entry, request_kind, response }: CompletedRequest,
    ) {
        self.state.in_flight.retain(|in_flight| in_flight.sequence != entry.sequence);
        self.state.progress.requests += 1;
        let host = self.state.hosts.entry(get_host_key(&entry.url)).or_default();
        host.in_flight -= 1;
        host.is_reading_robots &= !matches!(request_kind, RequestKind::Robots(_));
        let pause =
            response.as_ref().err().and_then(|error| get_retry_delay(error, &request_kind, &entry));
        let will_retry = pause.is_some() && entry.retries < MAX_RETRIES;
        match &response {
            _ if will_retry => {}
            Err(FetchError::Connection(_) | FetchError::Tls(_) | FetchError::TimedOut(_)) => {
                host.consecutive_failures += 1
            }
            _ if pause.is_some() => host.consecutive_failures += 1,
            _ => host.consecutive_failures = 0,
        }
        match &response {
            Ok(ParsedResponse::Rules(_, rules)) => {
                host.crawl_delay = host.crawl_delay.max(rules.delay)
            }
            Ok(ParsedResponse::Page { .. }) => {
                host.page_count += 1;
                self.state.progress.fetched += 1;
            }
            _ => {}
        }
        host.extend_pause(pause.unwrap_or_default(), self.settings);
        match response {
            Ok(ParsedResponse::Rules(robots_url, rules)) => {
                self.handle_robots_rules(entry, &robots_url, rules)
            }
            Ok(ParsedResponse::Redirect(next)) => self.handle_redirect(entry, strip_fragment(next)),
            Ok(ParsedResponse::Page { page, content_hash }) => {
                self.handle_page(entry, *page, content_hash)
            }
            Ok(ParsedResponse::Sitemap(sitemap)) => self.handle_sitemap(sitemap),
            Err(_) if will_retry => {
                self.state.frontier.push(FrontierEntry { retries: entry.retries + 1, ..entry });
            }
            Err(error) => self.handle_failure(entry, &request_kind, &error),
        }
    }

    fn handle_robots_rules(
        &mut self,
        entry: FrontierEntry,
        robots_url: &PageUrl,
        mut rules: Rules,
    ) {
        // The sitemaps of other hosts would crowd out the few pages there that were linked to.
        let is_start_host = self.state.start_hosts.contains(&get_host_key(robots_url));
        for sitemap in rules.sitemaps.drain(..).filter(|_| is_start_host) {
            self.state.enqueue_sitemap(sitemap, self.settings);
        }
        self.rules.insert(robots_url, Ok(rules));
        self.state.frontier.push(FrontierEntry { retries: 0, ..entry });
    }

    fn handle_redirect(&mut self, entry: FrontierEntry, next: PageUrl) {
        let limit = self.fetcher.settings.max_redirects;
        if entry.kind == EntryKind::Sitemap {
            return self.state.enqueue_sitemap(next, self.settings);
        }
        if entry.redirects >= limit {
            return self.handle_failure(
                entry,
                &RequestKind::Page,
                &FetchError::TooManyRedirects(limit),
            );
        }
        if entry.depth == 0 && entry.kind == EntryKind::Page {
            self.state.start_hosts.insert(get_host_key(&next));
        }
        // Adding a slash, `www.` or `https` does not change the key, which is already marked as
        // seen. A site that sets a cookie redirects back to the first URL.
        let origin = *self
            .redirect_origins
            .entry(entry.sequence)
            .or_insert_with(|| PageId::from_url(&entry.url));
        if next.canonical_key() != entry.url.canonical_key()
            && PageId::from_url(&next) != origin
            && let Err(reason) = self.state.mark_seen(&next, self.settings)
        {
            if entry.depth == 0 && reason != SkipReason::Duplicate {
                self.state.progress.record_error(&entry.url, reason);
            }
            return self.state.skip_entry(entry, reason);
        }
        self.state.frontier.push(FrontierEntry {
            url: next,
            redirects: entry.redirects + 1,
            ..entry
        });
    }

    fn handle_page(&mut self, entry: FrontierEntry, page: WebPage, content_hash: Option<PageId>) {
        self.redirect_origins.remove(&entry.sequence);
        match &page.content {
            _ if entry.depth > 0 => {}
            Ok(_) => self.state.progress.are_starts_unread = false,
            Err(interstitial) => self.state.progress.record_error(&entry.url, interstitial),
        }
        let is_repeat = content_hash
            .is_some_and(|content_hash| self.state.traps.record_page(&entry.url, content_hash));
        let mut parsed_page =
            ParsedPage { document: None, links: page.links, depth: entry.depth, is_repeat };
        let is_non_empty = |text: &String| !text.is_empty();
        match page.content {
            Ok(_) if page.noindex => self.state.skip_entry(entry, SkipReason::Noindex),
            Ok(_) if self.try_follow_canonical(&entry, page.canonical) => {
                self.state.count_skip(SkipReason::Duplicate);
            }
            Ok(document) if [&document.title, &document.text].into_iter().any(is_non_empty) => {
                parsed_page.document = Some(document);
            }
            _ => self.state.skip_entry(entry, SkipReason::NoContent),
        }
        self.parsed_pages.push(parsed_page);
    }

    /// Returns whether the canonical URL replaces this page. It is fetched separately, because
    /// otherwise any page could supply the content of another.
    fn try_follow_canonical(&mut self, entry: &FrontierEntry, canonical: Option<PageUrl>) -> bool {
        let is_other_page = |url: &PageUrl| {
            url.canonical_key() != entry.url.canonical_key()
                && !is_home_page_fallback(&entry.url, url)
        };
        let Some(url) = canonical.filter(|url| entry.kind == EntryKind::Page && is_other_page(url))
        else {
            return false;
        };
        let result = self.state.mark_seen(&url, self.settings);
        if result.is_ok() {
            let kind = EntryKind::CanonicalOf(entry.url.clone());
            self.state.frontier.push(FrontierEntry { url, kind, ..entry.clone() });
        }
        matches!(result, Ok(()) | Err(SkipReason::Duplicate))
    }

    fn handle_sitemap(&mut self, Sitemap { pages, sitemaps }: Sitemap) {
        for sitemap in sitemaps {
            self.state.enqueue_sitemap(sitemap, self.settings);
        }
        let links = pages.into_iter().map(|url| Link { url, text: String::new(), nofollow: false });
        let links = links.collect();
        self.parsed_pages.push(ParsedPage { document: None, links, depth: 0, is_repeat: false });
    }

    fn handle_failure(
        &mut self,
        entry: FrontierEntry,
        request_kind: &RequestKind,
        error: &FetchError,
    ) {
        let reason = SkipReason::from_error(error);
        match request_kind {
            RequestKind::Robots(robots_url) => {
                self.state.progress.record_error(robots_url, error);
                self.rules.insert(robots_url, Err(reason));
            }
            RequestKind::Page => self.state.progress.record_error(&entry.url, error),
            RequestKind::Sitemap
                if entry.is_declared_sitemap() || matches!(error, FetchError::TooLarge(_)) =>
            {
                self.state
                    .progress
                    .record_error(&entry.url, format!("the sitemap was not read: {error}"))
            }
            RequestKind::Sitemap => {}
        }
        self.state.skip_entry(entry, reason);
    }
}

/// Returns how long to pause the host if `error` is transient.
fn get_retry_delay(
    error: &FetchError,
    request_kind: &RequestKind,
    entry: &FrontierEntry,
) -> Option<Duration> {
    let &FetchError::Status { status, retry_after } = error else {
        return None;
    };
    let blocks_host = status >= 500 && matches!(request_kind, RequestKind::Robots(_));
    (SkipReason::from_error(error) == SkipReason::Busy || blocks_host)
        .then(|| retry_after.unwrap_or(Duration::from_secs(1 << entry.retries.min(MAX_RETRIES))))
}
