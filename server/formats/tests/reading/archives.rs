use hamcod_formats::Reader;

use crate::directories::create_directory_tree;
use crate::{compress_gzip, format_entries, open_bytes, read_pages};

pub const MBOX: &str = "From a@example.org Fri May 31 09:00:00 2024\nSubject: Rye\n\n\
    >From here\n\nFrom the fields\n\nFrom - Sat Jun  1 09:00:00 2024\nSubject: Oats\n\nHello\n";

pub fn build_warc_records() -> Vec<Vec<u8>> {
    let record = |kind: &str, path: &str, content: &[u8]| {
        let head = format!(
            "WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: <https://a.example/{path}>\r\nContent-Length: {}\r\n\r\n",
            content.len()
        );
        [head.as_bytes(), content, b"\r\n\r\n"].concat()
    };
    let html = "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=koi8-r\r\n";
    let chunked = format!("{html}Transfer-Encoding: chunked\r\n\r\n");
    let response =
        |path, head: &str, body: &[u8]| record("response", path, &[head.as_bytes(), body].concat());
    vec![
        record("request", "", b"GET / HTTP/1.1\r\n\r\n"),
        response("a", &chunked, b"9\r\n<title>Ry\r\n9\r\ne</title>\r\n0\r\n\r\n"),
        response("b", &chunked, b"<title>\xf2\xcf\xd6\xd8</title>\n"),
        response(
            "c",
            &format!("{html}Content-Encoding: gzip\r\n\r\n"),
            &compress_gzip("<title>Oats</title>"),
        ),
        response("d", "HTTP/1.1 404 Not Found\r\n\r\n", b"Gone"),
        response("e", "HTTP/1.1 200 OK\r\nContent-Type: text/css\r\n\r\n", b"a {}"),
    ]
}

#[test]
fn a_warc_archive_yields_its_successful_pages() {
    let members: Vec<u8> = build_warc_records().iter().flat_map(compress_gzip).collect();
    let rows = format_entries(open_bytes(members));
    assert_eq!(rows[..3], [": Rye", ": Рожь", ": Oats"]);
    assert!(rows[3].ends_with("https://a.example/d is no page: status 404"), "{rows:?}");
    assert!(rows[4].ends_with("is no page: text/css") && rows.len() == 5);
    let archive = build_warc_records().concat();
    assert!(
        format_entries(open_bytes(&archive[..archive.len() - 9]))
            .pop()
            .unwrap()
            .contains("ends early")
    );
}

#[test]
fn a_mailbox_yields_private_pages() {
    assert_eq!(read_pages(open_bytes(MBOX.replace('\n', "\r"))), read_pages(open_bytes(MBOX)));
    let pages = read_pages(open_bytes(MBOX));
    let read: Vec<_> = pages
        .iter()
        .map(|page| (&*page.document.title, &*page.document.text, page.private))
        .collect();
    assert_eq!(read, [("Rye", "From here\n\nFrom the fields", true), ("Oats", "Hello", true)]);
}

#[test]
fn maildir_storage_directories_are_not_categories() {
    let root = create_directory_tree(&[
        ("cur/1:2,S", b"Subject: Rye\n\nA"),
        ("new/", b""),
        ("tmp/2", b"Subject: Half"),
        ("dovecot-uidlist", b"3 V1 N2"),
        (".Work.Plans/new/3", b"X-Odd: 1\n\nOats"),
        (".Work.Plans/cur/", b""),
    ]);
    assert_eq!(
        format_entries(Reader::open(root.path())),
        ["Work/Plans/", "Work/Plans: Oats", ": Rye"]
    );
    assert!(read_pages(Reader::open(root.path())).iter().all(|page| page.private));
    let documents = create_directory_tree(&[("new/a", b"Rye")]);
    assert_eq!(format_entries(Reader::open(documents.path())), ["new: Rye"]);
}
