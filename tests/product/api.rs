//! What programs, search engines and bookmarklets rely on.

use hamcod_tests::{Browser, DataDirectory, JavaScript, MockWebsite, TestResponse, wait_until};
use serde_json::json;

use crate::{CHESS, CHESS_WORDS, build_row, sample_rows};

#[tokio::test]
async fn every_openapi_operation_exists_is_documented_and_returns_json_errors() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let document = server.create_visitor().get_json("/openapi.json").await;
    let manual = include_str!("../../docs/api.md");
    let paths = document["paths"].as_object().unwrap();
    assert!(
        paths.len() > 30
            && document["components"]["schemas"]["Judgement"]["properties"]["alternatives"]
                .is_object()
    );
    for (path, operations) in paths {
        assert!(manual.contains(path.split("/{").next().unwrap()), "docs/api.md lacks {path}");
        for method in operations.as_object().unwrap().keys().filter(|_| !path.contains('{')) {
            let response = TestResponse::from_request(
                admin
                    .build_request(&method.to_uppercase(), &format!("/api/v1{path}"))
                    .json(&json!(7)),
            )
            .await;
            let is_json_error =
                matches!(response.status, 400 | 422) && response.json()["error"].is_string();
            assert!(response.status < 300 || is_json_error, "{method} {path}: {response:?}");
        }
    }
}

#[tokio::test]
async fn an_api_client_can_browse_classify_in_bulk_and_read_moderation_data() {
    let directory = DataDirectory::with_starter();
    directory.import_rows(&Vec::from_iter(
        (0..60).map(|index| build_row(&format!("Site {index:02}"), "", &["Many"])),
    ));
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    assert_eq!(visitor.get_json("/browse").await["children"][0]["category"], json!(["Arts"]));
    let get_page = async |index: u32| {
        visitor.get_json(&format!("/browse?category=Many&order=name&page={index}")).await
    };
    assert_eq!(
        [
            &get_page(1).await["next"],
            &get_page(2).await["items"][0]["title"],
            &get_page(3).await["items"]
        ],
        [&json!(2), &json!("Site 50"), &json!([])]
    );

    let batch = visitor
        .post_json(
            "/classify/batch",
            json!({ "pages": [{ "text": "zzxq" }, { "text": CHESS_WORDS }] }),
        )
        .await
        .json();
    assert_eq!(
        [&batch["items"][0]["category"], &batch["items"][1]["category"]],
        [&json!([]), &json!(CHESS)]
    );

    for (endpoint, field) in [
        ("/inbox", "items"),
        ("/teach", "items"),
        ("/misfiled", "items"),
        ("/shape?category=Arts", "cohesions"),
        ("/health", "depths"),
    ] {
        visitor.get(&format!("/api/v1{endpoint}")).await.assert_status(401);
        let response = wait_until(endpoint, async || {
            Some(admin.get_json(endpoint).await).filter(|response| response["ready"] == true)
        })
        .await;
        assert!(response[field][0].is_object(), "{endpoint}: {response}");
    }
}

#[tokio::test]
async fn the_sitemap_names_public_categories_and_opensearch_the_search() {
    let directory = DataDirectory::with_rows(
        &[sample_rows(), vec![json!({ "title": "Ring", "category": ["Gifts"], "private": true })]]
            .concat(),
    );
    let directory = directory
        .with_setting("PUBLIC_URL", "https://library.example/guides")
        .with_setting("NAME", "Q&A");
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin.get("/sitemap.xml").await.assert_omits(
        200,
        "<loc>https://library.example/guides/browse/Food/Bread</loc>",
        &["Gifts"],
    );
    admin.get("/browse/Gifts").await.assert_status(200).assert_contains("Gifts");
    admin
        .get("/robots.txt")
        .await
        .assert_contains("Sitemap: https://library.example/guides/sitemap.xml");
    admin
        .get("/opensearch.xml")
        .await
        .assert_contains("Q&amp;A")
        .assert_contains("https://library.example/guides/search?q={searchTerms}");
}

#[tokio::test]
async fn the_bookmarklet_files_the_page_being_read() {
    let website = MockWebsite::start();
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    browser.click_text_within("//header", "Add a site").await;
    let script = browser
        .find_element("//a[starts-with(., 'Add to')]")
        .await
        .attr("href")
        .await
        .unwrap()
        .unwrap();
    website.set_page("/club", "Gambits &amp; Co", &format!("<meta name=description content='{CHESS_WORDS}'><main><a href=\"{script}\">Bookmarklet</a>"));
    browser.navigate_to(&website.get_url("/club")).await;
    browser.click_text("Bookmarklet").await;
    browser.click_text_within("//form[contains(@class, 'save-link')]", "Save").await;
    assert_eq!(
        server.create_visitor().get_listings(&website.get_url("/club")).await,
        json!([[CHESS, "machine"]])
    );
}
