//! Compliance with `robots.txt`, robots tags and `Retry-After`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hamcod_crawler::{Checkpoint, CrawlSettings, SkipReason};

use crate::recorder::{RecordingHandler, build_fast_settings, crawl_site};
use crate::site::{
    Request, TestResponse, TestSite, build_html_response, build_link_page, build_redirect,
    build_response, build_status_response, build_text_response,
};

/// Serves a home page and two other pages, with `robots` as the response for `robots.txt`.
async fn start_site_with_robots(
    robots: impl Fn() -> TestResponse + Send + Sync + 'static,
) -> TestSite {
    TestSite::new(
        move |path| if path == "/robots.txt" { robots() } else { build_link_page(["/a", "/b"]) },
    )
    .await
}

fn find_min_interval(requests: &[Request]) -> Duration {
    requests.windows(2).map(|pair| pair[1].at.duration_since(pair[0].at).unwrap()).min().unwrap()
}

fn build_429_response(seconds: &str) -> TestResponse {
    build_response(429, &[("retry-after", seconds)], "")
}

#[tokio::test]
async fn robots_txt_applies_to_links_and_redirects() {
    let site = TestSite::new(|path| match path {
        "/robots.txt" => build_text_response(
            "User-agent: *\nDisallow: /\n\nUser-agent: HAMCOD\nDisallow: /barn\nAllow: /barn/door",
        ),
        "/" => build_link_page(["/barn/loft", "/barn/door", "/side"]),
        "/side" => build_redirect(302, "/barn/cellar"),
        _ => build_html_response("Rye"),
    })
    .await;
    let crawl = crawl_site(&site, build_fast_settings()).await;
    assert_eq!(
        (crawl.get_sorted_paths(), crawl.get_skip_counts()),
        (vec!["/", "/barn/door"], vec![(SkipReason::Robots, 2)])
    );
    let request_counts =
        ["/robots.txt", "/barn/loft", "/barn/cellar"].map(|path| site.count_requests(path));
    assert_eq!(request_counts, [1, 0, 0]);
}

#[tokio::test]
async fn a_site_whose_robots_txt_fails_is_skipped() {
    let site = start_site_with_robots(|| build_response(500, &[("retry-after", "0")], "")).await;
    let crawl = crawl_site(&site, build_fast_settings()).await;
    assert_eq!((site.count_requests("/robots.txt"), site.requests().len()), (3, 3));
    assert_eq!(crawl.progress.errors[0].url, site.build_url("/robots.txt"));
    assert_eq!(
        crawl_site(
            &start_site_with_robots(|| build_status_response(403)).await,
            build_fast_settings()
        )
        .await
        .stored_paths
        .len(),
        3
    );
}

#[tokio::test]
async fn noindex_and_nofollow_are_obeyed() {
    let site = TestSite::new(|path| match path {
        "/" => build_html_response(
            "<meta name=robots content=noindex><a href=a>A</a><a rel=nofollow href=b>B</a>",
        ),
        "/a" => build_response(200, &[("x-robots-tag", "nofollow")], "<a href=c>C</a>"),
        _ => build_html_response("Rye"),
    })
    .await;
    let crawl = crawl_site(&site, build_fast_settings()).await;
    assert_eq!(
        (crawl.get_sorted_paths(), crawl.get_skip_counts()),
        (vec!["/a"], vec![(SkipReason::Noindex, 1)])
    );
}

#[tokio::test]
async fn the_longer_of_the_two_delays_is_used() {
    let delay = Duration::from_millis(125);
    for (robots, delay) in [("Crawl-delay: 0.125", Duration::ZERO), ("Crawl-delay: 0", delay)] {
        let site =
            start_site_with_robots(move || build_text_response(format!("User-agent: *\n{robots}")))
                .await;
        assert_eq!(
            crawl_site(&site, CrawlSettings { delay, ..build_fast_settings() })
                .await
                .stored_paths
                .len(),
            3
        );
        assert!(find_min_interval(&site.requests()) >= Duration::from_millis(125), "{robots}");
    }
}

#[tokio::test]
async fn retry_after_pauses_the_host_even_across_a_restart() {
    let was_busy = AtomicBool::new(false);
    let site = TestSite::new(move |path| match path {
        "/" if !was_busy.swap(true, Ordering::Relaxed) => build_429_response("1"),
        _ => build_html_response("Rye"),
    })
    .await;
    let settings = CrawlSettings { concurrency: 1, max_depth: 0, ..build_fast_settings() };
    let other = TestSite::new(|_| build_html_response("Oats")).await;
    let mut first = RecordingHandler { cancel_at: Some("/other"), ..RecordingHandler::default() };
    first
        .run(Checkpoint::new([site.build_url("/"), other.build_url("/other")]), &settings)
        .await
        .unwrap();
    first.stored_paths.extend(first.resume_crawl(&settings).await.stored_paths);
    assert_eq!(first.get_sorted_paths(), ["/", "/other"]);
    assert!(find_min_interval(&site.requests()[1..3]) >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_host_that_exceeds_max_pause_or_stays_busy_is_skipped() {
    let site =
        start_site_with_robots(|| build_text_response("User-agent: *\nCrawl-delay: 1e38")).await;
    assert_eq!(
        crawl_site(&site, build_fast_settings()).await.get_skip_counts(),
        [(SkipReason::Busy, 1)]
    );
    for (seconds, rejected_count) in [("18446744073709551615", 1), ("0", 30)] {
        let site = TestSite::new(move |path| match path {
            "/" => build_link_page(0..50),
            "/robots.txt" | "/sitemap.xml" => build_status_response(404),
            _ => build_429_response(seconds),
        })
        .await;
        let crawl =
            crawl_site(&site, CrawlSettings { concurrency: 1, ..build_fast_settings() }).await;
        assert_eq!(
            (crawl.get_skip_counts(), site.requests().len() - 3),
            (vec![(SkipReason::Busy, 50)], rejected_count)
        );
    }
}
