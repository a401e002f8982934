//! Atomic writes.

use std::collections::BTreeSet;

use crate::{Error, Key, Record, RecordData, RecordKey, Store, WriteBatch};

/// The tables whose fields are queried. The others store each record as one string of JSON, which
/// SurrealDB writes and reads several times as fast as a nested object.
const STRUCTURED_TABLES: [&str; 6] = ["suggestion", "user", "reader", "token", "story", "job"];

/// Deletions apply first, so a key that is both deleted and inserted keeps the inserted record.
#[derive(Default)]
pub struct Transaction {
    batch: WriteBatch,
    /// The first encoding error, which fails the commit.
    error: Option<Error>,
}

impl Transaction {
    /// Inserts the record, or replaces the one with its key.
    pub fn put<R: Record>(&mut self, record: &R) {
        self.delete::<R>(&record.key());
        self.insert(record);
    }

    /// Faster than `put`, but fails the commit if the key exists and this transaction does not delete it.
    pub fn insert<R: Record>(&mut self, record: &R) {
        let data = if STRUCTURED_TABLES.contains(&R::TABLE) {
            serde_json::to_value(record).map(RecordData::Structured)
        } else {
            serde_json::to_string(record).map(RecordData::Serialized)
        };
        match data {
            Ok(data) => {
                let writes = self.batch.tables.entry(R::TABLE).or_default();
                writes.inserted.insert(record.key().encode(), data);
            }
            Err(error) => {
                self.error.get_or_insert(Error::InvalidRecord { table: R::TABLE, error });
            }
        }
    }

    pub fn delete<R: Record>(&mut self, key: &R::Key) {
        self.batch.tables.entry(R::TABLE).or_default().deleted.insert(key.encode());
    }

    /// Fails the commit unless a record with `key` exists.
    pub fn require_record<R: Record>(&mut self, key: &R::Key) {
        self.batch.required.push((R::TABLE, key.encode()));
    }

    pub fn is_empty(&self) -> bool {
        self.batch.tables.is_empty() && self.error.is_none()
    }

    /// The keys that it inserts or deletes in the table of `R`, which must have integer keys.
    pub fn integer_keys<R: Record>(&self) -> BTreeSet<u64> {
        let writes = self.batch.tables.get(R::TABLE).into_iter();
        let keys = writes.flat_map(|writes| writes.deleted.iter().chain(writes.inserted.keys()));
        let to_integer = |key: &RecordKey| match key {
            RecordKey::Integer(integer) => Some(integer.unsigned_abs()),
            _ => None,
        };
        keys.filter_map(to_integer).collect()
    }
}

impl Store {
    /// Deletes every record of a table that has no index.
    pub async fn clear_table<R: Record>(&self) -> Result<(), Error> {
        self.backend.clear_table(R::TABLE).await
    }

    /// Returns once the writes are durable.
    pub async fn commit(&self, transaction: Transaction) -> Result<(), Error> {
        if let Some(error) = transaction.error {
            return Err(error);
        }
        if transaction.batch.tables.is_empty() {
            return Ok(());
        }
        self.backend.commit(transaction.batch).await
    }
}
