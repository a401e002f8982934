//! An in-memory backend for tests. Lookups by field scan the table, and a snapshot copies all records.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use async_trait::async_trait;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use crate::{
    Backend, DataMigration, Dump, DumpCursor, Error, Job, JobVersion, Key, KeyRange,
    LEASE_DURATION, Record, RecordData, RecordKey, Store, WriteBatch,
};

pub struct MemoryBackend {
    database: Arc<Mutex<Database>>,
    store_id: u64,
    is_shared: bool,
    is_closed: AtomicBool,
}

#[derive(Clone, Default)]
struct Database {
    tables: BTreeMap<&'static str, Table>,
    leases: HashMap<String, LeaseState>,
}

type Table = BTreeMap<RecordKey, RecordData>;

#[derive(Clone)]
struct LeaseState {
    holder: i64,
    expires_at: Instant,
}

struct MemoryDump(Option<String>);

impl Store {
    /// Creates an empty, unshared store that keeps its records in memory.
    pub fn in_memory() -> Arc<Self> {
        Arc::new(Self::new(Box::new(MemoryBackend::default())))
    }
}

impl Default for MemoryBackend {
    fn default() -> Self {
        Self {
            database: Arc::default(),
            store_id: fastrand::i64(1..).cast_unsigned(),
            is_shared: false,
            is_closed: AtomicBool::new(false),
        }
    }
}

impl MemoryBackend {
    /// Creates a backend that behaves like a database server: its stores use leases.
    pub fn new_shared() -> Self {
        Self { is_shared: true, ..Self::default() }
    }

    /// Opens a store on this backend's records, as another server or a restart would. Closing it does
    /// not affect the others.
    pub fn open(&self) -> Arc<Store> {
        Arc::new(Store::new(self.with_database(self.database.clone())))
    }

    fn with_database(&self, database: Arc<Mutex<Database>>) -> Box<dyn Backend> {
        Box::new(Self { database, is_closed: AtomicBool::new(false), ..*self })
    }

    fn lock_database(&self) -> Result<MutexGuard<'_, Database>, Error> {
        if self.is_closed.load(Ordering::Acquire) {
            return Err(Error::Closed);
        }
        Ok(self.database.lock())
    }
}

impl Database {
    fn table(&mut self, name: &'static str) -> &mut Table {
        self.tables.entry(name).or_default()
    }

    fn find_by_field(
        &mut self,
        table: &'static str,
        field: &str,
        value: &Value,
    ) -> Vec<RecordData> {
        let rows = self.table(table).values();
        rows.filter(|row| get_field(row, field) == Some(value)).cloned().collect()
    }

    fn find_job(&mut self, job: &JobVersion) -> Option<&mut Value> {
        match self.table(Job::TABLE).get_mut(&job.key)? {
            RecordData::Structured(fields) if fields["due"] == job.due_micros => Some(fields),
            _ => None,
        }
    }

    fn validate_batch(&mut self, batch: &WriteBatch) -> Result<(), Error> {
        let reject = |table: &str, key: &RecordKey, problem: &str| {
            Err(Error::Database(format!("commit rejected: record {table}:{key} {problem}").into()))
        };
        for (table, key) in &batch.required {
            if !self.table(table).contains_key(key) {
                return reject(table, key, "does not exist");
            }
        }
        for (table, writes) in &batch.tables {
            for key in writes.inserted.keys() {
                if self.table(table).contains_key(key) && !writes.deleted.contains(key) {
                    return reject(table, key, "already exists");
                }
            }
        }
        Ok(())
    }

    fn has_lease(&self, name: &str, holder: i64) -> bool {
        self.leases.get(name).is_some_and(|lease| lease.holder == holder)
    }

    fn grant_lease(&mut self, name: &str, holder: i64) {
        let expires_at = Instant::now() + LEASE_DURATION;
        self.leases.insert(name.to_owned(), LeaseState { holder, expires_at });
    }
}

fn get_field<'a>(row: &'a RecordData, field: &str) -> Option<&'a Value> {
    match row {
        RecordData::Structured(fields) => fields.get(field),
        RecordData::Serialized(_) => None,
    }
}

#[async_trait]
impl Backend for MemoryBackend {
    fn store_id(&self) -> u64 {
        self.store_id
    }

    fn is_shared(&self) -> bool {
        self.is_shared
    }

    async fn get_many(
        &self,
        table: &'static str,
        keys: Vec<RecordKey>,
    ) -> Result<Vec<RecordData>, Error> {
        let mut database = self.lock_database()?;
        let table = database.table(table);
        Ok(keys.iter().filter_map(|key| table.get(key)).cloned().collect())
    }

    async fn get_range(
        &self,
        table: &'static str,
        range: KeyRange,
        limit: usize,
    ) -> Result<Vec<RecordData>, Error> {
        let mut database = self.lock_database()?;
        // `BTreeMap::range` panics if the end is before the start.
        let rows = database.table(table).range((range.0.as_ref(), Bound::Unbounded));
        let rows = rows.take_while(|(key, _)| range.contains(*key));
        Ok(rows.take(limit).map(|(_, row)| row.clone()).collect())
    }

    async fn get_last(&self, table: &'static str) -> Result<Option<RecordData>, Error> {
        Ok(self.lock_database()?.table(table).values().next_back().cloned())
    }

    async fn find_by_field(
        &self,
        table: &'static str,
        field: &'static str,
        value: Value,
    ) -> Result<Vec<RecordData>, Error> {
        Ok(self.lock_database()?.find_by_field(table, field, &value))
    }

    async fn find_by_email(
        &self,
        table: &'static str,
        email: &str,
    ) -> Result<Option<RecordData>, Error> {
        Ok(self.lock_database()?.find_by_field(table, "email", &email.into()).pop())
    }

    async fn has_records(&self, tables: &[&'static str]) -> Result<bool, Error> {
        let mut database = self.lock_database()?;
        Ok(tables.iter().any(|table| !database.table(table).is_empty()))
    }

    async fn commit(&self, batch: WriteBatch) -> Result<(), Error> {
        // A real commit suspends, and tests of cancellation depend on that.
        tokio::task::yield_now().await;
        let mut database = self.lock_database()?;
        database.validate_batch(&batch)?;
        for (name, writes) in batch.tables {
            let table = database.table(name);
            for key in &writes.deleted {
                table.remove(key);
            }
            table.extend(writes.inserted);
        }
        Ok(())
    }

    async fn clear_table(&self, table: &'static str) -> Result<(), Error> {
        self.lock_database()?.table(table).clear();
        Ok(())
    }

    async fn list_jobs(&self, queue: Value, limit: usize) -> Result<Vec<RecordData>, Error> {
        let mut jobs = self.lock_database()?.find_by_field(Job::TABLE, "lane", &queue);
        jobs.sort_by_key(|job| get_field(job, "due").and_then(Value::as_i64));
        jobs.truncate(limit);
        Ok(jobs)
    }

    async fn reschedule_job(
        &self,
        job: JobVersion,
        due_micros: i64,
        attempt_count: u32,
    ) -> Result<Option<RecordData>, Error> {
        let mut database = self.lock_database()?;
        let Some(fields) = database.find_job(&job) else { return Ok(None) };
        let previous_count = fields["attempts"].as_u64().unwrap_or(0);
        fields["due"] = due_micros.into();
        fields["attempts"] = (previous_count + u64::from(attempt_count)).into();
        Ok(Some(RecordData::Structured(fields.clone())))
    }

    async fn delete_job(&self, job: JobVersion) -> Result<(), Error> {
        let mut database = self.lock_database()?;
        if database.find_job(&job).is_some() {
            database.table(Job::TABLE).remove(&job.key);
        }
        Ok(())
    }

    async fn acquire_lease(&self, name: &str, holder: i64) -> Result<bool, Error> {
        let mut database = self.lock_database()?;
        let is_available = (database.leases.get(name))
            .is_none_or(|lease| lease.holder == holder || lease.expires_at < Instant::now());
        if is_available {
            database.grant_lease(name, holder);
        }
        Ok(is_available)
    }

    async fn renew_lease(&self, name: &str, holder: i64) -> Result<bool, Error> {
        let mut database = self.lock_database()?;
        let is_held = database.has_lease(name, holder);
        if is_held {
            database.grant_lease(name, holder);
        }
        Ok(is_held)
    }

    async fn release_lease(&self, name: &str, holder: i64) -> Result<(), Error> {
        let mut database = self.lock_database()?;
        if database.has_lease(name, holder) {
            database.leases.remove(name);
        }
        Ok(())
    }

    async fn snapshot(&self) -> Result<Box<dyn Backend>, Error> {
        let copy = self.lock_database()?.clone();
        Ok(self.with_database(Arc::new(Mutex::new(copy))))
    }

    async fn dump(&self, excluded_tables: &[&str]) -> Result<Dump, Error> {
        let database = self.lock_database()?;
        let mut lines = String::new();
        for (name, table) in
            database.tables.iter().filter(|(name, _)| !excluded_tables.contains(name))
        {
            for (key, row) in table {
                let line = match row {
                    RecordData::Serialized(json) => json!([name, key, json]),
                    RecordData::Structured(fields) => json!([name, key, fields]),
                };
                lines += &format!("{line}\n");
            }
        }
        Ok(Box::new(MemoryDump(Some(lines))))
    }

    /// There are no files, so there is never anything to purge.
    async fn purge_erased_addresses(&self) -> Result<bool, Error> {
        self.lock_database().map(|_| false)
    }

    async fn finish_migration(&self) -> Result<(), Error> {
        let key = DataMigration::default().key().encode();
        self.lock_database()?.table(DataMigration::TABLE).remove(&key);
        Ok(())
    }

    async fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
    }
}

#[async_trait]
impl DumpCursor for MemoryDump {
    async fn next(&mut self) -> Result<Option<String>, Error> {
        Ok(self.0.take())
    }
}
