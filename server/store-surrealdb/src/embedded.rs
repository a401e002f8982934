//! The embedded store: SurrealDB's engine on RocksDB, in this process.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use hamcod_store::{DEFAULT_DATABASE, DEFAULT_NAMESPACE, Error};
use surrealdb::Surreal;
use surrealdb::engine::local::Db;
use surrealdb_cnf::ConfigMap;
use surrealdb_core::kvs::Datastore;

use crate::convert::convert_error;

const ROCKSDB_OPTIONS: [(&str, usize); 8] = [
    // RocksDB would otherwise size these by the machine's memory, not by the directory's needs.
    ("rocksdb_block_cache_size", 64 << 20),
    ("rocksdb_write_buffer_size", 64 << 20),
    ("rocksdb_max_write_buffer_number", 3),
    // Pages are read individually, and each read decompresses a whole block.
    ("rocksdb_block_size", 8 << 10),
    // Dispatching a read to another thread takes longer than the read.
    ("rocksdb_runtime_reserve", 0),
    // Any other value archives obsolete write-ahead logs, with the erased addresses in them.
    ("rocksdb_wal_size_limit", 0),
    // Compacting a table does not rewrite blob files, so a large erased record would stay in one.
    // The cutoff makes a compaction inline the values of all existing blob files.
    ("rocksdb_enable_blob_files", 0),
    ("rocksdb_blob_gc_age_cutoff", 1),
];

/// The engine shuts down when the client is dropped, and releases its files when the datastore is
/// dropped too.
pub async fn start_engine(directory: &Path) -> Result<(Surreal<Db>, Arc<Datastore>), Error> {
    let open_error =
        |reason: String| Error::Open { location: directory.display().to_string(), reason };
    // SurrealDB takes the path as part of a URL.
    let path = directory.to_str().filter(|path| !path.contains('?'));
    let path = path.ok_or_else(|| open_error("its path must be UTF-8, without a “?”".into()))?;
    let config = ROCKSDB_OPTIONS.iter().fold(ConfigMap::empty(), |config, (name, value)| {
        config.with_key_value(*name, value.to_string())
    });
    let startup = async {
        // Maintenance tasks write, and the engine's version must be the first write.
        let builder = Datastore::builder().with_config(config).without_maintenance_tasks();
        let datastore = builder.build_with_path(&format!("rocksdb://{path}")).await?;
        datastore.check_version().await?;
        datastore.bootstrap().await.map(|()| datastore)
    };
    let datastore = startup.await.map_err(|error| open_error(format!("{error:#}")))?;
    // A store of format 1 may have archived logs, which the engine never reads or deletes.
    match std::fs::remove_dir_all(directory.join("archive")) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(open_error(format!("cannot delete its archived logs: {error}")));
        }
        _ => {}
    }
    datastore.start_maintenance_tasks();

    let client =
        Surreal::unstable_from_datastore(datastore.clone(), None).await.map_err(convert_error)?;
    client.use_ns(DEFAULT_NAMESPACE).use_db(DEFAULT_DATABASE).await.map_err(convert_error)?;
    Ok((client, datastore))
}
