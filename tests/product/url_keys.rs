//! Pages from format 1 whose URLs have another key now. `tests/formats/make-url-keys` made them.

use flate2::read::GzDecoder;
use hamcod_tests::DataDirectory;
use serde_json::{Value, json};

/// The id that 0.1.0 gave `https://uni.example/%7Eada`.
const ADA_ID: &str = "7b03f9a6f6a5e784";

fn unpack_fixture() -> DataDirectory {
    let directory = DataDirectory::empty();
    let archive = include_bytes!("../formats/1/url-keys.tar.gz");
    tar::Archive::new(GzDecoder::new(&archive[..])).unpack(directory.path("")).unwrap();
    directory
}

fn list_titles(directory: &DataDirectory) -> Vec<String> {
    let mut titles: Vec<_> = directory
        .export_rows()
        .iter()
        .filter_map(|row| Some(row["title"].as_str()?.to_owned()))
        .collect();
    titles.sort();
    titles
}

#[tokio::test]
async fn every_listing_survives_and_is_found_by_its_old_id_and_by_any_spelling() {
    let restored = unpack_fixture().with_name("restored");
    restored.run_command(&["restore", "all.backup"]);
    for directory in [unpack_fixture(), restored] {
        let titles = ["Ada", "Oats", "Oats again", "Rye", "Wheat", "Wheat again"];
        assert_eq!(list_titles(&directory), titles);
        let urls =
            ["https://uni.example/~ada", "https://blog.example/oats", "https://wiki.example/Blé"];
        assert_eq!(directory.import_rows(&urls.map(|url| json!({ "url": url })))["duplicates"], 3);
        assert_eq!(list_titles(&directory), titles);

        let server = directory.start_server().await;
        let admin =
            server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
        admin.get(&format!("/page/{ADA_ID}")).await.assert_status(200).assert_contains("Ada");
        assert_eq!(admin.get_page_id("https://uni.example/~ada").await, ADA_ID);
        let edit = json!({ "pages": [{ "id": ADA_ID }], "title": "Ada Lovelace" });
        admin.post_json("/listings/edit", edit).await.assert_status(200);
        assert_eq!(admin.get_json(&format!("/pages?id={ADA_ID}")).await["title"], "Ada Lovelace");
        let suggestion =
            json!({ "kind": "add", "url": "https://uni.example/~ada", "category": ["Plants"] });
        admin.suggest_and_approve(suggestion).await;
        assert_eq!(
            admin.get_json(&format!("/pages?id={ADA_ID}")).await["listings"]
                .as_array()
                .unwrap()
                .len(),
            2
        );
        assert_eq!(directory.run_json(&["check"])["faults"], json!([]));
    }
}

#[tokio::test]
async fn pages_that_now_share_a_key_are_offered_as_duplicates_and_merge_either_way() {
    for kept_index in 0..2 {
        let directory = unpack_fixture();
        let server = directory.start_server().await;
        let admin =
            server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
        let groups = hamcod_tests::wait_until("the duplicates", async || {
            Some(admin.get_json("/duplicates").await).filter(|response| response["ready"] == true)
        })
        .await;
        let groups = groups["items"].as_array().unwrap();
        assert_eq!(groups.len(), 2);
        for group in groups {
            let get_page =
                |index: usize| -> Value { json!({ "id": group["listings"][index]["id"] }) };
            let merge = json!({ "groups": [{ "keep": get_page(kept_index), "duplicates": [get_page(1 - kept_index)] }] });
            admin.post_json("/duplicates/merge", merge).await.assert_status(200);
        }
        assert_eq!(list_titles(&directory).len(), 6);
        for url in ["https://blog.example/oats", "https://wiki.example/Blé"] {
            assert_eq!(admin.get_listings(url).await.as_array().unwrap().len(), 2, "{url}");
        }
        assert_eq!(directory.run_json(&["check"])["faults"], json!([]));
    }
}

#[test]
fn an_import_from_before_the_migration_can_be_undone() {
    let directory = unpack_fixture();
    directory.run_command(&["undo", "1"]);
    assert_eq!(list_titles(&directory), [""; 0]);
}
