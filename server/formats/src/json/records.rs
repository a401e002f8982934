//! Finds where each row begins and ends, in bounded memory and without parsing it.

use std::io::{BufRead, BufReader};
use std::ops::Range;

use crate::ParseError;
use crate::input::BoxedReader;

/// Large enough for the largest document with every character escaped.
const MAX_ROW_BYTES: usize = 64 << 20;
/// A row of this size ends the file, which must be another format or a gzip bomb.
const FATAL_ROW_BYTES: usize = 4 * MAX_ROW_BYTES;
const TOO_LARGE: ParseError = ParseError::TooLarge { unit: "row", limit: MAX_ROW_BYTES };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JsonLayout {
    /// One row per line.
    Lines,
    /// Rows that end where their brackets close, in an array or one after another.
    Bracketed,
}

pub(super) struct Record {
    pub line: u64,
    /// The row's byte range in the caller's buffer.
    pub span: Result<Range<usize>, ParseError>,
}

pub(super) struct RecordReader {
    input: BufReader<BoxedReader>,
    layout: JsonLayout,
    lines: LineCounter,
    row_line: u64,
    in_array: bool,
}

impl RecordReader {
    pub fn new(layout: JsonLayout, input: BoxedReader) -> Self {
        let input = BufReader::with_capacity(64 << 10, input);
        Self { input, layout, lines: LineCounter::default(), row_line: 1, in_array: false }
    }

    /// The line on which the latest row began.
    pub fn line(&self) -> u64 {
        self.row_line
    }

    /// Appends the next row to `text`. After an error nothing more can be read.
    pub fn read_record(&mut self, text: &mut Vec<u8>) -> Result<Option<Record>, ParseError> {
        if !self.skip_to_row()? {
            return if self.in_array { Err(ParseError::Truncated) } else { Ok(None) };
        }
        let start = text.len();
        let mut length = 0;
        let mut nesting = NestingState::default();
        loop {
            let chunk = self.input.fill_buf()?;
            let end = match self.layout {
                _ if chunk.is_empty() && nesting.depth > 0 => {
                    return Err(ParseError::UnclosedBracket);
                }
                _ if chunk.is_empty() => break,
                JsonLayout::Lines => memchr::memchr2(b'\n', b'\r', chunk),
                JsonLayout::Bracketed => chunk.iter().position(|&byte| nesting.ends_before(byte)),
            };
            let piece = &chunk[..end.unwrap_or(chunk.len())];
            length += piece.len();
            match length {
                ..=MAX_ROW_BYTES => text.extend_from_slice(piece),
                FATAL_ROW_BYTES.. => return Err(TOO_LARGE),
                _ => text.truncate(start),
            }
            self.lines.count_line_endings(piece);
            let consumed = piece.len();
            self.input.consume(consumed);
            if end.is_some() {
                break;
            }
        }
        let span = if length > MAX_ROW_BYTES { Err(TOO_LARGE) } else { Ok(start..text.len()) };
        Ok(Some(Record { line: self.row_line, span }))
    }

    /// Skips the separators between rows. Returns false at the end of the input.
    fn skip_to_row(&mut self) -> Result<bool, ParseError> {
        loop {
            self.row_line = self.lines.line_ending_count + 1;
            let Some(&byte) = self.input.fill_buf()?.first() else {
                return Ok(false);
            };
            match (self.layout, byte) {
                // U+001A is the end-of-file mark of DOS tools.
                (_, b' ' | b'\t' | b'\r' | b'\n' | 0x1a) | (JsonLayout::Bracketed, b',') => {}
                (JsonLayout::Bracketed, b'[') if !self.in_array => self.in_array = true,
                (JsonLayout::Bracketed, b']') => self.in_array = false,
                _ => return Ok(true),
            }
            self.lines.count_line_endings(&[byte]);
            self.input.consume(1);
        }
    }
}

/// Counts LF, CRLF and a lone CR as one line ending each.
#[derive(Default)]
struct LineCounter {
    line_ending_count: u64,
    previous: u8,
}

impl LineCounter {
    fn count_line_endings(&mut self, bytes: &[u8]) {
        for index in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let before = index.checked_sub(1).map_or(self.previous, |before| bytes[before]);
            self.line_ending_count += u64::from((before, bytes[index]) != (b'\r', b'\n'));
        }
        self.previous = bytes.last().copied().unwrap_or(self.previous);
    }
}

/// Tracks the brackets and strings of one JSON value.
#[derive(Default)]
struct NestingState {
    depth: usize,
    in_string: bool,
    escaped: bool,
    closed: bool,
}

impl NestingState {
    fn ends_before(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.closed => return true,
            _ if self.escaped => self.escaped = false,
            // A string cannot span lines, so a missing quote invalidates only its own row.
            b'\n' if self.in_string => self.in_string = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b',' | b']' | b'\n' if self.depth == 0 => return true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.closed = self.depth == 0;
            }
            _ => {}
        }
        false
    }
}
