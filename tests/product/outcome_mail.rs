//! The mail that tells a visitor the outcome of their suggestion.

use hamcod_tests::{DataDirectory, Server, SmtpSecurity, SmtpServer, TestClient, wait_until};
use serde_json::{Value, json};

use crate::{CHESS_WORDS, VISITOR_EMAIL, build_move_suggestion, build_url, sample_rows};

/// Makes and confirms a suggestion, and returns its id.
async fn submit_confirmed(
    server: &Server,
    smtp: &SmtpServer,
    email: &str,
    mut suggestion: Value,
) -> Value {
    suggestion["email"] = email.into();
    let id = server.create_visitor().submit_suggestion(suggestion).await;
    server
        .create_visitor()
        .post_form(smtp.wait_for_mail(email, "Confirm").await.find_link(), &[])
        .await
        .assert_status(200);
    id
}

fn create_admin(server: &Server, directory: &DataDirectory) -> TestClient {
    server.create_api_client(&directory.create_token("admin@example.org", &["admin"]))
}

#[tokio::test]
async fn a_move_that_was_filed_elsewhere_is_not_mailed_as_approved() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let server = directory.start_server().await;
    let id =
        submit_confirmed(&server, &smtp, VISITOR_EMAIL, build_move_suggestion("Crumb", &["Sport"]))
            .await;
    let decision = json!({ "suggestions": [id], "to": "Food/Cheese" });
    create_admin(&server, &directory)
        .post_json("/suggestions/approve", decision)
        .await
        .assert_status(200);

    let mail = smtp.wait_for_mail(VISITOR_EMAIL, "Your suggestion").await;
    assert_eq!(mail.subject, "Your suggestion to HAMCOD was handled differently");
    assert!(
        mail.body.contains("to Sport") && mail.body.contains("now listed in Food > Cheese"),
        "{mail:?}"
    );
}

#[tokio::test]
async fn the_mail_for_an_added_site_says_where_the_model_filed_it() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_starter().with_smtp(&smtp);
    let server = directory.start_server().await;
    let site = json!({ "kind": "add", "url": build_url("Gambit"), "title": "Chess", "description": CHESS_WORDS });
    let id = submit_confirmed(&server, &smtp, VISITOR_EMAIL, site).await;
    server.stop_gracefully();

    // The mail server is down until the model has filed the site.
    let smtp = SmtpServer::prepare(SmtpSecurity::Plain);
    let directory = directory.with_smtp(&smtp);
    let server = directory.start_server().await;
    let admin = create_admin(&server, &directory);
    admin.decide_suggestion(&id, "approve").await.assert_status(200);
    let listing = wait_until("the model to file it", async || {
        admin.get_listings(&build_url("Gambit")).await.get(0).cloned()
    })
    .await;
    let path: Vec<String> = serde_json::from_value(listing[0].clone()).unwrap();
    let mail = smtp.start().await.wait_for_mail(VISITOR_EMAIL, "was approved").await;
    assert!(mail.body.contains(&format!("now listed in {}", path.join(" > "))), "{mail:?}");
}

#[tokio::test]
async fn only_the_final_outcome_is_mailed_even_across_a_restart() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows())
        .with_smtp(&smtp)
        .with_setting("OUTCOME_MAIL_SECONDS", "3600");
    let server = directory.start_server().await;
    let id =
        submit_confirmed(&server, &smtp, VISITOR_EMAIL, build_move_suggestion("Crumb", &["Sport"]))
            .await;
    let approval = create_admin(&server, &directory)
        .decide_suggestion(&id, "approve")
        .await
        .assert_status(200)
        .json();
    server.stop_gracefully();

    let directory = directory.with_setting("OUTCOME_MAIL_SECONDS", "0");
    let server = directory.start_server().await;
    // Mail is sent in the order in which it is due, so an approval that was due has gone by now.
    submit_confirmed(
        &server,
        &smtp,
        "other@example.org",
        build_move_suggestion("Curds", &["Sport"]),
    )
    .await;
    let admin = create_admin(&server, &directory);
    admin.undo_change(&approval["change"]).await.assert_status(200);
    admin.decide_suggestion(&id, "reject").await.assert_status(200);

    assert!(!smtp.wait_for_mail(VISITOR_EMAIL, "was declined").await.body.contains("replaces"));
    assert!(smtp.list_messages().iter().all(|mail| !mail.subject.contains("approved")));
}

#[tokio::test]
async fn a_decision_that_changes_after_its_mail_is_mailed_as_a_correction() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let server = directory.start_server().await;
    let admin = create_admin(&server, &directory);
    let id =
        submit_confirmed(&server, &smtp, VISITOR_EMAIL, build_move_suggestion("Crumb", &["Sport"]))
            .await;
    let approval = admin.decide_suggestion(&id, "approve").await.assert_status(200).json();
    assert!(
        smtp.wait_for_mail(VISITOR_EMAIL, "was approved")
            .await
            .body
            .contains("now listed in Sport")
    );

    admin.undo_change(&approval["change"]).await.assert_status(200);
    admin.decide_suggestion(&id, "reject").await.assert_status(200);
    assert!(
        smtp.wait_for_mail(VISITOR_EMAIL, "was declined")
            .await
            .body
            .contains("replaces our earlier mail")
    );
}
