//! Writes a digest of entries as CommonMark.

use hamcod_core::normalize_whitespace;

use super::Entry;
use crate::pattern;

const UNFILED_HEADING: &str = "Other";

/// Categories are sorted by name. Entries keep their order within a category.
pub fn write_digest(title: &str, entries: &[Entry]) -> String {
    let mut entries: Vec<&Entry> = entries.iter().collect();
    entries.sort_by_cached_key(|entry| {
        let folded: Vec<String> = entry.category.names().iter().map(|n| n.to_lowercase()).collect();
        (entry.category.is_root(), folded, entry.category.clone())
    });
    let mut digest = format!("# {}\n", escape_markdown(title));
    for group in entries.chunk_by(|left, right| left.category == right.category) {
        let category = &group[0].category;
        let heading = if category.is_root() { UNFILED_HEADING } else { &category.to_breadcrumbs() };
        digest += &format!("\n## {}\n\n", escape_markdown(heading));
        digest.extend(group.iter().copied().map(write_list_item));
    }
    digest
}

fn write_list_item(entry: &Entry) -> String {
    let link = entry.get_link();
    // An ampersand is special only where it starts an entity.
    let link = pattern!(r"[()]|&#?\w+;").replace_all(&link, r"\$0");
    let summary = escape_markdown(&entry.summary);
    let dash = if summary.is_empty() { "" } else { " — " };
    format!("- [{}]({link}){dash}{summary}\n", escape_markdown(&entry.get_label()))
}

/// `text` never starts a line, so block markers need no escaping.
fn escape_markdown(text: &str) -> String {
    pattern!(r"[\\`*_\[\]<>&#|~^${}]").replace_all(&normalize_whitespace(text), r"\$0").into_owned()
}
