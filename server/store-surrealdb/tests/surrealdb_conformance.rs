//! Runs the conformance suite of `hamcod-store` on an embedded SurrealDB.

#![cfg(test)]

#[path = "../../store/tests/conformance/mod.rs"]
mod conformance;

use std::sync::Arc;

use hamcod_store::Store;
use hamcod_store::StoreLocation;
use tempfile::TempDir;

async fn open_store() -> (Arc<Store>, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let location = StoreLocation::Directory(directory.path().into());
    (hamcod_store_surrealdb::open(&location).await.unwrap(), directory)
}
