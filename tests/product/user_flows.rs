//! Complete user flows in a browser.

use fantoccini::key::Key;
use hamcod_tests::{Browser, DataDirectory, JavaScript, SmtpServer};
use serde_json::json;

use crate::VISITOR_EMAIL;

const GARDENING: [&str; 2] = ["Home", "Gardening"];
const MISFILED_URL: &str = "https://plot-notes.example/";
const MISFILED_WORDS: &str =
    "Allotment diaries with seed swaps, raised bed plans and a monthly sowing calendar.";
const MISFILED_XPATH: &str = "//li[.//h3[contains(., 'Plot Notes')]]";

#[tokio::test]
async fn a_visitor_corrects_a_listing_with_javascript() {
    correct_listing(JavaScript::On).await;
}

#[tokio::test]
async fn a_visitor_corrects_a_listing_without_javascript() {
    correct_listing(JavaScript::Off).await;
}

async fn correct_listing(javascript: JavaScript) {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_starter().with_smtp(&smtp);
    directory.import_rows(&[json!({ "url": MISFILED_URL, "title": "Plot Notes", "description": MISFILED_WORDS, "category": ["Arts", "Film"] })]);
    let server = directory.start_server().await;
    let build_document = || json!({ "title": "Plot Notes", "description": MISFILED_WORDS });
    assert_eq!(
        server.create_visitor().get_top_category(build_document()).await,
        json!(["Arts", "Film"])
    );
    let model_before = server.create_visitor().wait_for_training().await;

    let browser = Browser::open(javascript).await;
    browser.navigate_to(&server.origin).await;
    browser.click_text("Arts").await;
    browser.click_text("Film").await;
    browser.click_text_within(MISFILED_XPATH, "Move it to").await;
    if javascript == JavaScript::On {
        browser.wait_for_hydration().await;
        browser.type_into("typed", "garde").await;
        browser.find_element("//*[@role='option'][contains(., 'Gardening')]").await;
        browser.type_into("typed", &format!("{}{}", Key::Down, Key::Enter)).await;
    } else {
        browser.type_into("typed", "garde").await;
    }
    browser.type_into("email", VISITOR_EMAIL).await;
    browser.click_text("Send me the link").await;
    if javascript == JavaScript::Off {
        browser.wait_for_text("Which category?").await;
        browser.toggle_checkbox("Gardening").await;
        browser.click_text("Continue").await;
    }
    browser.wait_for_text("Check your mail").await;

    browser
        .navigate_to(smtp.wait_for_mail(VISITOR_EMAIL, "Confirm your suggestion").await.find_link())
        .await;
    browser.wait_for_text("Home › Gardening").await;
    browser.click_text("Confirm").await;
    browser.wait_for_text("with the moderators").await;
    assert_eq!(
        server.create_visitor().get_listings(MISFILED_URL).await,
        json!([[["Arts", "Film"], "person"]])
    );
    assert_eq!(
        server.create_visitor().wait_for_training().await,
        model_before,
        "a pending suggestion does not train the model"
    );

    browser
        .navigate_to(&directory.run_command(&[
            "user",
            "add",
            "moderator@example.org",
            "--role",
            "moderator",
        ]))
        .await;
    browser.click_text("Sign in").await;
    browser.wait_for_text("Confirmed").await;
    browser.click_text_within(MISFILED_XPATH, "Approve").await;
    browser.wait_for_text("No suggestions are waiting").await;

    browser.navigate_to(smtp.wait_for_mail(VISITOR_EMAIL, "was approved").await.find_link()).await;
    browser.find_element(&format!("//main[.//h1='Gardening']{MISFILED_XPATH}")).await;
    browser.navigate_to(&format!("{}/browse/Arts/Film", server.origin)).await;
    assert!(!browser.get_main_text().await.contains("Plot Notes"));
    let model_after = server.create_visitor().wait_for_training().await;
    assert!(model_after["generation"].as_u64() > model_before["generation"].as_u64());
    assert_eq!(server.create_visitor().get_top_category(build_document()).await, json!(GARDENING));

    drop(server);
    let server = directory.start_server().await;
    browser.navigate_to(&format!("{}/browse/Home/Gardening", server.origin)).await;
    browser.find_element(MISFILED_XPATH).await;
    server.create_visitor().wait_for_training().await;
    assert_eq!(server.create_visitor().get_top_category(build_document()).await, json!(GARDENING));
}

#[tokio::test]
async fn a_visitor_adds_a_site_and_sees_the_prediction_while_typing() {
    let directory = DataDirectory::with_starter();
    let admin = directory.create_token("admin@example.org", &["admin"]);
    let server = directory.start_server().await;
    let browser = Browser::open(JavaScript::On).await;
    browser.navigate_to(&server.origin).await;
    browser.click_text_within("//header", "Add a site").await;
    browser.wait_for_hydration().await;
    browser.type_into("url", "gambits.example").await;
    browser.type_into("title", "Gambits").await;
    browser
        .type_into("description", "Chess openings, tactics puzzles and grandmaster games.")
        .await;
    browser.wait_for_text("So far this looks like Recreation").await;
    browser.click_text("Find its place").await;
    browser.wait_for_text("The model would file this in Recreation").await;
    browser.click_text("Send to the moderators").await;
    browser.wait_for_text("with the moderators").await;

    let pending = &server.create_api_client(&admin).get_json("/suggestions").await["items"][0];
    assert_eq!(
        (&pending["url"], &pending["category"]),
        (&json!("https://gambits.example"), &json!(crate::CHESS))
    );
    assert_eq!(pending["confirmed"], false);
}
