//! Reads and writes JSON Lines. Also reads JSON arrays and sequences of pretty-printed objects.

mod fields;
mod read;
mod records;
mod write;

use std::collections::VecDeque;

use rayon::prelude::*;

pub(crate) use self::records::JsonLayout;
use self::records::{Record, RecordReader};
pub(crate) use self::write::write_jsonl;
use crate::context::ReadContext;
use crate::input::BoxedReader;
use crate::password::find_password_key;
use crate::{Error, Location, ParseError, Row};

const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;

/// Splits the input into records sequentially, and parses each batch in parallel.
pub(crate) struct JsonRows {
    file: Location,
    context: ReadContext,
    /// None once the input has ended.
    records: Option<RecordReader>,
    ready: VecDeque<Result<Row, Error>>,
    is_empty: bool,
}

impl JsonRows {
    pub fn new(
        file: Location,
        context: ReadContext,
        layout: JsonLayout,
        input: BoxedReader,
    ) -> Self {
        let records = Some(RecordReader::new(layout, input));
        Self { file, context, records, ready: VecDeque::new(), is_empty: true }
    }

    fn read_batch(&mut self, mut records: RecordReader) {
        let mut text = Vec::new();
        let mut batch = Vec::new();
        let failure = loop {
            match records.read_record(&mut text) {
                Ok(Some(record)) => batch.push(record),
                Ok(None) if self.is_empty => {
                    break Some(ParseError::Empty.with_location(self.file.clone()));
                }
                Ok(None) => break None,
                Err(error) => break Some(error.with_location(self.file.with_line(records.line()))),
            }
            self.is_empty = false;
            if batch.len() == BATCH_ROWS || text.len() >= BATCH_BYTES {
                self.records = Some(records);
                break None;
            }
        };
        let find_password = |record: &Record| {
            let key = find_password_key(&text[record.span.clone().ok()?])?;
            Some(ParseError::PasswordKey(key).with_location(self.file.with_line(record.line)))
        };
        // The other records of a password export are secret too, such as its notes.
        if let Some(error) = batch.par_iter().with_min_len(64).find_map_first(find_password) {
            self.records = None;
            return self.ready.push_back(Err(error));
        }
        let parse = |record: &Record| match record.span.clone() {
            Ok(span) => read::parse_record(&text[span], &self.context),
            Err(error) => vec![(None, Err(error))],
        };
        let parsed: Vec<_> = batch.par_iter().with_min_len(16).map(parse).collect();
        for (record, mut entries) in batch.iter().zip(parsed) {
            // A later record may have shown the order of day and month.
            if matches!(entries[..], [(_, Err(ParseError::AmbiguousDate(_)))]) {
                entries = parse(record);
            }
            self.ready.extend(entries.into_iter().map(|(label, entry)| {
                let location = label.map_or_else(
                    || self.file.with_line(record.line),
                    |label| self.file.with_member(label),
                );
                Ok(Row { location, entry })
            }));
        }
        self.ready.extend(failure.map(Err));
    }
}

impl Iterator for JsonRows {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            let records = self.records.take()?;
            self.read_batch(records);
        }
        self.ready.pop_front()
    }
}
