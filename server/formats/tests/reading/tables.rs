use std::io::{Cursor, Write};

use crate::{format_entries, open_bytes, read_pages};

pub const CSV: &str = "My links,,\n\nTitle,URL,Sub-category,Category,Date added\n\
    \"Rye, dark\",https://a.example/,Grains,Food,31/05/2024\n,,,,\n,,CI/CD,Tools\n\
    Oats,b.example,,,01/06/2024 9:30 PM\n";

pub fn build_sample_workbook() -> Vec<u8> {
    let text = |cell_reference, text| {
        format!(r#"<c r="{cell_reference}" t="inlineStr"><is><t>{text}</t></is></c>"#)
    };
    let sheet = format!(
        r#"<worksheet><sheetData><row r="2">{}{}{}</row><row r="3">{}<c r="C3"><v>1984</v></c><c r="D3"><v>45443</v></c></row><row r="9">{}</row></sheetData></worksheet>"#,
        text("B2", "Link"),
        text("C2", "Name"),
        text("D2", "Date"),
        text("B3", "a.example"),
        text("B9", "data:,x"),
    );
    build_workbook(&[("Links", sheet)])
}

/// An xlsx file of these sheets, each given as its name and its XML.
pub fn build_workbook(sheets: &[(&str, String)]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add_file = |name: &str, xml: &str| {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let mut names = String::new();
    let mut targets = String::new();
    for (id, (name, xml)) in (1..).zip(sheets) {
        add_file(&format!("xl/worksheets/{id}.xml"), xml);
        names += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="s{id}"/>"#);
        targets += &format!(
            r#"<Relationship Id="s{id}" Target="worksheets/{id}.xml" Type="{TYPES}/worksheet"/>"#
        );
    }
    let root =
        format!(r#"<Relationship Id="a" Target="xl/workbook.xml" Type="{TYPES}/officeDocument"/>"#);
    add_file("_rels/.rels", &format!("<Relationships>{root}</Relationships>"));
    add_file("xl/workbook.xml", &format!("<workbook><sheets>{names}</sheets></workbook>"));
    add_file("xl/_rels/workbook.xml.rels", &format!("<Relationships>{targets}</Relationships>"));
    zip.finish().unwrap().into_inner()
}

#[test]
fn columns_are_found_by_name_under_any_separator() {
    for separator in [",", ";", "\t", "|"] {
        let text = CSV.replace(',', separator).replace(&format!("{separator} "), ", ");
        assert_eq!(
            format_entries(open_bytes(&text)),
            ["Food/Grains: Rye, dark", r"Tools/CI\/CD/", ": Oats"]
        );
        assert_eq!(read_pages(open_bytes(&text))[1].added_at, "2024-06-01T21:30:00Z".parse().ok());
    }
}

#[test]
fn one_column_may_contain_the_path() {
    let text =
        b"NAME;Folder\r\nCaf\xe9 de la cr\xe8me br\xfbl\xe9e;A/B\r\nRye;A > B/C\r\nOats;Unsorted";
    assert_eq!(
        format_entries(open_bytes(text)),
        ["A/B: Café de la crème brûlée", r"A/B\/C: Rye", ": Oats"]
    );
}

#[test]
fn dates_are_parsed_unless_ambiguous() {
    let added = |date| format!("url,added\na.example,\"{date}\"\n");
    for date in [
        "2024-06-01",
        "2024/6/1",
        "1.6.2024",
        "1 June 2024",
        "Sat, Jun 1st, 2024",
        "01-Jun-24",
        "20240601",
        "45444",
        "1717200000",
        "2024-06-01T02:00:00+02:00",
    ] {
        assert_eq!(
            read_pages(open_bytes(added(date)))[0].added_at,
            "2024-06-01T00:00:00Z".parse().ok(),
            "{date}"
        );
    }
    let message = "input, line 2: its date 01/06/2024 could have the day or the month first";
    assert!(format_entries(open_bytes(added("01/06/2024")))[0].starts_with(message));
    let disambiguated = read_pages(open_bytes(added("01/06/2024") + "b.example,12/31/2024"));
    assert_eq!(disambiguated[0].added_at, "2024-01-06T00:00:00Z".parse().ok());
}

#[test]
fn an_invalid_row_is_reported_at_its_line() {
    let rows = format_entries(open_bytes(
        "url,title\r\n\r\na.example,\"A\r\nB\"\r\nb.example,B,C\r\nc.example,\"C\r\nd.example,D\r\n",
    ));
    assert_eq!(rows[0], ": A B");
    assert!(rows[1].starts_with("input, line 5: it has 3 cells"), "{rows:?}");
    assert!(rows[2].starts_with("input, line 6: a quotation mark") && rows[2].contains("line 7"));
}

#[test]
fn only_url_and_title_tables_need_no_header() {
    assert_eq!(
        format_entries(open_bytes("https://a.example\tA, a\nhttps://b.example\tB\n")),
        [": A, a", ": B"]
    );
    assert!(
        format_entries(open_bytes("crop,yield\nrye,3\noats,4\n"))[0]
            .contains("no row names its columns")
    );
}

#[test]
fn a_workbook_is_read_sheet_by_sheet() {
    let rows = format_entries(open_bytes(build_sample_workbook()));
    assert_eq!((rows.len(), &*rows[0]), (2, ": 1984"), "{rows:?}");
    assert!(rows[1].starts_with("input, sheet Links, line 9: “data:”"), "{rows:?}");
    assert_eq!(
        read_pages(open_bytes(build_sample_workbook()))[0].added_at,
        "2024-05-31T00:00:00Z".parse().ok()
    );
}
