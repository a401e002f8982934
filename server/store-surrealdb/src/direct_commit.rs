//! Commits to an embedded store through the engine's own transactions, without a query.
//!
//! SurrealDB 3.3 never hits its cache of reference fields, so a `DELETE` scans the definition of
//! every table once for each record, which takes milliseconds. These writes produce the same records.

use std::sync::Arc;

use anyhow::ensure;
use hamcod_store::{DEFAULT_DATABASE, DEFAULT_NAMESPACE, Error, TableWrites, WriteBatch};
use surrealdb_core::kvs::Datastore;
use surrealdb_datastore::catalog::Record;
use surrealdb_datastore::catalog::providers::{DatabaseProvider, TableProvider};
use surrealdb_datastore::tx::Transaction;
use surrealdb_datastore::val::convert_public::convert_public_value_to_internal;
use surrealdb_datastore::val::{RecordIdKey, TableName};
use surrealdb_kvs::TransactionType;

use crate::convert::{build_row, convert_error, convert_key};
use crate::schema::INDEXED_TABLES;

/// Only a query maintains indexes and computed fields.
pub(crate) fn can_commit_directly(batch: &WriteBatch) -> bool {
    INDEXED_TABLES.iter().all(|table| !batch.tables.contains_key(table))
}

pub(crate) async fn commit_directly(engine: &Datastore, batch: WriteBatch) -> Result<(), Error> {
    let transaction = engine.transaction(TransactionType::Write).await.map_err(convert_error)?;
    let result = match apply_writes(&transaction, batch).await {
        Ok(()) => transaction.commit().await,
        Err(error) => transaction.cancel().await.and(Err(error)),
    };
    result.map_err(convert_error)
}

async fn apply_writes(transaction: &Transaction, batch: WriteBatch) -> anyhow::Result<()> {
    let database = transaction.expect_db_by_name(DEFAULT_NAMESPACE, DEFAULT_DATABASE).await?;
    let (namespace_id, database_id) = (database.namespace_id, database.database_id);
    let has_record = async |table: &TableName, key: &RecordIdKey| {
        transaction.record_exists(namespace_id, database_id, table, key, None).await
    };
    for (table, key) in batch.required {
        let exists = has_record(&table.into(), &convert_key(key.clone()).into()).await?;
        ensure!(exists, "commit rejected: record {table}:{key} does not exist");
    }
    for (table, TableWrites { mut deleted, inserted }) in batch.tables {
        let name = TableName::from(table);
        transaction.expect_tb(namespace_id, database_id, &name).await?;
        for (key, data) in inserted {
            let id = convert_key(key.clone()).into();
            let is_duplicate = !deleted.remove(&key) && has_record(&name, &id).await?;
            ensure!(!is_duplicate, "commit rejected: record {table}:{key} already exists");
            let record = Record::new(convert_public_value_to_internal(build_row(table, key, data)));
            transaction.set_record(namespace_id, database_id, &name, &id, Arc::new(record)).await?;
        }
        for key in deleted {
            let id = convert_key(key).into();
            // RocksDB would store a tombstone even for a key that it does not have.
            if has_record(&name, &id).await? {
                transaction.del_record(namespace_id, database_id, &name, &id).await?;
            }
        }
    }
    Ok(())
}
