//! Reads feeds and OPML files and counts their contents: `read [--show] FILE_OR_DIRECTORY…`.
//!
//! `--show` also prints the parsed contents. The exit code is 1 if any file was rejected.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::process::ExitCode;

use hamcod_feeds::{read_feed, read_opml};
use url::Url;
use walkdir::WalkDir;

type Counts = Vec<(&'static str, usize)>;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|a| a == "--show");
    let feed_url = Url::parse("https://example.org/feed")?;
    let mut totals: BTreeMap<&str, usize> = BTreeMap::new();
    for file in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let file = file?;
        if file.file_type().is_dir() {
            continue;
        }
        let counts = match count_contents(&fs::read(file.path())?, &feed_url) {
            Ok((content, counts)) => {
                if !flags.is_empty() {
                    println!("{content}");
                }
                counts
            }
            Err(error) => {
                eprintln!("{}: {error}", file.path().display());
                vec![("files refused", 1)]
            }
        };
        for (name, count) in counts {
            *totals.entry(name).or_default() += count;
        }
    }
    for (name, count) in &totals {
        println!("{count:6} {name}");
    }
    Ok(ExitCode::from(u8::from(totals.contains_key("files refused"))))
}

fn count_contents(bytes: &[u8], feed_url: &Url) -> Result<(String, Counts), hamcod_feeds::Error> {
    let feed = match read_feed(bytes, feed_url, None) {
        Err(hamcod_feeds::Error::ListOfFeeds) => {
            let list = read_opml(bytes)?;
            let counts = vec![
                ("lists", 1),
                ("subscriptions", list.subscriptions.len()),
                ("subscriptions skipped", list.skipped.len()),
            ];
            return Ok((format!("{list:#?}"), counts));
        }
        feed => feed?,
    };
    let items = || feed.items.iter();
    let counts = vec![
        ("feeds", 1),
        ("items", items().count()),
        ("items with a link", items().filter(|item| item.url.is_some()).count()),
        ("items with a date", items().filter(|item| item.published.is_some()).count()),
        ("items with a title key", items().filter_map(|item| item.get_title_key()).count()),
    ];
    Ok((format!("{feed:#?}"), counts))
}
