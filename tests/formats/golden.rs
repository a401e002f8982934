//! The golden records: every table, field and variant as a released version stores them.
//!
//! A test module of each crate that declares records. A line of `records.jsonl` is
//! `[table, key, data]`, and is never edited once its format is released.

#![allow(dead_code, reason = "each crate uses a part of this module")]

use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// One for each format. A later file holds only what its format added.
static FILES: [&str; 2] = [include_str!("1/records.jsonl"), include_str!("2/records.jsonl")];

fn parse_lines(files: &[&str]) -> impl Iterator<Item = (String, Value, Value)> {
    files.iter().flat_map(|file| file.lines()).map(|line| serde_json::from_str(line).expect(line))
}

pub fn list_tables() -> BTreeSet<String> {
    parse_lines(&FILES).map(|(table, ..)| table).collect()
}

/// The key and the data of each record of format 1 in `table`.
pub fn load_records(table: &str) -> impl Iterator<Item = (Value, Value)> {
    parse_lines(&FILES[..1])
        .filter(move |(name, ..)| name == table)
        .map(|(_, key, data)| (key, data))
}

pub fn assert_table_round_trips<R: Serialize + DeserializeOwned>(
    table: &str,
    encode_key: impl Fn(&R) -> Value,
) {
    assert!(list_tables().contains(table), "table {table} has no golden record");
    for (_, key, data) in parse_lines(&FILES).filter(|(name, ..)| name == table) {
        let path = format!("{table}:{key}");
        assert_eq!(encode_key(&assert_round_trips(&data, &path)), key, "the key of {path}");
    }
}

/// Decodes `expected` as a `T`, and checks that encoding it again loses and changes nothing.
pub fn assert_round_trips<T: Serialize + DeserializeOwned>(expected: &Value, path: &str) -> T {
    let decoded: T = serde_json::from_str(&expected.to_string()).expect(path);
    assert_preserved(&serde_json::to_value(&decoded).expect(path), expected, path);
    decoded
}

/// Equality, except that an object in `actual` may have additional fields.
pub fn assert_preserved(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            for (name, expected) in expected {
                let path = format!("{path}.{name}");
                let actual = actual.get(name).unwrap_or_else(|| panic!("{path} is missing"));
                assert_preserved(actual, expected, &path);
            }
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_preserved(actual, expected, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}
