//! Fills a new store from the lines of a dump.

use std::collections::BTreeMap;

use hamcod_store::{Error, FORMAT_VERSION, StoreLocation};
use surrealdb::types::{Object, RecordId, RecordIdKey, SurrealValue, Value};

use crate::connection::Connection;

/// A restore in progress. The store cannot be opened until `finish` has returned.
pub struct Restore {
    connection: Connection,
    tables: Vec<String>,
}

impl Restore {
    /// Creates the schema of version `format`. `location` must be empty, or hold an incomplete restore.
    pub async fn start(location: &StoreLocation, format: u32) -> Result<Self, Error> {
        if format > FORMAT_VERSION {
            return Err(Error::NewerFormat { found: format });
        }
        let connection = Connection::open(location).await?;
        let mut existing_tables = connection.list_tables().await?;
        existing_tables.retain(|table| table != "meta");
        if !existing_tables.is_empty() && !connection.has_incomplete_restore().await? {
            return Err(Error::NotEmpty);
        }
        let remove_tables: String =
            existing_tables.iter().map(|table| format!("REMOVE TABLE {table};")).collect();
        let query = format!(
            "BEGIN; {remove_tables} DEFINE TABLE IF NOT EXISTS meta SCHEMALESS; \
             DELETE meta:format; UPSERT meta:restoring; COMMIT"
        );
        connection.run_write(&query, Vec::new()).await?;
        connection.migrate_schema(format).await?;
        Ok(Self { tables: connection.list_tables().await?, connection })
    }

    /// Inserts the record of each line.
    pub async fn load(&self, lines: &[String]) -> Result<(), Error> {
        let mut rows_by_table = BTreeMap::<String, Vec<Value>>::new();
        for line in lines {
            let invalid_line = || Error::InvalidDumpLine(hamcod_core::truncate_text(line, 80));
            let (table, key, data): (String, serde_json::Value, serde_json::Value) =
                serde_json::from_str(line).map_err(|_| invalid_line())?;
            // `table` is interpolated into a query, so it must be a known name.
            if !self.tables.contains(&table) {
                return Err(invalid_line());
            }
            let key = RecordIdKey::from_value(key.into_value()).map_err(|_| invalid_line())?;
            let mut row = Object::new();
            row.insert("id", RecordId::new(table.as_str(), key));
            row.insert("data", data.into_value());
            rows_by_table.entry(table).or_default().push(Value::Object(row));
        }
        for (table, rows) in rows_by_table {
            let query = format!("INSERT INTO {table} $rows RETURN NONE");
            self.connection.run_write(&query, vec![("rows", rows.into_value())]).await?;
        }
        Ok(())
    }

    pub async fn finish(self) -> Result<(), Error> {
        self.connection.run_write("DELETE meta:restoring", Vec::new()).await?;
        self.connection.close().await;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn restore_overwrites_only_an_incomplete_restore() {
        let directory = tempfile::tempdir().unwrap();
        let unrelated = StoreLocation::Directory(directory.path().join("unrelated"));
        let connection = Connection::open(&unrelated).await.unwrap();
        connection.run_query("CREATE invoice:1", Vec::new()).await.unwrap();
        connection.close().await;
        let result = Restore::start(&unrelated, FORMAT_VERSION).await;
        std::assert_matches!(result.err(), Some(Error::NotEmpty));

        let location = StoreLocation::Directory(directory.path().join("restored"));
        let interrupted = Restore::start(&location, FORMAT_VERSION).await.unwrap();
        interrupted.load(&[r#"["change", 1, "{}"]"#.into()]).await.unwrap();
        let rows = interrupted.connection.select("SELECT VALUE data FROM change", Vec::new()).await;
        assert_eq!(rows.unwrap().len(), 1);
        interrupted.connection.close().await;
        Restore::start(&location, FORMAT_VERSION).await.unwrap().finish().await.unwrap();
        assert!(crate::open(&location).await.unwrap().is_unused().await.unwrap());
    }
}
