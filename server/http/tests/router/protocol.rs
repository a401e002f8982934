//! Details of HTTP and OpenAPI that other software relies on.

use axum::http::HeaderValue;
use serde_json::Value;

use crate::test_app::Caller::{Admin, Visitor};
use crate::test_app::TestApp;

#[tokio::test(flavor = "multi_thread")]
async fn another_cookie_or_a_lower_case_scheme_does_not_prevent_authentication() {
    let app = TestApp::builder().build().await;
    let cookies = format!("branch=Zürich; {}", app.get_session_cookie(Admin));
    let request = app.build_request(Visitor, "GET", "/moderate/inbox");
    app.send(request.header("cookie", HeaderValue::from_bytes(cookies.as_bytes()).unwrap()), "")
        .await
        .assert_status(200);

    let signed = app.build_request(Admin, "GET", "/api/v1/history");
    let token = signed.headers_ref().unwrap()["authorization"]
        .to_str()
        .unwrap()
        .replace("Bearer", "bearer");
    let request = app.build_request(Visitor, "GET", "/api/v1/history");
    app.send(request.header("authorization", token), "").await.assert_status(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_not_modified_response_varies_as_the_full_one() {
    let app = TestApp::builder().build().await;
    let build_request = || app.build_request(Visitor, "GET", "/").header("accept-encoding", "gzip");
    let full = app.send(build_request(), "").await;
    let cached =
        app.send(build_request().header("if-none-match", full.get_header("etag")), "").await;
    assert_eq!(
        cached.assert_status(304).get_header("vary"),
        "cookie, authorization, accept-encoding"
    );
    assert_eq!(cached.get_header("vary"), full.get_header("vary"));
}

#[tokio::test(flavor = "multi_thread")]
async fn openapi_describes_tuples_with_prefix_items() {
    let app = TestApp::builder().build().await;
    let document: Value = app.get(Visitor, "/api/v1/openapi.json").await.parse_json();
    let text = document.to_string();
    assert!(text.contains(r#""prefixItems":["#) && !text.contains(r#""items":["#));
}
