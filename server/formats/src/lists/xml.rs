//! Reads XBEL and Pinboard's XML, by converting them to the JSON value that layouts describe.

use std::io::Read;

use html_escape::decode_html_entities;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use serde_json::{Map, Value};

use crate::ParseError;
use crate::input::read_limited;
use crate::layout::{Layout, services, tree};
use crate::limits::MAX_TREE_BYTES;
use crate::sink::RowSink;

/// Values are dropped and read recursively.
const MAX_DEPTH: usize = 128;

/// An open element.
#[derive(Default)]
struct Element {
    name: String,
    /// Its attributes and its closed children.
    fields: Map<String, Value>,
    text: String,
}

pub(crate) fn read_xml(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let bytes = read_limited(input, "XML file", MAX_TREE_BYTES)?;
    let document = convert_document(&String::from_utf8_lossy(&bytes))?;
    let root_names: Vec<_> = document.keys().cloned().collect();
    let layout = Layout::find(&services::XML, &root_names).ok_or(ParseError::Empty)?;
    let file = sink.file.clone();
    for (label, entry) in tree::read_value(layout, &document.into(), &sink.context) {
        sink.push_at(label.map_or_else(|| file.clone(), |label| file.with_member(label)), entry)?;
    }
    Ok(())
}

/// An element with only text becomes a string, and any other an object in an array of its name. The
/// root is in no array.
fn convert_document(text: &str) -> Result<Map<String, Value>, ParseError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    let mut stack = Vec::<Element>::new();
    loop {
        let event = reader.read_event().map_err(|error| {
            let before = &text.as_bytes()[..text.len().min(reader.error_position() as usize)];
            let line = memchr::memchr_iter(b'\n', before).count() + 1;
            ParseError::Syntax { language: "XML", message: format!("{error}, at line {line}") }
        })?;
        let depth = stack.len();
        match (event, stack.last_mut()) {
            (Event::Start(_), _) if depth >= MAX_DEPTH => {
                return Err(ParseError::TooDeep(MAX_DEPTH));
            }
            (Event::Start(tag), _) => stack.push(Element::from_tag(&tag)),
            (Event::Text(content), Some(element)) => element.text += &content,
            (Event::CData(content), Some(element)) => element.text += &content,
            (Event::GeneralRef(name), Some(element)) => {
                element.text += &decode_html_entities(&format!("&{};", &*name))
            }
            (Event::End(_), _) => match (stack.pop(), stack.last_mut()) {
                (Some(child), Some(parent)) => parent.add_child(child),
                (root, _) => {
                    return Ok(root
                        .map(|root| (root.name, root.fields.into()))
                        .into_iter()
                        .collect());
                }
            },
            (Event::Eof, _) => return Err(ParseError::Truncated),
            _ => {}
        }
    }
}

impl Element {
    fn from_tag(tag: &BytesStart) -> Self {
        let fields = tag.html_attributes().flatten().map(|attribute| {
            (attribute.key.into_inner().to_owned(), decode_html_entities(&attribute.value).into())
        });
        let name = tag.local_name().into_inner().to_ascii_lowercase();
        Self { name, fields: fields.collect(), text: String::new() }
    }

    fn add_child(&mut self, child: Self) {
        if child.fields.is_empty() || !child.text.trim().is_empty() {
            self.fields.entry(child.name).or_insert(child.text.into());
            return;
        }
        match self.fields.entry(child.name).or_insert(Value::Null) {
            Value::Array(siblings) => siblings.push(child.fields.into()),
            other => *other = vec![Value::from(child.fields)].into(),
        }
    }
}
