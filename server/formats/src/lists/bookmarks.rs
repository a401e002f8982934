//! Reads the Netscape bookmark format, which browsers and bookmark services export.

use std::io::Read;

use super::anchor::read_anchor;
use crate::ParseError;
use crate::category_stack::MAX_NESTING;
use crate::context::ReadContext;
use crate::escaping::{LineFilter, escape_bookmark_line};
use crate::folders::{Folder, FolderKind, FolderNames};
use crate::markup::{self, Attributes, Event};
use crate::raw_entry::RawEntry;
use crate::sink::RowSink;

/// linkding appends a bookmark's notes to its description, between these markers.
const NOTE_MARKERS: [&str; 2] = ["[linkding-notes]", "[/linkding-notes]"];
/// linkding writes a bookmark's state as a tag.
const STATE_TAG_PREFIX: &str = "linkding:";

struct Item {
    line: u64,
    /// `None` for a bookmark.
    folder_kind: Option<FolderKind>,
    raw_entry: RawEntry,
    current_field: ItemField,
}

#[derive(PartialEq)]
enum ItemField {
    Title,
    Between,
    Description,
}

#[derive(Default)]
struct BookmarkParser {
    /// The folder of each open list.
    stack: Vec<Folder>,
    item: Option<Item>,
    names: FolderNames,
    /// The depth of the list that contains the top-level folders. Safari writes no list around
    /// them.
    top_depth: Option<usize>,
}

pub(crate) fn read_bookmarks(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let mut parser = BookmarkParser::default();
    let input = LineFilter::new(input, escape_bookmark_line);
    markup::for_each_event(input, |line, event| parser.handle_event(line, event, sink))?;
    parser.end_item(sink)?;
    if parser.stack.is_empty() { Ok(()) } else { Err(ParseError::Truncated) }
}

impl BookmarkParser {
    fn handle_event(
        &mut self,
        line: u64,
        event: Event,
        sink: &mut RowSink,
    ) -> Result<(), ParseError> {
        let in_description =
            self.item.as_ref().is_some_and(|item| item.current_field == ItemField::Description);
        match (event, &mut self.item) {
            (Event::Open(b"dl", _), _) => {
                let folder = self.end_item(sink)?.unwrap_or_else(|| self.get_folder());
                self.stack.push(folder);
                if self.stack.len() > MAX_NESTING {
                    return Err(ParseError::TooDeep(MAX_NESTING));
                }
            }
            (Event::Close(b"dl"), _) => {
                self.end_item(sink)?;
                self.stack.pop();
            }
            (Event::Open(b"dt", _), _) => drop(self.end_item(sink)?),
            // A link in a description is part of its text.
            (Event::Open(tag @ (b"a" | b"h3"), attributes), _) if !in_description => {
                self.end_item(sink)?;
                let is_top_level =
                    *self.top_depth.get_or_insert(self.stack.len()) == self.stack.len();
                let folder_kind = (tag == b"h3").then(|| get_folder_kind(attributes, is_top_level));
                // A folder's attributes, such as its dates, are not reported as ignored.
                let context =
                    if folder_kind.is_some() { &ReadContext::default() } else { &sink.context };
                let raw_entry = read_anchor(attributes, context)?;
                self.item =
                    Some(Item { line, folder_kind, raw_entry, current_field: ItemField::Title });
            }
            (Event::Close(b"a" | b"h3"), Some(item)) if !in_description => {
                item.current_field = ItemField::Between
            }
            (Event::Open(b"dd", _), Some(item)) => {
                item.current_field = ItemField::Description;
                item.push_text(" ");
            }
            (Event::Open(b"br" | b"p" | b"li", _), Some(item)) => item.push_text(" "),
            (Event::Text(text), Some(item)) => item.push_text(text),
            _ => {}
        }
        Ok(())
    }

    fn get_folder(&self) -> Folder {
        self.stack.last().cloned().unwrap_or_default()
    }

    /// Returns the item's folder, if it was one.
    fn end_item(&mut self, sink: &mut RowSink) -> Result<Option<Folder>, ParseError> {
        let Some(Item { line, folder_kind, mut raw_entry, .. }) = self.item.take() else {
            return Ok(None);
        };
        let parent = self.get_folder();
        if let Some(kind) = folder_kind {
            let (folder, entry) = self.names.open_folder(&parent, kind, raw_entry);
            entry.map_or(Ok(()), |entry| sink.push(line, entry))?;
            return Ok(Some(folder));
        }
        raw_entry.in_toolbar = parent.is_toolbar;
        extract_linkding_fields(&mut raw_entry);
        sink.push(line, raw_entry.into_page_entry(parent.path)).map(|()| None)
    }
}

fn get_folder_kind(attributes: Attributes, is_top_level: bool) -> FolderKind {
    let is_set = |name| matches!(&*attributes.get(&[name]).to_lowercase(), "1" | "true" | "yes");
    let marked_kinds = [
        ("personal_toolbar_folder", FolderKind::Toolbar),
        ("unfiled_bookmarks_folder", FolderKind::Root),
        ("category", FolderKind::Category),
    ];
    let default_kind = if is_top_level { FolderKind::TopLevel } else { FolderKind::Nested };
    marked_kinds.into_iter().find(|&(name, _)| is_set(name)).map_or(default_kind, |(_, kind)| kind)
}

fn extract_linkding_fields(entry: &mut RawEntry) {
    if let Some((description, note)) = entry.description.split_once(NOTE_MARKERS[0]) {
        let note = note.rsplit_once(NOTE_MARKERS[1]).map_or(note, |(note, _)| note);
        entry.note += note;
        entry.description.truncate(description.len());
    }
    if entry.tags.contains(STATE_TAG_PREFIX) {
        let tags = entry.tags.split(',').filter(|tag| !tag.starts_with(STATE_TAG_PREFIX));
        entry.tags = tags.collect::<Vec<_>>().join(",");
    }
}

impl Item {
    fn push_text(&mut self, text: &str) {
        match self.current_field {
            ItemField::Title => markup::append_bounded(&mut self.raw_entry.title, text),
            ItemField::Description => markup::append_bounded(&mut self.raw_entry.description, text),
            ItemField::Between => {}
        }
    }
}
