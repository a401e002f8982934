//! Writes every record of a snapshot as a line of JSON, `[table, key, data]`.

use std::ops::Bound;

use async_trait::async_trait;
use hamcod_store::{DumpCursor, Error, MAX_RECORDS_PER_READ};
use surrealdb::types::{RecordId, RecordIdKey, SurrealValue, Value};

use crate::connection::{Connection, build_range_query};
use crate::convert::convert_error;

/// The batch size adapts to this target, based on the size of the previous batch.
const TARGET_BATCH_BYTES: usize = 8 << 20;
const INITIAL_BATCH_SIZE: usize = 16;

pub(crate) struct SnapshotDump {
    snapshot: Connection,
    /// The current table is the last.
    remaining_tables: Vec<String>,
    last_key: Option<RecordIdKey>,
    batch_size: usize,
}

impl SnapshotDump {
    pub(crate) async fn start(
        connection: &Connection,
        excluded_tables: &[&str],
    ) -> Result<Self, Error> {
        let mut remaining_tables = connection.list_tables().await?;
        remaining_tables.retain(|table| !excluded_tables.contains(&table.as_str()));
        let snapshot = connection.snapshot().await?;
        Ok(Self { snapshot, remaining_tables, last_key: None, batch_size: INITIAL_BATCH_SIZE })
    }
}

#[async_trait]
impl DumpCursor for SnapshotDump {
    async fn next(&mut self) -> Result<Option<String>, Error> {
        let Some(table) = self.remaining_tables.last() else { return Ok(None) };
        let start = self.last_key.take().map_or(Bound::Unbounded, Bound::Excluded);
        let (query, bindings) = build_range_query(
            "VALUE [id, data]",
            table,
            (start, Bound::Unbounded),
            self.batch_size,
        );
        let mut results = self.snapshot.run_query(&query, bindings).await?;
        let rows: Vec<(RecordId, Value)> = results.take(0).map_err(convert_error)?;
        let row_count = rows.len();
        let mut lines = String::new();
        for (id, data) in rows {
            let key = id.key.clone().into_value().into_json_value();
            lines += &format!("{}\n", serde_json::json!([table, key, data.into_json_value()]));
            self.last_key = Some(id.key);
        }
        if row_count < self.batch_size {
            self.remaining_tables.pop();
            self.last_key = None;
            self.batch_size = INITIAL_BATCH_SIZE;
        } else {
            let max_batch_size = MAX_RECORDS_PER_READ.min(row_count * 4);
            self.batch_size =
                (row_count * TARGET_BATCH_BYTES / lines.len()).clamp(1, max_batch_size);
        }
        Ok(Some(lines))
    }
}
