//! Detects a file's format from its first bytes. The extension only resolves ambiguous cases.

mod sample;

use self::sample::Sample;
use crate::export::markdown::SIGNATURE;
use crate::headers::Headers;
use crate::json::JsonLayout;
use crate::lines::normalize_line_endings;
use crate::lists::skos::RdfSyntax;
use crate::lists::{link_page, markdown, plain};
use crate::{HtmlPage, ParseError, decode_text, table};

/// The number of leading bytes that [`Format::detect`] inspects.
pub(crate) const HEAD_BYTES: usize = 64 << 10;
/// Signatures and declarations occur within this many leading bytes.
const PREFIX_BYTES: usize = 1024;

/// The offset, magic bytes and format of each supported signature.
const SUPPORTED_SIGNATURES: [(usize, &[u8], Collection); 4] = [
    (0, b"PK\x03\x04", Collection::Zip),
    (257, b"ustar\0", Collection::Curlie),
    (257, b"ustar  \0", Collection::Curlie),
    (0, b"WARC/", Collection::Warc),
];
/// The offset, magic bytes and description of each unsupported signature.
const UNSUPPORTED_SIGNATURES: [(usize, &[u8], &str); 11] = [
    (0, b"%PDF-", "a PDF document"),
    (0, b"%!PS", "a PostScript document"),
    (0, b"{\\rtf", "an RTF document"),
    (0, b"\xd0\xcf\x11\xe0", "an old Office document (save a workbook as xlsx)"),
    (0, b"\x1f\x8b", "a file gzipped twice"),
    (4, b"1AY&SY", "a bzip2 file"),
    (0, b"\xfd7zXZ", "an xz file"),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard file"),
    (0, b"\x89PNG", "an image"),
    (0, b"\xff\xd8\xff", "an image"),
    (0, b"GIF8", "an image"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Json(JsonLayout),
    Page(PageFormat),
    Collection(Collection),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Collection {
    Bookmarks,
    LinkPage {
        is_export: bool,
    },
    Xml,
    Skos(RdfSyntax),
    Rdf,
    Curlie,
    Table {
        separator: u8,
    },
    Zip,
    Markdown,
    Opml,
    UrlList,
    /// OneTab's lines of `URL | title`.
    TabList,
    Outline,
    Warc,
    Mbox,
}

/// The format of a file that contains one page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PageFormat {
    Text,
    Html,
    Mail,
    /// A web page saved with its HTTP headers.
    Response,
}

/// Where a file was found. It resolves ambiguous content.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileContext {
    Standalone,
    /// In a directory of documents, text that only resembles a list is a document too.
    Directory,
    Maildir,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Json(_) => "JSON Lines",
            Self::Page(PageFormat::Text) => "text document",
            Self::Page(PageFormat::Html | PageFormat::Response) => "web page",
            Self::Page(PageFormat::Mail) => "mail message",
            Self::Collection(collection) => collection.name(),
        }
    }

    pub fn detect(
        head: &[u8],
        extension: &str,
        file_context: FileContext,
    ) -> Result<Self, ParseError> {
        if head.trim_ascii().is_empty() {
            return Err(ParseError::Empty);
        }
        if file_context == FileContext::Maildir {
            return Ok(Self::Page(PageFormat::Mail));
        }
        if let Some(collection) = match_signature(head) {
            return collection.map(Self::Collection);
        }
        let sample = Sample::from_head(head);
        let is_named_json = matches!(extension, "jsonl" | "ndjson" | "json");
        if let Some(layout) = sample.detect_json_layout(is_named_json) {
            sample.reject_unsupported_json()?;
            return Ok(Self::Json(layout));
        }
        reject_binary(head)?;
        let format = detect_text_format(head, &sample, extension, file_context);
        reject_passwords(head, &format, &sample)?;
        match format? {
            Self::Page(_) if is_named_json => {
                Err(ParseError::Unsupported("text with no JSON object in it, despite its name"))
            }
            format => Ok(format),
        }
    }
}

impl Collection {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bookmarks => "browser bookmarks",
            Self::Rdf => "DMOZ RDF",
            Self::Curlie => "Curlie archive",
            Self::Table { separator: b'\t' } => "TSV table",
            Self::Table { .. } => "CSV table",
            Self::Zip => "zip archive",
            Self::LinkPage { .. } => "HTML list of links",
            Self::Xml => "XML bookmarks",
            Self::Skos(_) => "SKOS vocabulary",
            Self::TabList => "OneTab list",
            Self::Markdown => "Markdown link list",
            Self::Opml => "OPML",
            Self::UrlList => "list of addresses",
            Self::Outline => "outline of categories",
            Self::Warc => "WARC archive",
            Self::Mbox => "mbox mailbox",
        }
    }
}

/// A password table may be taken for text or a list, or for a table with its title's separator.
fn reject_passwords(
    head: &[u8],
    format: &Result<Format, ParseError>,
    sample: &Sample,
) -> Result<(), ParseError> {
    use Collection::{LinkPage, Markdown, Outline, TabList, Table, UrlList};
    let parsed_with = match format {
        Ok(Format::Collection(Table { separator })) => Some(*separator),
        Ok(Format::Page(PageFormat::Html)) if !sample.is_html() => None,
        Ok(Format::Collection(LinkPage { is_export: false })) => {
            return table::password::check_html(&HtmlPage::parse(&decode_text(head)));
        }
        Ok(
            Format::Page(PageFormat::Text)
            | Format::Collection(UrlList | TabList | Markdown | Outline),
        )
        | Err(ParseError::NoColumns) => None,
        _ => return Ok(()),
    };
    table::password::check_text(&decode_text(trim_partial_line(head)), parsed_with)
}

fn detect_text_format(
    head: &[u8],
    sample: &Sample,
    extension: &str,
    file_context: FileContext,
) -> Result<Format, ParseError> {
    let headers = Headers::parse(head);
    let list =
        || (file_context == FileContext::Standalone).then(|| detect_list_format(head)).flatten();
    let list_or_text = || list().map_or(Format::Page(PageFormat::Text), Format::Collection);
    let list_or_html = || match file_context {
        FileContext::Standalone if link_page::is_link_page(head) => {
            Format::Collection(Collection::LinkPage { is_export: false })
        }
        _ => Format::Page(PageFormat::Html),
    };
    let table =
        || table::text::detect_separator(head).map(|separator| Collection::Table { separator });
    Ok(Format::Collection(match extension {
        _ if is_mailbox(head) => Collection::Mbox,
        _ if headers.is_mail() => return Ok(Format::Page(PageFormat::Mail)),
        _ if headers.is_http_response() => return Ok(Format::Page(PageFormat::Response)),
        _ if sample.0.starts_with(SIGNATURE) => Collection::Markdown,
        _ if sample.is_bookmarks() => Collection::Bookmarks,
        _ if file_context == FileContext::Standalone && sample.has_dated_bookmark() => {
            Collection::Bookmarks
        }
        _ if sample.is_reading_list_export() => Collection::LinkPage { is_export: true },
        _ if sample.is_turtle_vocabulary(extension) => Collection::Skos(RdfSyntax::Turtle),
        _ if sample.is_xml() => sample.detect_xml_format()?,
        "md" | "markdown" => return Ok(list_or_text()),
        "html" | "htm" | "xhtml" => return Ok(list_or_html()),
        // Markdown may start with an HTML banner.
        _ if sample.is_html() => match list() {
            Some(Collection::Markdown) if sample.find_root_element() != Some("html") => {
                Collection::Markdown
            }
            _ => return Ok(list_or_html()),
        },
        "xml" | "rdf" | "rss" | "atom" | "opml" | "xbel" => sample.detect_xml_format()?,
        _ if sample.is_tab_list() => Collection::TabList,
        _ if matches!(extension, "csv" | "tsv") || sample.is_table() => {
            let is_one_column = !sample.get_prefix().contains([',', ';', '\t']);
            let other = || list().filter(|list| is_one_column || *list != Collection::UrlList);
            let url_list = || sample.is_url_list().then_some(Collection::UrlList);
            table().or_else(other).or_else(url_list).ok_or(ParseError::NoColumns)?
        }
        _ if sample.is_url_list() => Collection::UrlList,
        _ => return Ok(list_or_text()),
    }))
}

/// Detects the formats that have no signature and could be confused with prose.
fn detect_list_format(head: &[u8]) -> Option<Collection> {
    let text = String::from_utf8_lossy(trim_partial_line(head));
    if markdown::is_link_list(&text) {
        return Some(Collection::Markdown);
    }
    let table = table::text::detect_separator(head)
        .filter(|&separator| table::text::is_unambiguous_table(&text, separator));
    table
        .map(|separator| Collection::Table { separator })
        .or_else(|| plain::is_url_list(&text).then_some(Collection::UrlList))
        .or_else(|| plain::is_outline(&text).then_some(Collection::Outline))
}

/// Removes the last line of a full-length `head`, which may end inside a line or a character.
fn trim_partial_line(head: &[u8]) -> &[u8] {
    let end = memchr::memrchr2(b'\n', b'\r', head).or_else(|| head.iter().rposition(u8::is_ascii));
    &head[..end.filter(|_| head.len() >= HEAD_BYTES).unwrap_or(head.len())]
}

fn is_mailbox(head: &[u8]) -> bool {
    let head = &*normalize_line_endings(head);
    let first_line_end = memchr::memchr(b'\n', head).filter(|_| head.starts_with(b"From "));
    first_line_end.is_some_and(|end| Headers::parse(&head[end..]).is_mail())
}

/// Whether the body of a saved response is HTML or text.
pub(crate) fn detect_body_format(headers: &Headers) -> Result<PageFormat, ParseError> {
    let head = &headers.body[..headers.body.len().min(HEAD_BYTES)];
    if match_signature(head).transpose()?.is_some() {
        return Err(ParseError::Unsupported("an archive inside a response"));
    }
    reject_binary(head)?;
    let declared = headers.get("content-type").unwrap_or_default().to_ascii_lowercase();
    let is_html = declared.starts_with(b"text/html") || Sample::from_head(head).is_html();
    Ok(if is_html { PageFormat::Html } else { PageFormat::Text })
}

/// Returns `None` if `head` has no known signature, and an error if it has an unsupported one.
fn match_signature(head: &[u8]) -> Option<Result<Collection, ParseError>> {
    let has_signature =
        |offset, bytes| head.get(offset..).is_some_and(|rest: &[u8]| rest.starts_with(bytes));
    let supported =
        SUPPORTED_SIGNATURES.iter().find(|&&(offset, bytes, _)| has_signature(offset, bytes));
    let unsupported =
        || UNSUPPORTED_SIGNATURES.iter().find(|&&(offset, bytes, _)| has_signature(offset, bytes));
    supported
        .map(|found| Ok(found.2))
        .or_else(|| unsupported().map(|found| Err(ParseError::Unsupported(found.2))))
}

/// Old pages and messages contain stray control bytes, so a few are tolerated.
fn reject_binary(head: &[u8]) -> Result<(), ParseError> {
    let prefix = &head[..head.len().min(PREFIX_BYTES)];
    let control_count = prefix.iter().filter(|byte| matches!(byte, 1..=7 | 14..=25)).count();
    let null_count = prefix.iter().filter(|&&byte| byte == 0).count();
    if null_count > 1 || (control_count * 25 > prefix.len() && !prefix.is_ascii()) {
        return Err(ParseError::Unsupported("binary data, or UTF-16 with no byte order mark"));
    }
    Ok(())
}
