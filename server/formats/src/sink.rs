//! Runs a collection's parser on its own thread, a few batches ahead of the reader.
//!
//! This lets a parser be a plain loop that borrows as its library requires, and overlaps
//! decompression with the caller's work.

use std::sync::mpsc::{self, SyncSender};
use std::{iter, mem, thread};

use hamcod_core::Entry;

use crate::context::ReadContext;
use crate::row::Rows;
use crate::{Error, Location, ParseError, Row};

const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;
const CHANNEL_CAPACITY: usize = 2;

/// Receives a parser's rows. `push` fails only if the reader has been dropped.
pub(crate) struct RowSink {
    /// The file, sheet or archive member being read.
    pub file: Location,
    pub context: ReadContext,
    batch: Vec<Result<Row, Error>>,
    bytes: usize,
    is_empty: bool,
    sender: SyncSender<Vec<Result<Row, Error>>>,
}

impl RowSink {
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// A `line` of 0 refers to the whole file.
    pub fn push(&mut self, line: u64, entry: Result<Entry, ParseError>) -> Result<(), ParseError> {
        self.push_at(if line == 0 { self.file.clone() } else { self.file.with_line(line) }, entry)
    }

    pub fn push_at(
        &mut self,
        location: Location,
        entry: Result<Entry, ParseError>,
    ) -> Result<(), ParseError> {
        self.bytes += match &entry {
            Ok(Entry::Page(page)) => page.count_text_bytes(),
            Ok(Entry::Category(category)) => category.description.len(),
            _ => 0,
        };
        self.is_empty = false;
        self.batch.push(Ok(Row { location, entry }));
        if self.batch.len() >= BATCH_ROWS || self.bytes >= BATCH_BYTES {
            self.bytes = 0;
            let batch = mem::replace(&mut self.batch, Vec::with_capacity(BATCH_ROWS));
            self.sender.send(batch).map_err(|_| ParseError::Truncated)?;
        }
        Ok(())
    }
}

pub(crate) fn spawn_parser(
    file: Location,
    context: ReadContext,
    parse: impl FnOnce(&mut RowSink) -> Result<(), ParseError> + Send + 'static,
) -> Result<Rows, ParseError> {
    let (sender, batches) = mpsc::sync_channel(CHANNEL_CAPACITY);
    let mut sink = RowSink {
        file: file.clone(),
        context,
        batch: Vec::new(),
        bytes: 0,
        is_empty: true,
        sender,
    };
    let parser = thread::Builder::new().name("reader".into()).spawn(move || {
        let failure = parse(&mut sink).err().or(sink.is_empty.then_some(ParseError::Empty));
        sink.batch.extend(failure.map(|error| Err(error.with_location(sink.file))));
        // Sending fails only if the reader has been dropped, so the error can be ignored.
        let _ = sink.sender.send(sink.batch);
    })?;
    // A panic in a parser must not look like the end of the file.
    let panic_error = iter::once_with(move || {
        parser.join().err().map(|_| Err(ParseError::ParserPanicked.with_location(file)))
    });
    Ok(Box::new(batches.into_iter().flatten().chain(panic_error.flatten())))
}
