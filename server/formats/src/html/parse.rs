//! Builds a page's tree in bounded time and memory.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use html5ever::Attribute;
use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink};

/// The parser searches all open elements for each tag, so its time is quadratic in the depth.
const MAX_DEPTH: usize = 1024;
const MAX_NODES: usize = 1_000_000;
/// An unclosed `<b>` is copied into every later paragraph, with all its attributes.
const MAX_ATTRIBUTE_BYTES: usize = 128 << 20;
/// The parser compares each attribute with the others of its tag, which takes time without growing
/// the tree.
const PARSE_TIMEOUT: Duration = Duration::from_secs(10);
/// The limits are checked after each tag, and at least this often.
const CHUNK_BYTES: usize = 4 << 10;

/// Parses `html` as a browser would, and stops when a limit is reached.
pub(super) fn parse_html(html: &str) -> Html {
    parse_until(html, Instant::now() + PARSE_TIMEOUT)
}

fn parse_until(html: &str, deadline: Instant) -> Html {
    let html = close_comments(html);
    let html = rename_frame_tags(&html);
    let sink = HtmlTreeSink::new(Html::new_document());
    let mut parser = html5ever::parse_document(sink, Default::default());
    let mut rest = &*html;
    let mut size = TreeSize::default();
    while !rest.is_empty()
        && size.update_and_check(&parser.tokenizer.sink.sink.0.borrow())
        && Instant::now() < deadline
    {
        let limit = rest.floor_char_boundary(CHUNK_BYTES);
        let chunk;
        (chunk, rest) = rest.split_at(rest[..limit].find('>').map_or(limit, |end| end + 1));
        parser.process(chunk.into());
    }
    parser.finish()
}

/// The size of the tree at the last check.
#[derive(Default)]
struct TreeSize {
    nodes: usize,
    attribute_bytes: usize,
}

impl TreeSize {
    /// Adds the new nodes to the totals, and returns whether the tree is within the limits.
    fn update_and_check(&mut self, page: &Html) -> bool {
        let mut nodes = page.tree.nodes();
        let new = nodes.clone().rev().take(nodes.len() - self.nodes);
        for (_, value) in
            new.filter_map(|node| node.value().as_element()).flat_map(|element| element.attrs())
        {
            self.attribute_bytes += size_of::<Attribute>() + value.len();
        }
        self.nodes = nodes.len();
        self.nodes <= MAX_NODES
            && self.attribute_bytes <= MAX_ATTRIBUTE_BYTES
            && nodes.next_back().is_none_or(|newest| newest.ancestors().nth(MAX_DEPTH).is_none())
    }
}

/// Early browsers ended a comment that lacked `-->` at the next `>`, and pages relied on that.
fn close_comments(html: &str) -> Cow<'_, str> {
    let (closed, rest) = html.split_at(html.rfind("-->").unwrap_or(0));
    if rest.contains("<!--") {
        format!("{closed}{}", rest.replace("<!--", "<! ")).into()
    } else {
        html.into()
    }
}

/// A frameset's only text is its `<noframes>` fallback, which the parser would discard. With an
/// `x-` prefix the tags are unknown elements, as in a browser without frames, and each frame stays
/// in the tree as an `<x-frame>`.
fn rename_frame_tags(html: &str) -> String {
    let is_frame_tag = |tag: &str| {
        let mut words = tag.trim_start_matches('/').split([' ', '\t', '\r', '\n', '/', '>']);
        let name = words.next().unwrap_or_default();
        ["frameset", "frame", "noframes"].iter().any(|known| name.eq_ignore_ascii_case(known))
    };
    let mut pieces = html.split('<');
    let mut renamed = String::with_capacity(html.len());
    renamed.extend(pieces.next());
    for tag in pieces {
        renamed.push_str(if is_frame_tag(tag) { "<x-" } else { "<" });
        renamed.push_str(tag);
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_parsed_past_the_deadline() {
        let count_text_nodes =
            |deadline| parse_until("<p>Oats", deadline).root_element().text().count();
        assert_eq!(
            [Instant::now(), Instant::now() + PARSE_TIMEOUT * 100].map(count_text_nodes),
            [0, 1]
        );
    }
}
