//! Reads labelled rows, plain or gzipped.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use hamcod_core::{CategoryPath, Document};
use hamcod_learn::LabelledDocument;
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
struct Row {
    url: Option<String>,
    category: CategoryPath,
    #[serde(flatten)]
    document: Document,
}

pub fn read_labelled(path: &str) -> Result<Vec<LabelledDocument>> {
    stream_labelled(path)?.collect()
}

/// A row whose URL is malformed is kept without it, so that every row is scored.
pub fn stream_labelled(path: &str) -> Result<impl Iterator<Item = Result<LabelledDocument>>> {
    let to_labelled = |Row { url, category, document }| LabelledDocument {
        document: Document { url: url.and_then(|url| url.parse().ok()), ..document },
        category,
    };
    Ok(stream_json_lines(path)?.map(move |row| row.map(to_labelled)))
}

pub fn stream_json_lines<T: DeserializeOwned>(
    path: &str,
) -> Result<impl Iterator<Item = Result<T>>> {
    let file = File::open(path).with_context(|| format!("cannot open {path}"))?;
    let reader: Box<dyn Read> =
        if path.ends_with(".gz") { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let parse = |line: std::io::Result<String>| -> Result<T> { Ok(serde_json::from_str(&line?)?) };
    let lines = BufReader::new(reader).lines().zip(1..);
    Ok(lines.map(move |(line, line_number)| {
        parse(line).with_context(|| format!("{path}, line {line_number}"))
    }))
}
