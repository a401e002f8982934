//! Record keys, and their encoding for a backend.

use std::fmt;
use std::ops::Bound;

use hamcod_core::{CategoryId, ListingKey, PageId, SuggestionId, UserId, VisitorId};
use serde::Serialize;

/// An encoded key. All keys of a table have the same variant, and a backend sorts them as `Ord` does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum RecordKey {
    Integer(i64),
    String(String),
    Pair(i64, i64),
}

impl fmt::Display for RecordKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        serde_json::json!(self).fmt(formatter)
    }
}

pub type KeyRange = (Bound<RecordKey>, Bound<RecordKey>);

pub trait Key {
    fn encode(&self) -> RecordKey;

    /// The key as it appears in a backup.
    fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self.encode())
    }
}

macro_rules! impl_integer_keys {
    ($($key:ty),*) => {$(
        impl Key for $key {
            fn encode(&self) -> RecordKey {
                u64::from(self.0).encode()
            }
        }
    )*};
}

impl_integer_keys!(CategoryId, PageId, VisitorId, SuggestionId, UserId);

impl Key for u64 {
    fn encode(&self) -> RecordKey {
        RecordKey::Integer(i64::try_from(*self).unwrap_or(i64::MAX))
    }
}

/// The key of a table with a single record.
impl Key for () {
    fn encode(&self) -> RecordKey {
        RecordKey::Integer(0)
    }
}

impl Key for String {
    fn encode(&self) -> RecordKey {
        RecordKey::String(self.clone())
    }
}

/// The category comes first, so that its listings are one range of the table.
impl Key for ListingKey {
    fn encode(&self) -> RecordKey {
        RecordKey::Pair(i64::from(self.category.0), i64::try_from(self.page.0).unwrap_or(i64::MAX))
    }
}
