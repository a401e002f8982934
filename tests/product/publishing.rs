//! Publishing and hiding a branch: the preview, the undo and the reverse.

use hamcod_tests::{Browser, DataDirectory, JavaScript};
use serde_json::{Value, json};

use crate::{create_private_row, sample_rows};

/// Gifts holds two listings by a person and one by the model.
fn create_rows() -> Vec<Value> {
    let mut auto_classified = create_private_row("Guess", "Wrapping paper.", &["Gifts"]);
    auto_classified["placed_by"] = "machine".into();
    let gifts = vec![
        create_private_row("Ring", "A jeweller.", &["Gifts"]),
        create_private_row("Kite", "A toy.", &["Gifts", "Toys"]),
        auto_classified,
    ];
    [sample_rows(), gifts].concat()
}

#[tokio::test]
async fn the_editor_previews_publishes_undoes_and_hides_a_branch() {
    let directory = DataDirectory::with_rows(&create_rows());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    browser.navigate_to(&format!("{}/browse/Gifts", server.origin)).await;
    browser.click_text("Edit this category").await;

    browser.click_text("Publish…").await;
    browser.wait_for_text("3 pages and 2 categories will become public").await;
    assert_eq!(browser.get_texts("//main//h3").await, ["Guess", "Ring", "Kite"]);
    assert_eq!(browser.find_accessibility_violations().await, [""; 0]);
    visitor.get("/browse/Gifts").await.assert_status(404);

    browser.click_text("Keep those private").await;
    browser.click_text("Publish 2 pages").await;
    browser.wait_for_text("Published 2 pages in Gifts").await;
    visitor.get("/browse/Gifts").await.assert_omits(200, "Ring", &["Guess"]);
    browser.click_text("Undo").await;
    visitor.get("/browse/Gifts").await.assert_status(404);
    browser.click_text("Redo").await;
    visitor.get("/browse/Gifts/Toys").await.assert_status(200);

    browser.click_text("Hide from visitors…").await;
    browser.click_text("Hide 2 pages and 2 categories").await;
    browser.wait_for_text("Hid 2 pages in Gifts from visitors").await;
    visitor.get("/").await.assert_omits(200, "Food", &["Gifts"]);
}

#[tokio::test]
async fn a_form_publishes_nothing_that_its_preview_did_not_count() {
    let directory = DataDirectory::with_rows(&create_rows());
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;
    let action = format!("/moderate/categories/{}/publish", admin.get_category_id("Gifts").await);
    admin.get(&action).await.assert_status(200).assert_contains(r#"name="total" value="3""#);
    directory.import_rows(&[create_private_row("Diary", "Secrets.", &["Gifts"])]);
    admin
        .post_form(&action, &[("total", "3")])
        .await
        .assert_status(409)
        .assert_contains("from 3 to 4");
    server.create_visitor().get("/browse/Gifts").await.assert_status(404);
}

#[tokio::test]
async fn the_api_previews_publishes_hides_and_undoes() {
    let directory = DataDirectory::with_rows(&create_rows());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let sport = server.create_api_client(
        &directory.create_token("sport@example.org", &["moderator", "--branch", "Sport"]),
    );

    let preview = admin.get_json("/publish?category=Gifts").await;
    assert_eq!(json!([preview["total"], preview["unreviewed"]]), json!([3, 1]));
    assert_eq!(preview["categories"], json!([["Gifts"], ["Gifts", "Toys"]]));
    assert_eq!(preview["items"][0]["placed_by"], "machine");
    sport.get("/api/v1/publish?category=Gifts").await.assert_status(404);
    sport.get("/api/v1/hide?category=Food").await.assert_status(403);
    sport.post_json("/hide", json!({ "category": "Food" })).await.assert_status(403);

    let publication =
        admin.post_json("/publish", json!({ "category": "Gifts" })).await.assert_status(200).json();
    assert_eq!(publication["published"], 3);
    visitor.get("/browse/Gifts").await.assert_status(200).assert_contains("Guess");
    admin.undo_change(&publication["changes"][0]).await.assert_status(200);
    visitor.get("/browse/Gifts").await.assert_status(404);

    let hiding =
        admin.post_json("/hide", json!({ "category": "Food" })).await.assert_status(200).json();
    assert_eq!(hiding["hidden"], 4);
    visitor.get("/browse/Food/Bread").await.assert_status(404);
    admin.undo_change(&hiding["changes"][0]).await.assert_status(200);
    visitor.get("/browse/Food/Bread").await.assert_status(200).assert_contains("Crumb");
}

#[tokio::test]
async fn an_empty_category_is_hidden_and_published_too() {
    let directory =
        DataDirectory::with_rows(&[json!({ "kind": "category", "category": ["Plans", "Trips"] })]);
    let server = directory.start_server().await;
    let get_status = async || server.create_visitor().get("/browse/Plans/Trips").await.status;
    let preview = directory.run_json(&["hide", "Plans", "--dry-run"]);
    assert_eq!(preview["categories"], json!([["Plans"], ["Plans", "Trips"]]));
    assert_eq!(get_status().await, 200);

    directory.run_command(&["hide", "Plans"]);
    assert_eq!(get_status().await, 404);
    let publication = directory.run_json(&["publish", "Plans"]);
    assert_eq!(get_status().await, 200);
    directory.run_command(&["undo", &publication["changes"][0].to_string()]);
    assert_eq!(get_status().await, 404);
}

#[test]
fn the_command_line_previews_publishes_and_undoes() {
    let directory = DataDirectory::with_rows(&create_rows());
    let export_public = || directory.run_command(&["export", "--public"]);
    let before = export_public();
    assert_eq!(
        directory.run_command(&["publish", "Gifts/Toys", "--dry-run"]),
        "category\tGifts\ncategory\tGifts/Toys\nperson\tGifts/Toys\tKite\thttps://kite.example/\n\
         Would publish 1 page and 2 categories."
    );
    assert_eq!(export_public(), before);

    let report = directory.run_command(&["publish", "--reviewed-only"]);
    let change = report.strip_prefix("Published 2 pages. To take it back: hamcod undo ").unwrap();
    assert!(export_public().contains("Kite") && !export_public().contains("Guess"));
    assert_eq!(directory.run_command(&["undo", change]), "Undid: Published 2 pages.");
    assert_eq!(export_public(), before);
}
