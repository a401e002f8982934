//! Commits a batch of writes.

use hamcod_store::{Error, TableWrites, WriteBatch};
use surrealdb::types::{RecordId, SurrealValue, Value};

use crate::connection::Connection;
use crate::convert::{build_record_id, build_row};
use crate::direct_commit::{can_commit_directly, commit_directly};
use crate::purge::{REQUEST_PURGE, TABLES_WITH_ADDRESSES};

const CHECK_REQUIRED: &str = "FOR $id IN $expected { IF !record::exists($id) {
    THROW 'commit rejected: record ' + (<string> $id) + ' does not exist'
} };";
/// Avoids two slower alternatives. `DELETE` scans table definitions for each record. `UPSERT` and
/// `ON DUPLICATE KEY` roll back to a savepoint, after which RocksDB reindexes the whole transaction.
const REPLACE: &str = "FOR $row IN $replaced {
    (UPDATE $row.id SET data = $row.data RETURN VALUE id) OR (CREATE $row.id SET data = $row.data RETURN NONE)
};";

impl Connection {
    pub(crate) async fn commit(&self, batch: WriteBatch) -> Result<(), Error> {
        if self.is_shared() || !can_commit_directly(&batch) {
            return self.commit_by_query(batch).await;
        }
        self.run_engine_write(async |engine| commit_directly(engine, batch).await).await
    }

    async fn commit_by_query(
        &self,
        WriteBatch { tables, required }: WriteBatch,
    ) -> Result<(), Error> {
        // The suffix avoids variables that SurrealDB reserves, such as `$token`.
        let variable_names: Vec<String> =
            tables.keys().map(|table| format!("{table}_rows")).collect();
        let erases_address = (TABLES_WITH_ADDRESSES.iter().filter_map(|table| tables.get(table)))
            .any(|writes| writes.deleted.iter().any(|key| !writes.inserted.contains_key(key)));
        // Compacting the files of a database server is up to its operator.
        let purge = if erases_address && !self.is_shared() { REQUEST_PURGE } else { "" };
        let mut query =
            format!("BEGIN; {purge} {CHECK_REQUIRED} DELETE $gone RETURN NONE; {REPLACE}");
        let mut deleted_ids = Vec::new();
        let mut replaced_rows = Vec::new();
        let mut bindings = Vec::new();
        for ((table, TableWrites { deleted, mut inserted }), name) in
            tables.into_iter().zip(&variable_names)
        {
            for key in deleted {
                match inserted.remove(&key) {
                    Some(data) => replaced_rows.push(build_row(table, key, data)),
                    None => deleted_ids.push(build_record_id(table, key)),
                }
            }
            if !inserted.is_empty() {
                query += &format!("INSERT INTO {table} ${name} RETURN NONE;");
                let rows: Vec<Value> =
                    inserted.into_iter().map(|(key, data)| build_row(table, key, data)).collect();
                bindings.push((name.as_str(), rows.into_value()));
            }
        }
        let required_ids: Vec<RecordId> =
            required.into_iter().map(|(table, key)| build_record_id(table, key)).collect();
        bindings.push(("expected", required_ids.into_value()));
        bindings.push(("gone", deleted_ids.into_value()));
        bindings.push(("replaced", replaced_rows.into_value()));
        self.run_write(&(query + "COMMIT"), bindings).await.map(drop)
    }
}
