//! Opens the store that the settings name, in the current format.

use std::sync::Arc;

use anyhow::{Context, Result};
use hamcod_directory::migration::migrate_data;
use hamcod_store::{FORMAT_VERSION, Store, StoreLocation};

/// Opens the store, and completes any pending data migration before returning it.
pub async fn open_store(location: &StoreLocation) -> Result<Arc<Store>> {
    let store = hamcod_store_surrealdb::open(location).await?;
    if store.get_pending_migration().await?.is_none() {
        return Ok(store);
    }
    migrate_data(&store)
        .await
        .with_context(|| format!("cannot migrate the store to format {FORMAT_VERSION}"))?;
    if store.is_shared() {
        return Ok(store);
    }
    // RocksDB's manifest lists keys of deleted files, which in format 1 can contain email addresses.
    // It is rewritten only on open.
    store.close().await;
    Ok(hamcod_store_surrealdb::open(location).await?)
}
