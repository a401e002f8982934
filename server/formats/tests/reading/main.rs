//! Tests of the crate's public interface.

// Helpers outside `#[test]` functions fail a test by panicking too.
#![allow(clippy::unwrap_used)]

mod archives;
mod directories;
mod dmoz;
mod encodings;
mod exports;
mod html;
mod json;
mod link_lists;
mod lists;
mod mutations;
mod pages;
mod passwords;
mod properties;
mod services;
mod tables;
mod unsupported_files;
mod vocabularies;
mod zips;

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use hamcod_core::{Entry, PageEntry};
use hamcod_formats::{Error, Reader, Row};

fn open_bytes(bytes: impl AsRef<[u8]>) -> Result<Reader, Error> {
    Reader::from_stream("input", Cursor::new(bytes.as_ref().to_vec()))
}

fn read_entries(bytes: impl AsRef<[u8]>) -> Vec<Entry> {
    open_bytes(bytes).unwrap().map(|row| row.unwrap().entry.unwrap()).collect()
}

fn read_single_page(bytes: impl AsRef<[u8]>) -> PageEntry {
    match &read_entries(bytes)[..] {
        [Entry::Page(page)] => (**page).clone(),
        other => panic!("not one page: {other:?}"),
    }
}

/// One line per row: the result of `describe` for an entry, or the error message.
fn format_rows(reader: Result<Reader, Error>, describe: impl Fn(Entry) -> String) -> Vec<String> {
    let rows = reader.map_or_else(|error| vec![Err(error)], Iterator::collect);
    let line = |row: Result<Row, Error>| match row {
        Err(error) => format!("ERROR {error}"),
        Ok(Row { location, entry: Err(error) }) => format!("{location}: {error}"),
        Ok(Row { entry: Ok(entry), .. }) => describe(entry),
    };
    rows.into_iter().map(line).collect()
}

/// Formats each page as its title.
fn format_titles(reader: Result<Reader, Error>) -> Vec<String> {
    format_rows(reader, |entry| match entry {
        Entry::Page(page) => page.document.title,
        other => format!("{other:?}"),
    })
}

/// Entries as `category: title` or `category/`. Descriptions follow ` = `.
fn format_entries(reader: Result<Reader, Error>) -> Vec<String> {
    let append_description = |name: String, description: &str| match description {
        "" => name,
        _ => format!("{name} = {description}"),
    };
    format_rows(reader, |entry| match entry {
        Entry::Page(page) => {
            let category = page.labelled_category().cloned().unwrap_or_default();
            append_description(
                format!("{category}: {}", page.document.display_title()),
                &page.document.description,
            )
        }
        Entry::Category(category) => {
            append_description(format!("{}/", category.path), &category.description)
        }
        Entry::Removed(id) => id.to_string(),
    })
}

fn read_pages(reader: Result<Reader, Error>) -> Vec<PageEntry> {
    let entries = reader.unwrap().flatten().flat_map(|row| row.entry);
    entries
        .filter_map(|entry| if let Entry::Page(page) = entry { Some(*page) } else { None })
        .collect()
}

fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn encode_utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
