use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::services::describe_entry;
use crate::{format_entries, format_rows, open_bytes, read_pages};

fn build_zip(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_ref()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn directories_are_categories_except_for_one_that_holds_everything() {
    let zip = build_zip(&[
        ("all/Food/rye.txt", "Rye\n\nHardy."),
        ("all/oats.txt", "Oats\n\nSoft."),
        ("__MACOSX/._a", "x"),
    ]);
    assert_eq!(format_entries(open_bytes(zip)), ["Food: Rye", ": Oats"]);
}

#[test]
fn omnivore_content_and_highlights_belong_to_their_link() {
    let zip = build_zip(&[
        (
            "metadata_0_to_1.json",
            r#"[{"slug": "rye", "url": "https://a.example/", "labels": ["grain"], "savedAt": "2021-03-04T05:06:07Z"}]"#,
        ),
        ("content/rye.html", "<p>Sow in autumn</p>"),
        ("highlights/rye.md", "> autumn"),
    ]);
    assert_eq!(
        format_rows(open_bytes(&zip), describe_entry),
        ["|https://a.example/|||grain|> autumn|2021-03-04"]
    );
    assert_eq!(read_pages(open_bytes(zip))[0].document.text, "Sow in autumn");
}

#[test]
fn pocket_highlights_are_notes_and_create_no_category() {
    let zip = build_zip(&[
        (
            "annotations/part_000000.json",
            r#"[{"url": "https://a.example/", "highlights": [{"quote": "Sow"}]}]"#,
        ),
        (
            "part_000000.csv",
            "title,url,time_added,tags,status\nRye,https://a.example/,1614834367,a|b,archive",
        ),
    ]);
    let expected = ["|https://a.example/||||Sow|", "|https://a.example/|Rye||a,b||2021-03-04"];
    assert_eq!(format_rows(open_bytes(zip), describe_entry), expected);
}

#[test]
fn history_passwords_and_unsafe_members_are_reported_and_not_read() {
    let inner = build_zip(&[("rye.txt", "Rye")]);
    let zip = build_zip(&[
        ("../escape.txt", &b"Rye"[..]),
        ("History.json", br#"{"metadata": {}, "history": [{"url": "https://clinic.example/"}]}"#),
        ("Passwords.csv", b"Title,URL,Username,Password\nBank,https://bank.example/,ada,secret"),
        ("inner.zip", &inner),
    ]);
    let rows = format_entries(open_bytes(zip));
    let expected = ["neither a file", "history", "password column", "inside another"];
    assert_eq!(rows.len(), expected.len(), "{rows:?}");
    for (row, expected) in rows.iter().zip(expected) {
        assert!(row.starts_with("input, ") && row.contains(expected), "{row}");
    }
}
