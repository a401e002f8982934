//! The starter directory, embedded for the demo and as a first taxonomy.

use anyhow::Result;
use hamcod_core::Entry;
use hamcod_formats::Reader;

pub fn read_entries() -> Result<Vec<Entry>> {
    let rows: &[u8] = include_bytes!("../../../../seeds/starter.jsonl");
    Reader::from_stream("the starter directory", rows)?.map(|row| Ok(row?.entry?)).collect()
}
