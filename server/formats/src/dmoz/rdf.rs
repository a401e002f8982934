//! DMOZ's `content.rdf` and `structure.rdf`.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::mem;
use std::rc::Rc;

use hamcod_core::{CategoryEntry, LinkEntry, truncate_text};

use super::{AttributingSink, build_category_entry, decode_name, parse_topic_path};
use crate::ParseError;
use crate::markup::{self, Attributes, Event};
use crate::raw_entry::RawEntry;
use crate::sink::RowSink;

const ATTRIBUTION_TEXT: &str = "With content from DMOZ, the Open Directory Project, under CC BY 3.0. \
    Help build the largest human-edited directory on the web.";
const ATTRIBUTION_URL: &str = "https://dmoz-odp.org/";

struct RdfParser<'a> {
    out: AttributingSink<'a>,
    record: Option<Record>,
    /// The text of the latest element.
    text: String,
    /// URLs that topics link to and that have no `ExternalPage` yet, with each link's topic and
    /// line.
    pending_links: HashMap<String, Vec<(Rc<str>, u64)>>,
    /// Subtopics that have no record of their own yet, with the line that references them.
    pending_topics: BTreeMap<String, u64>,
    is_complete: bool,
}

/// A `Topic` or an `ExternalPage`.
#[derive(Default)]
struct Record {
    line: u64,
    is_page: bool,
    topic: Rc<str>,
    raw_entry: RawEntry,
    links: Vec<LinkEntry>,
}

pub(crate) fn read_rdf(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let out = AttributingSink::new(sink, ATTRIBUTION_TEXT, ATTRIBUTION_URL)?;
    let mut parser = RdfParser {
        out,
        record: None,
        text: String::new(),
        pending_links: HashMap::new(),
        pending_topics: BTreeMap::new(),
        is_complete: false,
    };
    markup::for_each_event(input, |line, event| parser.handle_event(line, event))?;
    if parser.is_complete { parser.finish() } else { Err(ParseError::Truncated) }
}

impl RdfParser<'_> {
    fn handle_event(&mut self, line: u64, event: Event) -> Result<(), ParseError> {
        match event {
            Event::Text(text) => markup::append_bounded(&mut self.text, text),
            Event::Open(tag, attributes) => {
                self.text.clear();
                self.handle_start_tag(line, tag, attributes)?;
            }
            Event::Close(tag) => match (tag, &mut self.record) {
                (b"d:title", Some(record)) => record.raw_entry.title = mem::take(&mut self.text),
                (b"d:description", Some(record)) => {
                    record.raw_entry.description = mem::take(&mut self.text)
                }
                (b"priority", Some(record)) => record.raw_entry.featured = self.text.trim() == "1",
                (b"topic", Some(record)) if record.is_page => {
                    record.topic = self.text.trim().into()
                }
                (b"topic" | b"externalpage", _) => self.end_record()?,
                (b"rdf" | b"rdf:rdf", _) => self.is_complete = true,
                _ => {}
            },
        }
        Ok(())
    }

    fn handle_start_tag(
        &mut self,
        line: u64,
        tag: &[u8],
        attributes: Attributes,
    ) -> Result<(), ParseError> {
        let resource = || attributes.get(&["r:resource", "rdf:resource"]);
        // A digit suffix on the tag name only encodes the link's position on the page.
        let tag = tag.strip_suffix(b"1").or(tag.strip_suffix(b"2")).unwrap_or(tag);
        match (tag, &mut self.record) {
            (b"externalpage", _) => {
                let url = attributes.get(&["about", "r:about", "rdf:about"]);
                let raw_entry = RawEntry { url, ..RawEntry::default() };
                self.begin_record(Record { line, is_page: true, raw_entry, ..Record::default() })?;
            }
            (b"topic", _) => match attributes.get(&["r:id", "rdf:id"]) {
                id if id.is_empty() => {}
                id => self.begin_record(Record { line, topic: id.into(), ..Record::default() })?,
            },
            (b"link" | b"pdf" | b"rss" | b"atom", Some(record)) if !record.is_page => {
                self.pending_links
                    .entry(resource())
                    .or_default()
                    .push((record.topic.clone(), line));
            }
            (b"narrow" | b"letterbar", _) => drop(self.pending_topics.insert(resource(), line)),
            (b"related" | b"symbolic", Some(record)) => {
                let resource = resource();
                let alias = resource.split_once(':').filter(|_| tag == b"symbolic");
                match parse_topic_path(alias.map_or(&resource, |(_, target)| target)) {
                    Ok(category) if category.is_root() => {}
                    Ok(category) => {
                        let name = (tag == b"symbolic")
                            .then(|| decode_name(alias.map_or(category.name(), |pair| pair.0)));
                        record.links.push(LinkEntry { category, name });
                    }
                    Err(error) => self.out.sink.push(line, Err(error))?,
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn begin_record(&mut self, record: Record) -> Result<(), ParseError> {
        self.end_record()?;
        (self.record, self.is_complete) = (Some(record), false);
        Ok(())
    }

    fn end_record(&mut self) -> Result<(), ParseError> {
        let Some(Record { line, is_page, topic, raw_entry, links }) = self.record.take() else {
            return Ok(());
        };
        if !is_page {
            self.pending_topics.remove(&*topic);
            let entry = build_category_entry(&topic, &raw_entry.description);
            return self
                .out
                .push_category(line, entry.map(|entry| CategoryEntry { links, ..entry }));
        }
        let mut linking_topics = self.pending_links.remove(&raw_entry.url).unwrap_or_default();
        // Before mid-2003 a page has no topic element, so the topics that link to it determine its
        // categories.
        if topic.is_empty() && !linking_topics.is_empty() {
            return linking_topics.iter().try_for_each(|(topic, _)| {
                self.out.push_page(line, raw_entry.clone(), parse_topic_path(topic))
            });
        }
        linking_topics.retain(|(linking_topic, _)| *linking_topic != topic);
        if !linking_topics.is_empty() {
            self.pending_links.insert(raw_entry.url.clone(), linking_topics);
        }
        self.out.push_page(line, raw_entry, parse_topic_path(&topic))
    }

    fn finish(mut self) -> Result<(), ParseError> {
        self.end_record()?;
        for (topic, line) in self.pending_topics {
            self.out.push_category(line, build_category_entry(&topic, ""))?;
        }
        let listings = self
            .pending_links
            .iter()
            .flat_map(|(url, links)| links.iter().map(move |pair| (pair.1, url)));
        let mut undescribed: Vec<_> = listings.collect();
        undescribed.sort_unstable();
        let mut report = |(line, url): (u64, &String)| {
            self.out.sink.push(line, Err(ParseError::UndescribedUrl(truncate_text(url, 80))))
        };
        undescribed.into_iter().try_for_each(&mut report)
    }
}
