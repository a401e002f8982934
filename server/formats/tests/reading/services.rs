//! Exports of browsers and services. `tests/cases/import` has more, which run through the binary.

use hamcod_core::{Entry, ImportField};
use hamcod_formats::{FieldAssignments, Reader};
use serde_json::json;

use crate::{format_rows, open_bytes};

/// Formats a page as `category|url|title|description|tags|note|date`, and then its flags.
pub fn describe_entry(entry: Entry) -> String {
    let format_flags = |private, in_toolbar| {
        [if private { "" } else { "|public" }, if in_toolbar { "|toolbar" } else { "" }].concat()
    };
    match entry {
        Entry::Page(page) => {
            let document = &page.document;
            let fields = [
                page.labelled_category().map(ToString::to_string).unwrap_or_default(),
                document.url.as_ref().map(ToString::to_string).unwrap_or_default(),
                document.title.clone(),
                document.description.clone(),
                document.tags.join(","),
                page.note.clone(),
                page.added_at.map(|time| time.date_naive().to_string()).unwrap_or_default(),
            ];
            fields.join("|") + &format_flags(page.private, page.in_toolbar)
        }
        Entry::Category(category) => {
            format!("{}/{}", category.path, format_flags(category.private, category.in_toolbar))
        }
        Entry::Removed(id) => id.to_string(),
    }
}

#[track_caller]
fn assert_rows(input: impl ToString, format: &str, expected: &[&str]) {
    let reader = open_bytes(input.to_string());
    assert_eq!(reader.as_ref().map(Reader::format), Ok(format));
    assert_eq!(format_rows(reader, describe_entry), expected);
}

#[test]
fn chrome_keeps_its_toolbar_and_folders_of_one_name() {
    let link = |url: &str| json!({ "type": "url", "name": "Rye", "url": url, "date_added": "13259307967000000" });
    let folder = |children| json!({ "type": "folder", "name": "Food", "children": children });
    let bar = json!([link("https://a.example/"), folder(json!([link("javascript:go()")]))]);
    let roots = json!({
        "bookmark_bar": { "name": "Barre", "children": bar },
        "other": { "name": "Autres", "children": [folder(json!([link("https://b.example/")]))] },
    });
    assert_rows(
        format!("{:#}", json!({ "roots": roots, "version": 1 })),
        "Chrome bookmarks",
        &[
            "|https://a.example/|Rye||||2021-03-04|toolbar",
            "Food/|toolbar",
            "input, “Rye”: “javascript:” addresses cannot be listed; use http or https",
            "Food (2)/",
            "Food (2)|https://b.example/|Rye||||2021-03-04",
        ],
    );
}

#[test]
fn firefox_roots_are_not_categories_and_its_tag_folders_are_tags() {
    let link = json!({ "title": "Rye", "uri": "https://a.example/" });
    let separator = json!({ "title": "", "type": "text/x-moz-place-separator" });
    let folder = json!({ "title": "grain", "children": [link] });
    let children = json!([
        { "title": "Menü", "root": "bookmarksMenuFolder", "children": [separator, folder] },
        { "title": "Tags", "root": "tagsFolder", "children": [folder] },
    ]);
    assert_rows(
        json!({ "root": "placesRoot", "type": "text/x-moz-place-container", "children": children }),
        "Firefox bookmarks",
        &["grain/", "grain|https://a.example/|Rye||||", "|https://a.example/|Rye||grain||"],
    );
}

#[test]
fn linkwarden_collections_nest_by_their_parent_ids() {
    let link = json!({
        "name": "Rye", "url": "https://a.example/", "description": "Hardy", "createdAt": "2021-03-04T05:06:07.000Z",
        "tags": [{ "id": 1, "name": "grain" }, { "id": 2, "name": "winter" }],
    });
    let collections = json!([
        { "id": 2, "name": "Grains", "parentId": 1, "isPublic": false, "links": [link] },
        { "id": 1, "name": "Food", "parentId": null, "isPublic": true, "links": [{ "url": "https://b.example/" }] },
        { "id": 3, "name": "Unorganized", "parentId": null, "links": [{ "url": "https://c.example/" }] },
    ]);
    assert_rows(
        json!({ "name": "Ada", "username": "ada", "collections": collections, "pinnedLinks": [link] }),
        "Linkwarden JSON",
        &[
            "Food/Grains/",
            "Food/|public",
            "Food/Grains|https://a.example/|Rye|Hardy|grain,winter||2021-03-04",
            "Food|https://b.example/||||||public",
            "|https://c.example/|||||",
        ],
    );
}

#[test]
fn a_karakeep_bookmark_is_in_each_of_its_lists_and_may_be_only_text() {
    let bookmarks = json!([
        { "title": "Rye", "lists": ["a", "b"], "content": { "url": "https://a.example/" }, "note": "Ask Ada" },
        { "title": "Idea", "lists": [], "content": { "type": "text", "text": "Mill it" }, "note": null },
    ]);
    let lists =
        json!([{ "id": "a", "name": "Food" }, { "id": "b", "name": "Grains", "parentId": "a" }]);
    assert_rows(
        json!({ "bookmarks": bookmarks, "lists": lists }),
        "Karakeep JSON",
        &[
            "Food/",
            "Food/Grains/",
            "Food|https://a.example/|Rye|||Ask Ada|",
            "Food/Grains|https://a.example/|Rye|||Ask Ada|",
            "||Idea||||",
        ],
    );
}

#[test]
fn delicious_and_wallabag_keep_privacy_and_annotations() {
    let row = |private| json!({ "url": "https://a.example/", "tags": ["", "rye"], "created": "1614834367", "others": 0, "owner": "ada", "private": private });
    assert_rows(
        json!([row("0"), row("1")]),
        "Delicious JSON",
        &["|https://a.example/|||rye||2021-03-04|public", "|https://a.example/|||rye||2021-03-04"],
    );
    let annotations = json!([{ "quote": "Sow in autumn", "text": "Too late" }]);
    assert_rows(
        json!([{ "url": "https://a.example/", "is_archived": 1, "is_starred": 0, "annotations": annotations }]),
        "Wallabag JSON",
        &["|https://a.example/||||Sow in autumn\n\nToo late|"],
    );
}

#[test]
fn zotero_uses_the_date_added_and_falls_back_to_the_doi() {
    assert_rows(
        "Key,Item Type,Title,DOI,Url,Abstract Note,Date,Date Added,Notes,Manual Tags,Automatic Tags\n\
         A,book,Rye,10.1/a,,Hardy,1999,2021-03-04 05:06:07,<p>Ask <b>Ada</b></p>,grain; winter,crops\n\
         B,book,Oats,10.1/b,https://b.example/,,,,,,",
        "Zotero CSV",
        &[
            "|https://doi.org/10.1/a|Rye|Hardy|grain,winter,crops|Ask Ada|2021-03-04",
            "|https://b.example/|Oats||||",
        ],
    );
}

#[test]
fn reading_states_are_not_categories_but_other_folders_are() {
    assert_rows(
        "URL,Title,Selection,Folder,Timestamp\nhttps://a.example/,A,,Archive,0\nhttps://b.example/,B,,TV/Film,soon",
        "Instapaper CSV",
        &["|https://a.example/|A||||", "TV\\/Film|https://b.example/|B||||"],
    );
    assert_rows(
        "<html><title>Instapaper: Export</title><h1>Starred</h1><ol><li><a href='https://a.example/'>A</a></ol>\
         <h1>Food</h1><ol><li><a href='https://b.example/?x=1&reg_id=2'>B</a></ol>",
        "HTML list of links",
        &["|https://a.example/|A||||", "Food|https://b.example/?x=1&reg_id=2|B||||"],
    );
}

#[test]
fn a_libguides_database_is_public_in_each_of_its_subjects() {
    assert_rows(
        "Name,URL,Alt. Names / Keywords,Subjects,Internal Note\nAbstracts,https://a.example/,,Botany; Food Science,Renew in May",
        "LibGuides CSV",
        &[
            "Botany|https://a.example/|Abstracts|||Renew in May||public",
            "Food Science|https://a.example/|Abstracts|||Renew in May||public",
        ],
    );
}

#[test]
fn buku_and_linkding_markers_become_tags_and_notes() {
    assert_rows(
        "- [Rye](https://a.example/) <!-- TAGS: grain,winter -->\n- [Oats](https://b.example/)\n",
        "Markdown link list",
        &["|https://a.example/|Rye||grain,winter||", "|https://b.example/|Oats||||"],
    );
    assert_rows(
        "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DT><A HREF=\"https://a.example/\" TAGS=\"grain,linkding:archived\">Rye</A>\n\
         <DD>A guide[linkding-notes]Ask Ada\nsoon[/linkding-notes]",
        "browser bookmarks",
        &["|https://a.example/|Rye|A guide|grain|Ask Ada\nsoon|"],
    );
}

#[test]
fn a_bare_angle_bracket_in_a_bookmark_is_text() {
    for text in [
        "i<n holds",
        "a<b and c>d",
        "Vec<String>",
        "x <a y",
        "<!-- open",
        "1 </ 2",
        "<p q",
        "<?php",
    ] {
        let file = format!(
            "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DT><A HREF=\"https://a.example/\">Use {text}</A>\n\
             <DD>Use {text}\n<DT><A HREF=\"https://b.example/\">B</A>"
        );
        let first = format!("|https://a.example/|Use {text}|Use {text}|||");
        assert_rows(file, "browser bookmarks", &[&first, "|https://b.example/|B||||"]);
    }
}

#[test]
fn xbel_keeps_descriptions_and_its_toolbar() {
    assert_rows(
        "<?xml version='1.0'?><xbel><folder><title>Bookmarks Bar</title>\
         <bookmark href='https://a.example/?x=1&amp;y=2' added='2021-03-04T05:06:07Z'>\
         <title>R&amp;D</title><desc><![CDATA[a<b]]></desc></bookmark><folder><title>Empty</title></folder></folder></xbel>",
        "XBEL bookmarks",
        &["|https://a.example/?x=1&y=2|R&D|a<b|||2021-03-04|toolbar", "Empty/|toolbar"],
    );
}

#[test]
fn ignored_fields_are_named_and_can_be_assigned() {
    for content in [
        "Adresse;Titel;Rubrik;Leer\nhttps://a.example/;Rye;Food;\nhttps://b.example/;Oats;Food;",
        r#"{"url": "https://a.example/", "Titel": "Rye", "Rubrik": "Food", "Leer": null}"#,
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let read = |assignments: FieldAssignments| {
            let mut reader = Reader::open_with_assignments(file.path(), &assignments).unwrap();
            let rows: Vec<_> =
                reader.by_ref().map(|row| describe_entry(row.unwrap().entry.unwrap())).collect();
            let ignored = reader
                .list_ignored_fields()
                .into_iter()
                .map(|field| format!("{}={}", field.name, field.example));
            [rows[0].clone(), ignored.collect::<Vec<_>>().join(" ")]
        };
        assert_eq!(read([].into()), ["|https://a.example/||||||public", "Rubrik=Food Titel=Rye"]);
        let assignments =
            [("titel".into(), ImportField::Title), ("Rubrik".into(), ImportField::Category)];
        assert_eq!(read(assignments.into()), ["Food|https://a.example/|Rye|||||public", ""]);
    }
}

#[test]
fn an_ambiguous_json_date_follows_a_later_one() {
    assert_rows(
        "{\"title\": \"A\", \"added\": \"03/04/2021\"}\n{\"title\": \"B\", \"added\": \"03/31/2021\"}",
        "JSON Lines",
        &["||A||||2021-03-04|public", "||B||||2021-03-31|public"],
    );
}

#[test]
fn a_pinboard_record_without_a_title_keeps_its_layout() {
    let record = r#"[{"href": "https://a.example/", "extended": "Sow", "tags": "grain winter"}]"#;
    let page = crate::read_single_page(record);
    assert_eq!((page.document.tags, page.private), (vec!["grain".into(), "winter".into()], true));
}
