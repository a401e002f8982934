//! Reads CSV and TSV, with the separator that yields the best header.

use std::io::Read;
use std::iter;

use csv::{ByteRecord, ReaderBuilder};

use super::columns::Columns;
use super::{HEADER_SEARCH_ROWS, Record, is_http_url, is_non_empty, trim_cells};
use crate::ParseError;
use crate::context::ReadContext;
use crate::lines::{LineTracker, decode_utf8};
use crate::sink::RowSink;

/// The later separator wins a tie.
const SEPARATORS: [u8; 4] = *b"|;\t,";

/// Returns the separator that yields the most known columns, or `None` if none yields a header.
pub(crate) fn detect_separator(head: &[u8]) -> Option<u8> {
    let head = String::from_utf8_lossy(head);
    let score_separator = |separator| {
        let input = LineTracker::new(head.as_bytes());
        let leading_records =
            read_records(&input, separator).filter(is_non_empty).take(HEADER_SEARCH_ROWS);
        Some((
            Columns::find(&leading_records.flatten().collect::<Vec<_>>(), &ReadContext::default())?
                .0
                .count_known_columns(),
            separator,
        ))
    };
    SEPARATORS
        .into_iter()
        .filter_map(score_separator)
        .max_by_key(|(known, _)| *known)
        .map(|best| best.1)
}

/// Excludes prose that has a line such as "Name, description" or contains a Markdown table.
pub(crate) fn is_unambiguous_table(text: &str, separator: u8) -> bool {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<&str> = lines.take(HEADER_SEARCH_ROWS).collect();
    let is_row = |line: &&&str| {
        let has_separator = line.contains(char::from(separator)) && !line.starts_with('|');
        is_http_url(line) || has_separator && (line.contains("://") || !line.ends_with('.'))
    };
    lines.len() > 1 && lines.iter().filter(is_row).count() * 2 >= lines.len()
}

pub(crate) fn read_delimited(
    input: impl Read,
    separator: u8,
    sink: &mut RowSink,
) -> Result<(), ParseError> {
    super::read_table(read_records(&LineTracker::new(input), separator), sink)
}

fn read_records<R: Read>(
    input: &LineTracker<R>,
    separator: u8,
) -> impl Iterator<Item = Result<Record, ParseError>> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(input);
    let mut record = ByteRecord::new();
    iter::from_fn(move || {
        match reader.read_byte_record(&mut record) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(error) => {
                return Some(Err(match error.into_kind() {
                    csv::ErrorKind::Io(error) => error.into(),
                    other => ParseError::Unreadable(format!("{other:?}")),
                }));
            }
        }
        let mut first = None;
        let mut last = 0;
        let mut is_in_quotes = false;
        input.advance_to(reader.position().byte(), |byte, line| {
            if !matches!(byte, b'\r' | b'\n') {
                first.get_or_insert(line);
                (last, is_in_quotes) = (line, is_in_quotes ^ (byte == b'"'));
            }
        });
        let first = first.unwrap_or(last);
        let cells = if is_in_quotes && last > first {
            Err(ParseError::UnclosedQuote(last))
        } else {
            record.iter().map(decode_utf8).collect::<Result<Vec<_>, _>>()
        };
        Some(Ok((first, cells.map(|cells| trim_cells(cells.into_iter())))))
    })
}
