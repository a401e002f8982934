//! The typed store, and reads by key.

use std::ops::Bound;
use std::time::Duration;

use tokio_util::task::TaskTracker;

use crate::{Backend, Dump, Error, Key, KeyRange, MAX_RECORDS_PER_READ, Record, RecordData};

/// How long `close` waits for leases to be released. Any that remain expire.
const LEASE_RELEASE_TIMEOUT: Duration = Duration::from_secs(2);
/// These describe one database and its servers, not the directory.
const TABLES_EXCLUDED_FROM_DUMP: [&str; 5] =
    ["meta", "lease", "bulletin", "release", "release_part"];

pub struct Store {
    pub(crate) backend: Box<dyn Backend>,
    /// The tasks that renew and release leases.
    pub(crate) lease_tasks: TaskTracker,
}

impl Store {
    pub fn new(backend: Box<dyn Backend>) -> Self {
        Self { backend, lease_tasks: TaskTracker::new() }
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// Whether other processes may write to the same database.
    pub fn is_shared(&self) -> bool {
        self.backend.is_shared()
    }

    /// A random id, which a restore changes. Derived files record it, to detect that they are stale.
    pub fn id(&self) -> u64 {
        self.backend.store_id()
    }

    /// A view for reading that later writes do not affect.
    pub async fn snapshot(&self) -> Result<Self, Error> {
        self.backend.snapshot().await.map(Self::new)
    }

    /// Starts a dump of the directory's records as they are now.
    pub async fn dump(&self) -> Result<Dump, Error> {
        self.backend.dump(&TABLES_EXCLUDED_FROM_DUMP).await
    }

    /// Whether it has no changes, feeds or feed items.
    pub async fn is_unused(&self) -> Result<bool, Error> {
        Ok(!self.backend.has_records(&["change", "feed", "story"]).await?)
    }

    /// Removes deleted email addresses from the database's files, and returns whether a purge ran.
    /// An open snapshot defers the purge.
    pub async fn purge_erased_addresses(&self) -> Result<bool, Error> {
        self.backend.purge_erased_addresses().await
    }

    /// Releases leases and flushes to disk, so that the next start has no log to replay. Commits are
    /// durable without it.
    pub async fn close(&self) {
        self.lease_tasks.close();
        let _ = tokio::time::timeout(LEASE_RELEASE_TIMEOUT, self.lease_tasks.wait()).await;
        self.backend.close().await;
    }

    pub async fn get<R: Record>(&self, key: &R::Key) -> Result<Option<R>, Error> {
        Ok(self.get_many(std::slice::from_ref(key)).await?.pop())
    }

    /// The records that exist, in the order of `keys`.
    pub async fn get_many<R: Record>(&self, keys: &[R::Key]) -> Result<Vec<R>, Error> {
        let mut records = Vec::new();
        for keys in keys.chunks(MAX_RECORDS_PER_READ) {
            let keys = keys.iter().map(Key::encode).collect();
            records.extend(decode_records(self.backend.get_many(R::TABLE, keys).await?)?);
        }
        Ok(records)
    }

    /// Up to `limit` records in key order, starting after `key` or, if it is `None`, at the first.
    pub async fn get_after<R: Record>(
        &self,
        key: Option<&R::Key>,
        limit: usize,
    ) -> Result<Vec<R>, Error> {
        let start = key.map_or(Bound::Unbounded, |key| Bound::Excluded(key.encode()));
        let mut records = Vec::new();
        self.scan_range((start, Bound::Unbounded), limit, |record| records.push(record)).await?;
        Ok(records)
    }

    /// Calls `visit` with every record of the table, in key order.
    pub async fn scan<R: Record>(&self, visit: impl FnMut(R)) -> Result<(), Error> {
        self.scan_range((Bound::Unbounded, Bound::Unbounded), usize::MAX, visit).await
    }

    /// Reads in batches, so that the whole range is never in memory at once.
    pub(crate) async fn scan_range<R: Record>(
        &self,
        (mut start, end): KeyRange,
        mut limit: usize,
        mut visit: impl FnMut(R),
    ) -> Result<(), Error> {
        while limit > 0 {
            let batch_size = limit.min(MAX_RECORDS_PER_READ);
            let rows = self.backend.get_range(R::TABLE, (start, end.clone()), batch_size).await?;
            let records: Vec<R> = decode_records(rows)?;
            let last_key = records.get(batch_size - 1).map(|last| last.key().encode());
            records.into_iter().for_each(&mut visit);
            let Some(last_key) = last_key else { break };
            start = Bound::Excluded(last_key);
            limit -= batch_size;
        }
        Ok(())
    }

    pub async fn get_all<R: Record>(&self) -> Result<Vec<R>, Error> {
        let mut records = Vec::new();
        self.scan(|record| records.push(record)).await?;
        Ok(records)
    }

    /// The record with the highest key.
    pub async fn get_last<R: Record>(&self) -> Result<Option<R>, Error> {
        decode_optional_record(self.backend.get_last(R::TABLE).await?)
    }
}

pub(crate) fn decode_records<R: Record>(rows: Vec<RecordData>) -> Result<Vec<R>, Error> {
    rows.into_iter().map(|row| row.decode(R::TABLE)).collect()
}

pub(crate) fn decode_optional_record<R: Record>(
    row: Option<RecordData>,
) -> Result<Option<R>, Error> {
    row.map(|row| row.decode(R::TABLE)).transpose()
}
