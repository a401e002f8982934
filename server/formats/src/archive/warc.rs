//! Reads the successful HTML and text responses of a WARC archive.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::read::{GzDecoder, ZlibDecoder};
use hamcod_core::{Document, Entry, PageEntry, truncate_text};

use crate::headers::Headers;
use crate::lines::Lines;
use crate::page;
use crate::sink::RowSink;
use crate::{ParseError, format};

const MAX_HEADER_BYTES: usize = 1 << 20;

pub(crate) fn read_warc(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let mut input = Lines::new(input);
    let mut line = Vec::new();
    while input.read_line(&mut line)? {
        if line.trim_ascii().is_empty() {
            continue;
        }
        let first_line = input.line_number;
        let mut block = line.clone();
        while !line.trim_ascii().is_empty() && block.len() < MAX_HEADER_BYTES {
            if !input.read_line(&mut line)? {
                return Err(ParseError::Truncated);
            }
            block.extend(&line);
        }
        let record = Headers::parse(&block);
        let length =
            record.get_text("content-length").parse().ok().filter(|_| block.starts_with(b"WARC/"));
        let mut content =
            (&mut input).take(length.ok_or(ParseError::InvalidWarcRecord(first_line))?);
        let is_response = record.get_text("warc-type").eq_ignore_ascii_case("response");
        let response = is_response.then(|| page::read_bounded(&mut content));
        io::copy(&mut content, &mut io::sink())?;
        if content.limit() > 0 {
            return Err(ParseError::Truncated);
        }
        if let Some(response) = response {
            sink.push(
                first_line,
                response.and_then(|response| parse_response(&record, &response)),
            )?;
        }
    }
    Ok(())
}

fn parse_response(record: &Headers, response: &[u8]) -> Result<Entry, ParseError> {
    let url = record.get_text("warc-target-uri");
    let url = url.trim_matches(['<', '>']);
    let page_url = url.parse()?;
    let not_a_page = |reason: String| ParseError::NotAPage {
        url: truncate_text(url, 80),
        reason: truncate_text(&reason, 60),
    };
    let mut http = Headers::parse(response);
    let status = response.split(u8::is_ascii_whitespace).nth(1).unwrap_or_default();
    if !matches!(status, b"200" | b"203") {
        return Err(not_a_page(format!("status {}", String::from_utf8_lossy(status))));
    }
    let content_type = http.get_text("content-type").to_ascii_lowercase();
    let media_type = content_type.split(';').next().unwrap_or_default().trim();
    if !matches!(media_type, "" | "text/html" | "application/xhtml+xml" | "text/plain") {
        return Err(not_a_page(media_type.into()));
    }
    let body = decode_body(&http)?;
    http.body = &body;
    let document = page::parse_document(format::detect_body_format(&http)?, &body)?;
    let document = Document { url: Some(page_url), ..document }.validate()?;
    let added = record.get_text("warc-date").parse().ok();
    Ok(Entry::Page(Box::new(PageEntry { document, added_at: added, ..PageEntry::default() })))
}

/// Some crawlers store the decoded body with the original headers, so the body's signature takes
/// precedence over `Content-Encoding`.
fn decode_body<'a>(http: &Headers<'a>) -> Result<Cow<'a, [u8]>, ParseError> {
    let is_chunked = http.get_text("transfer-encoding").eq_ignore_ascii_case("chunked");
    let joined = is_chunked.then(|| join_chunks(http.body)).flatten();
    let body = joined.map_or(Cow::Borrowed(http.body), Cow::Owned);
    Ok(match (&*http.get_text("content-encoding").to_ascii_lowercase(), &*body) {
        (_, [0x1f, 0x8b, ..]) => page::read_bounded(GzDecoder::new(&*body))?.into(),
        ("deflate", [0x78, ..]) => page::read_bounded(ZlibDecoder::new(&*body))?.into(),
        ("br" | "zstd", bytes) if str::from_utf8(bytes).is_err() => {
            return Err(ParseError::Unsupported("a response compressed with Brotli or Zstandard"));
        }
        _ => body,
    })
}

/// Decodes chunked transfer encoding. Returns `None` if `rest` is not chunked, and the available
/// bytes if it is truncated.
fn join_chunks(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    while !rest.is_empty() {
        let (size, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
        let size = str::from_utf8(size).ok()?.split(';').next()?.trim();
        let size = usize::from_str_radix(size, 16).ok()?;
        if size == 0 {
            break;
        }
        let (chunk, after) = after.split_at(size.min(after.len()));
        body.extend(chunk);
        rest = after.trim_ascii_start();
    }
    Some(body)
}
