//! Reduces a JSON Feed to the fields that are used, each as a string.
//!
//! feed-rs rejects a whole feed for one value of an unexpected type, such as a numeric id.

use serde_json::{Map, Value, json};

use super::MAX_ELEMENTS;
use crate::Error;

const ITEM_FIELDS: [&str; 9] = [
    "id",
    "url",
    "external_url",
    "title",
    "summary",
    "content_html",
    "content_text",
    "date_published",
    "date_modified",
];

pub(super) fn sanitize_json(text: &str) -> Result<String, Error> {
    let feed: Value = serde_json::from_str(text).map_err(|error| {
        if error.is_eof() {
            Error::Truncated
        } else {
            Error::Invalid(format!("its JSON is broken: {error}"))
        }
    })?;
    let is_feed =
        get_text(&feed["version"]).is_some_and(|version| version.contains("jsonfeed.org"));
    let items = feed["items"].as_array().filter(|_| is_feed).ok_or(Error::NotAFeed)?;
    if items.len() > MAX_ELEMENTS {
        return Err(Error::TooMany(MAX_ELEMENTS, "items"));
    }
    let sanitized = json!({
        "version": "https://jsonfeed.org/version/1.1",
        "title": get_text(&feed["title"]).unwrap_or_default(),
        "items": items.iter().map(sanitize_item).collect::<Vec<_>>(),
    });
    Ok(sanitized.to_string())
}

fn sanitize_item(item: &Value) -> Map<String, Value> {
    let field = |name: &str| Some((name.to_owned(), get_text(&item[name])?.into()));
    let mut sanitized: Map<String, Value> = ITEM_FIELDS.into_iter().filter_map(field).collect();
    // An episode without its own page links to its attachment.
    sanitized.entry("external_url").or_insert(get_text(&item["attachments"][0]["url"]).into());
    sanitized
}

fn get_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
