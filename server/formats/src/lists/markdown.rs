//! Reads Markdown link lists. Headings and items without a link are the categories.

use std::io::Read;
use std::mem;

use hamcod_core::Entry;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::plain::strip_bullet;
use crate::ParseError;
use crate::category_stack::CategoryStack;
use crate::export::markdown::{MACHINE_MARKER, PRIVATE_MARKER, SIGNATURE};
use crate::limits::MAX_ITEM_BYTES;
use crate::lines::Lines;
use crate::raw_entry::{RawEntry, parse_machine_confidence};
use crate::sink::RowSink;
use crate::table::is_http_url;

/// The parser cannot stream, so a longer file is split at a heading or a top-level item.
const CHUNK_BYTES: usize = 4 << 20;
/// A link that starts later in its item is part of a sentence.
const MAX_PREFIX_BYTES: usize = 60;
/// buku writes a link's tags in a comment that starts with this.
const TAGS_MARKER: &str = "TAGS:";
/// List item levels are numbered after all heading levels.
const HEADING_LEVELS: usize = HeadingLevel::H6 as usize;

/// Whether list items that start with a link make up more bytes of `text` than prose does.
pub(crate) fn is_link_list(text: &str) -> bool {
    let mut link_bytes = 0;
    let mut prose_bytes = 0;
    for line in text.split(['\n', '\r']).map(str::trim) {
        let item = strip_bullet(line).unwrap_or_default();
        let prefix = &item[..item.floor_char_boundary(MAX_PREFIX_BYTES)];
        let is_link = prefix.contains("://")
            || prefix.contains('[') && (item.contains("://") || item.contains("]["));
        let is_definition = line.starts_with('[') && line.contains("]: ");
        let is_decoration = ["#", "<", "![", "[!"].iter().any(|marker| line.starts_with(marker));
        // `[[URL][title]]` is a link in Org mode.
        if is_link && !item.starts_with("[[http") {
            link_bytes += line.len();
        } else if !is_decoration && !is_definition && !item.contains("](#") {
            prose_bytes += line.len();
        }
    }
    link_bytes > prose_bytes
}

pub(crate) fn read_markdown(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let mut list = ListParser::default();
    let mut chunk = String::new();
    let mut first_line = 1;
    Lines::new(input).for_each_line(|number, line| {
        let can_split = matches!(line, [b'#', ..] | [b'-' | b'*', b' ', ..]);
        if chunk.len() > if can_split { CHUNK_BYTES } else { MAX_ITEM_BYTES } {
            list.parse_chunk(&mem::take(&mut chunk), mem::replace(&mut first_line, number), sink)?;
        }
        chunk.extend([&String::from_utf8_lossy(line), "\n"]);
        Ok(())
    })?;
    list.parse_chunk(&chunk, first_line, sink)?;
    list.end_block(false, sink)
}

#[derive(Default)]
struct ListParser {
    stack: CategoryStack,
    block: Option<Block>,
    /// Categories that are emitted only once they contain a link, which excludes sections such as
    /// "Contents" and "License".
    pending_categories: Vec<(usize, u64, Result<Entry, ParseError>)>,
    is_export: bool,
    /// The list is buku's export of someone's bookmarks.
    is_personal: bool,
    /// A single `#` heading is the title of the list.
    has_title: bool,
    item_depth: usize,
    /// The nesting depth in images, code blocks and quotes, whose text is ignored.
    ignored_depth: usize,
}

/// A heading with its paragraphs, or a list item up to its sublist.
#[derive(Default)]
struct Block {
    level: usize,
    line: u64,
    raw_entry: RawEntry,
    prefix: String,
    is_linked: bool,
    is_bold: bool,
    in_title: bool,
}

impl ListParser {
    fn parse_chunk(
        &mut self,
        text: &str,
        mut line: u64,
        sink: &mut RowSink,
    ) -> Result<(), ParseError> {
        if line == 1 {
            let is_top =
                |event: &Event| matches!(event, Event::End(TagEnd::Heading(HeadingLevel::H1)));
            self.has_title = Parser::new(text).filter(is_top).count() == 1;
            self.is_export = text.trim_start().starts_with(SIGNATURE);
            self.is_personal = !self.is_export && text.contains(&format!(") <!-- {TAGS_MARKER}"));
        }
        let mut counted_bytes = 0;
        for (event, span) in Parser::new(text).into_offset_iter() {
            let skipped = text.as_bytes().get(counted_bytes..span.start).unwrap_or_default();
            line += memchr::memchr_iter(b'\n', skipped).count() as u64;
            counted_bytes += skipped.len();
            self.handle_event(line, event, sink)?;
        }
        Ok(())
    }

    fn handle_event(
        &mut self,
        line: u64,
        event: Event,
        sink: &mut RowSink,
    ) -> Result<(), ParseError> {
        match event {
            Event::Start(Tag::Image { .. } | Tag::CodeBlock(_) | Tag::BlockQuote(_)) => {
                self.ignored_depth += 1
            }
            Event::End(TagEnd::Image | TagEnd::CodeBlock | TagEnd::BlockQuote(_)) => {
                self.ignored_depth -= 1
            }
            _ if self.ignored_depth > 0 => {}
            Event::Start(Tag::Heading { level, .. }) => {
                self.end_block(false, sink)?;
                if level != HeadingLevel::H1 || !self.has_title {
                    self.begin_block(Block {
                        level: level as usize,
                        line,
                        in_title: true,
                        ..Block::default()
                    });
                }
            }
            Event::Start(Tag::List(_)) => self.end_block(true, sink)?,
            Event::Start(Tag::Item) => {
                self.item_depth += 1;
                self.begin_block(Block {
                    level: HEADING_LEVELS + self.item_depth,
                    line,
                    ..Block::default()
                });
            }
            Event::End(TagEnd::Item) => {
                self.item_depth -= 1;
                self.end_block(false, sink)?;
            }
            event => self.block.iter_mut().for_each(|block| block.handle_event(&event)),
        }
        Ok(())
    }

    fn begin_block(&mut self, block: Block) {
        self.stack.pop_to_level(block.level);
        self.pending_categories.retain(|(level, ..)| *level < block.level);
        self.block = Some(block);
    }

    fn end_block(&mut self, has_list: bool, sink: &mut RowSink) -> Result<(), ParseError> {
        let Some(block) = self.block.take() else { return Ok(()) };
        let level = block.level;
        let line = block.line;
        let is_linked = block.is_linked;
        let is_category = level <= HEADING_LEVELS || has_list || block.is_bold && self.is_export;
        let mut raw_entry = block.into_raw_entry(self.is_export);
        raw_entry.private |= self.is_personal;
        if raw_entry.url.starts_with('#') {
            // An entry in the table of contents.
            Ok(())
        } else if is_linked || !raw_entry.url.is_empty() {
            self.flush_pending(sink)?;
            sink.push(line, raw_entry.into_page_entry(self.stack.get_path()))
        } else if is_category {
            let path = self.stack.get_child_path(raw_entry.title.trim());
            self.stack.push(level, path.clone())?;
            self.pending_categories
                .extend(raw_entry.to_category_entry(path).map(|entry| (level, line, entry)));
            if self.is_export { self.flush_pending(sink) } else { Ok(()) }
        } else {
            sink.push(line, Err(ParseError::MissingField("link")))
        }
    }

    fn flush_pending(&mut self, sink: &mut RowSink) -> Result<(), ParseError> {
        self.pending_categories.drain(..).try_for_each(|(_, line, entry)| sink.push(line, entry))
    }
}

impl Block {
    fn handle_event(&mut self, event: &Event) {
        let is_item = self.level > HEADING_LEVELS;
        match event {
            Event::Start(Tag::Link { dest_url, .. }) if is_item && !self.is_linked => {
                self.prefix = mem::take(&mut self.raw_entry.title)
                    + &mem::take(&mut self.raw_entry.description);
                (self.raw_entry.url, self.is_linked, self.in_title) =
                    (dest_url.to_string(), true, true);
            }
            Event::Start(Tag::Strong)
                if is_item
                    && !self.is_linked
                    && !self.is_bold
                    && self.raw_entry.description.is_empty() =>
            {
                (self.is_bold, self.in_title) = (true, true);
            }
            Event::End(TagEnd::Strong) if is_item && !self.is_linked => self.in_title = false,
            Event::End(TagEnd::Link) if is_item => self.in_title = false,
            Event::End(TagEnd::Heading(_)) => self.in_title = false,
            Event::InlineHtml(html) => self.read_comment(html),
            Event::Text(text) | Event::Code(text) => self.push_text(text),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph) => {
                self.push_text(" ")
            }
            _ => {}
        }
    }

    fn read_comment(&mut self, html: &str) {
        let entry = &mut self.raw_entry;
        entry.private |= html == PRIVATE_MARKER;
        let comment = html.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"));
        match comment.and_then(|comment| comment.trim().split_once(' ')) {
            Some((TAGS_MARKER, tags)) => tags.clone_into(&mut entry.tags),
            Some((MACHINE_MARKER, confidence)) => {
                entry.machine_confidence = parse_machine_confidence(MACHINE_MARKER, confidence)
            }
            _ => {}
        }
    }

    fn push_text(&mut self, text: &str) {
        if self.in_title { &mut self.raw_entry.title } else { &mut self.raw_entry.description }
            .push_str(text);
    }

    fn into_raw_entry(self, is_export: bool) -> RawEntry {
        let Self { mut raw_entry, mut prefix, .. } = self;
        if self.level <= HEADING_LEVELS {
            return raw_entry;
        }
        // In an export, a URL in a category's text is plain text.
        if !(self.is_linked || self.is_bold && is_export) {
            let words = format!("{}{}", raw_entry.title, raw_entry.description);
            match words
                .split_whitespace()
                .find(|word| is_http_url(word))
                .and_then(|url| Some((url, words.split_once(url)?)))
            {
                Some((url, (before, after))) => {
                    (raw_entry.url, raw_entry.title) = (url.into(), url.into());
                    (prefix, raw_entry.description) = (before.into(), after.into());
                }
                None if self.is_bold => {}
                None => {
                    raw_entry.title =
                        mem::take(&mut raw_entry.description).trim_end_matches([':', ' ']).into()
                }
            }
        }
        let prefix = prefix.trim_end_matches(is_dash_or_space);
        let rest = raw_entry.description.trim_start();
        let rest = rest.strip_prefix(is_dash_or_space).unwrap_or(rest);
        // In `Name: <url>` the text before the link is its title.
        if raw_entry.title == raw_entry.url {
            (raw_entry.title, raw_entry.description) = (prefix.into(), rest.into());
        } else {
            let prefix = if prefix.contains(char::is_alphanumeric) { prefix } else { "" };
            raw_entry.description = format!("{prefix} {rest}");
        }
        raw_entry
    }
}

fn is_dash_or_space(c: char) -> bool {
    matches!(c, '-' | '–' | '—' | ':' | ' ')
}
