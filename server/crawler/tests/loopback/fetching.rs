use std::env;
use std::time::{Duration, SystemTime};

use hamcod_core::PageUrl;
use hamcod_crawler::{FetchError, FetchResponse, FetchSettings, Fetcher, Redirect, Validators};
use tokio::process::Command;

use crate::site::{
    TestSite, build_html_response, build_infinite_body, build_redirect, build_response,
    build_stalled_body, compress_gzip,
};
use crate::{build_fetch_settings, build_fetcher};

async fn fetch_url(url: PageUrl) -> Result<FetchResponse, FetchError> {
    build_fetcher().get(&url, &Validators::default()).await
}

#[tokio::test]
async fn loopback_is_refused_by_address_and_by_name_until_it_is_allowed() {
    let site = TestSite::new(|_| build_html_response("Rye")).await;
    let default_fetcher = Fetcher::new(FetchSettings::default()).unwrap();
    let build_url =
        |host| format!("http://{host}:{}/", site.socket.port()).parse::<PageUrl>().unwrap();
    for host in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"] {
        let error = default_fetcher.fetch_page(&build_url(host)).await.unwrap_err();
        std::assert_matches!(error, FetchError::Refused(_), "{host}: {error}");
    }
    assert_eq!(site.count_requests("/"), 0);
    assert_eq!(fetch_url(build_url("localhost")).await.unwrap().body, b"Rye");
}

#[tokio::test]
async fn a_redirect_target_is_checked_like_a_request() {
    let forbidden_site = TestSite::start_forbidden().await;
    let forbidden_socket = forbidden_site.socket;
    let site = TestSite::new(move |path| {
        build_redirect(302, &format!("{}://{forbidden_socket}/", &path[1..]))
    })
    .await;
    let error = fetch_url(site.build_url("/http")).await.unwrap_err().to_string();
    assert_eq!(error, "127.0.0.2 is not a public address; HAMCOD_FETCH_ALLOW can allow it");
    assert_eq!(fetch_url(site.build_url("/ftp")).await, Err(FetchError::BadRedirect));
    assert_eq!(
        fetch_url(format!("ftp://{forbidden_socket}/").parse().unwrap()).await,
        Err(FetchError::Scheme)
    );
    assert!(forbidden_site.requests().is_empty());
}

/// Runs itself in a child process, because a test must not modify its own environment.
#[tokio::test]
async fn a_proxy_in_the_environment_is_ignored() {
    if let Ok(url) = env::var("URL_BEHIND_PROXY") {
        fetch_url(url.parse().unwrap()).await.unwrap();
        return;
    }
    let site = TestSite::new(|_| build_html_response("Rye")).await;
    let proxy = TestSite::new(|_| build_html_response("Proxy")).await;
    let mut child = Command::new(env::current_exe().unwrap());
    child.arg("a_proxy_in_the_environment_is_ignored").env_clear();
    child
        .env("URL_BEHIND_PROXY", site.build_url("/").as_str())
        .env("http_proxy", proxy.build_url("").as_str());
    assert!(child.output().await.unwrap().status.success());
    assert_eq!((site.requests().len(), proxy.requests().len()), (1, 0));
}

#[tokio::test]
async fn redirects_are_permanent_only_if_every_step_is() {
    let site = TestSite::new(|path| match path[1..].split_once('/') {
        Some((code, rest)) => build_redirect(code.parse().unwrap(), &format!("/{rest}")),
        None => build_html_response("Rye"),
    })
    .await;
    for (path, expected) in [
        ("/end#part", None),
        ("/301/308/end#part", Some(Redirect::Permanent)),
        ("/302/301/end#part", Some(Redirect::Temporary)),
        ("/301/307/end#part", Some(Redirect::Temporary)),
    ] {
        let fetched = fetch_url(site.build_url(path)).await.unwrap();
        assert_eq!(
            (fetched.url, fetched.redirect),
            (site.build_url("/end#part"), expected),
            "{path}"
        );
    }
}

#[tokio::test]
async fn requests_send_validators_and_the_user_agent() {
    let date = "Sun, 06 Nov 1994 08:49:37 GMT";
    let headers = [("etag", "\"1\""), ("last-modified", date), ("content-encoding", "gzip")];
    let site = TestSite::new(move |path| match path {
        "/" => build_response(200, &headers, compress_gzip("Rye")),
        _ => build_response(304, &headers, ""),
    })
    .await;
    let first = fetch_url(site.build_url("/")).await.unwrap();
    assert_eq!(first.body, b"Rye");
    let public_url = "https://lib.test/guides".parse().ok();
    let identified_fetcher =
        Fetcher::new(FetchSettings { public_url, ..build_fetch_settings() }).unwrap();
    assert_eq!(
        identified_fetcher.get(&site.build_url("/again"), &first.validators).await.unwrap().status,
        304
    );
    let sent = &site.requests()[1].headers;
    assert_eq!([&sent["if-none-match"], &sent["if-modified-since"]], ["\"1\"", date]);
    let agent = sent["user-agent"].to_str().unwrap();
    assert!(agent.starts_with("hamcod/") && agent.ends_with(" (+https://lib.test/guides)"));
}

#[tokio::test]
async fn retry_after_is_read_as_seconds_or_as_a_date() {
    let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
    let site = TestSite::new(move |path| {
        build_response(
            429,
            &[("retry-after", if path == "/date" { &in_an_hour } else { "3600" })],
            "",
        )
    })
    .await;
    for path in ["/seconds", "/date"] {
        let wait = fetch_url(site.build_url(path)).await.unwrap().retry_after.unwrap();
        assert!((3000..=3600).contains(&wait.as_secs()), "{path}");
    }
}

#[tokio::test]
async fn size_redirect_and_time_limits_are_enforced() {
    let site = TestSite::new(|path| match path {
        "/huge" => build_html_response(build_infinite_body()),
        "/bomb" => build_response(
            200,
            &[("content-encoding", "gzip")],
            compress_gzip([0; 1 << 16]).repeat(4000),
        ),
        "/slow" => build_html_response(build_stalled_body()),
        "/broken" => build_response(200, &[("content-encoding", "gzip")], "This is not gzip."),
        _ => build_redirect(302, "/loop"),
    })
    .await;
    assert_eq!(fetch_url(site.build_url("/huge")).await, Err(FetchError::TooLarge(1 << 20)));
    assert_eq!(fetch_url(site.build_url("/bomb")).await, Err(FetchError::TooLarge(1 << 20)));
    std::assert_matches!(
        fetch_url(site.build_url("/broken")).await,
        Err(FetchError::Unreadable(_))
    );
    assert_eq!(fetch_url(site.build_url("/loop")).await, Err(FetchError::TooManyRedirects(10)));
    assert_eq!(site.count_requests("/loop"), 11);
    let timeout = Duration::from_millis(100);
    let short_timeout_fetcher =
        Fetcher::new(FetchSettings { timeout, ..build_fetch_settings() }).unwrap();
    assert_eq!(
        short_timeout_fetcher.fetch_page(&site.build_url("/slow")).await,
        Err(FetchError::TimedOut(timeout))
    );
}

#[tokio::test]
async fn https_never_falls_back_to_plain_text() {
    let site = TestSite::new(|_| build_html_response("Rye")).await;
    let error = fetch_url(format!("https://{}/", site.socket).parse().unwrap()).await.unwrap_err();
    assert!(
        error.to_string().contains("no secure connection was made: received corrupt"),
        "{error}"
    );
}
