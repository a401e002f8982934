use std::io::{self, Read};

use hamcod_core::{Entry, EntryPlacement, PageId, Placement, Provenance};
use hamcod_formats::{ExportFormat, Progress, Reader};

use crate::exports::export_entries;
use crate::{
    compress_gzip, encode_utf16, format_titles, open_bytes, read_entries, read_single_page,
};

const RYE: &str = r#"{"url":"https://example.org/rye","title":"Rye é ]}\"","category":["A","B"]}"#;
const OATS: &str = r#"{"title":"Oats"}"#;

#[test]
fn formatting_variants_yield_the_same_entries() {
    let clean = format!("{RYE}\n{OATS}\n");
    let indented = |row| {
        serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(row).unwrap())
            .unwrap()
    };
    let saved: [Vec<u8>; _] = [
        format!("\u{feff}{RYE}\r\n\r\n \r\n{OATS}").into(),
        format!("{RYE}\r{OATS}\r\x1a").into(),
        format!("{RYE},\n\u{feff}{OATS},\n").into(),
        format!("[{RYE},{OATS}]").into(),
        format!("[\n{},\n{},\n]\n", indented(RYE), indented(OATS)).into(),
        format!("{}\n{}", indented(RYE), indented(OATS)).into(),
        encode_utf16(&clean),
        compress_gzip(encode_utf16(&clean)),
        [compress_gzip(format!("{RYE}\n")), compress_gzip(OATS)].concat(),
    ];
    assert_eq!(read_entries(&clean).len(), 2);
    for bytes in saved {
        assert_eq!(
            read_entries(&bytes),
            read_entries(&clean),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn keys_and_values_are_parsed_leniently() {
    let strict = r#"{"title":"1.10","category":["Year","1984"],"placed_by":"machine",
        "confidence":0.5,"private":true,"added":"2024-05-31T00:00:00Z","headings":"A\nB"}"#;
    let loose = r#"{"TITLE":1.10,"Category":["Year",1984,null],"placedBy":"Machine","url":" ",
        "confidence":"0.5","private":"yes","added":"2024-05-31","headings":["A","B"],
        "text":null,"not_in":"","kind":"link","stars":{"count":3}}"#;
    assert_eq!(
        read_single_page(loose.replace('\n', "")),
        read_single_page(strict.replace('\n', ""))
    );
}

#[test]
fn a_time_may_have_any_offset_or_none() {
    let added = |time: &str| {
        read_single_page(format!(r#"{{"title":"T","added":"{time}"}}"#)).added_at.unwrap()
    };
    for time in ["2024-05-31T11:00:00+02:00", "2024-05-31T04:00:00-0500", "2024-05-31 09:00:00"] {
        assert_eq!(added(time).to_rfc3339(), "2024-05-31T09:00:00+00:00", "{time}");
    }
}

#[test]
fn category_and_proposal_determine_the_page_status() {
    let parse_status =
        |keys: &str| read_single_page(format!(r#"{{"title":"T",{keys}}}"#)).placement;
    let path = r"A/CI\/CD".parse().unwrap();
    assert_eq!(parse_status(r#""category":[]"#), EntryPlacement::Unclassified);
    assert_eq!(
        parse_status(r#""category":"A","outside":true"#),
        EntryPlacement::OffTopic(Provenance::Imported)
    );
    assert_eq!(
        parse_status(r#""proposed":[]"#),
        EntryPlacement::Inbox { proposed: Default::default() }
    );
    assert_eq!(
        parse_status(r#""category":"A/CI\\/CD""#),
        EntryPlacement::Listed {
            category: path,
            placement: Placement::Person(Provenance::Imported)
        }
    );
}

#[test]
fn lines_are_written_as_documented() {
    let lines = r#"{"title":"T"}
{"url":"https://example.org","category":["A"],"placed_by":"person"}
{"title":"T","category":["A"],"placed_by":"person","provenance":"bulk","private":true}
{"title":"T","category":["A"],"placed_by":"machine","confidence":0.93,"not_in":[["B"]]}
{"title":"T","category":[],"proposed":["A"],"added":"2024-05-31T09:00:00Z"}
{"title":"T","outside":true}
{"kind":"category","category":["A"],"description":"D","precision":0.95}
{"kind":"removed","page":"00000000000000ff"}
"#;
    let entries = read_entries(lines);
    assert_eq!(export_entries(ExportFormat::Jsonl, &entries), lines);
    assert_eq!(entries.last(), Some(&Entry::Removed(PageId(255))));
}

#[test]
fn an_invalid_row_is_reported_and_reading_continues() {
    let broken: [(&[u8], &str); _] = [
        (b"oops", "it is not a JSON object"),
        (br#"{"title":"cut"#, "the row ends before its closing brace"),
        (br#"{"title" "T"}"#, "it is not valid JSON: expected `:` at column 10"),
        (b"{\"title\":\"cr\xc3\xa8me br\xc3\xbbl\xc3\xa9e caf\xe9\"}", "not valid UTF-8"),
        (br#"{"title":"\ud800"}"#, "its title should be valid Unicode"),
        (br#"{"title":{"a":1}}"#, r#"its title should be text, not {"a":1}"#),
        (br#"{"title":"A","Title":"B"}"#, "two different values for title"),
        (br#"{"url":"javascript:alert(1)"}"#, "addresses cannot be listed"),
        (br#"{"stars":3}"#, "it has no url, title, description or text"),
        (br#"{"title":"T","category":[["A"]]}"#, "its category should be"),
        (br#"{"title":"T","private":"maybe"}"#, "its private should be true or false"),
        (br#"{"title":"T","added":"01-02-03"}"#, "could have the day or the month first"),
        (br#"{"kind":"category","category":"A","precision":90}"#, "from 0 to 1, not 90"),
        (br#"{"kind":"removed","page":"ff"}"#, "16 hexadecimal digits"),
        (br#"{"kind":"category"}"#, "needs a category"),
    ];
    for (row, expected_message) in broken {
        let report = format_titles(open_bytes([b"\r\n", row, b"\r\n", OATS.as_bytes()].concat()));
        assert!(
            report[0].starts_with("input, line 2: ") && report[0].contains(expected_message),
            "{report:?}"
        );
        assert_eq!(report[1..], ["Oats"]);
    }
}

#[test]
fn array_rows_have_their_line_numbers() {
    let report = format_titles(open_bytes(format!(
        "[\n{OATS},\n7,\n{{\"title\": \"lost quote\n}},\n{OATS}]"
    )));
    assert!(report[1].starts_with("input, line 3: it is not a JSON object"), "{report:?}");
    assert!(report[2].starts_with("input, line 4: it is not valid JSON"), "{report:?}");
    assert_eq!([&report[0], &report[3]], ["Oats", "Oats"]);
}

#[test]
fn a_truncated_array_ends_in_an_error() {
    for (rest, expected_message) in
        [("", "the file ends early"), ("{\"title\":", "a bracket opened here")]
    {
        let report = format_titles(open_bytes(format!("[{OATS},\n{rest}")));
        assert_eq!(report[0], "Oats");
        assert!(
            report[1].starts_with(&format!("ERROR input, line 2: {expected_message}")),
            "{report:?}"
        );
    }
}

#[test]
fn a_truncated_gzip_yields_its_complete_rows_and_then_an_error() {
    let rows: String = (0..30_000).map(|n| format!("{{\"title\":{n}}}\n")).collect();
    let compressed = compress_gzip(rows);
    let mut report = format_titles(open_bytes(&compressed[..compressed.len() / 2]));
    let error = report.pop().unwrap();
    let read = report.len();
    assert!(error.starts_with(&format!("ERROR input, line {}: the file ends early", read + 1)));
    assert!(read > 10_000 && report.into_iter().eq((0..read).map(|n| n.to_string())));
}

#[test]
fn an_oversized_row_is_skipped_and_an_endless_one_ends_the_file() {
    let with_row_of = |length| {
        let row = br#"{"text":""#.chain(io::repeat(b'a').take(length));
        format_titles(Reader::from_stream("input", row.chain(&b"\n"[..]).chain(OATS.as_bytes())))
    };
    let expected_error = "input, line 1: it is larger than 64 MiB, the limit for one row";
    assert_eq!(with_row_of(65 << 20), [expected_error, "Oats"]);
    assert_eq!(with_row_of(u64::MAX), [format!("ERROR {expected_error}")]);
}

#[test]
fn progress_counts_the_bytes_as_stored() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let compressed = compress_gzip(OATS);
    std::fs::write(&file, &compressed).unwrap();
    let mut reader = Reader::open(file.path()).unwrap();
    assert_eq!(reader.by_ref().count(), 1);
    let length = compressed.len() as u64;
    assert_eq!(reader.progress(), Progress { done: length, total: Some(length) });
}
