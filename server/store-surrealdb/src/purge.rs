//! Removes erased email addresses from an embedded store's files.
//!
//! RocksDB keeps a deleted record in its write-ahead log and SST files until a compaction drops it.
//! A transaction that erases an address also records a purge request, which survives a crash.

use std::time::Duration;

use hamcod_store::Error;
use surrealdb::types::SurrealValue;

use crate::connection::Connection;

/// Deleting a record from one of these requests a purge of them all.
pub(crate) const TABLES_WITH_ADDRESSES: [&str; 3] = ["reader", "suggestion", "user"];
pub(crate) const REQUEST_PURGE: &str = "UPSERT meta:purge SET request_count += 1 RETURN NONE;";
const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(2);

impl Connection {
    /// Runs the requested purge, and returns whether one ran. While a snapshot is open it could still
    /// read the erased records, so the request stays pending.
    pub(crate) async fn purge_erased_addresses(&self) -> Result<bool, Error> {
        let query = "SELECT VALUE request_count FROM meta:purge";
        let Some(row) = self.select(query, Vec::new()).await?.pop() else {
            return Ok(false);
        };
        let request_count: i64 = row.decode("meta")?;
        if !self.wait_for_transactions(SNAPSHOT_TIMEOUT).await {
            return Ok(false);
        }
        for table in TABLES_WITH_ADDRESSES {
            self.compact(&format!("TABLE {table}")).await?;
        }
        // A request made during the compaction stays pending.
        let query = "DELETE meta:purge WHERE request_count = $request_count";
        self.run_write(query, vec![("request_count", request_count.into_value())]).await?;
        Ok(true)
    }

    /// Flushes the write-ahead log, and rewrites every file that overlaps the keys of `target`.
    pub(crate) async fn compact(&self, target: &str) -> Result<(), Error> {
        // `ALTER` also rewrites the definition. Left uncommitted, it cannot conflict with a write.
        let snapshot = self.snapshot().await?;
        snapshot.run_query(&format!("ALTER {target} COMPACT"), Vec::new()).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use hamcod_core::{Role, User, UserId};
    use hamcod_store::Transaction;

    use hamcod_store::StoreLocation;

    #[tokio::test(flavor = "multi_thread")]
    async fn only_a_deletion_requests_a_purge_and_an_open_snapshot_defers_it() {
        let directory = tempfile::tempdir().unwrap();
        let store = crate::open(&StoreLocation::Directory(directory.path().into())).await.unwrap();
        let email = "user@example.org".parse().unwrap();
        let user = User { id: UserId(1), email, role: Role::Admin, last_reminder_at: None };
        let mut transaction = Transaction::default();
        transaction.put(&user);
        store.commit(transaction).await.unwrap();
        assert!(!store.purge_erased_addresses().await.unwrap());

        let snapshot = store.snapshot().await.unwrap();
        let mut transaction = Transaction::default();
        transaction.delete::<User>(&user.id);
        store.commit(transaction).await.unwrap();
        assert!(!store.purge_erased_addresses().await.unwrap());
        drop(snapshot);
        assert!(store.purge_erased_addresses().await.unwrap());
        assert!(!store.purge_erased_addresses().await.unwrap());
    }
}
