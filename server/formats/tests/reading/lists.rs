use hamcod_formats::Reader;

use crate::directories::create_directory_tree;
use crate::{compress_gzip, encode_utf16, format_entries, open_bytes, read_pages};

pub const BOOKMARKS: &str = r#"<!DOCTYPE NETSCAPE-Bookmark-file-1>
<TITLE>Bookmarks</TITLE><H1>Bookmarks</H1>
<DL><p>
  <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Leiste</H3>
  <DL><p>
    <DT><A HREF="https://a.example/" ADD_DATE="1717146000" TAGS="rye, old grain">Rye &amp; oats</A>
    <DT><H3>Recipes</H3><DD>To cook
    <DL><p><DT><A HREF="https://b.example/" PRIVATE="0">Café</A><DD>See <a href="x">this</a></DL><p>
    <DT><A HREF="javascript:void(0)">Tool</A>
  </DL><p>
  <DT><H3>Other bookmarks</H3>
  <DL><p>
    <DT><H3>Recipes</H3>
    <DL><p>
      <DT><H3>Favorites</H3><DL><p></DL><p>
      <DT><H3>Unsorted</H3><DL><p><DT><A HREF="https://c.example/">Loose</A></DL><p>
      <DT><A HREF="https://d.example/">Soup</A>
    </DL><p>
  </DL><p>
</DL><p>"#;

pub const MARKDOWN: &str = "# Grains\n\nA list.\n\n## Contents\n- [Rye](#rye)\n\n## Rye\nHardy.\n\
    - [Winter *rye*](https://a.example/) - Sown in `autumn`. ![stars](https://i.example/)\n\
    - Bread:\n  - **[Dark](https://b.example/)**: Dense.\n  - Crisp: https://c.example/\n- Nothing\n\
    ### Old\n* [Notes][1]\n\n## License\nCC0\n\n[1]: https://d.example/\n";

pub const OPML: &str = r#"<?xml version="1.0"?><opml><body><outline text="Food & drink">
<outline text="Rye" htmlUrl="https://a.example/" xmlUrl="https://a.example/feed"/>
<outline title="Empty"/></outline>
<outline text="Oats" description="News" xmlUrl="https://b.example/feed"></outline></body></opml>"#;

pub const OUTLINE: &str = "Food\n  - Grains\n    - CI/CD\n\n  - Fruit\nTools\n";

#[test]
fn bookmark_folders_get_unique_paths_and_roots_are_skipped() {
    let expected = [
        ": Rye & oats",
        "Recipes/ = To cook",
        "Recipes: Café = See this",
        "input, line 9: “javascript:” addresses cannot be listed; use http or https",
        "Recipes (2)/",
        "Recipes (2)/Favorites/",
        ": Loose",
        "Recipes (2): Soup",
    ];
    for bytes in
        [BOOKMARKS.into(), compress_gzip(BOOKMARKS), encode_utf16(&BOOKMARKS.replace('\n', "\r\n"))]
    {
        assert_eq!(format_entries(open_bytes(bytes)), expected);
    }
    assert_eq!(open_bytes(BOOKMARKS).unwrap().format(), "browser bookmarks");
}

#[test]
fn bookmarks_keep_dates_and_tags_and_are_private_unless_marked() {
    let pages = read_pages(open_bytes(BOOKMARKS));
    assert_eq!(pages[0].added_at, "2024-05-31T09:00:00Z".parse().ok());
    assert_eq!(pages[0].document.tags, ["rye", "old grain"]);
    assert_eq!(
        pages.iter().map(|page| page.private).collect::<Vec<_>>(),
        [true, false, true, true]
    );
}

#[test]
fn a_truncated_or_too_deeply_nested_file_ends_in_an_error() {
    let deep = format!("<!DOCTYPE NETSCAPE-Bookmark-file-1>{}", "<DL>".repeat(300));
    for (text, error) in
        [(&BOOKMARKS[..400], "ends early"), (&OPML[..150], "ends early"), (&deep, "256 levels")]
    {
        let last = format_entries(open_bytes(text)).pop().unwrap();
        assert!(last.starts_with("ERROR") && last.contains(error), "{last}");
    }
}

#[test]
fn markdown_headings_and_nesting_are_categories() {
    let expected = [
        "Rye/ = Hardy.",
        "Rye: Winter rye = Sown in autumn.",
        "Rye/Bread/",
        "Rye/Bread: Dark = Dense.",
        "Rye/Bread: Crisp",
        "input, line 14: a row of this kind needs a link",
        "Rye/Old/",
        "Rye/Old: Notes",
    ];
    assert_eq!(format_entries(open_bytes(MARKDOWN)), expected);
}

#[test]
fn opml_folders_are_categories_and_the_site_url_is_preferred() {
    let expected = ["Food & drink/", "Food & drink: Rye", "Food & drink/Empty/", ": Oats = News"];
    assert_eq!(format_entries(open_bytes(OPML)), expected);
    assert_eq!(read_pages(open_bytes(OPML))[0].document.url, "https://a.example/".parse().ok());
}

#[test]
fn unescaped_quotes_in_opml_stay_in_their_value() {
    let words = r#"The "best" <a href="https://c.example/">news</a>, 1 <2"#;
    let rows = format_entries(open_bytes(OPML.replace("News", words)));
    assert_eq!(rows[3..], [format!(": Oats = {words}")]);
}

#[test]
fn bookmark_service_notes_are_pages_without_a_url() {
    let file =
        r#"<DL><DT><A HREF="?a1" ADD_DATE="1">Note</A><DD>Words<DT><H3>Mobile</H3><DL></DL></DL>"#;
    assert_eq!(format_entries(open_bytes(file)), [": Note = Words", "Mobile/"]);
}

#[test]
fn url_lists_may_have_titles_and_comments() {
    let rows = format_entries(open_bytes(
        "# Mine\rhttps://a.example/x\r\rhttps://b.example | Oats\rc.example\rmailto:a@b",
    ));
    assert_eq!(rows[..3], [": a.example/x", ": Oats", ": c.example"]);
    assert!(rows[3].starts_with("input, line 6: “mailto:”"), "{rows:?}");
}

#[test]
fn an_indented_outline_is_a_taxonomy() {
    for text in [OUTLINE.into(), OUTLINE.replace("  ", "\t").replace("- ", "")] {
        assert_eq!(
            format_entries(open_bytes(text)),
            ["Food/", "Food/Grains/", r"Food/Grains/CI\/CD/", "Food/Fruit/", "Tools/"]
        );
    }
}

#[test]
fn a_list_in_a_directory_is_read_as_a_document() {
    let root = create_directory_tree(&[
        ("A/list.md", MARKDOWN.as_bytes()),
        ("A/plan.txt", OUTLINE.as_bytes()),
    ]);
    assert_eq!(format_entries(Reader::open(root.path())), ["A: Grains", "A: Food"]);
}
