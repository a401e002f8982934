//! Line numbers and size limits for streamed input.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use crate::ParseError;
use crate::limits::MAX_ITEM_BYTES;

const TOO_LARGE: ParseError = ParseError::TooLarge { unit: "row", limit: MAX_ITEM_BYTES };

pub(crate) struct Lines<R> {
    input: BufReader<R>,
    /// The number of the last line read.
    pub line_number: u64,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(64 << 10, input), line_number: 0 }
    }

    /// Replaces `line` with the next line, including its ending. Returns false at the end of the
    /// input.
    pub fn read_line(&mut self, line: &mut Vec<u8>) -> Result<bool, ParseError> {
        line.clear();
        (&mut self.input).take(MAX_ITEM_BYTES as u64 + 1).read_until(b'\n', line)?;
        self.line_number += 1;
        if line.len() > MAX_ITEM_BYTES { Err(TOO_LARGE) } else { Ok(!line.is_empty()) }
    }

    /// Calls `visit` with the number and content of each line. Lines end in LF, CRLF or CR.
    pub fn for_each_line(
        mut self,
        mut visit: impl FnMut(u64, &[u8]) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        let mut text = Vec::new();
        let mut line_number = 0;
        while self.read_line(&mut text)? {
            let text = text.strip_suffix(b"\n").unwrap_or(&text);
            for line in text.strip_suffix(b"\r").unwrap_or(text).split(|&byte| byte == b'\r') {
                line_number += 1;
                visit(line_number, line)?;
            }
        }
        Ok(())
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.line_number += memchr::memchr_iter(b'\n', &buffer[..length]).count() as u64;
        Ok(length)
    }
}

pub(crate) fn decode_utf8(bytes: &[u8]) -> Result<&str, ParseError> {
    str::from_utf8(bytes).map_err(|_| ParseError::Encoding("UTF-8"))
}

/// Converts the CR line endings of classic Mac OS to LF, which mail parsing requires.
pub(crate) fn normalize_line_endings(bytes: &[u8]) -> Cow<'_, [u8]> {
    if bytes.contains(&b'\n') {
        bytes.into()
    } else {
        bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect()
    }
}

/// Maps byte offsets to line numbers for a parser that reads ahead. It buffers the bytes after the
/// last reported offset, and fails if they exceed `MAX_ITEM_BYTES`.
pub(crate) struct LineTracker<R>(RefCell<Window<R>>);

struct Window<R> {
    input: R,
    bytes: VecDeque<u8>,
    offset: u64,
    line: u64,
    previous: u8,
}

impl<R> LineTracker<R> {
    pub fn new(input: R) -> Self {
        Self(Window { input, bytes: VecDeque::new(), offset: 0, line: 1, previous: 0 }.into())
    }

    /// Advances to `offset`, calling `visit` with each byte and its line. Returns the line at
    /// `offset`.
    pub fn advance_to(&self, offset: u64, mut visit: impl FnMut(u8, u64)) -> u64 {
        let window = &mut *self.0.borrow_mut();
        let length = offset.saturating_sub(window.offset).min(window.bytes.len() as u64);
        window.offset += length;
        for byte in window.bytes.drain(..length as usize) {
            visit(byte, window.line);
            window.line += u64::from(byte == b'\r' || byte == b'\n' && window.previous != b'\r');
            window.previous = byte;
        }
        window.line
    }
}

impl<R: Read> Read for &LineTracker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let window = &mut *self.0.borrow_mut();
        if window.bytes.len() > MAX_ITEM_BYTES {
            return Err(io::Error::other(TOO_LARGE));
        }
        let length = window.input.read(buffer)?;
        window.bytes.extend(&buffer[..length]);
        Ok(length)
    }
}
