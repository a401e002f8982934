//! The implementation of [`Backend`]. Each record is a row `{ id, data }`.

use std::sync::Arc;

use async_trait::async_trait;
use hamcod_store::{
    Backend, Dump, Error, FORMAT_VERSION, JobVersion, KeyRange, RecordData, RecordKey, Store,
    StoreLocation, WriteBatch,
};
use sha2::{Digest, Sha256};
use surrealdb::types::{RecordId, SurrealValue};

use crate::connection::{Bindings, Connection, build_range_query};
use crate::convert::{build_record_id, convert_key, take_rows};
use crate::dump::SnapshotDump;
use crate::lease;

const EMAIL_CONDITION: &str = "email_bucket = $bucket AND data.email = $email";

struct SurrealBackend {
    connection: Connection,
    store_id: u64,
}

/// Opens or creates the store at `location`, and migrates its schema to [`FORMAT_VERSION`].
pub async fn open(location: &StoreLocation) -> Result<Arc<Store>, Error> {
    let connection = Connection::open(location).await?;
    if connection.has_incomplete_restore().await? {
        return Err(Error::IncompleteRestore);
    }
    connection.migrate_schema(FORMAT_VERSION).await?;
    let store_id = connection.get_or_create_store_id().await?;
    Ok(Arc::new(Store::new(Box::new(SurrealBackend { connection, store_id }))))
}

#[async_trait]
impl Backend for SurrealBackend {
    fn store_id(&self) -> u64 {
        self.store_id
    }

    fn is_shared(&self) -> bool {
        self.connection.is_shared()
    }

    async fn get_many(
        &self,
        table: &'static str,
        keys: Vec<RecordKey>,
    ) -> Result<Vec<RecordData>, Error> {
        let ids: Vec<RecordId> = keys.into_iter().map(|key| build_record_id(table, key)).collect();
        self.connection.select("SELECT VALUE data FROM $ids", vec![("ids", ids.into_value())]).await
    }

    async fn get_range(
        &self,
        table: &'static str,
        range: KeyRange,
        limit: usize,
    ) -> Result<Vec<RecordData>, Error> {
        let range = (range.0.map(convert_key), range.1.map(convert_key));
        let (query, bindings) = build_range_query("VALUE data", table, range, limit);
        self.connection.select(&query, bindings).await
    }

    async fn get_last(&self, table: &'static str) -> Result<Option<RecordData>, Error> {
        let query = format!("SELECT id, data FROM {table} ORDER BY id DESC LIMIT 1");
        Ok(self.connection.select_ordered(&query, Vec::new()).await?.pop())
    }

    async fn find_by_field(
        &self,
        table: &'static str,
        field: &'static str,
        value: serde_json::Value,
    ) -> Result<Vec<RecordData>, Error> {
        let query = format!("SELECT VALUE data FROM {table} WHERE data.{field} = $wanted");
        self.connection.select(&query, vec![("wanted", value.into_value())]).await
    }

    async fn find_by_email(
        &self,
        table: &'static str,
        email: &str,
    ) -> Result<Option<RecordData>, Error> {
        // Must match the schema's definition of `email_bucket`.
        let digest = Sha256::digest(email);
        let bucket = format!("{:02x}{:02x}", digest[0], digest[1]);
        let query = format!("SELECT VALUE data FROM {table} WHERE {EMAIL_CONDITION}");
        let bindings =
            vec![("bucket", bucket.into_value()), ("email", email.to_owned().into_value())];
        Ok(self.connection.select(&query, bindings).await?.pop())
    }

    async fn has_records(&self, tables: &[&'static str]) -> Result<bool, Error> {
        let query = format!("SELECT VALUE 1 FROM {} LIMIT 1", tables.join(", "));
        Ok(!self.connection.select(&query, Vec::new()).await?.is_empty())
    }

    async fn commit(&self, batch: WriteBatch) -> Result<(), Error> {
        self.connection.commit(batch).await
    }

    async fn clear_table(&self, table: &'static str) -> Result<(), Error> {
        let query = format!("BEGIN; REMOVE TABLE {table}; DEFINE TABLE {table} SCHEMALESS; COMMIT");
        self.connection.run_write(&query, Vec::new()).await.map(drop)
    }

    async fn list_jobs(
        &self,
        queue: serde_json::Value,
        limit: usize,
    ) -> Result<Vec<RecordData>, Error> {
        let query =
            format!("SELECT data FROM job WHERE data.lane = $lane ORDER BY data.due LIMIT {limit}");
        self.connection.select_ordered(&query, vec![("lane", queue.into_value())]).await
    }

    async fn reschedule_job(
        &self,
        job: JobVersion,
        due_micros: i64,
        attempt_count: u32,
    ) -> Result<Option<RecordData>, Error> {
        let query = "UPDATE $job SET data.due = $until, data.attempts += $attempts \
                     WHERE data.due = $due RETURN VALUE data";
        let mut bindings = bind_job(job);
        bindings.push(("until", due_micros.into_value()));
        bindings.push(("attempts", i64::from(attempt_count).into_value()));
        Ok(take_rows(self.connection.run_write(query, bindings).await?)?.pop())
    }

    async fn delete_job(&self, job: JobVersion) -> Result<(), Error> {
        self.connection
            .run_write("DELETE $job WHERE data.due = $due", bind_job(job))
            .await
            .map(drop)
    }

    async fn acquire_lease(&self, name: &str, holder: i64) -> Result<bool, Error> {
        self.connection.run_lease_query(lease::ACQUIRE, name, holder).await
    }

    async fn renew_lease(&self, name: &str, holder: i64) -> Result<bool, Error> {
        self.connection.run_lease_query(lease::RENEW, name, holder).await
    }

    async fn release_lease(&self, name: &str, holder: i64) -> Result<(), Error> {
        self.connection.run_lease_query(lease::RELEASE, name, holder).await.map(drop)
    }

    async fn snapshot(&self) -> Result<Box<dyn Backend>, Error> {
        let connection = self.connection.snapshot().await?;
        Ok(Box::new(Self { connection, store_id: self.store_id }))
    }

    async fn dump(&self, excluded_tables: &[&str]) -> Result<Dump, Error> {
        Ok(Box::new(SnapshotDump::start(&self.connection, excluded_tables).await?))
    }

    async fn purge_erased_addresses(&self) -> Result<bool, Error> {
        self.connection.purge_erased_addresses().await
    }

    async fn finish_migration(&self) -> Result<(), Error> {
        if !self.is_shared() {
            self.connection.compact("DATABASE").await?;
        }
        self.connection.run_write("DELETE meta:migration", Vec::new()).await.map(drop)
    }

    async fn close(&self) {
        self.connection.close().await;
    }
}

fn bind_job(job: JobVersion) -> Bindings<'static> {
    vec![
        ("job", build_record_id("job", job.key).into_value()),
        ("due", job.due_micros.into_value()),
    ]
}

#[cfg(test)]
mod tests {
    use std::ops::Bound;

    use surrealdb::types::{RecordIdKey, Value};

    use super::*;

    async fn explain_query(query: &str, bindings: Bindings<'_>) -> String {
        let directory = tempfile::tempdir().unwrap();
        let connection =
            Connection::open(&StoreLocation::Directory(directory.path().into())).await.unwrap();
        connection.migrate_schema(FORMAT_VERSION).await.unwrap();
        let mut results =
            connection.run_query(&format!("EXPLAIN {query}"), bindings).await.unwrap();
        format!("{:?}", results.take::<Value>(0).unwrap())
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn range_limit_is_pushed_into_the_scan() {
        let range = (Bound::Excluded(RecordIdKey::Number(7)), Bound::Unbounded);
        let (query, bindings) = build_range_query("VALUE data", "page", range, 5);
        let plan = explain_query(&query, bindings).await;
        assert!(plan.contains("DynamicScan") && !plan.contains("Limit"), "{plan}");
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn lookup_by_email_uses_the_index() {
        for table in ["user", "reader"] {
            let query = format!("SELECT VALUE data FROM {table} WHERE {EMAIL_CONDITION}");
            let bindings = ["bucket", "email"].map(|name| (name, name.to_owned().into_value()));
            let plan = explain_query(&query, bindings.into()).await;
            assert!(plan.contains(&format!("{table}_email_bucket")), "{plan}");
        }
    }
}
