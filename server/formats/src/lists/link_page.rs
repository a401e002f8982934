//! Reads an HTML page that is a list of links, as Pocket and Instapaper export. Its headings are
//! the categories.

use std::collections::HashSet;
use std::io::Read;
use std::mem;

use hamcod_core::{CategoryPath, PageUrl};

use super::anchor::read_anchor;
use crate::ParseError;
use crate::category_stack::CategoryStack;
use crate::context::ReadContext;
use crate::escaping::{LineFilter, escape_ampersands};
use crate::layout::services::ANCHOR;
use crate::markup::{self, Event};
use crate::raw_entry::RawEntry;
use crate::sink::RowSink;

const BLOCK_TAGS: &str = "br div dl dt li ol p table tr ul";
const HIDDEN_TAGS: &str = "footer nav script style title";
/// A link with more text than this around it is part of a paragraph.
const MAX_PREFIX_BYTES: usize = 60;
const MAX_DESCRIPTION_BYTES: usize = 400;
const MIN_SITE_COUNT: usize = 3;

/// A heading, a link with the text after it, or other text.
#[derive(Default)]
struct Block {
    line: u64,
    heading_level: Option<usize>,
    /// The text before the link.
    prefix: String,
    link: Option<RawEntry>,
    is_in_anchor: bool,
}

/// Whether links to several sites make up two thirds of the text of `head`.
pub(crate) fn is_link_page(head: &[u8]) -> bool {
    let mut sites = HashSet::new();
    let (mut link_bytes, mut other_bytes) = (0, 0);
    let result = for_each_block(
        head,
        &ReadContext::default(),
        |Block { heading_level, prefix, link, .. }| {
            let link = link.unwrap_or_default();
            let (prefix, description) = (prefix.trim().len(), link.description.trim().len());
            let bytes = prefix + link.title.trim().len() + description;
            match link.url.parse::<PageUrl>() {
                Ok(url) if prefix <= MAX_PREFIX_BYTES && description <= MAX_DESCRIPTION_BYTES => {
                    sites.insert(url.site_name());
                    link_bytes += bytes;
                }
                _ if heading_level.is_some() => {}
                _ => other_bytes += bytes,
            }
            Ok(())
        },
    );
    result.is_ok() && sites.len() >= MIN_SITE_COUNT && link_bytes > 2 * other_bytes
}

/// `is_export` is false for a page whose `<h1>` is its title.
pub(crate) fn read_link_page(
    input: impl Read,
    is_export: bool,
    sink: &mut RowSink,
) -> Result<(), ParseError> {
    let mut stack = CategoryStack::default();
    let mut has_title = is_export;
    for_each_block(input, &sink.context.clone(), |block| match (block.heading_level, block.link) {
        (_, Some(mut link)) => {
            let description = link.description.trim_start_matches([' ', '-', '–', '—', ':']);
            link.description = format!("{} {description}", block.prefix);
            sink.push(block.line, link.into_page_entry(stack.get_path()))
        }
        (Some(1), None) if !mem::replace(&mut has_title, true) => Ok(()),
        (Some(level), None) => {
            stack.pop_to_level(level);
            let path = stack.get_child_path(&block.prefix);
            let is_state = is_export && path.as_ref().is_ok_and(|path| ANCHOR.is_state(path));
            stack.push(level, if is_state { Ok(CategoryPath::default()) } else { path })
        }
        (None, None) => Ok(()),
    })
}

fn for_each_block(
    input: impl Read,
    context: &ReadContext,
    mut visit: impl FnMut(Block) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let is_in = |names: &str, tag: &[u8]| names.split(' ').any(|name| name.as_bytes() == tag);
    let mut block = Block::default();
    let mut hidden_depth = 0usize;
    markup::for_each_event(LineFilter::new(input, escape_ampersands), |line, event| {
        match event {
            Event::Open(tag, _) if is_in(HIDDEN_TAGS, tag) => hidden_depth += 1,
            Event::Close(tag) if is_in(HIDDEN_TAGS, tag) => {
                hidden_depth = hidden_depth.saturating_sub(1)
            }
            _ if hidden_depth > 0 => {}
            Event::Open([b'h', digit @ b'1'..=b'6'], _) => {
                let heading_level = Some(usize::from(digit - b'0'));
                visit(mem::replace(&mut block, Block { heading_level, ..Block::default() }))?;
            }
            Event::Close([b'h', b'1'..=b'6']) => visit(mem::take(&mut block))?,
            Event::Open(tag, _) | Event::Close(tag)
                if is_in(BLOCK_TAGS, tag) && !block.is_in_anchor =>
            {
                visit(mem::take(&mut block))?
            }
            Event::Open(b"a", attributes) if is_external_link(&attributes.get(&["href"])) => {
                if block.link.is_some() {
                    visit(mem::take(&mut block))?;
                }
                block.link = Some(read_anchor(attributes, context)?);
                (block.line, block.is_in_anchor) = (line, true);
            }
            Event::Close(b"a") => block.is_in_anchor = false,
            Event::Open(b"td" | b"dd", _) => block.push_text(" "),
            Event::Text(text) => block.push_text(text),
            _ => {}
        }
        Ok(())
    })?;
    visit(block)
}

/// True also for a scheme that cannot be listed, so that the link is reported as skipped.
fn is_external_link(href: &str) -> bool {
    let scheme = href.trim().split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    scheme.is_some_and(|scheme| {
        scheme.bytes().all(|byte| byte.is_ascii_alphabetic())
            && !matches!(scheme.as_str(), "javascript" | "mailto" | "tel")
    })
}

impl Block {
    fn push_text(&mut self, text: &str) {
        let field = match &mut self.link {
            Some(link) if self.is_in_anchor => &mut link.title,
            Some(link) => &mut link.description,
            None => &mut self.prefix,
        };
        markup::append_bounded(field, text);
    }
}
