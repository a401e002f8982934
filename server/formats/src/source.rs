//! Detects the format of one file and dispatches to its parser.

use std::io::Read;
use std::iter;

use crate::archive::{mbox, warc, zip};
use crate::context::ReadContext;
use crate::dmoz::{curlie, rdf};
use crate::encoding::TextReader;
use crate::file_name::FileName;
use crate::format::{self, Collection, FileContext, Format};
use crate::input::{BoxedReader, decode_stream, peek_bytes};
use crate::lists::{bookmarks, link_page, markdown, opml, plain, skos, xml};
use crate::row::Rows;
use crate::sink::{self, RowSink};
use crate::{Error, Location, ParseError, Row, json, page, table};

/// A single document is parsed immediately; a collection is parsed as its rows are consumed.
pub(crate) fn open_source(
    location: Location,
    context: ReadContext,
    file_context: FileContext,
    input: impl Read + Send + 'static,
) -> Result<(Format, Rows), Error> {
    let name = FileName::from_path(context.path.as_deref());
    let rows = || -> Result<(Format, Rows), ParseError> {
        let (head, input) = peek_bytes(decode_stream(Box::new(input))?, format::HEAD_BYTES)?;
        let format = Format::detect(&head, &name.extension, file_context)?;
        let rows: Rows = match format {
            Format::Json(layout) => {
                let text = Box::new(TextReader::new(input));
                Box::new(json::JsonRows::new(location.clone(), context, layout, text))
            }
            Format::Page(kind) => {
                let entry = Ok(page::read_page(kind, &name, input)?);
                Box::new(iter::once(Ok(Row { location: location.clone(), entry })))
            }
            Format::Collection(collection) => {
                sink::spawn_parser(location.clone(), context, move |sink| {
                    parse_collection(collection, input, sink)
                })?
            }
        };
        Ok((format, rows))
    };
    rows().map_err(|error| error.with_location(location))
}

fn parse_collection(
    collection: Collection,
    input: BoxedReader,
    sink: &mut RowSink,
) -> Result<(), ParseError> {
    let text = TextReader::new;
    match collection {
        Collection::Bookmarks => bookmarks::read_bookmarks(text(input), sink),
        Collection::LinkPage { is_export } => {
            link_page::read_link_page(text(input), is_export, sink)
        }
        Collection::Xml => xml::read_xml(text(input), sink),
        Collection::Skos(syntax) => skos::read_skos(text(input), syntax, sink),
        Collection::Table { separator } => {
            table::text::read_delimited(text(input), separator, sink)
        }
        Collection::Markdown => markdown::read_markdown(text(input), sink),
        Collection::Opml => opml::read_opml(text(input), sink),
        Collection::UrlList => plain::read_url_list(text(input), false, sink),
        Collection::TabList => plain::read_url_list(text(input), true, sink),
        Collection::Outline => plain::read_outline(text(input), sink),
        Collection::Rdf => rdf::read_rdf(input, sink),
        Collection::Curlie => curlie::read_tar(input, sink),
        Collection::Zip => zip::read_zip(input, sink),
        Collection::Warc => warc::read_warc(input, sink),
        Collection::Mbox => mbox::read_mbox(input, sink),
    }
}
