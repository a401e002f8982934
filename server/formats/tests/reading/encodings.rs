use encoding_rs::{KOI8_R, SHIFT_JIS, WINDOWS_1250, WINDOWS_1252};
use hamcod_formats::decode_text;

use crate::{encode_utf16, format_titles, open_bytes};

#[test]
fn the_encoding_is_detected_whatever_the_text_declares() {
    for (text, encoding) in [
        ("Fête des moissons à côté", WINDOWS_1252),
        ("Pěstování žita a ječmene", WINDOWS_1250),
        ("Выращивание озимой ржи", KOI8_R),
        ("ライ麦の育て方について", SHIFT_JIS),
        ("日本", encoding_rs::ISO_2022_JP),
        ("Récolte du blé", encoding_rs::UTF_8),
    ] {
        let html = format!("<meta charset=iso-8859-7><title>{text}</title>");
        assert_eq!(decode_text(&encoding.encode(&html).0), html);
    }
    assert_eq!(decode_text(&encode_utf16("Blé")), "Blé");
}

#[test]
fn one_invalid_byte_does_not_change_the_encoding_of_the_rest() {
    let bytes = ["Récolte du blé en ét".as_bytes(), b"\xc3"].concat();
    assert_eq!(decode_text(&bytes), "Récolte du blé en ét\u{fffd}");
}

#[test]
fn an_accent_after_any_amount_of_ascii_is_decoded() {
    for (header, row) in [
        ("url,title\n", "https://a.example/,TITLE\n"),
        ("", "{\"title\": \"TITLE\"}\n"),
        ("", "https://a.example/ TITLE\n"),
        ("<!DOCTYPE NETSCAPE-Bookmark-file-1>\n", "<DT><A HREF=\"https://a.example/\">TITLE</A>\n"),
    ] {
        let text = [header, &row.repeat(10_000), &row.replace("TITLE", "Roggenbrot für Anfänger")]
            .concat();
        let titles = format_titles(open_bytes(WINDOWS_1252.encode(&text).0));
        assert_eq!((titles.len(), titles[10_000].as_str()), (10_001, "Roggenbrot für Anfänger"));
    }
}
