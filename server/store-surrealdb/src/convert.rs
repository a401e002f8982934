//! Conversions between the types of `hamcod-store` and of SurrealDB. Serialized records are moved, not copied.

use hamcod_store::{BackendError, Error, RecordData, RecordKey};
use surrealdb::IndexedResults;
use surrealdb::types::{Array, Object, RecordId, RecordIdKey, SurrealValue, Value};

pub(crate) fn convert_key(key: RecordKey) -> RecordIdKey {
    match key {
        RecordKey::Integer(integer) => RecordIdKey::Number(integer),
        RecordKey::String(string) => RecordIdKey::String(string),
        RecordKey::Pair(first, second) => {
            RecordIdKey::Array(Array::from(vec![first.into_value(), second.into_value()]))
        }
    }
}

pub(crate) fn build_record_id(table: &str, key: RecordKey) -> RecordId {
    RecordId::new(table, convert_key(key))
}

fn convert_data(data: RecordData) -> Value {
    match data {
        RecordData::Serialized(json) => Value::String(json),
        RecordData::Structured(fields) => fields.into_value(),
    }
}

pub(crate) fn build_row(table: &str, key: RecordKey, data: RecordData) -> Value {
    let mut row = Object::new();
    row.insert("id", build_record_id(table, key));
    row.insert("data", convert_data(data));
    Value::Object(row)
}

/// The rows that the first statement returned.
pub(crate) fn take_rows(mut results: IndexedResults) -> Result<Vec<RecordData>, Error> {
    let convert_row = |row| match row {
        Value::String(json) => RecordData::Serialized(json),
        row => RecordData::Structured(row.into_json_value()),
    };
    let rows: Vec<Value> = results.take(0).map_err(convert_error)?;
    Ok(rows.into_iter().map(convert_row).collect())
}

pub(crate) fn convert_error(error: impl Into<BackendError>) -> Error {
    let error = error.into();
    // RocksDB reports corruption only through this prefix in the message.
    if error.to_string().contains("Corruption:") {
        Error::Corrupt(error)
    } else {
        Error::Database(error)
    }
}
