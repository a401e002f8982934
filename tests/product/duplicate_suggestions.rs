//! A suggestion that one person repeats counts once.

use futures::future::join_all;
use hamcod_tests::{DataDirectory, SmtpServer, TestClient, TestResponse, wait_until};
use serde_json::{Value, json};

use crate::{VISITOR_EMAIL, build_move_suggestion, build_url, sample_rows};

fn build_flag(email: &str, note: &str) -> Value {
    json!({ "kind": "flag", "url": build_url("Crumb"), "email": email, "note": note })
}

async fn list_pending(moderator: &TestClient) -> Vec<Value> {
    moderator.get_json("/suggestions").await["items"].as_array().unwrap().clone()
}

/// The path of the `kind` form for the page Crumb.
async fn get_form_path(admin: &TestClient, kind: &str) -> String {
    let page = admin.get_page_id(&build_url("Crumb")).await;
    format!("/page/{page}/{kind}?from=Food/Bread")
}

/// Submits a form, and checks that it redirects to a page with the `expected` text.
async fn submit_form(client: &TestClient, path: &str, fields: &[(&str, &str)], expected: &str) {
    let response = client.build_request("POST", path).form(fields).send().await.unwrap();
    let final_url = response.url().to_string();
    assert!(final_url.contains("/thanks/") && !final_url.contains("example.org"), "{final_url}");
    client.get(&final_url).await.assert_status(200).assert_contains(expected);
}

#[tokio::test]
async fn an_anonymous_client_counts_once() {
    let directory =
        DataDirectory::with_rows(&sample_rows()).with_setting("TRUSTED_PROXIES", "127.0.0.1");
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let ids =
        join_all((0..4).map(|_| visitor.submit_suggestion(build_flag("", "Not bread.")))).await;
    assert_eq!(ids, vec![ids[0].clone(); 4]);
    let path = get_form_path(&admin, "flag").await;
    submit_form(&visitor, &path, &[("note", "It is cake.")], "Go to Bread").await;
    let pending = list_pending(&admin).await;
    assert_eq!(pending.len(), 1);
    assert_eq!(pending[0]["note"], "Not bread.\nIt is cake.");

    for (header, value) in [("x-forwarded-for", "192.0.2.7"), ("user-agent", "Another browser")] {
        let request = visitor.build_request("POST", "/api/v1/suggestions").header(header, value);
        TestResponse::from_request(request.json(&build_flag("", ""))).await.assert_status(202);
    }
    admin.get("/moderate").await.assert_contains("Suggested 3 times");

    let site = build_url("Rye");
    for _ in 0..2 {
        let fields = [("url", site.as_str()), ("title", "Rye"), ("choice", "Food")];
        submit_form(&visitor, "/add/send", &fields, "with the moderators").await;
    }
    assert_eq!(list_pending(&admin).await.len(), 4);

    admin.decide_suggestion(&ids[0], "reject").await.assert_status(200);
    assert_ne!(
        visitor.submit_suggestion(build_flag("", "")).await,
        ids[0],
        "the first one is closed"
    );
}

#[tokio::test]
async fn a_signed_in_user_counts_once() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    for email in ["first@example.org", "second@example.org"] {
        let member = server.create_api_client(&directory.create_token(email, &["member"]));
        let id = member.submit_suggestion(build_move_suggestion("Rinds", &["Sport"])).await;
        assert_eq!(member.submit_suggestion(build_move_suggestion("Rinds", &["Sport"])).await, id);
    }
    admin.get("/moderate").await.assert_contains("Suggested 2 times");

    let food = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    let path = get_form_path(&admin, "move").await;
    for _ in 0..2 {
        submit_form(&food, &path, &[("choice", "Sport")], "with the moderators").await;
    }
    assert_eq!(list_pending(&admin).await.len(), 3);
}

#[tokio::test]
async fn one_mailbox_counts_once() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let server = directory.start_server().await;
    let reader = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let first = reader
        .post_json("/suggestions", build_flag(VISITOR_EMAIL, ""))
        .await
        .assert_status(202)
        .json();
    let link = smtp.wait_for_mail(VISITOR_EMAIL, "Confirm").await.find_link().to_owned();
    let second = reader
        .post_json("/suggestions", build_flag(VISITOR_EMAIL, ""))
        .await
        .assert_status(202)
        .json();
    let next_id = first["id"].as_u64().unwrap() + 1;
    assert_eq!(second, json!({ "id": next_id, "state": "unconfirmed" }), "as for a new address");
    let path = get_form_path(&admin, "flag").await;
    submit_form(&reader, &path, &[("email", VISITOR_EMAIL)], "Check your mail").await;

    let other_addresses = ["reader+tag@example.org", "other@example.org"];
    for email in other_addresses {
        server.create_visitor().submit_suggestion(build_flag(email, "")).await;
        smtp.wait_for_mail(email, "Confirm").await;
    }
    assert_eq!(smtp.list_messages().len(), 3, "one mail for each address");

    submit_form(&reader, &link, &[], "is confirmed").await;
    for email in other_addresses {
        server
            .create_visitor()
            .post_form(smtp.wait_for_mail(email, "Confirm").await.find_link(), &[])
            .await
            .assert_status(200);
    }
    assert_eq!(
        reader.submit_suggestion(build_flag("", "")).await,
        first["id"],
        "the remembered reader"
    );
    submit_form(&reader, &path, &[], "with the moderators").await;
    admin.get("/moderate").await.assert_contains("Suggested 2 times");
}

#[tokio::test]
async fn a_duplicate_is_mailed_once_the_first_link_has_expired() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let directory = directory.with_setting("CONFIRM_LINK_SECONDS", "1");
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    visitor.submit_suggestion(build_flag(VISITOR_EMAIL, "")).await;
    let link = smtp.wait_for_mail(VISITOR_EMAIL, "Confirm").await.find_link().to_owned();
    wait_until("the expiry", async || (visitor.get(&link).await.status == 410).then_some(())).await;

    visitor.submit_suggestion(build_flag(VISITOR_EMAIL, "")).await;
    let find_new_mail =
        async || smtp.list_messages().into_iter().find(|mail| mail.find_link() != link);
    wait_until("a new link", find_new_mail).await;
}
