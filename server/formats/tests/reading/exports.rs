use std::collections::BTreeMap;

use hamcod_core::{
    CategoryEntry, CategoryPath, Document, Entry, EntryPlacement, PageEntry, Placement, Provenance,
    Time, normalize_whitespace,
};
use hamcod_formats::{ExportFormat, Writer};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::properties::build_seeded_config;
use crate::{format_entries, open_bytes, read_entries};

const TEXT_PATTERN: &str =
    r"([ -~é＝›]|[-=+@'*_#\\ ]|1\. |&amp;|<b>|<!-- private -->|https://w\.example| > |\]\(){0,6}";

pub fn export_entries(format: ExportFormat, entries: &[Entry]) -> String {
    let mut writer = Writer::new(format, "<Mine> #", Vec::new()).unwrap();
    entries.iter().for_each(|entry| writer.write(entry).unwrap());
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

fn arb_page() -> impl Strategy<Value = PageEntry> {
    let url = option::weighted(0.8, r#"https://example\.org/([a-c ()<>"\\é]|&copy;|&b=){0,4}"#);
    let added = option::of(
        (1..4_000_000_000_i64).prop_map(|value| Time::from_timestamp(value, 0).unwrap()),
    );
    (url, [TEXT_PATTERN; 2], vec("[a-c=;|\" ]{1,4}", 0..3), added, any::<bool>()).prop_filter_map(
        "empty",
        |(url, [title, description], tags, added, private)| {
            let url = url.map(|url| url.parse().unwrap());
            let document = Document { url, title, description, tags, ..Document::default() };
            Some(PageEntry {
                document: document.validate().ok()?,
                added_at: added,
                private,
                ..Default::default()
            })
        },
    )
}

/// Entries in tree order. Each category's parent is the previous category or one of its ancestors.
fn arb_directory() -> impl Strategy<Value = Vec<Entry>> {
    let name = prop_oneof![9 => TEXT_PATTERN, 1 => "Unsorted|Bookmarks bar|Contents"];
    let levels_up = prop_oneof![6 => Just(0), 1 => 1..4_usize];
    let category = (levels_up, name, TEXT_PATTERN, any::<bool>(), vec(arb_page(), 0..3));
    (vec(arb_page(), 1..3), vec(category, 0..14)).prop_map(|(inbox, categories)| {
        let mut path = CategoryPath::default();
        let mut tree = BTreeMap::new();
        for (levels_up, name, description, private, pages) in categories {
            let parent = path.prefix(path.names().len().saturating_sub(levels_up));
            path = parent.join(&CategoryPath::new([name]).unwrap_or_default()).unwrap();
            tree.insert(path.clone(), (normalize_whitespace(&description), private, pages));
        }
        let mut entries: Vec<_> = inbox.into_iter().map(|page| Entry::Page(page.into())).collect();
        for (path, (description, private, pages)) in
            tree.into_iter().filter(|value| !value.0.is_root())
        {
            let shelving = EntryPlacement::Listed {
                category: path.clone(),
                placement: Placement::Person(Provenance::Imported),
            };
            entries.push(Entry::Category(CategoryEntry {
                path,
                description,
                private,
                ..Default::default()
            }));
            entries.extend(
                pages.into_iter().map(|page| {
                    Entry::Page(PageEntry { placement: shelving.clone(), ..page }.into())
                }),
            );
        }
        entries
    })
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn every_format_round_trips_the_tree_and_the_text(mut written in arb_directory()) {
        for format in ExportFormat::ALL {
            let text = export_entries(format, &written);
            for entry in written.iter_mut().filter(|_| format == ExportFormat::Markdown) {
                if let Entry::Page(page) = entry {
                    (page.document.tags, page.added_at) = (Vec::new(), None);
                }
            }
            let read = read_entries(&text);
            for (read, written) in read.iter().zip(&written) {
                prop_assert_eq!(read, written, "{}", text);
            }
            prop_assert_eq!(read.len(), written.len(), "{}", text);
        }
    }
}

#[test]
fn formulas_and_markup_are_escaped() {
    let hostile = read_entries(
        r#"{"url":"a.example","title":"=1+1","description":"@x <script>[a](b)","category":["-A","<i>"]}"#,
    );
    let csv = export_entries(ExportFormat::Csv, &hostile);
    assert!(csv.contains(r#""'=1+1","'@x <script>[a](b)","'-A/<i>""#), "{csv}");
    let html = export_entries(ExportFormat::Bookmarks, &hostile);
    assert!(html.contains("&lt;script&gt;") && !html.contains("<i>") && !html.contains("<Mine>"));
    assert!(export_entries(ExportFormat::Markdown, &hostile).contains(r"@x \<script\>\[a\](b)"));
}

#[test]
fn ancestors_are_added_and_out_of_order_entries_are_rejected() {
    let branch = read_entries(
        "{\"title\":\"Rye\",\"category\":\"A/B\"}\n{\"title\":\"Late\",\"category\":\"A\"}",
    );
    let html = export_entries(ExportFormat::Bookmarks, &branch[..1]);
    assert_eq!(format_entries(open_bytes(html)), ["A/", "A/B/", "A/B: Rye"]);
    let mut writer = Writer::new(ExportFormat::Markdown, "", Vec::new()).unwrap();
    writer.write(&branch[0]).unwrap();
    assert!(writer.write(&branch[1]).is_err());
}
