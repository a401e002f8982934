//! OPML 2.0.

use super::escape_xml;
use crate::Subscription;

/// Folders are sorted by name. Feeds keep their order within a folder.
pub fn write_opml(title: &str, subscriptions: &[Subscription]) -> String {
    let mut sorted: Vec<&Subscription> = subscriptions.iter().collect();
    sorted.sort_by_key(|subscription| &subscription.folders);
    let title = escape_xml(title);
    let outlines = write_outlines(&sorted, 0);
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<opml version="2.0">
  <head><title>{title}</title></head>
  <body>
{outlines}  </body>
</opml>
"#
    )
}

/// All feeds in `sorted` share their first `depth` folders.
fn write_outlines(sorted: &[&Subscription], depth: usize) -> String {
    let indent = "  ".repeat(depth + 2);
    let write_feed = |feed: &&Subscription| {
        let title = escape_xml(&feed.title);
        let url = escape_xml(feed.url.as_str());
        format!(
            "{indent}<outline type=\"rss\" text=\"{title}\" title=\"{title}\" xmlUrl=\"{url}\"/>\n"
        )
    };
    let groups = sorted.chunk_by(|left, right| left.folders.get(depth) == right.folders.get(depth));
    let write_group = |group: &[&Subscription]| match group[0].folders.get(depth) {
        None => group.iter().map(write_feed).collect(),
        Some(folder) => {
            let name = escape_xml(folder);
            let children = write_outlines(group, depth + 1);
            format!("{indent}<outline text=\"{name}\">\n{children}{indent}</outline>\n")
        }
    };
    groups.map(write_group).collect()
}
