//! Saving a link from the bookmarklet, a share sheet and the API.

use hamcod_tests::{Browser, DataDirectory, JavaScript, MockWebsite, wait_until};
use serde_json::json;

use crate::{CHESS, CHESS_WORDS, create_private_row};

const SAVE_FORM: &str = "//form[contains(@class, 'save-link')]";

fn start_website() -> MockWebsite {
    let website = MockWebsite::start();
    website.set_page("/chess", "Chess club", &format!("<main><p>{CHESS_WORDS}</p></main>"));
    website.set_page("/odd", "Zxqv", "<main><p>Qwrtp</p></main>");
    website
}

#[tokio::test]
async fn the_bookmarklet_saves_files_and_returns_to_the_page() {
    for javascript in [JavaScript::On, JavaScript::Off] {
        let website = start_website();
        let directory = DataDirectory::with_starter().with_loopback_allowed();
        let server = directory.start_server().await;
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser
            .navigate_to(&format!("{}/add?url={}", server.origin, website.get_url("/chess")))
            .await;
        browser.wait_for_text("The model suggests").await;
        browser.fill_field("Tags, separated by commas", "club, to read").await;
        browser.type_into("note", "Ask about Tuesdays").await;
        browser.click_text_within(SAVE_FORM, "Save").await;
        browser.wait_for_text(CHESS_WORDS).await;
        // One fetch served both the form and the save. The other is the browser's return.
        wait_until("the return", async || {
            (website.list_statuses("/chess").len() == 2).then_some(())
        })
        .await;

        browser
            .navigate_to(&format!("{}/add?text=Look+{}", server.origin, website.get_url("/odd")))
            .await;
        browser.wait_for_text("not sure where this belongs").await;
        browser.fill_and_submit("Or create one, as A/B/C", "recreation/Oddities", "Save").await;
        wait_until("the return", async || (website.list_statuses("/odd").len() == 2).then_some(()))
            .await;
        browser.navigate_to(&format!("{}/moderate/saved", server.origin)).await;
        assert_eq!(browser.get_texts("//ul[@class='listings']//h3").await, ["Look", "Chess club"]);
        browser.wait_for_text("Ask about Tuesdays").await;

        let rows = directory.export_rows();
        let find_row = |title: &str| rows.iter().find(|row| row["title"] == title).unwrap();
        let chess = find_row("Chess club");
        assert_eq!(
            (&chess["tags"], &chess["placed_by"]),
            (&json!(["club", "to read"]), &json!("machine"))
        );
        assert_eq!(
            (&chess["category"][0], &chess["text"]),
            (&json!(CHESS[0]), &json!(CHESS_WORDS))
        );
        assert_eq!(find_row("Look")["category"], json!(["Recreation", "Oddities"]));
    }
}

#[tokio::test]
async fn an_unsure_save_says_that_it_is_in_the_inbox_and_a_get_saves_nothing() {
    let website = start_website();
    let directory = DataDirectory::with_starter().with_loopback_allowed();
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    let form_url = format!("{}/moderate/save?url={}", server.origin, website.get_url("/odd"));
    browser.navigate_to(&form_url).await;
    assert_eq!(browser.find_accessibility_violations().await, [""; 0]);
    assert!(!directory.run_command(&["export"]).contains("Zxqv"));
    browser.click_text_within(SAVE_FORM, "Save").await;
    browser.wait_for_text("Saved to the inbox").await;
    assert_eq!(browser.find_accessibility_violations().await, [""; 0]);
    browser.navigate_to(&form_url).await;
    browser.wait_for_text("Already saved to the inbox").await;
    browser.click_text("Recent saves").await;
    assert_eq!(browser.find_accessibility_violations().await, [""; 0]);
    let manifest = server.create_visitor().get("/manifest.webmanifest").await.json();
    assert_eq!(manifest["share_target"]["action"], "/add");
}

#[tokio::test]
async fn the_api_saves_privately_in_a_private_directory_merges_a_repeat_and_undoes() {
    let website = start_website();
    let directory = DataDirectory::with_rows(&[create_private_row("Loaves", "Bread.", &["Food"])])
        .with_loopback_allowed();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let save = async |body| admin.post_json("/saves", body).await.assert_status(200).json();
    let url = website.get_url("/chess");
    let first = save(
        json!({ "url": url, "tags": ["club"], "note": "One", "category": ["Games", "Chess"] }),
    )
    .await;
    assert_eq!((&first["title"], &first["private"]), (&json!("Chess club"), &json!(true)));
    assert_eq!(first["category"], json!(["Games", "Chess"]));
    server.create_visitor().get("/").await.assert_status(200).assert_not_contains("Games");

    let second =
        save(json!({ "url": url, "tags": ["local"], "note": "Two", "private": false })).await;
    assert_eq!(
        (&second["tags"], &second["note"]),
        (&json!(["club", "local"]), &json!("One\n\nTwo"))
    );
    assert_eq!(second["private"], true);
    assert_eq!(save(json!({ "url": url })).await["change"], json!(null));
    let unread = save(json!({ "url": website.get_url("/missing") })).await;
    assert!(unread["fetch_error"].as_str().unwrap().contains("404"));

    for saved in [second, first] {
        admin.undo_change(&saved["change"]).await.assert_status(200);
    }
    let saves = admin.get_json("/saves").await;
    assert_eq!(
        (saves["items"].as_array().unwrap().len(), &saves["items"][0]["id"]),
        (1, &unread["id"])
    );
    server.create_visitor().post_json("/saves", json!({ "url": url })).await.assert_status(401);
}
