//! What has been released keeps working: stored records, the API, the command line and settings.

#[path = "../formats/golden.rs"]
mod golden;

use std::collections::BTreeSet;
use std::process::Command;

use flate2::read::GzDecoder;
use hamcod_tests::DataDirectory;
use serde_json::{Value, json};

use crate::backup_file::Backup;
use crate::build_url;

const FORMATS_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/formats");
const TABLES_NOT_IN_BACKUPS: [&str; 5] = ["meta", "lease", "bulletin", "release", "release_part"];

/// The data directory that `tests/formats/make-migration` made, with a backup of it as `all.backup`.
pub fn unpack_migration_fixture() -> DataDirectory {
    let directory = DataDirectory::empty();
    let archive = include_bytes!("../formats/1/migration.tar.gz");
    tar::Archive::new(GzDecoder::new(&archive[..])).unpack(directory.path("")).unwrap();
    directory
}

fn build_golden_backup() -> Backup {
    let mut records = Vec::new();
    for table in golden::list_tables() {
        if !TABLES_NOT_IN_BACKUPS.contains(&table.as_str()) {
            records
                .extend(golden::load_records(&table).map(|(key, data)| (table.clone(), key, data)));
        }
    }
    Backup { format: 1, records }
}

#[test]
fn every_released_route_command_and_setting_still_exists() {
    let directory = DataDirectory::empty();
    let mut script = Command::new(format!("{FORMATS_DIRECTORY}/make-interfaces"));
    script.arg(directory.build_command(&[]).get_program()).arg(directory.path("current"));
    assert!(script.status().unwrap().success());
    for file_name in ["api.txt", "commands.txt", "settings.txt"] {
        let released_path = format!("{FORMATS_DIRECTORY}/interfaces/0.1.0/{file_name}");
        let released = std::fs::read_to_string(released_path).unwrap();
        let current = std::fs::read_to_string(directory.path("current").join(file_name)).unwrap();
        let current: BTreeSet<_> = current.lines().collect();
        let missing: Vec<_> = released.lines().filter(|line| !current.contains(line)).collect();
        assert!(!released.is_empty() && missing.is_empty(), "{file_name} lacks {missing:#?}");
    }
}

#[tokio::test]
async fn the_golden_records_survive_a_restore_and_are_served() {
    let directory = DataDirectory::empty();
    let golden_backup = build_golden_backup();
    golden_backup.restore(&directory);
    assert_eq!(directory.run_json(&["check"])["faults"], json!([]));

    let restored = Backup::create(&directory).records;
    let refiled_pages: Vec<_> =
        golden::load_records("unsettled").map(|(_, data)| data["page"].clone()).collect();
    for (table, key, mut expected) in golden_backup.records {
        let path = format!("{table}:{key}");
        // A restore trains the model, and refiles the pages that no person has placed.
        let is_refiled = matches!(table.as_str(), "page" | "card" | "unsettled")
            && refiled_pages.iter().any(|id| expected["id"] == *id || expected["page"] == *id);
        if is_refiled || table == "training" || expected["lane"] == "filing" {
            continue;
        }
        if table == "category" {
            expected
                .as_object_mut()
                .unwrap()
                .retain(|name, _| name != "own" && name != "written_in");
        }
        // The migration removes votes from history.
        if let Some(Value::Object(page)) = expected.pointer_mut("/erased/0") {
            page.remove("votes");
        }
        let actual = restored.iter().find(|record| record.0 == table && record.1 == key);
        golden::assert_preserved(&actual.expect(&path).2, &expected, &path);
    }

    let server = directory.start_server().await;
    let admin = server.create_api_client("golden-api");
    assert_eq!(admin.get_json("/people").await["items"][2]["branch"], json!(["Food"]));
    assert_eq!(
        admin.get_json("/suggestions?state=pending").await["items"][0]["url"],
        build_url("Crumb")
    );
    assert_eq!(admin.get_json("/feeds").await["items"][0]["title"], "Baking news");
    assert_eq!(admin.get_json("/errands").await["items"][3]["work"]["crawl"]["max_pages"], 50);
    admin.get("/api/v1/history").await.assert_status(200).assert_contains("Fetched the text of");
    admin.get("/browse/Food/Loaves").await.assert_status(200).assert_contains("Crumb");
}

#[tokio::test]
async fn a_data_directory_and_a_backup_of_format_1_are_migrated() {
    let restored = unpack_migration_fixture().with_name("restored");
    restored.run_command(&["restore", "all.backup"]);
    for directory in [unpack_migration_fixture(), restored] {
        let server = directory.start_server().await;
        let admin = server.create_api_client(&directory.run_command(&[
            "token",
            "create",
            "m4hy8pb2tc@example.org",
        ]));
        let food = admin.get("/api/v1/browse?category=Food").await.assert_status(200);
        food.assert_contains("Ring cake").assert_not_contains("A secret present");
        let sport = admin.get_json("/browse?category=Sport").await;
        assert_eq!(sport["items"][0]["title"], "Crumb for cyclists");
        assert_eq!(sport["items"][0]["description"], "Bread recipes.");
        assert_eq!(directory.run_json(&["check"])["faults"], json!([]));

        let backup = Backup::create(&directory);
        assert_eq!(backup.format, 2);
        let changes = backup.select_table("change");
        let erased_page = changes.iter().find_map(|change| change["erased"].get(0)).unwrap();
        assert_eq!(erased_page["document"]["title"], "Voted");
        assert_eq!(erased_page.get("votes"), None);
        let mut admin_changes: Vec<_> = (backup.select_table("minute").into_iter())
            .filter(|summary| summary["requires_admin"] == true)
            .map(|summary| summary["change"].as_u64())
            .collect();
        admin_changes.sort();
        // Two imports and the undo of one; a precision, its undo and its redo.
        assert_eq!(admin_changes, [1, 2, 7, 8, 9, 10].map(Some));
    }
}

#[test]
fn a_backup_of_the_current_format_is_not_migrated_and_a_newer_one_is_refused() {
    let mut backup = Backup::create(&unpack_migration_fixture());
    let overrides =
        backup.records.iter_mut().filter(|record| record.2["document"]["title"] == "Crumb");
    let pointer = "/standing/status/listed/1/wording";
    for (.., page) in overrides {
        page.pointer_mut(pointer).unwrap().as_object_mut().unwrap().remove("description").unwrap();
    }
    let directory = DataDirectory::empty();
    backup.restore(&directory);
    let list_overrides = |backup: &Backup| -> Vec<Value> {
        let pages = backup.select_table("page").into_iter();
        pages.filter_map(|page| page.pointer(pointer).cloned()).collect()
    };
    assert_eq!(list_overrides(&backup).len(), 2);
    assert_eq!(list_overrides(&Backup::create(&directory)), list_overrides(&backup));

    backup.format += 1;
    backup.write_file(&directory, "newer.backup");
    let error = directory.run_expecting_error(&["restore", "newer.backup", "--replace"]);
    assert!(error.contains("use a newer HAMCOD"), "{error}");
}
