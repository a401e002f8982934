//! The interface between [`Store`](crate::Store) and a database, in terms of tables, keys and JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, KeyRange, RecordKey};

/// The largest number of records that one call to a backend reads.
pub const MAX_RECORDS_PER_READ: usize = 2000;
/// The time after which a lease that is not renewed expires.
pub const LEASE_DURATION: Duration = Duration::from_secs(10);

/// A database that stores records. After `close`, every read and write returns [`Error::Closed`].
///
/// The suite in `tests/conformance` checks an implementation.
#[async_trait]
pub trait Backend: Send + Sync {
    /// A random number that identifies the database. A restore changes it.
    fn store_id(&self) -> u64;

    /// Whether other processes may write to the same database.
    fn is_shared(&self) -> bool;

    /// The records that exist, in the order of `keys`.
    async fn get_many(
        &self,
        table: &'static str,
        keys: Vec<RecordKey>,
    ) -> Result<Vec<RecordData>, Error>;

    /// The first `limit` records of `range`, in key order.
    async fn get_range(
        &self,
        table: &'static str,
        range: KeyRange,
        limit: usize,
    ) -> Result<Vec<RecordData>, Error>;

    /// The record with the highest key.
    async fn get_last(&self, table: &'static str) -> Result<Option<RecordData>, Error>;

    /// The records whose indexed `field` equals `value`, in any order.
    async fn find_by_field(
        &self,
        table: &'static str,
        field: &'static str,
        value: Value,
    ) -> Result<Vec<RecordData>, Error>;

    /// The record whose `email` field equals `email`. This is separate from `find_by_field` because
    /// an index on disk must not contain the address.
    async fn find_by_email(
        &self,
        table: &'static str,
        email: &str,
    ) -> Result<Option<RecordData>, Error>;

    /// Whether any of `tables` has a record.
    async fn has_records(&self, tables: &[&'static str]) -> Result<bool, Error>;

    /// Applies all of `batch` durably, or none of it.
    async fn commit(&self, batch: WriteBatch) -> Result<(), Error>;

    /// Deletes every record of `table`, which must have no index.
    async fn clear_table(&self, table: &'static str) -> Result<(), Error>;

    /// The first `limit` records of the `job` table whose `lane` field equals `queue`, by ascending `due`.
    async fn list_jobs(&self, queue: Value, limit: usize) -> Result<Vec<RecordData>, Error>;

    /// If `job` is the stored version, atomically sets `due` to `due_micros`, adds `attempt_count` to
    /// `attempts`, and returns the updated record.
    async fn reschedule_job(
        &self,
        job: JobVersion,
        due_micros: i64,
        attempt_count: u32,
    ) -> Result<Option<RecordData>, Error>;

    /// Deletes the job if `job` is the stored version.
    async fn delete_job(&self, job: JobVersion) -> Result<(), Error>;

    /// Gives the lease `name` to `holder` for [`LEASE_DURATION`], by the database's clock. Returns
    /// `false` if another holder has it and it has not expired.
    async fn acquire_lease(&self, name: &str, holder: i64) -> Result<bool, Error>;

    /// Restarts the lease's duration. Returns `false` if `holder` no longer has it.
    async fn renew_lease(&self, name: &str, holder: i64) -> Result<bool, Error>;

    /// Does nothing unless `holder` has the lease.
    async fn release_lease(&self, name: &str, holder: i64) -> Result<(), Error>;

    /// A view for reading that later writes do not affect.
    async fn snapshot(&self) -> Result<Box<dyn Backend>, Error>;

    /// Starts a dump of a snapshot, which omits the tables named in `excluded_tables`.
    async fn dump(&self, excluded_tables: &[&str]) -> Result<Dump, Error>;

    /// Removes deleted email addresses from the database's files. Returns whether a purge ran.
    async fn purge_erased_addresses(&self) -> Result<bool, Error>;

    /// Deletes the [`DataMigration`](crate::DataMigration) record, and removes the previous format's
    /// data from the database's files.
    async fn finish_migration(&self) -> Result<(), Error>;

    async fn close(&self);
}

/// A dump in progress. It has one line of JSON, `[table, key, data]`, per record.
pub type Dump = Box<dyn DumpCursor>;

#[async_trait]
pub trait DumpCursor: Send + Sync {
    /// The next batch of lines, which may be empty; `None` at the end.
    async fn next(&mut self) -> Result<Option<String>, Error>;
}

/// The content of a record.
#[derive(Clone, Debug, PartialEq)]
pub enum RecordData {
    /// Serialized JSON, which is opaque to the backend.
    Serialized(String),
    /// JSON whose fields the backend can query.
    Structured(Value),
}

impl RecordData {
    /// `table` is used in the error.
    pub fn decode<T: DeserializeOwned>(self, table: &'static str) -> Result<T, Error> {
        let decoded = match self {
            Self::Serialized(json) => serde_json::from_str(&json),
            Self::Structured(value) => serde_json::from_value(value),
        };
        decoded.map_err(|error| Error::InvalidRecord { table, error })
    }
}

/// The writes of one transaction.
#[derive(Debug, Default)]
pub struct WriteBatch {
    pub tables: BTreeMap<&'static str, TableWrites>,
    /// The table and key of each record that must exist before the writes, or the commit fails.
    pub required: Vec<(&'static str, RecordKey)>,
}

/// A key in both fields replaces the record. Inserting any other existing key fails the commit.
#[derive(Debug, Default)]
pub struct TableWrites {
    pub deleted: BTreeSet<RecordKey>,
    pub inserted: BTreeMap<RecordKey, RecordData>,
}

/// Identifies a job as it was read, for a compare-and-swap on its `due` field.
#[derive(Debug)]
pub struct JobVersion {
    pub key: RecordKey,
    pub due_micros: i64,
}
