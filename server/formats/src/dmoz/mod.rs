//! The Open Directory: DMOZ's RDF dumps, and the archive of its successor, Curlie.

pub(crate) mod curlie;
pub(crate) mod rdf;

use std::collections::HashSet;

use hamcod_core::{Attribution, CategoryEntry, CategoryPath, Entry, normalize_whitespace};

use crate::raw_entry::{RawEntry, validate_category_description};
use crate::sink::RowSink;
use crate::{ParseError, read_html};

/// Forwards rows to the sink, and emits each top-level category with its attribution before any of
/// its contents.
struct AttributingSink<'a> {
    sink: &'a mut RowSink,
    attribution: Attribution,
    attributed_categories: HashSet<String>,
}

impl<'a> AttributingSink<'a> {
    fn new(sink: &'a mut RowSink, text: &str, url: &str) -> Result<Self, ParseError> {
        let attribution = Attribution { text: text.into(), url: url.parse()? };
        Ok(Self { sink, attribution, attributed_categories: HashSet::new() })
    }

    fn push_page(
        &mut self,
        line: u64,
        raw_entry: RawEntry,
        path: Result<CategoryPath, ParseError>,
    ) -> Result<(), ParseError> {
        path.iter().try_for_each(|path| self.attribute_top_category(line, path))?;
        let has_url = !raw_entry.url.trim().is_empty();
        self.sink.push(
            line,
            if has_url {
                raw_entry.into_page_entry(path)
            } else {
                Err(ParseError::MissingField("url"))
            },
        )
    }

    fn push_category(
        &mut self,
        line: u64,
        mut entry: Result<CategoryEntry, ParseError>,
    ) -> Result<(), ParseError> {
        if let Ok(category) = &mut entry {
            match category.path.names() {
                [] => return Ok(()),
                [top] => {
                    self.attributed_categories.insert(top.clone());
                    category.attribution = Some(self.attribution.clone());
                }
                _ => self.attribute_top_category(line, &category.path)?,
            }
        }
        self.sink.push(line, entry.map(Entry::Category))
    }

    fn attribute_top_category(&mut self, line: u64, path: &CategoryPath) -> Result<(), ParseError> {
        match path.names().first() {
            Some(top) if !self.attributed_categories.contains(top) => self.push_category(
                line,
                Ok(CategoryEntry { path: path.prefix(1), ..Default::default() }),
            ),
            _ => Ok(()),
        }
    }
}

/// Parses `Top/Arts/Art_History` as Arts › Art History.
fn parse_topic_path(topic: &str) -> Result<CategoryPath, ParseError> {
    let mut names = topic.trim().split('/').peekable();
    names.next_if_eq(&"Top");
    Ok(CategoryPath::new(names.map(decode_name))?)
}

fn decode_name(encoded: &str) -> String {
    encoded.replace('_', " ")
}

/// `description` may contain HTML.
fn build_category_entry(topic: &str, description: &str) -> Result<CategoryEntry, ParseError> {
    let text =
        if description.contains(['<', '&']) { &read_html(description).text } else { description };
    let description = validate_category_description(normalize_whitespace(text))?;
    Ok(CategoryEntry { path: parse_topic_path(topic)?, description, ..CategoryEntry::default() })
}
