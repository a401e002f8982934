//! Reduces an XML feed to well-formed XML with only the elements that are used.
//!
//! feed-rs rejects a whole feed for a bare `&`, an unescaped `<br>` or an unknown version, and
//! panics on some author names and durations. The output contains none of those.

use std::collections::{HashMap, HashSet};

use html_escape::decode_html_entities;
use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

use super::MAX_ELEMENTS;
use super::source::count_line_breaks;
use crate::{Error, pattern};

const CONTAINER_ELEMENTS: [&str; 3] = ["channel", "item", "entry"];
const TEXT_ELEMENTS: [&str; 5] = ["title", "description", "summary", "content", "encoded"];
const METADATA_ELEMENTS: [&str; 8] =
    ["link", "enclosure", "id", "guid", "pubDate", "published", "updated", "date"];
const MAX_CONTAINER_DEPTH: usize = 4;
/// The base is copied into every link beneath it.
const MAX_BASE_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct SanitizedFeed {
    pub text: String,
    /// The `guid`s that have `isPermaLink="false"`, an attribute that feed-rs drops.
    pub non_link_ids: HashSet<String>,
}

pub(super) fn sanitize_xml(text: &str, root_offset: usize) -> Result<SanitizedFeed, Error> {
    let xml = &text[root_offset..];
    let mut reader = Reader::from_str(xml);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    config.expand_empty_elements = true;

    let mut sanitizer = XmlSanitizer {
        reader,
        output: String::new(),
        open_elements: Vec::new(),
        element_count: 0,
        non_link_ids: HashSet::new(),
    };
    if sanitizer.copy_root().is_some() {
        return Ok(SanitizedFeed { text: sanitizer.output, non_link_ids: sanitizer.non_link_ids });
    }
    let is_complete =
        sanitizer.open_elements.first().is_some_and(|root| xml.contains(&format!("</{root}>")));
    let offset = root_offset + sanitizer.reader.buffer_position() as usize;
    Err(match is_complete {
        _ if sanitizer.element_count > MAX_ELEMENTS => Error::TooMany(MAX_ELEMENTS, "elements"),
        true => {
            Error::MalformedXml(1 + count_line_breaks(&text[..text.floor_char_boundary(offset)]))
        }
        false => Error::Truncated,
    })
}

fn is_xml_name(text: &str) -> bool {
    pattern!(r"^[\w:.-]+$").is_match(text)
}

/// The methods return `None` when the XML cannot be parsed any further.
struct XmlSanitizer<'a> {
    reader: Reader<&'a [u8]>,
    output: String,
    /// The root and the containers within it.
    open_elements: Vec<String>,
    element_count: usize,
    non_link_ids: HashSet<String>,
}

impl<'a> XmlSanitizer<'a> {
    fn read_event(&mut self) -> Option<Event<'a>> {
        self.reader.read_event().ok().filter(|event| *event != Event::Eof)
    }

    fn copy_root(&mut self) -> Option<()> {
        while self.element_count <= MAX_ELEMENTS {
            match self.read_event()? {
                // Media RSS's groups nest without limit; their children are read as the item's.
                Event::Start(tag) if tag.local_name().as_ref() == "group" => {}
                Event::End(tag) if tag.local_name().as_ref() == "group" => {}
                Event::Start(tag) => self.copy_element(&tag)?,
                Event::End(tag) => {
                    let name = self.open_elements.pop_if(|name| name == tag.name().as_ref())?;
                    self.output += &format!("</{name}>");
                    if self.open_elements.is_empty() {
                        return Some(());
                    }
                }
                _ => {}
            }
        }
        None
    }

    fn copy_element(&mut self, tag: &BytesStart) -> Option<()> {
        let name = tag.name().into_inner();
        let local = tag.local_name().into_inner();
        // A stray `<` is parsed as a tag with an invalid name.
        let local = if is_xml_name(name) { local } else { "" };
        let mut attributes: HashMap<&str, String> = (tag.html_attributes().flatten())
            .map(|attribute| {
                (attribute.key.into_inner(), decode_html_entities(&attribute.value).into_owned())
            })
            .filter(|(key, value)| *key != "xml:base" || value.len() <= MAX_BASE_BYTES)
            .collect();
        if self.open_elements.is_empty() {
            // This makes feed-rs parse every version as the current one.
            attributes.remove("xmlns");
            attributes.insert("version", "2.0".into());
        }
        let is_container =
            CONTAINER_ELEMENTS.contains(&local) && self.open_elements.len() < MAX_CONTAINER_DEPTH;
        if self.open_elements.is_empty() || is_container {
            self.write_start_tag(name, &attributes);
            self.open_elements.push(name.to_owned());
            return Some(());
        }

        let declared_type = attributes.get("type").cloned().unwrap_or_default();
        let (text, has_tags) = self.read_inner_text(name, declared_type.contains("xhtml"))?;
        let is_text_element = TEXT_ELEMENTS.contains(&local) && !attributes.contains_key("url");
        if is_text_element {
            let is_html = has_tags || declared_type.contains("html");
            let is_binary =
                declared_type.contains('/') && !declared_type.starts_with("text/") && !is_html;
            if is_binary || text.trim().is_empty() {
                return Some(());
            }
            attributes.retain(|key, _| key.starts_with("xmlns"));
            attributes.extend(is_html.then(|| ("type", "html".into())));
        }
        let denies_link = |(key, value): (&&str, &String)| {
            key.eq_ignore_ascii_case("isPermaLink") && value.trim().eq_ignore_ascii_case("false")
        };
        if local == "guid" && attributes.iter().any(denies_link) {
            self.non_link_ids.insert(text.trim().to_owned());
        }
        if TEXT_ELEMENTS.contains(&local) || METADATA_ELEMENTS.contains(&local) {
            self.write_start_tag(name, &attributes);
            self.output += &format!("{}</{name}>", escape(text.trim()));
        }
        Some(())
    }

    fn write_start_tag(&mut self, name: &str, attributes: &HashMap<&str, String>) {
        self.element_count += 1;
        self.output += &format!("<{name}");
        for (key, value) in attributes.iter().filter(|(key, _)| is_xml_name(key)) {
            self.output += &format!(" {key}=\"{}\"", escape(value));
        }
        self.output.push('>');
    }

    /// Reads to the end of `element`. Returns its text, including any inner tags, which may be
    /// unclosed, and whether it has such tags.
    fn read_inner_text(&mut self, element: &str, is_xhtml: bool) -> Option<(String, bool)> {
        let mut text = String::new();
        let mut unclosed: HashMap<String, usize> = HashMap::new();
        loop {
            match self.read_event()? {
                Event::Text(content) => text += &content,
                Event::CData(content) if is_xhtml => text += &escape(&*content),
                Event::CData(content) => text += &content,
                Event::GeneralRef(name) if is_xhtml => text += &format!("&{};", &*name),
                Event::GeneralRef(name) => text += &decode_html_entities(&format!("&{};", &*name)),
                Event::Start(tag) => {
                    *unclosed.entry(tag.name().into_inner().to_owned()).or_default() += 1;
                    text += &format!("<{}{}>", tag.local_name().as_ref(), tag.attributes_raw());
                }
                Event::End(tag) => {
                    let name = tag.name().into_inner();
                    let local = tag.local_name().into_inner();
                    match unclosed.get_mut(name) {
                        Some(count @ 1..) => *count -= 1,
                        _ if name == element => return Some((text, !unclosed.is_empty())),
                        _ if CONTAINER_ELEMENTS.contains(&local) => return None,
                        _ => {}
                    }
                    text += &format!("</{local}>");
                }
                _ => {}
            }
        }
    }
}
