use hamcod_tests::{DataDirectory, TestResponse};
use serde_json::json;

use crate::{build_url, sample_rows};

const MARKUP: &str = "</textarea></title>\"'><script>alert(1)</script>";

#[tokio::test]
async fn user_input_is_escaped() {
    let mut rows = sample_rows();
    let address = format!("https://markup.example/?{MARKUP}");
    rows.push(json!({ "url": address, "title": MARKUP, "description": MARKUP, "category": ["Odd", MARKUP] }));
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    visitor.submit_suggestion(json!({ "kind": "flag", "url": address, "note": MARKUP })).await;

    let search =
        TestResponse::from_request(visitor.build_request("GET", "/search").query(&[("q", MARKUP)]))
            .await;
    let form = search.find_link("Move it to").unwrap();
    let build_site_fields = |url| [("url", url), ("title", MARKUP), ("description", MARKUP)];
    let page_id = form[6..22].to_owned();
    let too_long = MARKUP.repeat(30);
    let pages = [
        visitor.get("/").await,
        visitor.get(&search.find_link("Odd ›").unwrap()).await,
        search,
        visitor.post_form(&form, &[("typed", MARKUP), ("note", MARKUP)]).await,
        visitor.post_form(&form, &[("choice", "Food"), ("note", &too_long)]).await,
        visitor.post_form("/add", &build_site_fields(MARKUP)).await,
        visitor.post_form("/add", &build_site_fields("https://new.example")).await,
        visitor.post_form("/try", &[("text", MARKUP)]).await,
        admin.get("/moderate").await,
        admin.get(&format!("/moderate/pages/{page_id}")).await,
        admin.get(&format!("/moderate/categories/{}", admin.get_category_id("Odd").await)).await,
        admin.post_form("/moderate/categories/0/create", &[("name", MARKUP)]).await,
        admin.get("/moderate/history").await,
    ];
    for page in pages {
        page.assert_contains("alert(1)")
            .assert_not_contains("<script>alert")
            .assert_not_contains("</textarea></title>");
    }
}

#[tokio::test]
async fn cross_site_requests_are_rejected() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;
    let id = server
        .create_visitor()
        .submit_suggestion(json!({ "kind": "delete", "url": build_url("Crumb") }))
        .await;
    let approve = |name, value: &str| {
        let request = admin.build_request("POST", "/moderate/suggestions/approve");
        TestResponse::from_request(
            request
                .header(name, value)
                .form(&[("suggestion", id.to_string()), ("back", "//other.example".into())]),
        )
    };
    approve("sec-fetch-site", "same-site").await.assert_status(403);
    approve("origin", "https://other.example").await.assert_status(403);
    let page = approve("origin", &server.origin).await.assert_status(200);
    assert!(
        page.text.contains("No suggestions are waiting"),
        "a form redirects only to a moderation page"
    );
    assert_eq!(page.headers["referrer-policy"], "strict-origin");
}

#[tokio::test]
async fn a_spoofed_forwarded_header_does_not_bypass_the_rate_limit() {
    let directory =
        DataDirectory::with_rows(&sample_rows()).with_setting("SUGGESTIONS_PER_CLIENT", "2");
    let server = directory.start_server().await;
    for (index, status) in [202, 202, 429].into_iter().enumerate() {
        let request = server
            .create_visitor()
            .build_request("POST", "/api/v1/suggestions")
            .header("x-forwarded-for", format!("192.0.2.{index}"));
        TestResponse::from_request(
            request.json(&json!({ "kind": "flag", "url": build_url("Crumb") })),
        )
        .await
        .assert_status(status);
    }
}

#[tokio::test]
async fn a_repeated_request_does_not_get_another_clients_response() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    for path in ["/api/v1/people/create_token", "/moderate/categories/0/publish"] {
        for (client, status) in [(&admin, 200), (&server.create_visitor(), 401)] {
            let request = client.build_request("POST", path).header("accept", "text/html");
            let request = if path.starts_with("/api") {
                request
            } else {
                request.form(&[("back", "/moderate")])
            };
            TestResponse::from_request(request).await.assert_status(status);
        }
    }
}
