use flate2::read::GzDecoder;
use hamcod_tests::{DataDirectory, wait_until};
use serde_json::{Value, json};

use crate::{build_move_suggestion, build_row, build_url, sample_rows};

/// Made by `tests/formats/make`.
const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/formats/1");

#[tokio::test]
async fn a_backup_of_a_live_site_restores_its_pages_users_history_and_settings() {
    let directory = DataDirectory::with_rows(&sample_rows());
    directory.write_file("data/hamcod.toml", "name = \"The Pantry\"");
    let server = directory.start_server().await;
    let token = directory.create_token("admin@example.org", &["admin"]);
    let admin = server.create_api_client(&token);
    admin.suggest_and_approve(build_move_suggestion("Crumb", &["Sport"])).await;
    server.create_visitor().submit_suggestion(build_move_suggestion("Rinds", &["Food"])).await;
    let rows = directory.export_rows();
    let history = admin.get_json("/history").await;
    let file = directory.path("all.backup").display().to_string();
    directory.run_command(&["backup", &file]);
    admin.suggest_and_approve(build_move_suggestion("Loaves", &["Sport"])).await;
    assert!(
        directory.run_expecting_error(&["restore", &file, "--replace"]).contains("stop the server")
    );

    let copy = DataDirectory::empty();
    copy.run_command(&["restore", &file]);
    assert_eq!(copy.export_rows(), rows);
    assert_eq!(copy.run_json(&["check"])["rebuilt"], json!([]));
    let server = copy.start_server().await;
    let admin = server.create_api_client(&token);
    assert_eq!(admin.get_json("/history").await, history);
    assert_eq!(
        admin.get_json("/suggestions?state=pending").await["items"][0]["url"],
        build_url("Rinds")
    );
    admin.get("/search?q=cheese").await.assert_contains("The Pantry").assert_contains("2 results");
}

#[tokio::test]
async fn a_backup_taken_during_an_import_is_consistent() {
    let directory = DataDirectory::empty();
    let build_site =
        |index| build_row(&format!("Site {index}"), "", &[&format!("Shelf {}", index % 7)]);
    directory.write_rows("many.jsonl", &Vec::from_iter((0..40_000).map(build_site)));
    let server = directory.start_server().await;
    let mut import = directory.build_command(&["import", "many.jsonl"]).spawn().unwrap();
    wait_until("the first batch", async || {
        server.create_visitor().get_listings(&build_url("Site 0")).await.as_array().cloned()
    })
    .await;
    directory.run_command(&["backup", "all.backup"]);
    assert!(import.wait().unwrap().success());

    let copy = directory.with_name("copy");
    copy.run_command(&["restore", "all.backup"]);
    assert!(copy.run_json(&["check"])["pages"].as_u64() >= Some(2000));
}

#[test]
fn restore_rejects_corrupt_files_and_overwrites_only_with_replace() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let rows = directory.export_rows();
    directory.run_command(&["backup", "all.backup"]);
    assert!(directory.run_expecting_error(&["backup", "rows.jsonl"]).contains("no backup"));
    directory.import_rows(&[build_row("Later", "Added after the backup.", &["Food"])]);
    let bytes = std::fs::read(directory.path("all.backup")).unwrap();
    directory.write_file("cut.backup", &bytes[..bytes.len() - 40]);
    assert!(
        directory
            .run_expecting_error(&["restore", "cut.backup", "--replace"])
            .contains("cut short or altered")
    );
    assert!(
        directory
            .run_expecting_error(&["restore", "rows.jsonl", "--replace"])
            .contains("not a HAMCOD backup")
    );
    assert!(directory.run_expecting_error(&["restore", "all.backup"]).contains("--replace"));
    assert_eq!(directory.export_rows().len(), rows.len() + 1);

    let replaced_path =
        directory.run_json(&["restore", "all.backup", "--replace"])["replaced"].clone();
    assert_eq!(directory.export_rows(), rows);
    assert!(directory.path(replaced_path.as_str().unwrap()).join("CURRENT").exists());
    assert_eq!(directory.run_json(&["check"])["rebuilt"], json!([]));
}

#[tokio::test]
async fn check_rebuilds_a_damaged_index_and_model_under_a_running_server() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    assert_eq!(directory.run_json(&["check"])["rebuilt"], json!([]));
    let files = directory.path("data/search").read_dir().unwrap().map(|file| file.unwrap().path());
    let postings =
        files.filter(|file| file.extension().is_some_and(|extension| extension == "idx"));
    for file in postings.chain([directory.path("data/model")]) {
        let mut bytes = std::fs::read(&file).unwrap();
        let corrupted = directory.path("spoilt");
        bytes[40] ^= 0xff;
        std::fs::write(&corrupted, bytes).unwrap();
        std::fs::rename(corrupted, file).unwrap();
    }
    let report = directory.run_command(&["check"]);
    assert!(
        report.contains("Rebuilt the search index") && report.contains("Rebuilt the model"),
        "{report}"
    );
    assert_eq!(directory.run_json(&["check"])["rebuilt"], json!([]));
    assert_eq!(server.create_visitor().get_json("/search?q=cheese").await["total"], 2);
}

#[tokio::test]
async fn a_data_directory_and_a_backup_of_format_1_open_without_loss() {
    let unpacked = DataDirectory::empty();
    let restored = DataDirectory::empty();
    let archive = std::fs::File::open(format!("{FORMAT_1}/data.tar.gz")).unwrap();
    tar::Archive::new(GzDecoder::new(archive)).unpack(unpacked.path("")).unwrap();
    restored.run_command(&["restore", &format!("{FORMAT_1}/all.backup")]);
    let rows = std::fs::read_to_string(format!("{FORMAT_1}/export.jsonl")).unwrap();
    let rows: Vec<_> =
        rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    for directory in [unpacked, restored] {
        assert_eq!(directory.export_rows(), rows);
        directory.run_command(&["check"]);
        let server = directory.start_server().await;
        let admin = server.create_api_client(&directory.run_command(&[
            "token",
            "create",
            "admin@example.org",
        ]));
        assert_eq!(admin.get_json("/people").await["items"][1]["branch"], json!(["Food"]));
        assert_eq!(
            admin.get_json("/suggestions?state=pending").await["items"][0]["url"],
            build_url("Rinds")
        );
        admin.get("/moderate/picks").await.assert_contains("A new cheese");
        admin.get("/browse/Sport/Bicycles").await.assert_contains("Spokes");
        let history = admin.get_json("/history").await;
        let is_move = |entry: &&Value| entry["summary"] == "Approved moving “Crumb”";
        let change = &history["items"].as_array().unwrap().iter().find(is_move).unwrap()["change"];
        admin.post_json(&format!("/history/{change}/undo"), json!({})).await.assert_status(200);
        assert_eq!(
            admin.get_listings(&build_url("Crumb")).await,
            json!([[["Food", "Bread"], "person"]])
        );
    }
}
