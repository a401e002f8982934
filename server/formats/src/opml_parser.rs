//! A lenient parser for OPML outlines. Exporters leave `&`, quotes and whole HTML tags unescaped in
//! attributes, which no XML parser accepts.

use std::io::Read;

use crate::ParseError;
use crate::escaping::{LineFilter, escape_ampersands};
use crate::markup::{self, Attributes, Event};

pub enum Outline<'a> {
    Open(Attributes<'a>),
    Close,
}

/// Calls `visit` with each start and end of an outline and its line number. `input` must be UTF-8.
pub fn for_each_outline(
    input: impl Read,
    mut visit: impl FnMut(u64, Outline) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let mut escaper = QuoteEscaper::default();
    let input = LineFilter::new(input, |line, output| {
        // A list copied from a web page has no-break spaces between its attributes.
        let line = String::from_utf8_lossy(line).replace('\u{a0}', " ");
        escape_ampersands(&escaper.escape_line(line.as_bytes()), output);
    });
    let mut is_complete = false;
    markup::for_each_event(input, |line, event| {
        is_complete |= matches!(event, Event::Close(b"opml"));
        match event {
            Event::Open(b"outline", attributes) => visit(line, Outline::Open(attributes)),
            Event::Close(b"outline") => visit(line, Outline::Close),
            _ => Ok(()),
        }
    })?;
    if is_complete { Ok(()) } else { Err(ParseError::Truncated) }
}

/// Escapes the quotes inside values, which would end their tag early.
#[derive(Default)]
struct QuoteEscaper {
    /// The quote character that opened the current attribute value.
    quote: Option<u8>,
    is_in_inner_tag: bool,
}

impl QuoteEscaper {
    fn escape_line(&mut self, line: &[u8]) -> Vec<u8> {
        let mut output = Vec::with_capacity(line.len());
        for (index, &byte) in line.iter().enumerate() {
            let rest = &line[index + 1..];
            match (self.quote, byte) {
                (_, b'<') if is_outline_start(rest) => {
                    (self.quote, self.is_in_inner_tag) = (None, false)
                }
                (None, b'"' | b'\'') if line[..index].trim_ascii_end().ends_with(b"=") => {
                    self.quote = Some(byte)
                }
                (Some(_), b'<') => self.is_in_inner_tag = is_inner_tag_start(rest),
                (Some(_), b'>') => self.is_in_inner_tag = false,
                (Some(open), _) if open == byte => {
                    if self.is_in_inner_tag || !is_value_end(rest) {
                        output.extend(format!("&#{byte};").bytes());
                        continue;
                    }
                    self.quote = None;
                }
                _ => {}
            }
            output.push(byte);
        }
        output
    }
}

fn is_outline_start(rest: &[u8]) -> bool {
    rest.first_chunk::<7>().is_some_and(|name| name.eq_ignore_ascii_case(b"outline"))
}

/// Whether a name and then an attribute follow, as in `<a href=`.
fn is_inner_tag_start(rest: &[u8]) -> bool {
    let name = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    name > 0 && is_attribute_start(&rest[name..])
}

fn is_value_end(rest: &[u8]) -> bool {
    matches!(rest.trim_ascii_start(), [] | [b'>', ..] | [b'/' | b'?', b'>', ..])
        || is_attribute_start(rest)
}

fn is_attribute_start(rest: &[u8]) -> bool {
    let rest = rest.trim_ascii_start();
    let name = rest
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b":_-.".contains(byte))
        .count();
    name > 0 && matches!(rest[name..].trim_ascii_start(), [] | [b'=', ..])
}
