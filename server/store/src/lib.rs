//! Typed access to the directory's records, from which the search index and the model are derived.
//!
//! [`Store`] encodes and decodes records, and a [`Backend`] stores them. The product's backend is in
//! `hamcod-store-surrealdb`; [`Store::in_memory`] is for tests.

mod backend;
mod error;
#[cfg(test)]
#[path = "../../../tests/formats/golden.rs"]
mod golden;
mod job;
mod key;
mod lease;
mod location;
mod lookup;
mod memory;
mod migration;
mod record;
mod store;
mod tables;
mod token;
mod transaction;

pub use backend::{
    Backend, Dump, DumpCursor, JobVersion, LEASE_DURATION, MAX_RECORDS_PER_READ, RecordData,
    TableWrites, WriteBatch,
};
pub use error::{BackendError, Error};
pub use job::{EmailKind, Job, JobQueue, Task};
pub use key::{Key, KeyRange, RecordKey};
pub use lease::Lease;
pub use location::{
    DEFAULT_DATABASE, DEFAULT_NAMESPACE, DatabaseUrl, DatabaseUrlError, StoreLocation,
};
pub use memory::MemoryBackend;
pub use migration::DataMigration;
pub use record::Record;
pub use store::Store;
pub use tables::{AutoClassifiedPage, PageAlias, RecentSaves, TrainingRun};
pub use token::{Token, TokenHash, TokenPurpose};
pub use transaction::Transaction;

/// The version of the stored format that this build reads and writes.
pub const FORMAT_VERSION: u32 = 2;
