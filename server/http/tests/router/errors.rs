//! Errors are pages on the site, and JSON in the API.

use hamcod_app::routes;
use serde_json::json;

use crate::test_app::Caller::{Admin, Visitor};
use crate::test_app::{BRANCH_NAME, TestApp};

#[tokio::test(flavor = "multi_thread")]
async fn unknown_path_returns_page_or_json() {
    let app = TestApp::builder().build().await;
    let page = app.get(Visitor, "/missing").await;
    page.assert_status(404).assert_contains("There is nothing at this address.");
    assert!(page.get_header("content-type").starts_with("text/html"));

    let response = app.get(Visitor, "/api/v1/missing").await;
    let expected = json!({ "error": "there is nothing at this address" });
    assert_eq!(response.assert_status(404).parse_json(), expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn extractor_rejections_are_rendered_like_other_errors() {
    let app = TestApp::builder().build().await;
    let page = app.get(Visitor, "/search?page=x").await;
    page.assert_status(400).assert_contains("“page” in the address must be a whole number.");
    assert!(page.get_header("content-type").starts_with("text/html"));

    let request = app.build_request(Visitor, "POST", "/api/v1/classify");
    let response = app.send_json(request, json!(7)).await;
    assert!(response.assert_status(422).parse_json()["error"].is_string());

    let response = app.get(Visitor, "/api/v1/classify").await;
    assert_eq!(response.assert_status(405).parse_json(), json!({ "error": "method not allowed" }));
}

#[tokio::test(flavor = "multi_thread")]
async fn unknown_token_returns_json_and_bearer_challenge() {
    let app = TestApp::builder().build().await;
    let request = app.build_request(Visitor, "GET", "/api/v1/browse");
    let response = app.send(request.header("authorization", "Bearer unknown"), "").await;
    assert!(response.assert_status(401).parse_json()["error"].is_string());
    assert_eq!(response.get_header("www-authenticate"), "Bearer");
}

#[tokio::test(flavor = "multi_thread")]
async fn form_error_links_back_only_to_moderation_pages() {
    let app = TestApp::builder().build().await;
    let path = routes::build_category_action_path(app.branch, "precision");
    for (return_path, expected) in [
        ("/moderate/history?before=7", "/moderate/history?before=7"),
        ("//example.org/", routes::SUGGESTIONS),
    ] {
        let request = app.build_request(Admin, "POST", &path);
        let page = app.send_form(request, &format!("precision=high&back={return_path}")).await;
        page.assert_status(422).assert_contains("“high” is not a percentage.");
        page.assert_contains(&format!(r#"href="{expected}""#));
        assert!(!page.body.contains("//example.org/"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn partial_category_path_returns_choice_page_with_other_fields() {
    let app = TestApp::builder().build().await;
    let request = app.build_request(Admin, "POST", &routes::build_user_action_path("add"));
    let page = app.send_form(request, "email=new@example.org&role=moderator&typed=garden").await;
    page.assert_status(200).assert_contains(BRANCH_NAME);
    page.assert_contains(r#"value="new@example.org""#).assert_contains(r#"value="moderator""#);
}
