//! Randomly mutates a sample of each format. Set `MUTATIONS=100000` for a longer run.

use fastrand::Rng;
use hamcod_core::Entry;
use hamcod_formats::ParseError;

use crate::{archives, dmoz, lists, open_bytes, tables};

const FRAGMENTS: [&str; 16] = [
    "\"",
    "\n",
    "\r",
    "\t",
    ",",
    "<",
    "</",
    "&#",
    "é",
    "99999999999999999999",
    "-1",
    "\n#",
    "  - ",
    "**",
    "![",
    "\n> ",
];

fn mutate_bytes(bytes: &mut Vec<u8>, random: &mut Rng) {
    let start = random.usize(..=bytes.len());
    let end = (start + random.usize(..40)).min(bytes.len());
    let (span, replacement) = match random.u8(..8) {
        0 => (start..end, Vec::new()),
        1 => (start..bytes.len(), Vec::new()),
        2 => (start..start, bytes[start..end].repeat(random.usize(..50))),
        3 => (start..start, bytes[random.usize(..=start)..start].to_vec()),
        4 | 5 => (start..end.min(start + 1), vec![random.u8(..)]),
        _ => (start..start, FRAGMENTS[random.usize(..FRAGMENTS.len())].into()),
    };
    bytes.splice(span, replacement);
}

#[test]
fn corrupt_files_yield_valid_rows_or_errors() {
    let texts = [
        lists::BOOKMARKS,
        lists::MARKDOWN,
        lists::OPML,
        lists::OUTLINE,
        dmoz::CONTENT,
        dmoz::STRUCTURE,
        tables::CSV,
        archives::MBOX,
        "https://a.example/ A\nhttps://b.example/\nc.example\n",
    ];
    let mut samples = texts.map(Vec::from).to_vec();
    samples.extend([
        dmoz::build_curlie_archive(),
        tables::build_sample_workbook(),
        archives::build_warc_records().concat(),
    ]);
    for seed in 0..std::env::var("MUTATIONS").map_or(3000, |count| count.parse().unwrap()) {
        let mut bytes = samples[seed % samples.len()].clone();
        let mut random = Rng::with_seed(seed as u64);
        (0..random.u8(1..6)).for_each(|_| mutate_bytes(&mut bytes, &mut random));
        let rows = open_bytes(&bytes)
            .map_or_else(|error| vec![Err(error)], |rows| rows.take(bytes.len() + 2).collect());
        assert!(rows.len() <= bytes.len() + 1, "seed {seed} never ends");
        for row in rows {
            match row.map(|row| row.entry) {
                Err(error) => assert_ne!(error.kind, ParseError::ParserPanicked, "seed {seed}"),
                Ok(Ok(Entry::Page(page))) => {
                    assert_eq!(page.document.clone().validate(), Ok(page.document))
                }
                Ok(_) => {}
            }
        }
    }
}
