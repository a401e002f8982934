use std::io::Write;

use flate2::write::GzEncoder;
use hamcod_tests::{DataDirectory, STARTER_PATH};
use serde_json::{Value, json};

use crate::{CHESS, LICHESS_URL, build_row, build_url, sample_rows};

fn get_counts(stats: &Value) -> [u64; 5] {
    ["read", "added", "duplicates", "skipped", "categories"]
        .map(|name| stats[name].as_u64().unwrap())
}

fn compress(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn counts_add_up_and_an_invalid_row_is_reported_with_its_line_number() {
    let directory = DataDirectory::empty();
    let duplicate = json!({ "url": "http://www.loaves.example/?utm_source=feed", "category": ["Food", "Bread"] });
    let text = format!(
        "{}\n{{\"url\": \n{duplicate}\n{}\n",
        sample_rows()[0],
        json!({ "url": "javascript:alert(1)" })
    );
    directory.write_file("pages.jsonl.gz", compress(&text));

    assert_eq!(
        get_counts(&directory.run_json(&["import", "pages.jsonl.gz", "--dry-run"])),
        [4, 1, 1, 2, 2]
    );
    assert!(!directory.path("data").exists(), "a dry run leaves no trace");
    let (stats, report) = directory.run_with_stderr(&["import", "pages.jsonl.gz", "--json"]);
    assert_eq!(get_counts(&serde_json::from_str(&stats).unwrap()), [4, 1, 1, 2, 2]);
    assert!(report.contains("pages.jsonl.gz, line 2") && report.contains("line 4"), "{report}");
    assert_eq!(get_counts(&directory.run_json(&["import", "pages.jsonl.gz"])), [4, 0, 2, 2, 2]);

    assert_eq!(
        get_counts(&directory.run_json(&[
            "import",
            "pages.jsonl.gz",
            "--into",
            r"Old\/New",
            "--dry-run"
        ])),
        [4, 1, 1, 2, 5]
    );
    assert_eq!(directory.export_rows().len(), 1);
}

#[test]
fn an_unsupported_or_missing_file_stops_the_import_before_it_begins() {
    let directory = DataDirectory::empty();
    directory.write_rows("good.jsonl", &sample_rows());
    directory.write_file("paper.pdf", b"%PDF-1.7\n\x00\x01\x02");
    assert!(
        directory.run_expecting_error(&["import", "good.jsonl", "paper.pdf"]).contains("paper.pdf")
    );
    assert!(directory.run_expecting_error(&["import", "missing.jsonl"]).contains("missing.jsonl"));
    assert!(directory.run_expecting_error(&["export"]).contains("there is no directory in data"));
}

#[test]
fn a_truncated_file_fails_and_keeps_the_earlier_rows() {
    let directory = DataDirectory::empty();
    let rows: String = (0..5000)
        .map(|index| format!("{}\n", build_row(&format!("Site {index}"), "", &["All"])))
        .collect();
    let bytes = compress(&rows);
    directory.write_file("cut.jsonl.gz", &bytes[..bytes.len() / 2]);
    let error = directory.run_expecting_error(&["import", "cut.jsonl.gz"]);
    assert!(error.contains("stopped after adding") && error.contains("cut.jsonl.gz"), "{error}");

    directory.write_file("whole.jsonl.gz", bytes);
    let [read, added, duplicates, ..] =
        get_counts(&directory.run_json(&["import", "whole.jsonl.gz"]));
    assert!(duplicates > 2000 && added > 2000 && read == 5000, "{added} and {duplicates}");
}

#[test]
fn the_model_files_what_it_can_and_the_rest_waits_in_the_inbox() {
    let directory = DataDirectory::with_starter();
    directory.import_rows(&[
        build_row("Gambits", "Chess openings, tactics puzzles and grandmaster games.", &[]),
        json!({ "title": "Zzxq vrrk" }),
    ]);
    let rows = directory.export_rows();
    let find_by_title = |title: &str| rows.iter().find(|row| row["title"] == title).unwrap();
    assert_eq!(
        (&find_by_title("Gambits")["category"], &find_by_title("Gambits")["placed_by"]),
        (&json!(CHESS), &json!("machine"))
    );
    assert_eq!(
        (
            &find_by_title("Zzxq vrrk")["category"],
            find_by_title("Zzxq vrrk")["proposed"].is_array()
        ),
        (&json!([]), true)
    );
}

#[tokio::test]
async fn an_export_round_trips_and_a_reimport_preserves_corrections() {
    let directory = DataDirectory::with_starter();
    directory.import_rows(&[
        json!({ "url": LICHESS_URL, "title": "Lichess source", "category": ["Computers", "CI/CD"] }),
        json!({ "text": "A private letter.", "category": ["Letters"], "private": true }),
        json!({ "url": build_url("Pills"), "title": "Cheap pills", "outside": true }),
    ]);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin
        .suggest_and_approve(
            json!({ "kind": "move", "url": LICHESS_URL, "from": CHESS, "category": ["Recreation"] }),
        )
        .await;
    admin.suggest_and_approve(json!({ "kind": "delete", "url": "https://www.chess.com/" })).await;
    assert_eq!(directory.run_json(&["import", STARTER_PATH])["added"], 0);
    assert_eq!(admin.get_listings("https://www.chess.com/").await, Value::Null);
    assert_eq!(
        admin.get_listings(LICHESS_URL).await,
        json!([[["Computers", "CI/CD"], "person"], [["Recreation"], "person"]])
    );

    let exported = directory.export_rows();
    let copy = DataDirectory::with_rows(&exported);
    // The copy's own model classifies the inbox again.
    let inbox_urls: Vec<_> = exported
        .iter()
        .filter(|row| row["proposed"].is_array())
        .map(|row| row["url"].clone())
        .collect();
    let sort_filed_rows = |rows: Vec<Value>| {
        let mut rows: Vec<_> = rows
            .iter()
            .filter(|row| !inbox_urls.contains(&row["url"]))
            .map(Value::to_string)
            .collect();
        rows.sort();
        rows
    };
    assert_eq!(copy.export_rows().len(), exported.len());
    assert_eq!(sort_filed_rows(copy.export_rows()), sort_filed_rows(exported));
    assert_eq!(copy.run_json(&["import", STARTER_PATH])["added"], 0);
}

#[tokio::test]
async fn a_file_tree_is_imported_with_its_mail_private_until_published() {
    let directory = DataDirectory::empty();
    directory.write_file("tree/Notes/rye.txt", "Growing rye\n\nSow it in autumn.");
    directory.write_file(
        "tree/Notes/oats.html",
        "<html><title>Rolled oats</title><p>Porridge needs oats.</p></html>",
    );
    directory.write_file(
        "tree/Letters/1",
        "From: a@example.org\nTo: b@example.org\nSubject: Barley prices\n\nBarley is dear.",
    );
    assert_eq!(get_counts(&directory.run_json(&["import", "tree"])), [3, 3, 0, 0, 2]);

    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let notes = visitor.get("/browse/Notes").await.assert_contains("Rolled oats");
    visitor
        .get(&notes.find_link("Growing rye").unwrap())
        .await
        .assert_contains("Sow it in autumn.");
    visitor.get("/").await.assert_omits(200, "Notes", &["Letters"]);
    visitor.get("/browse/Letters").await.assert_status(404);
    visitor.post_json("/classify", json!({ "text": "barley prices" })).await.assert_omits(
        200,
        "alternatives",
        &["Letters"],
    );
    assert_eq!(visitor.get_json("/search?q=barley").await["total"], 0);
    assert_eq!(visitor.get_json("/categories?q=let").await["items"], json!([]));

    assert_eq!(directory.run_json(&["publish"])["published"], 1);
    visitor.get("/browse/Letters").await.assert_contains("Barley prices");
    assert_eq!(visitor.get_json("/search?q=barley").await["total"], 1);
}
