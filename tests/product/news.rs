//! Feed fetching, picks, and the news pages and feeds.

use hamcod_tests::{
    Browser, DataDirectory, JavaScript, MockWebsite, TestClient, TestResponse, wait_until,
};
use serde_json::{Value, json};

use crate::{CHESS_WORDS, GARDEN_WORDS, build_url, generate_topic_rows, sample_rows};

const TITLES_XPATH: &str = "//main//li//h3";

/// Serves an RSS feed of `items` (link, title, description), with new GUIDs after each fetch.
fn serve_feed(website: &MockWebsite, path: &str, items: &[[&str; 3]]) {
    let version = website.list_statuses(path).len();
    let item = |[link, title, words]: &[&str; 3]| {
        format!(
            "<item><guid isPermaLink='false'>{version}{title}</guid><link>{}</link><title>{title}</title><description>{words}</description></item>",
            build_url(link)
        )
    };
    let feed = format!(
        "<rss version='2.0'><channel><title>Feed {path}</title>{}</channel></rss>",
        String::from_iter(items.iter().map(item))
    );
    website.set_response(
        path,
        200,
        &[("content-type", "application/rss+xml"), ("etag", &format!("\"{version}\""))],
        feed,
    );
}

fn list_titles(picks: &Value) -> Vec<&str> {
    let mut titles: Vec<_> = picks["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["title"].as_str().unwrap())
        .collect();
    titles.sort_unstable();
    titles
}

#[tokio::test]
async fn feeds_are_discovered_fetched_conditionally_and_deduplicated() {
    let website = MockWebsite::start();
    let directory = DataDirectory::with_rows(&sample_rows()).with_loopback_allowed();
    let old_titles: Vec<_> = (0..30).map(|index| format!("Old {index}")).collect();
    let mut items: Vec<_> = old_titles.iter().map(|name| [name.as_str(), name, ""]).collect();
    serve_feed(&website, "/a", &items);
    website.set_page(
        "/",
        "Blog",
        "<link rel=alternate type=application/rss+xml href=/a><p>A blog.",
    );
    assert_eq!(directory.run_json(&["feeds", "add", &website.get_url("/")])["title"], "Feed /a");
    assert!(
        directory
            .run_expecting_error(&["feeds", "add", &website.get_url("/a")])
            .contains("already")
    );
    assert_eq!(directory.run_json(&["feeds", "fetch"])["new"], 0);
    assert_eq!(website.list_statuses("/a").last(), Some(&304));

    let headline = "Harbour bridge reopens after storm repairs";
    items.splice(0..0, [["Bridge", headline, ""], ["Tides", "Tides", ""]]);
    serve_feed(&website, "/a", &items);
    assert_eq!(directory.run_json(&["feeds", "fetch"])["new"], 2, "changed ids make no duplicates");
    serve_feed(&website, "/b", &[["Mirror", headline, ""], ["Tides", "High water", ""]]);
    website.set_response("/c", 503, &[], "");
    let outline = |address: String| format!("<outline text='Listed' xmlUrl='{address}'/>");
    directory.write_file(
        "list.opml",
        format!(
            "<opml><body>{}</body></opml>",
            [
                website.get_url("/a"),
                website.get_url("/b"),
                website.get_url("/c"),
                "mailto:x".into()
            ]
            .map(outline)
            .concat()
        ),
    );
    let imported = directory.run_json(&["feeds", "import", "list.opml"]);
    assert_eq!([&imported["added"], &imported["duplicates"]], [2, 1]);
    assert_eq!(website.list_statuses("/b"), [0; 0], "an import fetches nothing");

    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    wait_until("the server's fetches", async || {
        let feeds = admin.get("/moderate/feeds").await.text;
        (feeds.contains("503 Service Unavailable") && feeds.contains("2 items")).then_some(())
    })
    .await;
    let picks = admin.get_json("/picks").await;
    assert_eq!(
        list_titles(&picks),
        [headline, "Old 0", "Old 1", "Old 2", "Old 3", "Old 4", "Tides"]
    );
    assert_eq!(website.list_statuses("/c"), [503], "it backs off");
    assert_eq!(directory.run_command(&["feeds", "export"]).matches("xmlUrl").count(), 3);
    server.create_visitor().get("/news").await.assert_contains("no news yet");

    let moderator = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    for (client, status) in [(server.create_visitor(), 401), (moderator, 403)] {
        for endpoint in ["/picks/set_aside", "/feeds/remove", "/errands", "/errands/1/stop"] {
            client.post_json(endpoint, json!({})).await.assert_status(status);
        }
        for form in ["picks/set_aside", "feeds/remove", "feeds/import", "spider/crawl"] {
            client.post_form(&format!("/moderate/{form}"), &[]).await.assert_status(status);
        }
    }
}

#[test]
fn an_opml_entry_that_names_a_site_follows_its_feed() {
    let website = MockWebsite::start();
    let directory = DataDirectory::empty().with_loopback_allowed();
    serve_feed(&website, "/a", &[["Tides", "Tides", ""]]);
    website.set_page(
        "/blog",
        "Blog",
        "<link rel=alternate type=application/rss+xml href=/a><p>A blog.",
    );
    let site = website.get_url("/blog");
    directory.write_file(
        "list.opml",
        format!("<opml><body><outline text='Blog' htmlUrl='{site}'/></body></opml>"),
    );
    assert_eq!(directory.run_json(&["feeds", "import", "list.opml"])["added"], 1);
    assert_eq!(directory.run_json(&["feeds", "fetch"]), json!({ "new": 1, "failed": 0 }));
    assert_eq!(directory.run_json(&["feeds", "list"])["items"][0]["url"], website.get_url("/a"));
}

#[tokio::test]
async fn a_feed_is_managed_by_the_url_of_its_site() {
    let website = MockWebsite::start();
    let directory = DataDirectory::empty().with_loopback_allowed();
    serve_feed(&website, "/a", &[["Tides", "Tides", ""]]);
    website.set_page(
        "/",
        "Blog",
        "<link rel=alternate type=application/rss+xml href=/a><p>A blog.",
    );
    let site = website.get_url("/");
    let is_published =
        || directory.run_command(&["feeds", "list"]).contains("every item is published");
    directory.run_command(&["feeds", "add", &site]);
    for (verb, expected) in [("publish", true), ("sift", false)] {
        directory.run_command(&["feeds", verb, &site]);
        assert_eq!(is_published(), expected);
    }

    website.set_response("/a", 404, &[], "");
    let (result, log) = directory.run_with_stderr(&["feeds", "fetch"]);
    assert!(result.contains("1 feed failed") && log.contains("404"), "{result}{log}");
    directory.run_command(&["feeds", "remove", &site]);
    assert_eq!(directory.run_json(&["feeds", "list"])["items"], json!([]));
}

#[tokio::test]
async fn an_editor_picks_by_keyboard_and_the_picks_are_published() {
    let website = MockWebsite::start();
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    directory.write_rows(
        "past.jsonl",
        &generate_topic_rows("Chess openings endgames tactics grandmaster tournament", 8, &[]),
    );
    for (state, added) in [("rejected", 8), ("kept", 8), ("kept", 0)] {
        assert_eq!(
            directory.run_json(&["picks", "import", "past.jsonl", "--as", state])["added"],
            added
        );
    }
    serve_feed(
        &website,
        "/a",
        &[
            ["Roses", "Roses", GARDEN_WORDS],
            ["Bonds", "Bonds", "Interest rates rose."],
            ["Gambit", "A *new* gambit", CHESS_WORDS],
            ["Rain", "Rain", "Storms are forecast."],
        ],
    );
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    let visitor = server.create_visitor();
    browser.click_text("Feeds").await;
    browser.fill_and_submit("The feed’s address", &website.get_url("/a"), "Follow").await;
    browser.click_text("Feed items").await;
    assert_eq!(
        browser.get_texts(TITLES_XPATH).await[0],
        "A *new* gambit",
        "past picks alone rank it"
    );
    browser.press_keys_and_submit("a").await;
    browser.click_text("At random").await;
    browser.press_keys_and_submit("r").await;
    browser.wait_for_text("from 1 draw").await;
    browser.press_keys_and_submit("u").await;
    browser.click_text("Set all 3 aside").await;
    browser.wait_for_text("Nothing is unread").await;
    browser.click_text("Feeds").await;
    browser.wait_for_text("4 items, 1 read, 1 kept: a yield of 25%").await;

    browser.click_text_within("//header", "News").await;
    browser.find_element("//section[h2='Recreation']//li[contains(., 'A *new* gambit')][contains(., 'Editors’ pick')]").await;
    assert_eq!(
        browser.get_texts(TITLES_XPATH).await.len(),
        1,
        "neither past picks nor unread items are news"
    );
    assert!(directory.run_command(&["picks", "digest"]).contains(r"[A \*new\* gambit]"));
    visitor.get("/news/digest.md").await.assert_contains("## Recreation");
    let feed = visitor.get("/news/picks.atom").await.assert_contains("A *new* gambit");
    TestResponse::from_request(
        visitor
            .build_request("GET", "/news/picks.atom")
            .header("if-none-match", &feed.headers["etag"]),
    )
    .await
    .assert_status(304);
    let get_first_entry = async |query: &str| {
        visitor
            .get(&format!("/feed?{query}"))
            .await
            .text
            .split("<entry>")
            .nth(1)
            .unwrap_or_default()
            .to_owned()
    };
    wait_until("the category's feed", async || {
        get_first_entry("in=Recreation").await.contains("gambit").then_some(())
    })
    .await;
    assert!(
        get_first_entry("q=endgames").await.contains("gambit")
            && !get_first_entry("in=Arts").await.contains("gambit")
    );

    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin
        .post_json(
            "/listings/edit",
            json!({ "pages": [{ "url": build_url("Gambit") }], "url": build_url("Moved") }),
        )
        .await
        .assert_status(200);
    visitor.get("/news/picks.atom").await.assert_contains(&build_url("Moved"));
    directory.import_rows(&[json!({ "title": "Diary", "category": ["Mine"], "private": true })]);
    admin
        .post_json(
            "/listings/move",
            json!({ "pages": [{ "url": build_url("Moved") }], "to": "Mine" }),
        )
        .await
        .assert_contains("hidden from visitors");

    visitor.get("/news/picks.atom").await.assert_omits(200, "<feed", &["gambit"]);
}

#[tokio::test]
async fn a_trusted_feed_is_news_at_once_and_private_listings_reach_no_feed() {
    let website = MockWebsite::start();
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    directory.import_rows(&[json!({ "title": "Diary", "category": ["Home"], "private": true })]);
    serve_feed(&website, "/a", &[["Roses", "Roses", GARDEN_WORDS]]);
    directory.run_command(&["feeds", "add", "--publish", &website.get_url("/a")]);
    let server = directory.start_server().await;
    server.create_visitor().get("/news").await.assert_contains("Roses").assert_omits(
        200,
        "Gardening",
        &["Editors’ pick"],
    );
    server.create_visitor().get("/feed?in=Home").await.assert_omits(200, "Roses", &["Diary"]);
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin.get("/browse/Home").await.assert_status(200).assert_contains("Diary");
}

fn build_bookmark(name: &str, category: &[&str]) -> Value {
    json!({ "url": build_url(name), "title": "For Zelda", "description": "Zelda's gift.", "category": category, "private": true })
}

async fn keep_all_items(admin: &TestClient) {
    let picks = admin.get_json("/picks").await;
    let ids: Vec<_> = picks["items"].as_array().unwrap().iter().map(|item| &item["id"]).collect();
    admin.post_json("/picks/keep", json!({ "items": ids })).await.assert_status(200);
}

#[tokio::test]
async fn an_item_that_is_also_a_private_bookmark_is_published_with_the_feeds_text() {
    let website = MockWebsite::start();
    serve_feed(
        &website,
        "/picked",
        &[["Gambit", "Gambit", CHESS_WORDS], ["Rain", "Rain", "Storms."]],
    );
    serve_feed(&website, "/trusted", &[["Roses", "Roses", GARDEN_WORDS]]);
    let bookmarks = [
        build_bookmark("Gambit", &["Zelda"]),
        build_bookmark("Rain", &[]),
        build_bookmark("Roses", &["Zelda"]),
    ];
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    directory.import_rows(&bookmarks);
    let export_bookmarks = || {
        let rows = directory.export_rows().into_iter();
        rows.filter(|row| row["title"] == "For Zelda").collect::<Vec<_>>()
    };
    let expected_bookmarks = export_bookmarks();
    assert_eq!(expected_bookmarks.len(), 3);
    directory.run_command(&["feeds", "add", &website.get_url("/picked")]);
    directory.run_command(&["feeds", "add", "--publish", &website.get_url("/trusted")]);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    keep_all_items(&admin).await;

    for path in ["/news", "/api/v1/news", "/news/picks.atom", "/news/digest.md"] {
        visitor
            .get(path)
            .await
            .assert_contains(CHESS_WORDS)
            .assert_contains("Recreation")
            .assert_omits(200, "Storms", &["Zelda"]);
    }
    visitor.get("/news").await.assert_contains(GARDEN_WORDS).assert_contains("Gardening");
    assert_eq!(export_bookmarks(), expected_bookmarks);
    assert_eq!(visitor.get_listings(&build_url("Gambit")).await, Value::Null);

    let edit = json!({ "pages": [{ "url": build_url("Roses") }], "title": "Zelda's roses" });
    admin.post_json("/listings/edit", edit).await.assert_status(200);
    let edit = json!({ "pages": [{ "url": build_url("Roses") }], "url": build_url("Zelda") });
    admin.post_json("/listings/edit", edit).await.assert_status(200);
    visitor.get("/news").await.assert_omits(200, &build_url("Roses"), &["Zelda", "zelda"]);
    admin
        .post_json("/listings/remove", json!({ "pages": [{ "url": build_url("Gambit") }] }))
        .await
        .assert_status(200);
    visitor.get("/news").await.assert_omits(200, "Storms", &["Gambit"]);
}

#[tokio::test]
async fn a_page_hidden_after_it_became_news_stays_out_of_the_news() {
    let website = MockWebsite::start();
    serve_feed(&website, "/a", &[["Gambit", "Gambit", CHESS_WORDS], ["Rain", "Rain", "Storms."]]);
    let directory = DataDirectory::with_rows(&sample_rows()).with_loopback_allowed();
    directory.import_rows(&[build_bookmark("Diary", &["Mine"])]);
    directory.run_command(&["feeds", "add", &website.get_url("/a")]);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    keep_all_items(&admin).await;
    visitor.get("/news").await.assert_contains("Gambit");

    let pages = json!([{ "url": build_url("Gambit") }]);
    for (verb, body) in [
        ("move", json!({ "pages": pages, "to": "Mine" })),
        ("edit", json!({ "pages": pages, "title": "Mine" })),
        ("edit", json!({ "pages": pages, "url": build_url("Moved") })),
    ] {
        admin.post_json(&format!("/listings/{verb}"), body).await.assert_status(200);
        visitor.get("/news").await.assert_omits(200, "Storms", &["Gambit"]);
    }
}
