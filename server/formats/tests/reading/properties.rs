use hamcod_core::{
    Attribution, CategoryEntry, CategoryPath, Document, Entry, EntryPlacement, LinkEntry,
    PageEntry, PageId, Placement, Provenance, Time,
};
use hamcod_formats::ExportFormat;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::exports::export_entries;
use crate::{open_bytes, read_entries};

const TEXT: &str = "(?s)[ \"\\\\\n\r\0a]{0,4}|.{0,12}";

/// Fragments of every format, so that random input passes format detection and reaches the parsers.
const FRAGMENTS: &str = "{|}|[|]|\"|\\|,|:|\n|\r|\n\n| |é|7|null|{\"title\":|\"category\":|\"added\":\
    |\"kind\":\"removed\"|<html>|<h1>|<nav>|</nav>|<table>|<b>|<a href>|</b>|<main>|<!--|-->|<svg>\
    |<template>|<frameset>|Subject: |Server: x\n|=?utf-8?b?|--b\n|--b--\
    |Content-Type: multipart/mixed; boundary=b\n|Content-Type: message/rfc822\n\
    |Content-Transfer-Encoding: base64\n";

fn arb_category(min_depth: usize) -> impl Strategy<Value = CategoryPath> {
    vec(r#"[a-c1/\\"é][a-c ]{0,3}"#, min_depth..4)
        .prop_map(|names| CategoryPath::new(names).unwrap())
}

fn arb_document() -> impl Strategy<Value = Document> {
    let url = option::of("https://example\\.org/[a-z\"é?#]{0,6}");
    (url, [TEXT; 4], vec(TEXT, 0..3)).prop_filter_map(
        "empty",
        |(url, [title, description, headings, text], tags)| {
            let url = url.map(|url| url.parse().unwrap());
            Document { url, title, description, headings, text, tags }.validate().ok()
        },
    )
}

fn arb_page_status() -> impl Strategy<Value = EntryPlacement> {
    let placement = prop_oneof![
        select(&[Provenance::Imported, Provenance::Chosen, Provenance::Bulk])
            .prop_map(Placement::Person),
        (0f32..=1.0).prop_map(|confidence| Placement::Machine { confidence }),
    ];
    prop_oneof![
        Just(EntryPlacement::Unclassified),
        select(&[Provenance::Imported, Provenance::Chosen]).prop_map(EntryPlacement::OffTopic),
        arb_category(0).prop_map(|proposed| EntryPlacement::Inbox { proposed }),
        (arb_category(1), placement)
            .prop_map(|(category, placement)| EntryPlacement::Listed { category, placement }),
    ]
}

fn arb_entry() -> impl Strategy<Value = Entry> {
    let added = option::of(any::<i64>().prop_map(Time::from_timestamp_nanos));
    let page =
        (arb_document(), arb_page_status(), any::<[bool; 4]>(), vec(arb_category(1), 0..3), added);
    let link = (arb_category(1), option::of(TEXT))
        .prop_map(|(category, name)| LinkEntry { category, name });
    prop_oneof![
        4 => page.prop_map(|(document, shelving, [private, featured, held, edited], not_in, added)| {
            let vetoed = not_in.iter().rev().cloned().collect();
            Entry::Page(Box::new(PageEntry { held, edited, document, placement: shelving, private, featured, excluded_categories: not_in, vetoed_categories: vetoed, added_at: added, note: if featured { "Ask Ada\nsoon".into() } else { String::new() }, in_toolbar: held }))
        }),
        1 => (arb_category(0), TEXT, option::of(0f32..=1.0), any::<bool>(), vec(link, 0..2), vec(arb_category(1), 0..2), option::of(TEXT))
            .prop_map(|(path, description, precision, private, links, former, credit)| {
                let attribution = credit.map(|text| Attribution { text, url: "example.org".parse().unwrap() });
                Entry::Category(CategoryEntry { path, description, precision, private, links, attribution, redirects: former, in_toolbar: private })
            }),
        1 => (0..=u64::MAX >> 1).prop_map(|id| Entry::Removed(PageId(id))),
    ]
}

fn arb_input_bytes() -> impl Strategy<Value = Vec<u8>> {
    let fragments: Vec<Vec<u8>> = FRAGMENTS.split('|').map(Vec::from).collect();
    let piece = prop_oneof![12 => select(fragments), 1 => vec(any::<u8>(), 1..3)];
    prop_oneof![4 => vec(piece, 0..40).prop_map(|pieces| pieces.concat()), 1 => any::<Vec<u8>>()]
}

pub fn build_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(build_seeded_config(2000))]

    #[test]
    fn jsonl_round_trips(written in vec(arb_entry(), 1..4)) {
        prop_assert_eq!(read_entries(export_entries(ExportFormat::Jsonl, &written)), written);
    }

    #[test]
    fn arbitrary_bytes_yield_valid_documents_or_errors(bytes in arb_input_bytes()) {
        let rows: Vec<_> = open_bytes(&bytes).into_iter().flatten().take(bytes.len() + 2).collect();
        prop_assert!(rows.len() <= bytes.len() + 1, "reading never ends");
        for row in rows.into_iter().flatten() {
            if let Ok(Entry::Page(page)) = row.entry {
                prop_assert_eq!(page.document.clone().validate(), Ok(page.document));
            }
        }
    }
}
