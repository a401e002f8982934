use hamcod_tests::{Browser, DataDirectory, JavaScript, SmtpServer};
use serde_json::json;

use super::{TITLES_XPATH, build_item_xpath};
use crate::{VISITOR_EMAIL, build_move_suggestion, sample_rows};

#[tokio::test]
async fn an_admin_adds_a_moderator_and_revokes_their_access() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    for name in ["Crumb", "Spokes"] {
        server.create_visitor().submit_suggestion(build_move_suggestion(name, &["Food"])).await;
    }
    let admin = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    let moderator = Browser::open(JavaScript::Off).await;
    admin.click_text("People").await;
    admin.fill_field("A moderator’s branch", "Sport").await;
    admin.fill_and_submit("Email address", "sport@example.org", "Add").await;
    moderator.navigate_to(&admin.find_element("//pre").await.text().await.unwrap()).await;
    moderator.click_text("Sign in").await;
    assert_eq!(moderator.get_texts(TITLES_XPATH).await, ["Spokes"]);
    moderator.click_text("People").await;
    let text = moderator.get_main_text().await;
    assert!(text.contains("sport@example.org") && !text.contains("admin@example.org"), "{text}");
    moderator.click_text("Make an API token").await;
    let api_client =
        server.create_api_client(&moderator.find_element("//pre").await.text().await.unwrap());
    api_client.get_json("/suggestions").await;

    admin.click_text("Back to People").await;
    let build_token_xpath =
        |kind: &str| format!("//section[.//h2='sport@example.org']//li[contains(., '{kind}')]");
    admin.click_text_within(&build_token_xpath("API token"), "Revoke").await;
    api_client.get("/api/v1/suggestions").await.assert_status(401);
    moderator.click_text("Back to People").await;
    admin.click_text_within(&build_token_xpath("Session"), "Revoke").await;
    moderator.click_text("Inbox").await;
    moderator.wait_for_text("Sign in to moderate").await;
    admin.click_text("Remove this user").await;
    admin.wait_for_text("Remove sport@example.org?").await;
    assert_eq!(admin.find_accessibility_violations().await, [""; 0]);
    assert_eq!(directory.run_json(&["user", "list"])["items"].as_array().unwrap().len(), 2);
    admin.click_text("Remove the user").await;
    assert_eq!(directory.run_json(&["user", "list"])["items"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_verified_visitor_is_remembered_until_they_request_erasure() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp);
    let server = directory.start_server().await;
    let browser = Browser::open(JavaScript::Off).await;
    let flag = async |name: &str| {
        browser.navigate_to(&format!("{}/browse/Food/Bread", server.origin)).await;
        browser.click_text_within(&build_item_xpath(name), "This is misfiled").await;
    };
    flag("Crumb").await;
    browser.fill_and_submit("Your email address", VISITOR_EMAIL, "Send me the link").await;
    browser.navigate_to(smtp.wait_for_mail(VISITOR_EMAIL, "Confirm").await.find_link()).await;
    browser.click_text("Confirm").await;
    flag("Loaves").await;
    browser.click_text("Send to the moderators").await;
    let pending = server
        .create_api_client(&directory.create_token("admin@example.org", &["admin"]))
        .get_json("/suggestions")
        .await;
    assert_eq!(
        [&pending["items"][1]["title"], &pending["items"][1]["confirmed"]],
        [&json!("Loaves"), &json!(true)]
    );

    browser.click_text_within("//footer", "Forget me").await;
    flag("Loaves").await;
    browser.wait_for_text("Your email address").await;
    assert!(directory.run_expecting_error(&["forget", VISITOR_EMAIL]).contains("knows no reader"));
}

#[tokio::test]
async fn a_private_and_closed_directory_is_readable_only_by_members() {
    let directory = DataDirectory::with_rows(&sample_rows())
        .with_setting("ACCESS", "private")
        .with_setting("SUGGESTIONS", "closed");
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    for page in ["/", "/browse/Food/Bread", "/search?q=bread", "/try", "/add", "/browse/Nowhere"] {
        visitor.get(page).await.assert_omits(200, "This directory is private", &["Food"]);
    }
    for endpoint in ["/search?q=bread", "/categories?q=b", "/model"] {
        visitor.get(&format!("/api/v1{endpoint}")).await.assert_status(401);
    }
    visitor.post_json("/classify", json!({ "text": "bread" })).await.assert_status(401);

    let browser =
        Browser::sign_in(JavaScript::Off, &directory, "member@example.org", &["member"]).await;
    browser.click_text("Bread").await;
    browser.find_element(&build_item_xpath("Crumb")).await;
    assert!(!browser.get_main_text().await.contains("Move it to"));
    let member = server.create_api_client(&directory.run_command(&[
        "token",
        "create",
        "member@example.org",
    ]));
    member
        .post_json("/suggestions", build_move_suggestion("Crumb", &["Food"]))
        .await
        .assert_status(403);
    member.get("/moderate").await.assert_status(403);
}
