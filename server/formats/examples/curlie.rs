//! Generates an archive in Curlie's format, of any size, from the words of a labelled collection.
//!
//! `cargo run --release --example curlie -- SEED.jsonl SITES OUT.tar.gz [UNSEEN.jsonl]`
//!
//! Each seed category gets subcategories of 4 to 20 sites. A subcategory oversamples the words of a
//! few seed pages, so that every level is learnable. `UNSEEN.jsonl` receives held-out sites of the
//! same categories.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::fmt::Write;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use flate2::Compression;
use flate2::write::GzEncoder;
use hamcod_core::{Document, Entry};
use hamcod_formats::Reader;

const FAN_OUT: usize = 8;
const HELD_OUT_SITES: usize = 5000;
const THEME_PAGES: usize = 3;

/// The two files of one top category.
#[derive(Default)]
struct FilePair {
    categories: String,
    sites: String,
    held_out: String,
}

/// A seed category, and the paths generated from it so far.
#[derive(Default)]
struct SeedCategory {
    pages: Vec<Vec<String>>,
    generated_paths: Vec<String>,
}

fn main() -> Result<()> {
    let [seed, sites, output_path, held_out @ ..] = &env::args().skip(1).collect::<Vec<_>>()[..]
    else {
        bail!("usage: curlie SEED.jsonl SITES OUT.tar.gz [UNSEEN.jsonl]");
    };
    let sites = sites.parse().context("SITES should be a number")?;
    let pairs = generate_pairs(read_seed(Path::new(seed))?, sites)?;
    let mut archive =
        tar::Builder::new(GzEncoder::new(File::create(output_path)?, Compression::fast()));
    for (number, pair) in pairs.values().enumerate() {
        for (suffix, rows) in [("c", &pair.sites), ("s", &pair.categories)] {
            let mut header = tar::Header::new_gnu();
            header.set_size(rows.len() as u64);
            header.set_mode(0o644);
            let name = format!("curlie-rdf/rdf-{number}-{suffix}.tsv");
            archive.append_data(&mut header, name, rows.as_bytes())?;
        }
    }
    archive.into_inner()?.finish()?;
    if let [file] = held_out {
        std::fs::write(file, pairs.values().map(|pair| &*pair.held_out).collect::<String>())?;
    }
    Ok(())
}

fn read_seed(seed: &Path) -> Result<Vec<(String, SeedCategory)>> {
    let mut seed_categories = BTreeMap::<String, SeedCategory>::new();
    for row in Reader::open(seed)? {
        let Ok(Entry::Page(page)) = row?.entry else { continue };
        let Document { title, description, .. } = &page.document;
        let words = title.split(' ').chain(description.split(' '));
        let words: Vec<String> = words.filter(|text| !text.is_empty()).map(String::from).collect();
        if let Some(category) = page.labelled_category().filter(|_| !words.is_empty()) {
            let names: Vec<_> =
                category.names().iter().map(|text| text.replace([' ', '/'], "_")).collect();
            seed_categories.entry(names.join("/")).or_default().pages.push(words);
        }
    }
    ensure!(!seed_categories.is_empty(), "the seed has no page with both words and a category");
    Ok(seed_categories.into_iter().collect())
}

fn generate_pairs(
    mut seed_categories: Vec<(String, SeedCategory)>,
    sites: usize,
) -> Result<BTreeMap<String, FilePair>> {
    let (mut random, mut pairs) = (Rng::with_seed(1), BTreeMap::<String, FilePair>::new());
    let mut used_paths: HashSet<String> =
        seed_categories.iter().map(|(path, _)| path.to_lowercase()).collect();
    let mut site = 0;
    let mut id = 0;
    let count = seed_categories.len();
    while site < sites {
        let (root, SeedCategory { pages, generated_paths }) = &mut seed_categories[id % count];
        id += 1;
        let theme = [(); THEME_PAGES].map(|()| &pages[random.usize(..pages.len())]);
        let sample_phrase = |random: &mut Rng, min_words, max_words| {
            let length = random.usize(min_words..=max_words);
            let word = |_| {
                let is_themed = random.bool();
                let page = if is_themed {
                    theme[random.usize(..THEME_PAGES)]
                } else {
                    &pages[random.usize(..pages.len())]
                };
                page[random.usize(..page.len())].as_str()
            };
            (0..length).map(word).collect::<Vec<_>>().join(" ")
        };
        let mut phrase = |min_words, max_words| sample_phrase(&mut random, min_words, max_words);
        let mut path = root.clone();
        if let Some(parent) =
            generated_paths.len().checked_sub(1).map(|index| &generated_paths[index / FAN_OUT])
        {
            path = format!("{parent}/{}", to_identifier(&phrase(2, 2)));
            if !used_paths.insert(path.to_lowercase()) {
                write!(path, "_{id}")?;
            }
        }
        let pair = pairs.entry(root.split('/').next().unwrap_or_default().into()).or_default();
        let size = (4 + Rng::with_seed(id as u64).usize(..=16)).min(sites - site);
        writeln!(pair.categories, "{id}\t{path}\t{size}\t{}\t\t", phrase(0, 12))?;
        for number in site..site + size {
            let title = phrase(2, 5);
            let description = phrase(8, 28);
            let host = to_identifier(&title).to_lowercase().replace('_', "-");
            writeln!(pair.sites, "https://{host}-{number}.example/\t{title}\t{description}\t{id}")?;
        }
        // A separate generator, so that the archive does not depend on the held-out sites.
        let mut held_out_random = Rng::with_seed(!(id as u64));
        for number in site * HELD_OUT_SITES.min(sites) / sites
            ..(site + size) * HELD_OUT_SITES.min(sites) / sites
        {
            let row = serde_json::json!({
                "url": format!("https://unseen-{number}.example/"),
                "title": sample_phrase(&mut held_out_random, 2, 5),
                "description": sample_phrase(&mut held_out_random, 8, 28),
                "category": path.replace('_', " ").split('/').collect::<Vec<_>>(),
            });
            writeln!(pair.held_out, "{row}")?;
        }
        site += size;
        generated_paths.push(path);
    }
    Ok(pairs)
}

/// Converts `words` to a path segment or host label.
fn to_identifier(words: &str) -> String {
    let letters = words.chars().filter(|c| c.is_ascii_alphabetic() || *c == ' ').take(30);
    let letters: String = letters.collect();
    match letters.split_whitespace().collect::<Vec<_>>().join("_") {
        name if name.is_empty() => "Other".into(),
        name => name,
    }
}
