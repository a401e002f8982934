//! Confirming a suggestion whose listing has changed since the link was mailed.

use hamcod_tests::{DataDirectory, SmtpServer, TestClient};
use serde_json::json;

use crate::{build_url, sample_rows};

/// Suggests `kind` for the page `name`, and returns the mailed link.
async fn request_link(visitor: &TestClient, smtp: &SmtpServer, kind: &str, name: &str) -> String {
    let email = format!("{kind}-{name}@example.org").to_lowercase();
    let body = json!({ "kind": kind, "url": build_url(name), "category": "Sport", "email": email });
    visitor.submit_suggestion(body).await;
    smtp.wait_for_mail(&email, "Confirm").await.find_link().to_owned()
}

#[tokio::test]
async fn a_suggestion_for_a_removed_or_hidden_listing_is_not_confirmed() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    directory.import_rows(&[json!({ "title": "Diary", "category": "Mine", "private": true })]);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let mut links = Vec::new();
    for kind in ["vote", "move", "flag", "delete"] {
        let removed = request_link(&visitor, &smtp, kind, "Crumb").await;
        links.push((kind, removed, request_link(&visitor, &smtp, kind, "Curds").await));
    }
    let hide = json!({ "pages": [{ "url": build_url("Curds") }], "to": "Mine" });
    admin.post_json("/listings/move", hide).await.assert_status(200);
    let removal = admin
        .post_json("/listings/remove", json!({ "pages": [{ "url": build_url("Crumb") }] }))
        .await;

    for (kind, removed, hidden) in &links {
        let expected = if *kind == "vote" { "was not counted" } else { "was not sent" };
        let mut responses = Vec::new();
        for link in [removed, hidden] {
            visitor.post_form(link, &[]).await.assert_status(409).assert_contains(expected);
            let token = json!({ "token": link.rsplit('/').next() });
            visitor.post_json("/confirm", token).await.assert_status(409).assert_contains(expected);
            responses
                .push(visitor.get(link).await.assert_status(409).assert_contains(expected).text);
        }
        assert_eq!(responses[0], responses[1], "a hidden listing looks removed");
    }
    assert_eq!(admin.get_json("/suggestions").await["items"], json!([]));
    assert_eq!(admin.get_json(&format!("/pages?url={}", build_url("Curds"))).await["votes"], 0);

    admin
        .post_json(&format!("/history/{}/undo", removal.json()["change"]), json!({}))
        .await
        .assert_status(200);
    visitor
        .post_form(&links[0].1, &[])
        .await
        .assert_status(200)
        .assert_contains("Your recommendation counts");
    assert_eq!(visitor.get_json(&format!("/pages?url={}", build_url("Crumb"))).await["votes"], 1);
}

#[tokio::test]
async fn a_suggestion_follows_its_listing_to_a_new_url() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let vote = request_link(&visitor, &smtp, "vote", "Crumb").await;
    let relocation = request_link(&visitor, &smtp, "move", "Crumb").await;
    let deletion = request_link(&visitor, &smtp, "delete", "Crumb").await;
    let edit = json!({ "pages": [{ "url": build_url("Crumb") }], "url": build_url("Moved") });
    admin.post_json("/listings/edit", edit).await.assert_status(200);

    visitor
        .post_form(&relocation, &[])
        .await
        .assert_status(200)
        .assert_contains("with the moderators");
    admin
        .decide_suggestion(&admin.get_json("/suggestions").await["items"][0]["id"], "approve")
        .await
        .assert_status(200);
    assert_eq!(visitor.get_listings(&build_url("Moved")).await, json!([[["Sport"], "person"]]));

    visitor
        .post_form(&vote, &[])
        .await
        .assert_status(200)
        .assert_contains("Your recommendation counts");
    assert_eq!(visitor.get_json(&format!("/pages?url={}", build_url("Moved"))).await["votes"], 1);
    visitor.post_form(&deletion, &[]).await.assert_status(409).assert_contains("moved or removed");
}
