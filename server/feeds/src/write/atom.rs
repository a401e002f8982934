//! Atom 1.0 (RFC 4287).

use chrono::SecondsFormat;
use hamcod_core::Time;
use url::Url;

use super::{Entry, encode_uri, escape_xml};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channel {
    pub title: String,
    /// Required by Atom. The directory's name is sufficient.
    pub author: String,
    /// The URL of the feed, which is also its id.
    pub feed_url: Url,
    /// The page that shows the same entries.
    pub site_url: Url,
}

/// The output is deterministic, so its hash can serve as an ETag.
pub fn write_atom(channel: &Channel, entries: &[Entry]) -> String {
    let title = escape_xml(&channel.title);
    let author = escape_xml(&channel.author);
    let feed_url = escape_xml(&encode_uri(&channel.feed_url));
    let site_url = escape_xml(&encode_uri(&channel.site_url));
    let updated =
        format_timestamp(entries.iter().map(|entry| entry.published).max().unwrap_or_default());
    let entries: String = entries.iter().map(write_entry).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{feed_url}</id>
  <title>{title}</title>
  <author><name>{author}</name></author>
  <link rel="self" type="application/atom+xml" href="{feed_url}"/>
  <link rel="alternate" href="{site_url}"/>
  <updated>{updated}</updated>
{entries}</feed>
"#
    )
}

fn write_entry(entry: &Entry) -> String {
    let id = escape_xml(&encode_uri(&entry.permalink));
    let link = escape_xml(&entry.get_link());
    let title = escape_xml(&entry.get_label());
    let summary = escape_xml(&entry.summary);
    let published = format_timestamp(entry.published);
    let category = if entry.category.is_root() {
        String::new()
    } else {
        format!("    <category term=\"{}\"/>\n", escape_xml(&entry.category.to_string()))
    };
    format!(
        r#"  <entry>
    <id>{id}</id>
    <title>{title}</title>
    <link rel="alternate" href="{link}"/>
    <published>{published}</published>
    <updated>{published}</updated>
    <summary>{summary}</summary>
{category}  </entry>
"#
    )
}

fn format_timestamp(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}
