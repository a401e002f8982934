//! Detects crawler traps: calendars, session ids and other unbounded URL spaces.
//!
//! URLs that differ only in numbers and query values form one series. A series is a trap once most
//! of its pages duplicate earlier content. Links into it are then followed only from pages with new
//! content, so a real list of similar pages is still crawled completely.

use std::collections::{HashMap, HashSet};

use chrono::{Month, Weekday};
use hamcod_core::{Document, PageId, PageUrl};
use serde::{Deserialize, Serialize};

use super::frontier::FrontierEntry;

const MIN_TRAP_REPEATS: usize = 12;
const MAX_SEGMENTS: usize = 24;
/// A relative link that a site serves at any depth produces `/a/b/a/b/a/b/…`.
const MAX_SEGMENT_REPEATS: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct TrapDetector {
    #[serde(rename = "wordings")]
    content_hashes: HashSet<PageId>,
    series: HashMap<PageId, SeriesStats>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct SeriesStats {
    pages: usize,
    repeats: usize,
}

impl TrapDetector {
    /// Returns whether `content_hash` has been seen before.
    pub fn record_page(&mut self, url: &PageUrl, content_hash: PageId) -> bool {
        let is_repeat = !self.content_hashes.insert(content_hash);
        let series = self.series.entry(hash_url_pattern(&url.canonical_key())).or_default();
        series.pages += 1;
        series.repeats += usize::from(is_repeat);
        is_repeat
    }

    pub fn is_trap(&self, entry: &FrontierEntry) -> bool {
        let key = entry.url.canonical_key();
        let is_repetitive = |series: &SeriesStats| {
            series.repeats >= MIN_TRAP_REPEATS && series.repeats * 2 > series.pages
        };
        (entry.depth > 0 && has_recursive_path(&key))
            || (entry.is_from_repeat
                && self.series.get(&hash_url_pattern(&key)).is_some_and(is_repetitive))
    }
}

/// Equal for pages that differ only in numbers and dates.
pub(super) fn hash_content(document: &Document) -> PageId {
    let is_date = |word: &str| word.parse::<Month>().is_ok() || word.parse::<Weekday>().is_ok();
    let words = [&document.title, &document.text].map(|text| text.split(char::is_whitespace));
    let words = words.into_iter().flatten().filter(|word| !word.contains(char::is_numeric));
    hash_text(words.filter(|word| !is_date(word.trim_matches([',', '.']))).collect())
}

fn hash_url_pattern(key: &str) -> PageId {
    let (path, query) = key.split_once('?').unwrap_or((key, ""));
    let (host, path) = path.split_once('/').unwrap_or((path, ""));
    let segments = path
        .split('/')
        .map(|segment| if segment.contains(char::is_numeric) { "0" } else { segment });
    let names = query.split('&').map(|pair| pair.split_once('=').unwrap_or_default().0);
    hash_text([host].into_iter().chain(segments).chain(names).collect::<Vec<_>>().join("/"))
}

fn has_recursive_path(key: &str) -> bool {
    let segments: Vec<&str> = key.split('?').next().unwrap_or_default().split('/').collect();
    let count = |segment| segments.iter().filter(|&other| other == segment).count();
    segments.len() > MAX_SEGMENTS
        || segments.iter().any(|segment| count(segment) > MAX_SEGMENT_REPEATS)
}

/// A hash that is stable across restarts.
fn hash_text(text: String) -> PageId {
    Document { text, ..Document::default() }.id()
}
