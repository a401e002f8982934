//! Imports of other programs' exports. Each directory in `tests/cases/import` has input files and
//! an `expected.json`, in which a key that ends in `~` expects a substring, and null no value.

use std::path::Path;

use hamcod_tests::{Browser, DataDirectory, JavaScript};
use serde_json::{Value, json};

use crate::{build_row, build_url};

const CASES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/import");

fn matches_row(expected: &Value, actual: &Value) -> bool {
    expected.as_object().unwrap().iter().all(|(key, expected)| {
        let mut actual = actual[key.trim_end_matches('~')].clone();
        match &mut actual {
            Value::Array(items) if items.is_empty() => actual = Value::Null,
            Value::Array(tags) if key == "tags" => tags.sort_by_key(ToString::to_string),
            Value::String(text) if key.ends_with('~') => {
                return text.contains(expected.as_str().unwrap());
            }
            _ => {}
        }
        actual == *expected
    })
}

fn check_case(case_directory: &Path) {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(case_directory.join("expected.json")).unwrap())
            .unwrap();
    let list_expected = |key: &str| expected[key].as_array().cloned().unwrap_or_default();
    let directory = DataDirectory::empty();
    for name in list_expected("imports") {
        directory.run_command(&[
            "import",
            case_directory.join(name.as_str().unwrap()).to_str().unwrap(),
        ]);
    }
    let [rows, public_rows] = [&["export"][..], &["export", "--public"]]
        .map(|arguments| directory.run_json_lines(arguments));
    let context = format!("{}: {rows:#?}", case_directory.display());
    let count_pages = |rows: &[Value]| rows.iter().filter(|row| row["kind"].is_null()).count();
    assert!(
        expected["rows"].as_array().is_none_or(|expected| expected.len() == count_pages(&rows)),
        "{context}"
    );
    assert!(
        expected["public_count"]
            .as_u64()
            .is_none_or(|count| count == count_pages(&public_rows) as u64),
        "{context}"
    );
    for row in list_expected("rows")
        .into_iter()
        .chain(list_expected("categories").into_iter().map(|path| json!({ "category": path })))
    {
        assert!(rows.iter().any(|actual| matches_row(&row, actual)), "{row} is not in {context}");
    }
    for (key, rows) in [("hidden_text", public_rows), ("absent_text", rows)] {
        assert!(
            expected[key].as_str().is_none_or(|text| !json!(rows).to_string().contains(text)),
            "{key} in {context}"
        );
    }
}

#[test]
fn every_case_imports_as_expected() {
    let cases: Vec<_> =
        std::fs::read_dir(CASES_DIRECTORY).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(cases.len() >= 26);
    cases.iter().for_each(|case| check_case(case));
}

#[test]
fn a_file_without_a_readable_row_is_an_error_until_its_keys_are_assigned() {
    let directory = DataDirectory::empty();
    directory
        .write_rows("links.jsonl", &[json!({ "u": build_url("Rye"), "d": "Rye", "stars": 5 })]);
    assert!(
        directory
            .run_expecting_error(&["import", "links.jsonl"])
            .contains("no row of the file can be read")
    );
    let report =
        directory.run_command(&["import", "links.jsonl", "--field", "u=url", "--field", "d=title"]);
    assert!(report.contains("1 added") && report.contains("not imported: “stars”."), "{report}");
    assert_eq!(directory.export_rows()[0]["title"], "Rye");
}

#[tokio::test]
async fn the_preview_names_ignored_columns_and_imports_an_assigned_one() {
    let directory = DataDirectory::with_rows(&[build_row("Loaves", "Bread.", &["Food"])]);
    directory.write_file("links.csv", "url,title,Rubrik\nhttps://rye.example/,Rye,Grains\n");
    let _server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.click_text("Import and export").await;
    browser.type_into("file", directory.path("links.csv").to_str().unwrap()).await;
    browser.click_text("Preview").await;
    browser.wait_for_text("not imported: “Rubrik”").await;
    browser
        .find_element("//select[@name='field-0']")
        .await
        .select_by_value("category")
        .await
        .unwrap();
    browser.click_text("Update the preview").await;
    browser.wait_for_text("would have 2 categories").await;
    browser.click_text("Import it").await;
    browser.wait_for_text("1 added").await;
    assert!(
        directory
            .export_rows()
            .iter()
            .any(|row| row["title"] == "Rye" && row["category"] == json!(["Grains"]))
    );
}

#[test]
fn an_export_keeps_the_toolbar_the_inbox_and_who_placed_each_page() {
    let rows = [
        json!({ "url": build_url("Daily"), "title": "Daily", "toolbar": true, "held": true }),
        json!({ "url": build_url("Loose"), "title": "Loose", "held": true, "note": "Read\nlater" }),
        json!({ "url": build_url("Guess"), "title": "Guess", "category": ["Food"], "placed_by": "machine", "confidence": 0.75 }),
        json!({ "url": build_url("Tool"), "title": "Tool", "category": ["Apps"] }),
        json!({ "kind": "category", "category": ["Apps"], "toolbar": true }),
    ];
    let source = DataDirectory::with_rows(&rows);
    let html = source.run_command(&["export", "--format", "bookmarks"]);
    let markers = [
        "<H3>Unsorted",
        ">Loose<",
        ">Food<",
        ">Guess<",
        "PERSONAL_TOOLBAR_FOLDER",
        ">Apps<",
        ">Tool<",
        ">Daily<",
    ];
    assert!(markers.map(|marker| html.find(marker).unwrap()).is_sorted(), "{html}");
    for format in ["bookmarks", "csv", "markdown"] {
        let copy = DataDirectory::empty();
        copy.write_file("export", source.run_command(&["export", "--format", format]));
        copy.run_command(&["import", "export"]);
        let rows = copy.export_rows();
        let find_row = |title: &str| rows.iter().find(|row| row["title"] == title).unwrap();
        assert_eq!(
            [&find_row("Guess")["placed_by"], &find_row("Tool")["placed_by"]],
            ["machine", "person"],
            "{format}"
        );
        assert_eq!(find_row("Loose")["note"] == "Read\nlater", format != "markdown");
        assert_eq!(find_row("Daily")["toolbar"] == true, format == "bookmarks");
    }
}
