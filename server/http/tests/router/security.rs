//! The cross-site check, and access to a private site.

use hamcod_app::routes;
use hamcod_directory::settings::Access;
use serde_json::json;

use crate::test_app::Caller::{Admin, Member, Visitor};
use crate::test_app::{BRANCH_NAME, TestApp};

#[tokio::test(flavor = "multi_thread")]
async fn form_is_accepted_only_from_same_origin() {
    let app = TestApp::builder().build().await;
    let path = routes::build_category_action_path(app.branch, "create");
    let cases = [
        ("sec-fetch-site", "cross-site", false),
        ("sec-fetch-site", "same-site", false),
        ("origin", "https://example.org", false),
        ("origin", "null", false),
        ("sec-fetch-site", "same-origin", true),
        ("origin", "http://localhost:3000", true),
    ];
    for (index, (name, value, is_accepted)) in cases.into_iter().enumerate() {
        let request = app.build_request(Admin, "POST", &path).header(name, value);
        let response = app.send_form(request, &format!("name=Child{index}")).await;
        let category = app.get(Admin, &format!("/browse/{BRANCH_NAME}/Child{index}")).await;
        let expected = if is_accepted { (303, 200) } else { (403, 404) };
        assert_eq!((response.status, category.status), expected, "{name}: {value}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn cross_site_api_call_needs_bearer_token() {
    let app = TestApp::builder().build().await;
    let path = "/api/v1/categories/create";
    let body = json!({ "category": [], "name": "Cooking" });
    let build_request =
        |caller| app.build_request(caller, "POST", path).header("sec-fetch-site", "cross-site");

    let with_cookie = build_request(Visitor).header("cookie", app.get_session_cookie(Admin));
    app.send_json(with_cookie, body.clone())
        .await
        .assert_status(403)
        .assert_contains("another site");
    app.send_json(build_request(Admin), body).await.assert_status(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn cross_site_get_is_accepted() {
    let app = TestApp::builder().build().await;
    let request = app.build_request(Admin, "GET", routes::HISTORY);
    app.send(request.header("sec-fetch-site", "cross-site"), "").await.assert_status(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn private_site_is_readable_only_by_users() {
    let app = TestApp::builder().with_access(Access::Private).build().await;
    for path in ["/", "/search?q=garden", "/news", "/feed", "/sitemap.xml", "/try"] {
        let response = app.get(Visitor, path).await;
        assert!(response.is_sign_in_redirect(), "{path}: {response:?}");
        app.get(Member, path).await.assert_status(200);
    }
    for path in ["/api/v1/browse", "/api/v1/model", "/api/v1/openapi.json"] {
        let response = app.get(Visitor, path).await;
        let expected = json!({ "error": "this directory is private" });
        assert_eq!(response.assert_status(401).parse_json(), expected);
        app.get(Member, path).await.assert_status(200);
    }
    for (caller, expected) in [(Visitor, 401), (Member, 200)] {
        let request = app.build_request(caller, "POST", "/try");
        app.send_form(request, "text=roses").await.assert_status(expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn private_site_serves_sign_in_page_and_health_check() {
    let app = TestApp::builder().with_access(Access::Private).build().await;
    for path in ["/sign-in", "/healthz", "/pkg/any/site.css"] {
        app.get(Visitor, path).await.assert_status(200);
    }
}
