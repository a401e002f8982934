#![allow(clippy::unwrap_used)]

mod item_keys;
mod opml;
mod reading;
mod schedule;
mod seen_items;
mod writing;

use chrono::TimeDelta;
use hamcod_core::Time;
use hamcod_feeds::{Error, Feed, Item, read_feed};
use url::Url;

fn parse_url(text: &str) -> Url {
    text.parse().unwrap()
}

fn time_at_hour(hours: i64) -> Time {
    "2026-03-01T00:00:00Z".parse::<Time>().unwrap() + TimeDelta::hours(hours)
}

fn parse_feed(bytes: impl AsRef<[u8]>) -> Result<Feed, Error> {
    read_feed(bytes.as_ref(), &parse_url("https://example.org/blog/feed.xml"), None)
}

/// An item with distinct values in all fields, published at hour `number`.
fn build_item(number: i64) -> Item {
    Item {
        id: format!("id-{number}"),
        url: format!("https://example.org/{number}").parse().ok(),
        title: format!("Post {number}"),
        text: format!("Text {number}"),
        published: Some(time_at_hour(number)),
        ..Item::default()
    }
}

/// Random text made of fragments that are special in XML, HTML or Markdown.
fn generate_special_text(random: &mut fastrand::Rng) -> String {
    let pieces: Vec<&str> =
        "rye¦ ¦ ¦日本¦🌾¦\0¦\u{8}¦\u{85}¦\n¦\r\n¦\n\n# ¦\t¦<b>¦</title>¦]]>¦<!--¦\
        &amp;¦&#0;¦<outline ¦\" x=\"¦[a](b)¦![¦**¦~~¦1. ¦---¦<http://a.b>"
            .split('¦')
            .collect();
    let mut text = String::new();
    for _ in 0..random.usize(..10) {
        if random.bool() {
            text += pieces[random.usize(..pieces.len())]
        } else {
            text.push(random.char('!'..='~'))
        }
    }
    text
}
