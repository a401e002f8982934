use std::io;

use hamcod_formats::Reader;

use crate::{compress_gzip, format_titles, open_bytes, read_single_page};

#[test]
fn the_error_for_an_unsupported_file_names_its_format() {
    let files: [(&[u8], &str); _] = [
        (b"%PDF-1.7\n", "a PDF"),
        (b"PK\x03\x04", "a zip"),
        (b"\x7fELF\x02\x01\0\0", "binary data"),
        (b"<?xml version=\"1.0\"?>\n<RDF><channel/></RDF>", "XML"),
        (b"<!-- news -->\n<rss><channel></channel></rss>", "XML"),
        (br#"{"version":"https://jsonfeed.org/version/1","title":"News"}"#, "a JSON Feed"),
        (b"HTTP/1.1 200 OK\r\n\r\n%PDF-1.7", "a PDF"),
    ];
    for (bytes, format) in files {
        let message =
            open_bytes(bytes).err().unwrap_or_else(|| panic!("read {format}")).to_string();
        assert!(message.starts_with(&format!("input: it looks like {format}")), "{message}");
        assert!(message.contains("JSON Lines"), "{message}");
    }
}

#[test]
fn prose_is_not_mistaken_for_another_format() {
    for prose in [
        "Rye, oats\nWheat, barley\nRice, maize",
        "From the fields\nWe bring rye.",
        "Note: rye is hardy\nand oats are not.\nTo: whom it may concern\nit is sown in autumn.",
        "[Rye](https://example.org) is a grain.",
        "Notes on forms\nName, description\nThose are the two fields.\nBoth are needed.\nFill them in.",
        "Rye is a grain\nthat grows in the cold,\n    and in sand.",
        "Rye is a hardy grain, and these pages say more about how it is grown:\n- [Rye](https://example.org)",
        "{{Infobox}} Rye is a grain.",
        "A page starts with <html> and ends with </html>, as a rule.",
    ] {
        let page = read_single_page(prose);
        let words = format!("{}\n{}", page.document.title, page.document.text);
        assert_eq!((words.trim(), page.private), (prose, false));
    }
}

#[test]
fn an_empty_source_is_an_error() {
    for bytes in [b"".into(), b"\xef\xbb\xbf \r\n".into(), b"[]".into(), compress_gzip("")] {
        assert_eq!(format_titles(open_bytes(bytes)), ["ERROR input: it is empty"]);
    }
}

#[test]
fn a_missing_or_misnamed_file_is_reported() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("pages.jsonl");
    let error = || Reader::open(&path).err().unwrap().to_string();
    assert_eq!(error(), format!("{}: there is no such file or folder", path.display()));
    std::fs::write(&path, "Rye is a grain.").unwrap();
    assert!(error().contains("no JSON object in it"));
}

#[test]
fn an_unbounded_document_is_rejected() {
    let report = format_titles(Reader::from_stream("input", io::repeat(b'a')));
    assert_eq!(report, ["ERROR input: it is larger than 32 MiB, the limit for one page"]);
}
