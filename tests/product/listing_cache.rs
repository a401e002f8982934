//! A server starts from the saved listing cache, and must never serve stale entries from it.

use hamcod_tests::{DataDirectory, Server, wait_until};
use serde_json::json;

use crate::{build_move_suggestion, build_row, build_url, generate_topic_rows, sample_rows};

const LISTING_CACHE_PATH: &str = "data/shelves";

async fn serve_until_saved(directory: &DataDirectory) -> Server {
    let server = directory.start_server().await;
    wait_until("the listing cache file", async || {
        directory.path(LISTING_CACHE_PATH).exists().then_some(())
    })
    .await;
    server
}

#[tokio::test]
async fn changes_since_the_cache_was_saved_are_served_after_a_kill() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let token = directory.create_token("admin@example.org", &["admin"]);
    let server = serve_until_saved(&directory).await;
    let admin = server.create_api_client(&token);
    let saved = std::fs::read(directory.path(LISTING_CACHE_PATH)).unwrap();
    admin.suggest_and_approve(build_move_suggestion("Crumb", &["Sport"])).await;
    let edit = json!({ "pages": [{ "url": build_url("Rinds") }], "title": "Wheels of cheese" });
    admin.post_json("/listings/edit", edit).await.assert_status(200);
    drop(server);
    // A refit may have saved the cache again.
    directory.write_file(LISTING_CACHE_PATH, saved);

    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    visitor.get("/browse/Food/Bread").await.assert_omits(200, "Loaves", &["Crumb"]);
    visitor.get("/browse/Food/Cheese").await.assert_contains("Wheels of cheese");
    visitor.get("/browse/Sport").await.assert_contains("Crumb");
    visitor.get("/browse/Sport/Cycling").await.assert_contains("Spokes").assert_contains("Pedals");
    assert!(!server.read_output().contains("written again"), "{}", server.read_output());
}

#[tokio::test]
async fn a_corrupt_cache_is_detected_by_check_and_at_startup() {
    let directory = DataDirectory::with_rows(&sample_rows());
    serve_until_saved(&directory).await.stop_gracefully();
    let corrupt_cache = || {
        let mut bytes = std::fs::read(directory.path(LISTING_CACHE_PATH)).unwrap();
        let title = bytes.windows(6).position(|word| word == b"Spokes").unwrap();
        bytes[title] = b'Z';
        directory.write_file(LISTING_CACHE_PATH, bytes);
    };
    corrupt_cache();
    assert_eq!(
        directory.run_json(&["check"])["rebuilt"],
        json!(["the shelves' file: it is damaged"])
    );
    assert_eq!(directory.run_json(&["check"])["rebuilt"], json!([]));

    corrupt_cache();
    let server = directory.start_server().await;
    server.create_visitor().get("/browse/Sport/Cycling").await.assert_omits(
        200,
        "Spokes",
        &["Zpokes"],
    );
    assert!(server.read_output().contains("shelves will be written again: it is damaged"));
}

#[tokio::test]
async fn a_restore_replaces_the_cache() {
    let other =
        DataDirectory::with_rows(&[build_row("Oats", "Porridge and muesli.", &["Food", "Bread"])]);
    other.create_token("admin@example.org", &["admin"]);
    let file = other.path("all.backup").display().to_string();
    other.run_command(&["backup", &file]);

    let directory = DataDirectory::with_rows(&sample_rows());
    serve_until_saved(&directory).await.stop_gracefully();
    directory.run_command(&["restore", &file, "--replace"]);
    let saved = std::fs::read(directory.path(LISTING_CACHE_PATH)).unwrap();
    assert!(!String::from_utf8_lossy(&saved).contains("Loaves"));
    directory.start_server().await.create_visitor().get("/browse/Food/Bread").await.assert_omits(
        200,
        "Oats",
        &["Loaves"],
    );
}

#[test]
fn only_a_large_import_saves_the_cache() {
    let directory = DataDirectory::with_rows(&sample_rows());
    assert!(!directory.path(LISTING_CACHE_PATH).exists());
    directory.import_rows(&generate_topic_rows(
        "oats rye barley spelt",
        20_000,
        &["Food", "Grain"],
    ));
    assert!(directory.path(LISTING_CACHE_PATH).exists());
}
