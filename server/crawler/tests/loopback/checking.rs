use hamcod_core::Document;
use hamcod_crawler::LinkObservation::{Blocked, Failed, Moved, Parked, Reachable, SoftNotFound};

use crate::build_fetcher;
use crate::site::{
    TestSite, build_html_response, build_infinite_body, build_redirect, build_response,
    build_status_response,
};

#[tokio::test]
async fn a_link_check_classifies_each_kind_of_response() {
    let site = TestSite::new(|path| match path {
        "/" | "/rye" | "/slash/" => build_html_response("<title>Rye</title>"),
        "/old" => build_redirect(301, "/rye"),
        "/for-now" => build_redirect(302, "/rye"),
        "/slash" => build_redirect(301, "/slash/"),
        "/index.html" | "/lost/page" => build_redirect(301, "/"),
        "/paper" => {
            build_response(200, &[("content-type", "application/pdf")], build_infinite_body())
        }
        "/huge" => build_html_response(build_infinite_body()),
        "/soft" => build_html_response("<h1>Page not found</h1>"),
        "/parked" => build_html_response("Buy this domain"),
        "/challenge" => build_response(503, &[], "<title>Just a moment...</title>"),
        _ => build_status_response(path[1..].parse().unwrap()),
    })
    .await;
    let rye = |path| {
        Some(Document {
            url: Some(site.build_url(path)),
            title: "Rye".into(),
            ..Document::default()
        })
    };
    let fetcher = build_fetcher();
    for (path, expected) in [
        ("/rye", Reachable(rye("/rye"))),
        ("/old", Moved { to: site.build_url("/rye"), document: rye("/rye") }),
        ("/for-now", Reachable(rye("/rye"))),
        ("/slash", Reachable(rye("/slash/"))),
        ("/index.html", Moved { to: site.build_url("/"), document: rye("/") }),
        ("/lost/page", SoftNotFound),
        ("/paper", Reachable(None)),
        ("/huge", Reachable(None)),
        ("/soft", SoftNotFound),
        ("/parked", Parked),
        ("/challenge", Blocked("the site shows a captcha or turns robots away".into())),
        ("/403", Blocked("the site answered 403 Forbidden".into())),
        ("/410", Failed("the site answered 410 Gone".into())),
        ("/503", Failed("the site answered 503 Service Unavailable".into())),
    ] {
        assert_eq!(fetcher.check_link(&site.build_url(path)).await, expected, "{path}");
    }
}

#[tokio::test]
async fn a_link_to_a_private_address_is_blocked() {
    let forbidden_site = TestSite::start_forbidden().await;
    std::assert_matches!(
        build_fetcher().check_link(&forbidden_site.build_url("/")).await,
        Blocked(_)
    );
}
