use hamcod_tests::{DataDirectory, SmtpSecurity, SmtpServer, wait_until};
use serde_json::{Value, json};

use crate::{VISITOR_EMAIL, build_url, sample_rows};

fn build_flag(email: &str) -> Value {
    json!({ "kind": "flag", "url": build_url("Crumb"), "email": email })
}

#[tokio::test]
async fn mail_goes_over_tls_and_starttls() {
    for security in [SmtpSecurity::Tls, SmtpSecurity::StartTls] {
        let smtp = SmtpServer::prepare(security).start().await;
        let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
        let server = directory.start_server().await;
        server.create_visitor().submit_suggestion(build_flag(VISITOR_EMAIL)).await;
        assert!(
            smtp.wait_for_mail(VISITOR_EMAIL, "Confirm").await.body.contains("Crumb"),
            "{security:?}"
        );
    }
}

#[tokio::test]
async fn queued_mail_survives_an_smtp_outage_and_a_crash() {
    let smtp = SmtpServer::prepare(SmtpSecurity::Plain);
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let server = directory.start_server().await;
    server.create_visitor().submit_suggestion(build_flag(VISITOR_EMAIL)).await;
    wait_until("a failed delivery", async || {
        server.read_output().contains("is tried again").then_some(())
    })
    .await;
    drop(server);

    let smtp = smtp.start().await;
    let server = directory.start_server().await;
    server
        .create_visitor()
        .post_form(smtp.wait_for_mail(VISITOR_EMAIL, "Confirm").await.find_link(), &[])
        .await
        .assert_status(200);
}

#[tokio::test]
async fn a_link_confirms_by_post_and_only_once() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    visitor
        .post_json("/suggestions", build_flag(""))
        .await
        .assert_status(422)
        .assert_contains("an email address is needed");
    let id = visitor.submit_suggestion(build_flag(VISITOR_EMAIL)).await;
    let mail = smtp.wait_for_mail(VISITOR_EMAIL, "Confirm").await;

    visitor.get(mail.find_link()).await.assert_status(200).assert_contains("Crumb");
    assert_eq!(
        admin.get_json("/suggestions").await["items"],
        json!([]),
        "opening the link confirms nothing"
    );
    admin.decide_suggestion(&id, "approve").await.assert_status(404);
    visitor.post_form(mail.find_link(), &[]).await.assert_status(200);
    visitor
        .post_form(mail.find_link(), &[])
        .await
        .assert_status(410)
        .assert_contains("confirmed already");
    visitor.get("/confirm/guessed").await.assert_status(404).assert_contains("not one of ours");

    admin.get("/api/v1/suggestions").await.assert_omits(
        200,
        r#""confirmed":true"#,
        &[VISITOR_EMAIL],
    );
    admin.decide_suggestion(&id, "reject").await.assert_status(200);
    smtp.wait_for_mail(VISITOR_EMAIL, "was declined").await;
}

#[tokio::test]
async fn an_expired_link_is_reported_as_expired() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let directory = directory
        .with_setting("CONFIRM_LINK_SECONDS", "1")
        .with_setting("SIGN_IN_LINK_SECONDS", "1");
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    visitor.submit_suggestion(build_flag(VISITOR_EMAIL)).await;
    let sign_in = directory.run_command(&["user", "add", "admin@example.org", "--role", "admin"]);
    for link in [smtp.wait_for_mail(VISITOR_EMAIL, "Confirm").await.find_link(), &sign_in] {
        wait_until("the link to expire", async || {
            (visitor.get(link).await.status != 200).then_some(())
        })
        .await;
        visitor.post_form(link, &[]).await.assert_status(410).assert_contains("has expired");
    }
}

#[tokio::test]
async fn a_moderator_signs_in_by_a_mailed_link_that_works_once() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    directory.run_command(&["user", "add", "admin@example.org", "--role", "admin"]);
    let server = directory.start_server().await;
    let admin = server.create_visitor();
    for email in ["stranger@example.org", "Admin@example.org"] {
        admin.post_form("/sign-in", &[("email", email)]).await.assert_contains("Check your mail");
    }
    let mail = smtp.wait_for_mail("admin@example.org", "Sign in").await;
    assert_eq!(smtp.list_messages().len(), 1);

    let secret = mail.find_link().rsplit('/').next().unwrap();
    server.create_api_client(secret).get("/api/v1/suggestions").await.assert_status(401);
    admin.get(mail.find_link()).await.assert_status(200);
    admin.get("/moderate/inbox").await.assert_contains("Sign in to moderate");
    admin.post_form(mail.find_link(), &[]).await.assert_contains("No suggestions are waiting");
    server
        .create_visitor()
        .post_form(mail.find_link(), &[])
        .await
        .assert_status(410)
        .assert_contains("used already");
}

#[tokio::test]
async fn the_form_cannot_flood_a_mailbox_or_many() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let directory =
        directory.with_setting("MAILS_PER_ADDRESS", "2").with_setting("MAILS_PER_CLIENT", "4");
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    visitor.submit_suggestion(build_flag("a@example.org")).await;
    visitor.submit_suggestion(json!({ "kind": "add", "url": build_url("Spam"), "title": "Buy pills", "note": "pills", "email": "A+1@example.org" })).await;
    let error = visitor
        .post_json("/suggestions", build_flag("a+2@example.org"))
        .await
        .assert_status(429)
        .assert_contains("that address");
    assert!(error.headers.contains_key("retry-after"));
    visitor.submit_suggestion(build_flag("b@example.org")).await;
    visitor
        .post_json("/suggestions", build_flag("c@example.org"))
        .await
        .assert_status(429)
        .assert_contains("too many mails");

    smtp.wait_for_mail("b@example.org", "Confirm").await;
    assert_eq!(smtp.list_messages().len(), 3);
    assert!(
        smtp.list_messages()
            .iter()
            .all(|mail| !mail.body.contains("pills") && !mail.body.contains("spam"))
    );
}
