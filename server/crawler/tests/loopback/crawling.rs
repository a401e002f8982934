//! Crawl coverage, order and limits.

use std::io;
use std::sync::Arc;

use axum::body::Body;
use futures::stream;
use hamcod_crawler::{Checkpoint, CrawlSettings, SkipReason};
use tokio::sync::Barrier;

use crate::recorder::{RecordingHandler, build_fast_settings, crawl_from_urls, crawl_site};
use crate::site::{
    TestResponse, TestSite, build_html_response, build_infinite_body, build_link_page,
    build_redirect, build_response, build_stalled_body, build_status_response, build_text_response,
    compress_gzip,
};

/// An infinite site in which `/` links to `/a` and `/b`, `/a` to `/aa` and `/ab`, and so on.
fn serve_binary_tree(path: &str) -> TestResponse {
    if path.contains('.') {
        build_status_response(404)
    } else {
        build_link_page(['a', 'b'].map(|c| format!("{path}{c}")))
    }
}

fn build_serial_settings() -> CrawlSettings {
    CrawlSettings { concurrency: 1, ..build_fast_settings() }
}

#[tokio::test]
async fn links_are_prioritized_by_link_score_and_page_score() {
    let site = TestSite::new(|path| match path {
        "/" => build_link_page(["/oats", "/wheat", "/rye"]),
        "/rye" => build_html_response("<title>On rye</title><a href=/sowing>Sowing</a>"),
        _ => build_html_response("Grain"),
    })
    .await;
    let crawl = crawl_site(&site, build_serial_settings()).await;
    assert_eq!(crawl.stored_paths, ["/", "/rye", "/sowing", "/oats", "/wheat"]);
}

#[tokio::test]
async fn each_limit_ends_the_crawl_of_an_infinite_site() {
    for (settings, pages) in [
        (CrawlSettings { max_pages: 21, ..build_fast_settings() }, 21),
        (CrawlSettings { max_pages_per_host: 13, ..build_fast_settings() }, 13),
        (CrawlSettings { max_depth: 2, ..build_fast_settings() }, 7),
    ] {
        let site = TestSite::new(serve_binary_tree).await;
        let crawl = crawl_site(&site, settings).await;
        let request_count =
            site.requests().iter().filter(|request| !request.path.contains('.')).count();
        assert_eq!([crawl.stored_paths.len(), crawl.progress.fetched, request_count], [pages; 3]);
    }
}

#[tokio::test]
async fn dead_links_count_only_towards_the_request_limit() {
    let site = TestSite::new(|path| {
        if path == "/" { build_link_page(0..500) } else { build_status_response(404) }
    })
    .await;
    let crawl = crawl_site(&site, CrawlSettings { max_pages: 2, ..build_fast_settings() }).await;
    assert_eq!((crawl.progress.fetched, site.requests().len()), (1, 120));
}

#[tokio::test]
async fn other_hosts_are_visited_only_when_allowed_or_when_a_start_redirects() {
    let other = TestSite::new(|_| build_html_response("Oats")).await;
    let other_url = other.build_url("/there").to_string();
    let site = TestSite::new(move |path| match path {
        "/" => build_link_page([&other_url, "/away"]),
        "/away" => build_redirect(302, &format!("{other_url}-too")),
        _ => build_status_response(404),
    })
    .await;
    let same_host_crawl = crawl_site(&site, build_fast_settings()).await;
    assert_eq!(
        (same_host_crawl.get_sorted_paths(), same_host_crawl.get_skip_counts()),
        (vec!["/"], vec![(SkipReason::OffHost, 1)])
    );
    assert!(other.requests().is_empty());
    let any_host_crawl =
        crawl_site(&site, CrawlSettings { stay_on_hosts: false, ..build_fast_settings() }).await;
    assert_eq!(any_host_crawl.get_sorted_paths(), ["/", "/there", "/there-too"]);
    assert_eq!(other.count_requests("/sitemap.xml"), 0);
    assert_eq!(
        crawl_from_urls([site.build_url("/away")], build_fast_settings()).await.stored_paths,
        ["/there-too"]
    );
}

#[tokio::test]
async fn a_page_with_many_urls_is_stored_once() {
    let site = TestSite::new(|path| match path {
        "/" => build_link_page(["/a", "/a#part", "/a/?utm_source=x", "/old", "/dir", "/#top"]),
        "/old" => build_redirect(301, "/a"),
        "/dir" => build_redirect(301, "/dir/#top"),
        "/dir/" => build_link_page(["leaf", "../a"]),
        _ => build_html_response("Rye"),
    })
    .await;
    let crawl = crawl_site(&site, build_fast_settings()).await;
    assert_eq!(crawl.get_sorted_paths(), ["/", "/a", "/dir/", "/dir/leaf"]);
    assert_eq!(
        (site.count_requests("/a"), crawl.get_skip_counts()),
        (1, vec![(SkipReason::Duplicate, 1)])
    );
}

#[tokio::test]
async fn a_canonical_link_is_followed_unless_it_would_lose_the_page() {
    let build_canonical_page =
        |canonical| build_html_response(format!("<link rel=canonical href={canonical}>Rye"));
    let site = TestSite::new(move |path| match path {
        "/" => build_link_page(["/print", "/mobile", "/broken", "/lazy", "/circle"]),
        "/print" | "/mobile" | "/article" => build_canonical_page("/article"),
        "/broken" => build_canonical_page("/missing"),
        "/lazy" => build_canonical_page("/"),
        "/circle" => build_canonical_page("/back"),
        "/back" => build_redirect(301, "/circle"),
        _ => build_status_response(404),
    })
    .await;
    let crawl = crawl_site(&site, build_fast_settings()).await;
    assert_eq!(crawl.get_sorted_paths(), ["/", "/article", "/broken", "/circle", "/lazy"]);
}

#[tokio::test]
async fn sitemaps_are_read_through_an_index_and_gzip() {
    let site = TestSite::new(|path| {
        match path {
        "/robots.txt" => build_text_response("Sitemap: /index.xml"),
        "/index.xml" => build_text_response(
            "<?xml version='1.0'?><sitemapindex xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>
            <sitemap><loc>/index.xml</loc></sitemap><sitemap><loc>/bomb.gz</loc></sitemap>
            <sitemap><loc>/pages.xml.gz</loc></sitemap></sitemapindex>",
        ),
        "/bomb.gz" => build_response(200, &[], compress_gzip([b' '; 1 << 16]).repeat(4000)),
        "/pages.xml.gz" => build_response(
            200,
            &[("content-type", "application/gzip")],
            compress_gzip(
                "<urlset xmlns:image='i'><url><loc> /a?x=1&amp;y=2 </loc><lastmod>2020</lastmod>
                <image:image><image:loc>/photo</image:loc></image:image></url>
                <url><loc><![CDATA[/b]]></loc></url></urlset>",
            ),
        ),
        _ => build_html_response("Rye"),
    }
    })
    .await;
    assert_eq!(
        crawl_site(&site, build_fast_settings()).await.get_sorted_paths(),
        ["/", "/a?x=1&y=2", "/b"]
    );
    assert_eq!(site.count_requests("/index.xml"), 1);
}

#[tokio::test]
async fn a_sitemap_may_be_large_on_another_host_or_a_feed_and_a_failure_is_reported() {
    let listed_origin = std::sync::Arc::new(std::sync::OnceLock::<String>::new());
    let origin = listed_origin.clone();
    let storage = TestSite::new(move |path| {
        if path == "/robots.txt" {
            return build_text_response("");
        }
        let padding = " ".repeat(12 << 20);
        build_text_response(format!(
            "<urlset>{padding}<url><loc>{}a</loc></url></urlset>",
            origin.get().unwrap()
        ))
    })
    .await;
    let robots = format!(
        "Sitemap: {}\nSitemap: /rss\nSitemap: /atom\nSitemap: /broken",
        storage.build_url("/large.xml")
    );
    let site = TestSite::new(move |path| match path {
        "/robots.txt" => build_text_response(robots.clone()),
        "/rss" => build_text_response(
            "<rss><channel><link>/x</link><item><link>/b</link></item></channel></rss>",
        ),
        "/atom" => build_text_response(
            "<feed><entry><link rel='edit' href='/x'/><link href='/c'/></entry></feed>",
        ),
        _ => build_html_response(format!("<html>Rye {path}</html>")),
    })
    .await;
    listed_origin.set(site.build_url("/").to_string()).unwrap();
    let crawl = crawl_site(&site, build_fast_settings()).await;
    assert_eq!(crawl.get_sorted_paths(), ["/", "/a", "/b", "/c"]);
    let failed_urls: Vec<_> = crawl.progress.errors.into_iter().map(|error| error.url).collect();
    assert_eq!(failed_urls, [site.build_url("/broken")]);
}

#[tokio::test]
async fn an_empty_disallow_cancels_nothing_and_escapes_match_their_characters() {
    for (robots, expected) in [
        ("User-agent: *\nDisallow: /\nDisallow:", &[][..]),
        (
            "User-agent: *\nDisallow: # all\nUser-agent: other\nDisallow: /",
            &["/", "/%7Eann/", "/~joe/"],
        ),
        ("User-agent: *\nDisallow: /%7Ejoe/\nDisallow: /~ann/", &["/"]),
    ] {
        let site = TestSite::new(move |path| match path {
            "/robots.txt" => build_text_response(robots),
            "/" => build_link_page(["/~joe/", "/%7Eann/"]),
            _ => build_html_response("Rye"),
        })
        .await;
        assert_eq!(
            crawl_site(&site, build_fast_settings()).await.get_sorted_paths(),
            expected,
            "{robots}"
        );
    }
}

#[tokio::test]
async fn the_default_sitemap_is_fetched_and_may_be_plain_text() {
    let other = TestSite::new(|_| build_html_response("Oats")).await;
    let list = format!("{}\n{}\n", other.build_url("/a"), other.build_url("/b"));
    let site = TestSite::new(move |path| {
        build_text_response(if path == "/sitemap.xml" { list.clone() } else { "Rye".into() })
    });
    let crawl =
        crawl_site(&site.await, CrawlSettings { stay_on_hosts: false, ..build_fast_settings() })
            .await;
    assert_eq!(crawl.get_sorted_paths(), ["/", "/a", "/b"]);
}

#[tokio::test]
async fn traps_are_skipped_but_a_list_of_similar_pages_is_not() {
    let site = TestSite::new(|path| match path.split_once('=') {
        Some(("/calendar?month", month)) => {
            let month: i64 = month.parse().unwrap();
            let name = ["January", "February", "March"][month.rem_euclid(3) as usize];
            let near =
                [-12, -1, 1, 12].map(|step| format!("<a href=?month={}>Go</a>", month + step));
            let days = (1..=30).map(|day| format!("<a href=/day/{month}/{day}>{day}</a> "));
            build_html_response(format!(
                "<h1>{name} {month}</h1>{}{}",
                near.concat(),
                days.collect::<String>()
            ))
        }
        _ if path == "/" => build_link_page(["/calendar?month=0", "/list", "/maze/"]),
        _ if path == "/list" => build_link_page((0..40).map(|item| format!("/item/{item}"))),
        _ if path.starts_with("/maze/") => build_link_page(["more/"]),
        _ => build_html_response(format!("Nothing for {}", path.replace('/', " "))),
    })
    .await;
    let settings = CrawlSettings { max_depth: 1000, ..build_fast_settings() };
    let crawl = crawl_site(&site, settings).await;
    let count_with_prefix =
        |prefix| crawl.stored_paths.iter().filter(|path| path.starts_with(prefix)).count();
    assert_eq!((count_with_prefix("/item/"), count_with_prefix("/maze/")), (40, 4));
    assert!(
        count_with_prefix("/calendar") + count_with_prefix("/day/") < 80,
        "{:?}",
        crawl.stored_paths
    );
}

#[tokio::test]
async fn the_frontier_keeps_only_its_best_links() {
    let site = TestSite::new(|path| match path {
        "/" => build_link_page((0..200).map(|link| link.to_string()).chain(["rye".into()])),
        _ => build_html_response("Grain"),
    })
    .await;
    let crawl =
        crawl_site(&site, CrawlSettings { max_frontier_size: 10, ..build_serial_settings() }).await;
    assert_eq!((crawl.stored_paths[1].as_str(), crawl.max_pending), ("/rye", 9));
    assert_eq!(crawl.get_skip_counts(), [(SkipReason::Overflow, 193)]);
}

#[tokio::test]
async fn invalid_pages_are_counted_and_never_stored() {
    let forbidden_site = TestSite::start_forbidden().await;
    let forbidden_url = forbidden_site.build_url("/").to_string();
    let site = TestSite::new(move |path| match path {
        "/" => {
            build_link_page(["/huge", "/loop", "/inside", "/film", "/a.PDF", "/parked", "/blank"])
        }
        "/huge" => build_html_response(build_infinite_body()),
        "/loop" => build_redirect(302, "/loop"),
        "/inside" => build_redirect(302, &forbidden_url),
        "/film" => build_response(200, &[("content-type", "video/mp4")], build_infinite_body()),
        "/parked" => build_html_response("Buy this domain <a href=/adverts>now</a>"),
        _ => build_html_response(""),
    })
    .await;
    let crawl =
        crawl_site(&site, CrawlSettings { stay_on_hosts: false, ..build_fast_settings() }).await;
    let skipped = [
        (SkipReason::NotAPage, 1),
        (SkipReason::NoContent, 2),
        (SkipReason::Refused, 1),
        (SkipReason::Failed, 2),
    ];
    assert_eq!((crawl.get_sorted_paths(), crawl.get_skip_counts()), (vec!["/"], skipped.to_vec()));
    assert!(crawl.progress.errors.iter().any(|problem| problem.reason.contains("not a public")));
    assert_eq!(forbidden_site.requests().len() + site.count_requests("/a.PDF"), 0);
}

#[tokio::test]
async fn requests_overlap_within_a_host_and_across_hosts() {
    // No page is sent until all six have been requested.
    let barrier = Arc::new(Barrier::new(6));
    let answer = move |path: &str| {
        let barrier = barrier.clone();
        let synchronized_body = stream::once(async move {
            barrier.wait().await;
            io::Result::Ok("Rye")
        });
        if path.contains('.') {
            build_status_response(404)
        } else {
            build_html_response(Body::from_stream(synchronized_body))
        }
    };
    let sites = [TestSite::new(answer.clone()).await, TestSite::new(answer).await];
    let starts = sites.iter().flat_map(|site| ["/a", "/b", "/c"].map(|path| site.build_url(path)));
    assert_eq!(crawl_from_urls(starts, build_fast_settings()).await.stored_paths.len(), 6);
}

#[tokio::test]
async fn a_cancelled_crawl_resumes_from_its_checkpoint() {
    let site = TestSite::new(serve_binary_tree).await;
    let settings = CrawlSettings { max_depth: 4, ..build_fast_settings() };
    let mut first = RecordingHandler { cancel_at: Some("/ab"), ..RecordingHandler::default() };
    first.run(Checkpoint::new([site.build_url("/")]), &settings).await.unwrap();
    assert!(!first.progress.is_finished && first.progress.pending > 0);
    let second = first.resume_crawl(&settings).await;
    first.stored_paths.extend(second.stored_paths);
    assert_eq!(first.get_sorted_paths(), crawl_site(&site, settings).await.get_sorted_paths());
    assert_eq!((second.progress.found, second.progress.pending), (31, 0));
}

#[tokio::test]
async fn pages_that_failed_to_store_are_fetched_again() {
    let site = TestSite::new(serve_binary_tree).await;
    let settings = CrawlSettings { max_depth: 1, ..build_serial_settings() };
    let mut first = RecordingHandler { fail_at: Some("/b"), ..RecordingHandler::default() };
    let result = first.run(Checkpoint::new([site.build_url("/")]), &settings).await;
    assert_eq!(result, Err("the disk is full".into()));
    assert_eq!(first.resume_crawl(&settings).await.stored_paths, ["/b"]);
}

#[tokio::test]
async fn cancelling_does_not_wait_for_a_slow_page() {
    let site = TestSite::new(|path| {
        build_html_response(if path == "/slow" { build_stalled_body() } else { "Rye".into() })
    });
    let site = site.await;
    let mut crawl = RecordingHandler { cancel_at: Some("/quick"), ..RecordingHandler::default() };
    crawl
        .run(
            Checkpoint::new([site.build_url("/slow"), site.build_url("/quick")]),
            &build_fast_settings(),
        )
        .await
        .unwrap();
    assert!(crawl.get_skip_counts().is_empty() && crawl.saved.contains("/slow"));
}
