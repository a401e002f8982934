//! The storage backend of the product: SurrealDB, either embedded on RocksDB or on a server.
//!
//! No other crate uses SurrealDB or its query language.

mod backend;
mod client;
mod commit;
mod connection;
mod convert;
mod direct_commit;
mod dump;
mod embedded;
#[cfg(test)]
#[path = "../../../tests/formats/golden.rs"]
mod golden;
mod lease;
mod purge;
mod remote;
mod restore;
mod schema;

pub use backend::open;

pub use restore::Restore;
