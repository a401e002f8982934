//! Runs the conformance suite on the in-memory backend, and tests leases on its shared mode.

#![cfg(test)]

mod conformance;

use std::sync::Arc;

use hamcod_store::{MemoryBackend, Store};

async fn open_store() -> (Arc<Store>, ()) {
    (Store::in_memory(), ())
}

#[tokio::test]
async fn lease_excludes_other_stores_until_it_is_dropped() {
    let backend = MemoryBackend::new_shared();
    let first = backend.open();
    let second = backend.open();
    assert_eq!(first.id(), second.id());

    let lease = first.acquire_lease("training").await.unwrap();
    let cancellation = lease.cancellation_token();
    assert!(second.try_acquire_lease("training").await.unwrap().is_none());
    assert!(!cancellation.is_cancelled());

    drop(lease);
    first.close().await;
    assert!(cancellation.is_cancelled());
    assert!(second.try_acquire_lease("training").await.unwrap().is_some());
}
