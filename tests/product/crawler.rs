//! The fetcher, the crawler and link checks, against sites on loopback.

use hamcod_tests::{Browser, DataDirectory, JavaScript, MockWebsite, TestClient, wait_until};
use serde_json::{Value, json};

use crate::{CHESS, CHESS_WORDS, GARDEN_WORDS};

fn start_club_website() -> MockWebsite {
    let website = MockWebsite::start();
    let links = ["chess", "garden", "secret/plans", "gone"]
        .map(|path| format!("<a href='{path}'>{path}</a>"))
        .concat();
    website.set_page("/", "Links", &format!("<meta name=robots content=noindex>{links}"));
    website.set_page("/chess", "Chess club", CHESS_WORDS);
    website.set_page("/garden", "Garden club", GARDEN_WORDS);
    website.set_page("/secret/plans", "Plans", CHESS_WORDS);
    website.set_response("/robots.txt", 200, &[], "User-agent: *\nDisallow: /secret");
    website
}

fn find_exported_row(directory: &DataDirectory, url: &str) -> Value {
    directory.export_rows().into_iter().find(|row| row["url"] == url).unwrap_or_default()
}

#[test]
fn crawled_pages_stay_in_the_inbox_unless_publish_is_set() {
    let website = start_club_website();
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    let stats = directory.run_json(&["crawl", &website.get_url("/")]);
    assert_eq!(
        ["fetched", "filed", "queued", "skipped"].map(|key| stats[key].as_u64().unwrap()),
        [3, 0, 2, 3]
    );
    assert_eq!(website.list_statuses("/secret/plans"), [0; 0]);
    directory.run_command(&["train"]);
    for directory in [&directory, &DataDirectory::with_rows(&directory.export_rows())] {
        let crawled_row = find_exported_row(directory, &website.get_url("/chess"));
        assert_eq!(
            (&crawled_row["category"], &crawled_row["proposed"]),
            (&json!([]), &json!(CHESS)),
            "regardless of confidence"
        );
    }
    assert_eq!(directory.run_json(&["crawl", &website.get_url("/")])["queued"], 0);

    let publishing_directory = DataDirectory::with_starter().with_loopback_allowed();
    publishing_directory
        .import_rows(&[json!({ "url": website.get_url("/"), "category": ["Clubs"] })]);
    assert_eq!(
        publishing_directory.run_json(&["crawl", "--from", "Clubs", "--publish", "--delay", "0"])["filed"],
        2
    );
    let crawled_row = find_exported_row(&publishing_directory, &website.get_url("/chess"));
    assert_eq!(
        (&crawled_row["category"], &crawled_row["placed_by"]),
        (&json!(CHESS), &json!("machine"))
    );
}

#[tokio::test]
async fn a_decision_on_a_suggested_site_applies_to_its_crawled_page() {
    let website = start_club_website();
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    directory.run_command(&["crawl", &website.get_url("/")]);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    for (path, decision) in [("/chess", "approve"), ("/garden", "off_topic")] {
        let id = server
            .create_visitor()
            .submit_suggestion(json!({ "kind": "add", "url": website.get_url(path) }))
            .await;
        admin.decide_suggestion(&id, decision).await.assert_status(200);
    }
    wait_until("the filing", async || {
        (admin.get_listings(&website.get_url("/chess")).await[0][1] == "machine").then_some(())
    })
    .await;
    assert_eq!(find_exported_row(&directory, &website.get_url("/garden"))["outside"], true);
}

#[tokio::test]
async fn private_addresses_are_not_fetched_unless_the_settings_allow_it() {
    let website = start_club_website();
    let directory = DataDirectory::with_starter();
    for command in ["crawl", "classify"] {
        assert!(
            directory
                .run_expecting_error(&[command, &website.get_url("/chess")])
                .contains("not a public address")
        );
    }
    let server = directory.start_server().await;
    server
        .create_visitor()
        .post_form("/add/read", &[("url", &website.get_url("/chess"))])
        .await
        .assert_status(422)
        .assert_contains("could not be read");
    assert_eq!(
        [website.list_statuses("/robots.txt"), website.list_statuses("/chess")].concat(),
        [0; 0]
    );
}

#[tokio::test]
async fn a_url_is_fetched_for_commands_users_and_explicit_visitor_requests() {
    let website = start_club_website();
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    let windows_1252_page = b"<meta charset=windows-1252><title>Caf\xe9 des \xc9checs</title><p>Chess openings, tactics and grandmaster games.";
    website.set_response("/a", 200, &[("content-type", "text/html")], windows_1252_page);
    assert_eq!(
        directory.run_json_lines(&["classify", &website.get_url("/a")])[0]["alternatives"][0]["category"],
        json!(CHESS)
    );
    let server = directory.start_server().await;
    let page = || json!({ "url": website.get_url("/a") });
    assert_ne!(server.create_visitor().get_top_category(page()).await, json!(CHESS));
    assert_eq!(website.list_statuses("/a").len(), 1);
    assert_eq!(
        server
            .create_api_client(&directory.create_token("admin@example.org", &["admin"]))
            .get_top_category(page())
            .await,
        json!(CHESS)
    );
    let prefilled_form = server
        .create_visitor()
        .post_form("/add/read", &[("url", &website.get_url("/a")), ("description", "Mine.")])
        .await;
    prefilled_form.assert_contains("Café des Échecs").assert_contains("Mine.");
}

#[tokio::test]
async fn a_crawl_is_started_in_the_moderation_ui_and_resumes_after_a_kill() {
    let website = MockWebsite::start();
    website.set_response("/robots.txt", 200, &[], "User-agent: *\nCrawl-delay: 0.25");
    let names = [
        "alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india",
        "juliet", "kilo", "lima", "mike", "oscar", "papa", "quebec", "romeo", "sierra", "tango",
        "victor",
    ];
    for (name, next) in names.iter().zip(names.iter().cycle().skip(1)) {
        website.set_page(
            &format!("/{name}"),
            name,
            &format!("{CHESS_WORDS} By {name}. <a href=/{next}>More</a>"),
        );
    }
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    let server = directory.start_server().await;
    let token = directory.create_token("admin@example.org", &["admin"]);
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.click_text("Crawl sites").await;
    browser.fill_and_submit("Start addresses", &website.get_url("/alpha"), "Start the crawl").await;
    browser.wait_for_text("Running").await;
    let admin = server.create_api_client(&token);
    wait_until("a checkpoint", async || {
        (admin.get_json("/errands").await["items"][0]["tally"]["fetched"].as_u64() > Some(1))
            .then_some(())
    })
    .await;
    drop(server);

    let server = directory.start_server().await;
    browser.navigate_to(&format!("{}/moderate/spider/progress", server.origin)).await;
    browser.wait_for_text("Done").await;
    browser.wait_for_text("20 fetched").await;
    assert_eq!(website.list_statuses("/alpha").len(), 1, "the crawl resumed from its checkpoint");
    assert_eq!(directory.export_rows().iter().filter(|row| row["held"] == true).count(), 20);
}

#[tokio::test]
async fn link_checks_distinguish_issues_and_change_no_listing() {
    let website = start_club_website();
    website.set_response("/old", 301, &[("location", "/chess")], "");
    website.set_response("/members", 403, &[], "");
    website.set_page(
        "/sold",
        "This domain is for sale",
        "This domain is for sale. Buy this domain today.",
    );
    let paths = ["/old", "/members", "/sold", "/garden", "/gone"];
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    let branch = format!("{}/Clubs", CHESS.join("/"));
    directory.import_rows(&paths.map(|path| json!({ "url": website.get_url(path), "title": format!("Club {path}"), "description": "Chess.", "category": branch })));
    let before = directory.export_rows();
    assert_eq!(directory.run_json(&["links", "check", &branch])["fetched"], 5);
    assert_eq!(directory.export_rows(), before);
    let issues = directory.run_json(&["links", "list"]);
    let find_issue = |path| {
        issues["items"]
            .as_array()
            .unwrap()
            .iter()
            .find(|item| item["url"] == website.get_url(path))
            .map(|item| item["trouble"].as_str().unwrap())
    };
    assert_eq!(
        paths.map(find_issue),
        [Some("Moved"), Some("Blocked"), Some("Parked"), Some("Changed topic"), Some("Failing")],
        "one failure does not mark a link as dead"
    );

    assert_eq!(directory.run_json(&["links", "read", &branch])["read"], 1);
    let read = find_exported_row(&directory, &website.get_url("/old"));
    assert_eq!(
        [&read["title"], &read["description"], &read["text"]],
        ["Club /old", "Chess.", CHESS_WORDS]
    );
    let server = directory.start_server().await;
    assert_eq!(
        server.create_visitor().get_json(&format!("/search?q=grandmaster&in={branch}")).await["total"],
        1
    );

    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.click_text("Broken links").await;
    let build_item_xpath = |path: &str| format!("//main//li[.//h3='Club {path}']");
    for (path, button) in [
        ("/old", "Use the new address"),
        ("/sold", "Remove"),
        ("/members", "Let it stand"),
        ("/garden", "Let it stand"),
        ("/gone", "Let it stand"),
    ] {
        browser.click_text_within(&build_item_xpath(path), button).await;
    }
    wait_until("an empty list", async || {
        browser.reload().await;
        browser.get_main_text().await.contains("No link is known").then_some(())
    })
    .await;
    assert_eq!(find_exported_row(&directory, &website.get_url("/chess"))["title"], "Club /old");
    assert_eq!(find_exported_row(&directory, &website.get_url("/sold")), Value::Null);
}

#[tokio::test]
async fn scheduled_link_checks_run_only_when_enabled() {
    let website = start_club_website();
    let directory = DataDirectory::with_rows(&[
        json!({ "url": website.get_url("/chess"), "category": ["Chess"] }),
    ])
    .with_loopback_allowed();
    let token = directory.create_token("admin@example.org", &["admin"]);
    let server = directory.start_server().await;
    assert_eq!(server.create_api_client(&token).get_json("/errands").await["items"], json!([]));
    server.stop_gracefully();
    assert_eq!(website.list_statuses("/chess"), [0; 0]);

    let directory = directory.with_setting("CHECK_LINKS", "true");
    let server = directory.start_server().await;
    let admin = server.create_api_client(&token);
    wait_until("the check", async || {
        (admin.get_json("/errands").await["items"][0]["state"] == "done").then_some(())
    })
    .await;
    assert_eq!(website.list_statuses("/chess"), [200]);
}

#[test]
fn link_checks_send_no_request_to_a_host_before_its_retry_after() {
    let website = MockWebsite::start();
    let paths = ["/a", "/b", "/c"];
    for path in paths {
        website.set_response(path, 503, &[("retry-after", "3600")], "");
    }
    let rows = paths.map(|path| json!({ "url": website.get_url(path), "category": ["Chess"] }));
    let directory = DataDirectory::with_rows(&rows).with_loopback_allowed();
    assert_eq!(directory.run_json(&["links", "check"])["reasons"], json!({ "postponed": 3 }));
    assert_eq!(directory.run_json(&["links", "check"])["fetched"], 0);
    assert_eq!(paths.map(|path| website.list_statuses(path)).concat(), [503]);
    assert_eq!(directory.run_json(&["links", "list"])["items"], json!([]));
}

/// The items of `GET /links`, once there are `expected_count` of them.
async fn wait_for_link_issues(admin: &TestClient, expected_count: usize) -> Value {
    wait_until("the link issues", async || {
        let list = admin.get_json("/links").await;
        let has_count = list["items"].as_array().unwrap().len() == expected_count;
        (list["ready"] == true && has_count).then(|| list["items"].clone())
    })
    .await
}

#[tokio::test]
async fn a_failing_link_is_listed_after_its_first_check() {
    let website = start_club_website();
    let rows = ["/chess", "/gone"]
        .map(|path| json!({ "url": website.get_url(path), "category": "Chess" }));
    let directory = DataDirectory::with_rows(&rows).with_loopback_allowed();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    wait_for_link_issues(&admin, 0).await;

    let (_, report) = directory.run_with_stderr(&["links", "check"]);
    let threshold = "counts as dead after 2 more failed checks, and not before";
    for text in [report, directory.run_command(&["links", "list"])] {
        for expected in [&website.get_url("/gone"), "404", threshold] {
            assert!(text.contains(expected), "{text}");
        }
        assert!(!text.contains(&website.get_url("/chess")), "{text}");
    }
    admin.get("/moderate/links").await.assert_omits(200, "Broken links", &["No link is known"]);
    let issue = wait_for_link_issues(&admin, 1).await[0].clone();
    assert_eq!([&issue["url"], &issue["trouble"]], [&website.get_url("/gone"), "Failing"]);
    for path in ["/moderate/links", "/moderate/spider/progress", "/api/v1/errands"] {
        admin
            .get(path)
            .await
            .assert_status(200)
            .assert_contains("/gone")
            .assert_contains(threshold);
    }
    let count_results =
        async |query: &str| admin.get_json(&format!("/search?q={query}")).await["total"].take();
    assert_eq!(admin.get_json("/search?q=link:failing").await["results"][0]["url"], issue["url"]);
    assert_eq!([count_results("link:problem").await, count_results("link:dead").await], [1, 0]);

    admin
        .post_json("/links/dismiss", json!({ "url": website.get_url("/gone") }))
        .await
        .assert_status(200);
    assert_eq!(count_results("-link:problem").await, 2);
    directory.run_command(&["links", "check"]);
    assert_eq!(
        directory.run_json(&["links", "list"])["items"],
        json!([]),
        "the outage was dismissed"
    );
    for status in [200, 404] {
        website.set_response("/gone", status, &[], "");
        directory.run_command(&["links", "check"]);
    }
    assert_eq!(
        directory.run_json(&["links", "list"])["items"][0]["trouble"],
        "Failing",
        "a new outage"
    );
}

#[tokio::test]
async fn a_crawl_that_reads_no_start_address_fails_and_can_be_retried() {
    let website = start_club_website();
    website.set_page(
        "/sold",
        "This domain is for sale",
        "This domain is for sale. Buy this domain today.",
    );
    website.set_response("/left", 302, &[("location", "/right")], "");
    website.set_response("/right", 302, &[("location", "/left")], "");
    let directory = DataDirectory::with_rows(&crate::sample_rows()).with_loopback_allowed();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let cases =
        [("/sold", "parked"), ("/secret/plans", "robots.txt"), ("/left", "loop"), ("/gone", "404")];
    for (path, expected) in cases {
        let error = directory.run_expecting_error(&["crawl", &website.get_url(path)]);
        let state = admin.get_json("/errands").await["items"][0]["state"].clone();
        for text in [error, state["failed"].to_string()] {
            assert!(text.contains("no start address could be read"), "{path}: {text}");
            assert!(text.contains(expected), "{path}: {text}");
        }
    }
    let page = admin.get("/moderate/spider/progress").await.assert_status(200);
    page.assert_contains(">Failed<").assert_contains("404").assert_not_contains(">Done<");

    assert_eq!(
        directory.run_json(&["crawl", &website.get_url("/gone"), &website.get_url("/chess")])["queued"],
        1
    );
    website.set_page("/gone", "Garden club", GARDEN_WORDS);
    let retry = directory.run_json(&["crawl", &website.get_url("/gone")]);
    assert_eq!([&retry["queued"], &retry["skipped"]], [1, 0]);
}
