//! A connection to an embedded or remote database, and the execution of queries on it.

use std::ops::Bound;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hamcod_store::{Error, RecordData, StoreLocation};
use surrealdb::IndexedResults;
use surrealdb::types::{RecordId, RecordIdKey, RecordIdKeyRange, SurrealValue, Value, Variables};
use surrealdb_core::kvs::Datastore;
use tokio::sync::{Mutex, MutexGuard, RwLock};
use tokio_util::task::TaskTracker;

use crate::client::{Client, Session};
use crate::convert::take_rows;
use crate::embedded;
use crate::remote::connect_to_server;

/// How long `close` waits for the engine to flush and release its files.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) type Bindings<'a> = Vec<(&'a str, Value)>;

pub(crate) struct Connection {
    /// `None` once closed.
    client: RwLock<Option<Client>>,
    /// The engine of an embedded store.
    engine: Mutex<Option<Arc<Datastore>>>,
    /// Serializes the writes to an embedded store, so that they never conflict. `None` for a shared
    /// store, which retries conflicts.
    write_lock: Option<Mutex<()>>,
    /// Counts the open snapshots.
    snapshots: TaskTracker,
}

impl Connection {
    /// Connects without checking or migrating the schema.
    pub(crate) async fn open(location: &StoreLocation) -> Result<Self, Error> {
        Ok(match location {
            StoreLocation::Directory(directory) => {
                let (client, engine) = embedded::start_engine(directory).await?;
                Self::new(Client::Embedded(Session::Live(client)), Some(engine))
            }
            StoreLocation::Server(url) => {
                Self::new(Client::Remote(Session::Live(connect_to_server(url).await?)), None)
            }
        })
    }

    fn new(client: Client, engine: Option<Arc<Datastore>>) -> Self {
        let write_lock = matches!(client, Client::Embedded(_)).then(Mutex::default);
        let snapshots = TaskTracker::new();
        // `wait` returns only for a closed tracker, which still issues tokens.
        snapshots.close();
        Self {
            client: RwLock::new(Some(client)),
            engine: Mutex::new(engine),
            write_lock,
            snapshots,
        }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.write_lock.is_none()
    }

    /// A connection whose queries run in one transaction that is never committed.
    pub(crate) async fn snapshot(&self) -> Result<Self, Error> {
        let token = self.snapshots.token();
        let client =
            self.client.read().await.as_ref().ok_or(Error::Closed)?.snapshot(token).await?;
        Ok(Self::new(client, None))
    }

    /// Returns `true` once every snapshot and query that began before the call has ended, or `false`
    /// if a snapshot is still open after `timeout`.
    pub(crate) async fn wait_for_transactions(&self, timeout: Duration) -> bool {
        if tokio::time::timeout(timeout, self.snapshots.wait()).await.is_err() {
            return false;
        }
        drop(self.client.write().await);
        true
    }

    pub(crate) async fn close(&self) {
        self.client.write().await.take();
        let Some(engine) = self.engine.lock().await.take() else { return };
        let started_at = Instant::now();
        // Dropping the last reference closes the files, which must happen before this returns.
        while Arc::strong_count(&engine) > 1 && started_at.elapsed() < CLOSE_TIMEOUT {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }

    /// Selects the `data` of a subquery with `ORDER BY`, which SurrealDB requires to select its sort key.
    pub(crate) async fn select_ordered(
        &self,
        subquery: &str,
        bindings: Bindings<'_>,
    ) -> Result<Vec<RecordData>, Error> {
        self.select(&format!("SELECT VALUE data FROM ({subquery})"), bindings).await
    }

    pub(crate) async fn select(
        &self,
        query: &str,
        bindings: Bindings<'_>,
    ) -> Result<Vec<RecordData>, Error> {
        take_rows(self.run_query(query, bindings).await?)
    }

    pub(crate) async fn run_write(
        &self,
        query: &str,
        bindings: Bindings<'_>,
    ) -> Result<IndexedResults, Error> {
        let _guard = self.lock_writes().await;
        self.run_query(query, bindings).await
    }

    /// Runs `write` on an embedded store's engine, under the same locks as a query.
    pub(crate) async fn run_engine_write(
        &self,
        write: impl AsyncFnOnce(&Datastore) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let _guards = (self.lock_writes().await, self.client.read().await);
        let engine = self.engine.lock().await.clone().ok_or(Error::Closed)?;
        write(&engine).await
    }

    async fn lock_writes(&self) -> Option<MutexGuard<'_, ()>> {
        Some(self.write_lock.as_ref()?.lock().await)
    }

    pub(crate) async fn run_query(
        &self,
        query: &str,
        bindings: Bindings<'_>,
    ) -> Result<IndexedResults, Error> {
        let mut variables = Variables::new();
        for (name, value) in bindings {
            variables.insert(name, value);
        }
        self.client.read().await.as_ref().ok_or(Error::Closed)?.run_query(query, variables).await
    }
}

/// The engine pushes `LIMIT` into the scan only for a range that it cannot evaluate during planning,
/// such as an element of an array. It reads any other range to the end, and discards the excess.
pub(crate) fn build_range_query(
    fields: &str,
    table: &str,
    (start, end): (Bound<RecordIdKey>, Bound<RecordIdKey>),
    limit: usize,
) -> (String, Bindings<'static>) {
    let range = RecordId::new(table, RecordIdKey::Range(Box::new(RecordIdKeyRange { start, end })));
    let query = format!("SELECT {fields} FROM type::record($ranges[0]) LIMIT {limit}");
    (query, vec![("ranges", vec![range].into_value())])
}
