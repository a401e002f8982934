//! Personal notes, and editing tags.

use serde_json::json;

use crate::test_app::Caller::{self, Admin, Editor, Moderator, Visitor};
use crate::test_app::{BRANCH_NAME, TestApp};

const URL: &str = "https://roses.example/";

#[tokio::test(flavor = "multi_thread")]
async fn only_moderators_of_the_whole_tree_read_or_find_a_note() {
    let app = TestApp::builder().build().await;
    let row = json!({ "url": URL, "title": "Roses", "category": [BRANCH_NAME], "note": "Birthday surprise" });
    app.upload_rows(&[row], "").await;
    let page_path = format!("/api/v1/pages?url={URL}");
    let id = app.get(Admin, &page_path).await.parse_json()["id"].as_str().unwrap().to_owned();
    let paths = [
        page_path,
        format!("/page/{id}"),
        format!("/moderate/pages/{id}"),
        "/api/v1/export".into(),
        "/api/v1/export?format=csv".into(),
        "/api/v1/export?format=bookmarks".into(),
    ];
    for caller in Caller::ALL {
        for path in &paths {
            let has_note = app.get(caller, path).await.body.contains("Birthday surprise");
            assert_eq!(has_note, caller >= Editor, "{caller:?} {path}");
        }
        let is_found = app.get(caller, "/api/v1/search?q=birthday").await.body.contains("Roses");
        assert_eq!(is_found, caller >= Editor, "{caller:?}");
    }
    assert!(
        !app.get(Admin, "/api/v1/export?public=true")
            .await
            .assert_contains("Roses")
            .body
            .contains("Birthday")
    );

    for (caller, status) in [(Moderator, 403), (Editor, 200)] {
        let request = app.build_request(caller, "POST", "/api/v1/listings/note");
        app.send_json(request, json!({ "pages": [{ "url": URL }], "note": "Bought" }))
            .await
            .assert_status(status);
    }
    assert_eq!(app.get(Admin, &paths[0]).await.parse_json()["note"], "Bought");
}

#[tokio::test(flavor = "multi_thread")]
async fn tags_are_links_to_a_search_and_an_edit_replaces_them() {
    let app = TestApp::builder().build().await;
    app.upload_rows(&[json!({ "url": URL, "category": [BRANCH_NAME], "tags": ["old"] })], "").await;
    let request = app.build_request(Moderator, "POST", "/api/v1/listings/edit");
    app.send_json(request, json!({ "pages": [{ "url": URL }], "tags": ["to read"] }))
        .await
        .assert_status(200);
    let page = app.get(Visitor, &format!("/browse/{BRANCH_NAME}")).await;
    assert!(!page.assert_contains(r#"href="/search?q=%23to-read""#).body.contains("#old"));
    app.services.search.catch_up().await.unwrap();
    app.get(Visitor, "/search?q=%23to-read").await.assert_contains(URL);
}
