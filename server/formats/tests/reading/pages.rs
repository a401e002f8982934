use hamcod_core::Document;

use crate::{encode_utf16, format_titles, open_bytes, read_single_page};

fn build_document(title: &str, text: &str) -> Document {
    Document { title: title.into(), text: text.into(), ..Document::default() }
}

#[test]
fn text_reads_the_same_in_any_encoding() {
    let text = "Café\r\n\r\nLe thé est préparé à côté.";
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    for bytes in [text.into(), format!("\u{feff}{text}").into(), encode_utf16(text), latin1] {
        assert_eq!(
            read_single_page(bytes).document,
            build_document("Café", "Le thé est préparé à côté.")
        );
    }
}

#[test]
fn mail_is_private_and_only_its_subject_and_body_are_read() {
    let mail = read_single_page(
        b" relay!gateway\nFrom: a@example.org\nNewsgroups: rec.food\n\
          Subject: =?utf-8?q?Caf=C3=A9?=\n hours\n\nLe th\xe9 est pr\xe9par\xe9.\n",
    );
    assert_eq!(mail.document, build_document("Café hours", "Le thé est préparé."));
    assert!(mail.private);
}

#[test]
fn mail_reads_the_same_with_any_line_ending_or_a_stray_null() {
    for ending in ["\n", "\r\n", "\r"] {
        let mail = "From: a@example.org\nSubject: Rye\n\nA grain.\nHardy.\0".replace('\n', ending);
        assert_eq!(read_single_page(mail).document, build_document("Rye", "A grain.\nHardy."));
    }
}

#[test]
fn a_declared_charset_is_used() {
    let mail = b"Subject: Tea\nContent-Type: text/plain; charset=koi8-r\n\n\xde\xc1\xca";
    assert_eq!(read_single_page(mail).document, build_document("Tea", "чай"));
}

#[test]
fn html_mail_is_read_without_its_markup_or_attachments() {
    let mail = "Subject: Rye\nContent-Type: multipart/mixed; boundary=b\n\n\
        --b\nContent-Type: text/html\n\n<style>p {}</style><p>A grain.</p>\n\
        --b\nContent-Disposition: attachment; filename=a.txt\n\nAttached.\n--b--\n";
    assert_eq!(read_single_page(mail).document, build_document("Rye", "A grain."));
}

#[test]
fn mail_with_too_many_nested_parts_is_rejected() {
    let mail = format!("Subject: Rye\n{}", "Content-Type: message/rfc822\n\n".repeat(100_000));
    assert_eq!(format_titles(open_bytes(mail)), ["ERROR input: it has more than 500 MIME parts"]);
}

#[test]
fn text_parts_are_decoded_and_attached_messages_are_not() {
    // "Content-Type: message/rfc822\n\n", nested deeper than any stack.
    let attached = "Q29udGVudC1UeXBlOiBtZXNzYWdlL3JmYzgyMgoK\n".repeat(200_000);
    let attached =
        format!("Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n{attached}");
    let mail = format!(
        "Subject: Rye\nContent-Type: multipart/mixed; boundary=b\n\n\
        --b\nContent-Transfer-Encoding: base64\n\nQSBncmFpbi4=\n\
        --b\nContent-Transfer-Encoding: quoted-printable\n\nCaf=C3=A9\n\
        --b\n\nNo headers.\n--b\n{attached}--b--\n"
    );
    assert_eq!(
        read_single_page(mail).document,
        build_document("Rye", "A grain.\n\nCafé\n\nNo headers.")
    );
    assert_eq!(
        read_single_page(format!("Subject: Rye\n{attached}")).document,
        build_document("Rye", "")
    );
}

#[test]
fn a_saved_response_is_a_public_page() {
    for response in [
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<title>Rye</title>A grain.",
        "Server: Old/1.0\nMessage-ID: <1@example.org>\ndamaged\n\n<title>Rye</title>A grain.",
        "Content-type: text/plain\n\nRye\n\nA grain.",
    ] {
        let page = read_single_page(response);
        assert_eq!((page.document, page.private), (build_document("Rye", "A grain."), false));
    }
}
