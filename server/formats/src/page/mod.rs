//! Reads files that contain one page each.

mod mail;
mod name;
mod text;

use std::io::Read;

use hamcod_core::{Document, Entry, PageEntry};

use crate::file_name::FileName;
use crate::format::PageFormat;
use crate::headers::Headers;
use crate::input::read_limited;
use crate::limits::MAX_FILE_BYTES;
use crate::{HtmlPage, ParseError, decode_text, format, read_html, table};

/// Reads all of `input`, and fails if it exceeds `MAX_FILE_BYTES`.
pub(crate) fn read_bounded(input: impl Read) -> Result<Vec<u8>, ParseError> {
    read_limited(input, "page", MAX_FILE_BYTES)
}

pub(crate) fn read_page(
    kind: PageFormat,
    name: &FileName,
    input: impl Read,
) -> Result<Entry, ParseError> {
    let url = name::parse_url(name);
    let bytes = read_bounded(input)?;
    let document = if kind == PageFormat::Html {
        let page = HtmlPage::parse(&decode_text(&bytes));
        table::password::check_html(&page)?;
        page.to_document()
    } else {
        parse_document(kind, &bytes)?
    };
    let mut document = Document { url, ..document }.validate()?;
    let private = kind == PageFormat::Mail;
    if document.title.is_empty() && document.url.is_none() && !private {
        document.title = name::derive_title(name).unwrap_or_default();
    }
    Ok(Entry::Page(Box::new(PageEntry { document, private, ..PageEntry::default() })))
}

pub(crate) fn parse_document(kind: PageFormat, bytes: &[u8]) -> Result<Document, ParseError> {
    match kind {
        PageFormat::Text => Ok(text::parse_text(&decode_text(bytes))),
        PageFormat::Html => Ok(read_html(&decode_text(bytes))),
        PageFormat::Mail => mail::parse_mail(bytes),
        PageFormat::Response => {
            let headers = Headers::parse(bytes);
            parse_document(format::detect_body_format(&headers)?, headers.body)
        }
    }
}
