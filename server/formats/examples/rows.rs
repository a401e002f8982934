//! Prints what a source reads as: its entries as JSON Lines, and each skipped row on standard error.
//!
//! `cargo run --example rows -- SOURCE [--count]`

use std::path::Path;
use std::{env, io};

use anyhow::{Context, Result};
use hamcod_core::Entry;
use hamcod_formats::{ExportFormat, Reader, Writer};

fn main() -> Result<()> {
    let source = env::args().nth(1).context("usage: rows SOURCE [--count]")?;
    let only_counts = env::args().any(|argument| argument == "--count");
    let reader = Reader::open(Path::new(&source))?;
    let format = reader.format();
    let mut pages = 0;
    let mut others = 0;
    let mut skipped = 0;
    let mut writer = Writer::new(ExportFormat::Jsonl, "", io::stdout().lock())?;
    for row in reader {
        let row = row?;
        *match &row.entry {
            Ok(Entry::Page(_)) => &mut pages,
            Ok(_) => &mut others,
            Err(_) => &mut skipped,
        } += 1_u64;
        match &row.entry {
            _ if only_counts => {}
            Ok(entry) => writer.write(entry)?,
            Err(error) => eprintln!("{}: {error}", row.location),
        }
    }
    drop(writer.finish()?);
    eprintln!("{format}: {pages} pages, {others} other entries, {skipped} skipped");
    Ok(())
}
