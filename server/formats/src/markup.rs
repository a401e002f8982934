//! A streaming tokenizer for HTML and XML.
//!
//! XML goes through the HTML tokenizer too, because DMOZ dumps and OPML files are often ill-formed:
//! bare ampersands, HTML entities, invalid bytes.

use std::borrow::Cow;
use std::io::Read;

use html5gum::{DefaultEmitter, IoReader, StartTag, Token, Tokenizer};

use crate::ParseError;
use crate::limits::MAX_ITEM_BYTES;
use crate::lines::LineTracker;

/// Tag names are in lower case. A self-closing tag produces `Open` and `Close`.
pub(crate) enum Event<'a> {
    Open(&'a [u8], Attributes<'a>),
    Close(&'a [u8]),
    Text(&'a str),
}

/// The attributes of one tag, keyed by lower-case name.
#[derive(Clone, Copy)]
pub struct Attributes<'a>(&'a StartTag<usize>);

impl<'a> Attributes<'a> {
    /// Returns the first non-blank value among `names`, or an empty string.
    pub fn get(self, names: &[&str]) -> String {
        let mut values = names.iter().filter_map(|name| self.0.attributes.get(name.as_bytes()));
        let value = values.find(|value| !value.trim_ascii().is_empty());
        value.map(|value| String::from_utf8_lossy(value).into()).unwrap_or_default()
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
        let pairs = self.0.attributes.iter();
        pairs.map(|(name, value)| (String::from_utf8_lossy(name), String::from_utf8_lossy(value)))
    }

    /// Whether the tag ends in `/>`.
    pub fn is_self_closing(self) -> bool {
        self.0.self_closing
    }
}

/// Calls `visit` with each event and its line number.
pub(crate) fn for_each_event(
    input: impl Read,
    mut visit: impl FnMut(u64, Event) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let input = LineTracker::new(input);
    let emitter = DefaultEmitter::<usize>::new_with_span();
    let get_line_number = |offset: usize| input.advance_to(offset as u64, |_, _| {});
    let mut line = 1;
    for token in Tokenizer::new_with_emitter(IoReader::new(&input), emitter) {
        match token? {
            Token::StartTag(tag) => {
                line = get_line_number(tag.span.start);
                visit(line, Event::Open(&tag.name, Attributes(&tag)))?;
                if tag.self_closing {
                    visit(line, Event::Close(&tag.name))?;
                }
            }
            Token::EndTag(tag) => visit(line, Event::Close(&tag.name))?,
            Token::String(text) => visit(line, Event::Text(&String::from_utf8_lossy(&text)))?,
            _ => {}
        }
    }
    Ok(())
}

/// Appends `text` unless `field` has reached `MAX_ITEM_BYTES`, at which size its row is rejected
/// anyway.
pub(crate) fn append_bounded(field: &mut String, text: &str) {
    if field.len() < MAX_ITEM_BYTES {
        field.push_str(text);
    }
}
