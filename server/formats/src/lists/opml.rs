//! Reads OPML: an outline with a URL is a page, and any other outline is a category.

use std::io::Read;

use crate::category_stack::CategoryStack;
use crate::raw_entry::RawEntry;
use crate::sink::RowSink;
use crate::{Outline, ParseError, for_each_outline, parse_date};

pub(crate) fn read_opml(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let mut stack = CategoryStack::default();
    for_each_outline(input, |line, outline| {
        let Outline::Open(attributes) = outline else {
            stack.pop();
            return Ok(());
        };
        let raw_entry = RawEntry {
            url: attributes.get(&["htmlurl", "url", "xmlurl"]),
            title: attributes.get(&["text", "title"]),
            description: attributes.get(&["description", "_note"]),
            added: parse_date(&attributes.get(&["created"])),
            ..RawEntry::default()
        };
        let is_page = !raw_entry.url.is_empty();
        let path = stack.get_child_path(if is_page { "" } else { &raw_entry.title });
        stack.push(0, path.clone())?;
        let entry = if is_page {
            Some(raw_entry.into_page_entry(path))
        } else {
            raw_entry.to_category_entry(path)
        };
        entry.map_or(Ok(()), |entry| sink.push(line, entry))
    })
}
