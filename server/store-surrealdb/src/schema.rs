//! The schema, its migrations from each earlier format, and the `meta` table.

use hamcod_store::{Error, FORMAT_VERSION};
use serde::de::DeserializeOwned;

use crate::connection::Connection;
use crate::convert::{convert_error, take_rows};

struct SchemaMigration {
    /// Transactions that run first. They are idempotent, and valid in the previous format.
    preparations: &'static [&'static str],
    /// Commits together with the new version number.
    statements: &'static str,
}

/// Step `n` turns format `n` into format `n + 1`. A released step never changes.
const MIGRATIONS: [SchemaMigration; FORMAT_VERSION as usize] = [
    SchemaMigration { preparations: &[], statements: FORMAT_1 },
    SchemaMigration { preparations: &[EMAIL_BUCKET_INDEXES], statements: FORMAT_2 },
];

const FORMAT_1: &str = "
    DEFINE TABLE category SCHEMALESS;
    DEFINE TABLE page SCHEMALESS;
    DEFINE TABLE card SCHEMALESS;
    DEFINE TABLE unsettled SCHEMALESS;
    DEFINE TABLE change SCHEMALESS;
    DEFINE TABLE minute SCHEMALESS;
    DEFINE TABLE suggestion SCHEMALESS;
    DEFINE INDEX suggestion_state ON suggestion FIELDS data.state;
    DEFINE TABLE user SCHEMALESS;
    DEFINE INDEX user_email ON user FIELDS data.email UNIQUE;
    DEFINE TABLE reader SCHEMALESS;
    DEFINE INDEX reader_email ON reader FIELDS data.email UNIQUE;
    DEFINE TABLE token SCHEMALESS;
    DEFINE INDEX token_user ON token FIELDS data.user;
    DEFINE TABLE story SCHEMALESS;
    DEFINE INDEX story_title ON story FIELDS data.title_key;
    DEFINE TABLE feed SCHEMALESS;
    DEFINE TABLE feed_memory SCHEMALESS;
    DEFINE TABLE errand SCHEMALESS;
    DEFINE TABLE checkpoint SCHEMALESS;
    DEFINE TABLE link_check SCHEMALESS;
    DEFINE TABLE job SCHEMALESS;
    DEFINE TABLE training SCHEMALESS;
    DEFINE TABLE switch SCHEMALESS;
    DEFINE TABLE embedding SCHEMALESS;
    DEFINE TABLE embedding_run SCHEMALESS;
    DEFINE TABLE lease SCHEMALESS;
    DEFINE TABLE bulletin SCHEMALESS;
    DEFINE TABLE release SCHEMALESS;
    DEFINE TABLE release_part SCHEMALESS;
";

/// RocksDB copies keys into its manifest, which no compaction rewrites. So these indexes hold 16 bits
/// of a hash instead of the address. An index is built outside the transaction that defines it.
const EMAIL_BUCKET_INDEXES: &str = "
    DEFINE FIELD IF NOT EXISTS email_bucket ON user
        VALUE string::slice(crypto::sha256(data.email), 0, 4);
    DEFINE INDEX IF NOT EXISTS user_email_bucket ON user FIELDS email_bucket;
    DEFINE FIELD IF NOT EXISTS email_bucket ON reader
        VALUE string::slice(crypto::sha256(data.email), 0, 4);
    DEFINE INDEX IF NOT EXISTS reader_email_bucket ON reader FIELDS email_bucket;
";

/// `REMOVE INDEX` defers deleting the entries, so each address is first replaced by a placeholder.
/// The required field on `lease` stops servers of format 1 that are still running from writing.
const FORMAT_2: &str = "
    UPDATE user, reader SET email = data.email, data.email = <string> id RETURN NONE;
    REMOVE INDEX user_email ON user;
    REMOVE INDEX reader_email ON reader;
    UPDATE user, reader SET data.email = email, email = NONE RETURN NONE;
    DEFINE FIELD format ON lease TYPE int ASSERT $value >= 2;
    DEFINE TABLE audit SCHEMALESS;
    DEFINE TABLE search_log SCHEMALESS;
    DEFINE TABLE page_alias SCHEMALESS;
    DEFINE TABLE recent_saves SCHEMALESS;
";

/// The tables that have an index or a field definition.
pub(crate) const INDEXED_TABLES: [&str; 6] =
    ["lease", "reader", "story", "suggestion", "token", "user"];

impl Connection {
    pub(crate) async fn list_tables(&self) -> Result<Vec<String>, Error> {
        let query = "RETURN object::keys((INFO FOR DB).tables)";
        self.run_query(query, Vec::new()).await?.take(0).map_err(convert_error)
    }

    pub(crate) async fn has_incomplete_restore(&self) -> Result<bool, Error> {
        Ok(self.get_metadata("restoring", "true").await?.unwrap_or(false))
    }

    /// Returns 0 for a new store.
    async fn get_format_version(&self) -> Result<u32, Error> {
        Ok(self.get_metadata("format", "version").await?.unwrap_or(0))
    }

    /// Evaluates `expression` on the record `meta:{id}`; `None` if that does not exist.
    async fn get_metadata<T: DeserializeOwned>(
        &self,
        id: &str,
        expression: &str,
    ) -> Result<Option<T>, Error> {
        self.run_write("DEFINE TABLE IF NOT EXISTS meta SCHEMALESS", Vec::new()).await?;
        let query = format!("SELECT VALUE {expression} FROM meta:{id}");
        self.select(&query, Vec::new()).await?.pop().map(|row| row.decode("meta")).transpose()
    }

    pub(crate) async fn migrate_schema(&self, target_version: u32) -> Result<(), Error> {
        let found = self.get_format_version().await?;
        if found.max(target_version) > FORMAT_VERSION {
            return Err(Error::NewerFormat { found: found.max(target_version) });
        }
        for (version, step) in (1..=target_version).zip(MIGRATIONS).skip(found as usize) {
            let set_version = format!("UPSERT meta:format SET version = {version}");
            let cursor = if found > 0 { "UPSERT meta:migration SET data = '{}';" } else { "" };
            let last = format!("{} {cursor} {set_version};", step.statements);
            for statements in step.preparations.iter().copied().chain([last.as_str()]) {
                // An error is ignored if another server has concurrently applied the same step.
                if let Err(error) =
                    self.run_write(&format!("BEGIN; {statements} COMMIT"), Vec::new()).await
                    && self.get_format_version().await? < version
                {
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// If servers race to create the id, all get the first one's.
    pub(crate) async fn get_or_create_store_id(&self) -> Result<u64, Error> {
        if let Some(store_id) = self.get_metadata("identity", "number").await? {
            return Ok(store_id);
        }
        let query = format!(
            "UPSERT meta:identity SET number = number ?? {} RETURN VALUE number",
            fastrand::i64(1..)
        );
        let row = take_rows(self.run_write(&query, Vec::new()).await?)?.pop();
        row.map_or(Ok(0), |row| row.decode("meta"))
    }
}

#[cfg(test)]
mod tests {
    use hamcod_core::{User, VerifiedVisitor};
    use surrealdb::types::SurrealValue;

    use super::*;
    use hamcod_store::StoreLocation;

    use crate::{Restore, golden};

    /// Writes a golden record of a table whose records have no `data` field.
    async fn insert_golden_content(connection: &Connection, table: &str) {
        for (key, content) in golden::load_records(table) {
            let query = format!("UPSERT type::record('{table}', $key) CONTENT $content");
            let bindings = vec![("key", key.into_value()), ("content", content.into_value())];
            connection.run_write(&query, bindings).await.unwrap();
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn every_table_has_a_golden_record() {
        let directory = tempfile::tempdir().unwrap();
        let connection =
            Connection::open(&StoreLocation::Directory(directory.path().into())).await.unwrap();
        connection.migrate_schema(FORMAT_VERSION).await.unwrap();
        let tables: std::collections::BTreeSet<_> =
            connection.list_tables().await.unwrap().into_iter().collect();
        assert_eq!(tables, golden::list_tables());
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn golden_meta_and_lease_records_are_read() {
        let directory = tempfile::tempdir().unwrap();
        let connection =
            Connection::open(&StoreLocation::Directory(directory.path().into())).await.unwrap();
        connection.migrate_schema(1).await.unwrap();
        insert_golden_content(&connection, "meta").await;
        insert_golden_content(&connection, "lease").await;
        assert_eq!(connection.get_format_version().await.unwrap(), 1);
        assert_eq!(connection.get_or_create_store_id().await.unwrap(), 4_242_424_242);
        assert!(connection.has_incomplete_restore().await.unwrap());

        // JSON has no type for times.
        connection
            .run_write("UPDATE lease SET until = <datetime> until", Vec::new())
            .await
            .unwrap();
        connection.migrate_schema(FORMAT_VERSION).await.unwrap();
        let acquire = async |name: &str| {
            connection.run_lease_query(crate::lease::ACQUIRE, name, 1).await.unwrap()
        };
        assert!(acquire("turn").await, "it has expired");
        assert!(!acquire("training").await, "it is held");
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_format_1_server_cannot_acquire_a_lease_after_the_migration() {
        const FORMAT_1_QUERY: &str = "UPSERT lease:turn SET holder = 1, until = time::now() + 10s \
            WHERE holder = NONE OR holder = 1 OR until < time::now(); DELETE lease:turn";
        let directory = tempfile::tempdir().unwrap();
        let connection =
            Connection::open(&StoreLocation::Directory(directory.path().into())).await.unwrap();
        connection.migrate_schema(1).await.unwrap();
        connection.run_write(FORMAT_1_QUERY, Vec::new()).await.unwrap();
        connection.migrate_schema(2).await.unwrap();
        let error = connection.run_write(FORMAT_1_QUERY, Vec::new()).await.unwrap_err();
        assert!(error.to_string().contains("format"), "{error}");
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn only_a_store_of_format_1_needs_the_data_migration() {
        for (format, is_pending) in [(1, true), (FORMAT_VERSION, false)] {
            let directory = tempfile::tempdir().unwrap();
            let location = StoreLocation::Directory(directory.path().into());
            let restore = Restore::start(&location, format).await.unwrap();
            for table in ["user", "reader"] {
                let format_line = |(key, data)| serde_json::json!([table, key, data]).to_string();
                let lines: Vec<_> = golden::load_records(table).map(format_line).collect();
                restore.load(&lines).await.unwrap();
            }
            restore.finish().await.unwrap();
            // The cursor survives a restart.
            crate::open(&location).await.unwrap().close().await;

            let store = crate::open(&location).await.unwrap();
            assert_eq!(store.get_pending_migration().await.unwrap().is_some(), is_pending);
            store.finish_migration().await.unwrap();
            assert_eq!(store.get_pending_migration().await.unwrap(), None);
            let user = store.get_last::<User>().await.unwrap().unwrap();
            assert_eq!(store.find_user_by_email(&user.email).await.unwrap(), Some(user));
            let reader = store.get_last::<VerifiedVisitor>().await.unwrap().unwrap();
            assert_eq!(store.find_visitor_by_email(&reader.email).await.unwrap(), Some(reader));
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn indexed_tables_are_those_with_any_definition() {
        let directory = tempfile::tempdir().unwrap();
        let connection =
            Connection::open(&StoreLocation::Directory(directory.path().into())).await.unwrap();
        connection.migrate_schema(FORMAT_VERSION).await.unwrap();
        let mut tables = Vec::new();
        for table in connection.list_tables().await.unwrap() {
            let query =
                format!("RETURN object::values(INFO FOR TABLE {table}).any(|$kind| $kind != {{}})");
            let mut results = connection.run_query(&query, Vec::new()).await.unwrap();
            tables
                .extend((results.take::<Option<bool>>(0).unwrap() == Some(true)).then_some(table));
        }
        assert_eq!(tables, INDEXED_TABLES);
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn newer_format_is_rejected() {
        let directory = tempfile::tempdir().unwrap();
        let connection =
            Connection::open(&StoreLocation::Directory(directory.path().into())).await.unwrap();
        connection.migrate_schema(FORMAT_VERSION).await.unwrap();
        connection.run_query("UPSERT meta:format SET version = 99", Vec::new()).await.unwrap();
        std::assert_matches!(
            connection.migrate_schema(FORMAT_VERSION).await,
            Err(Error::NewerFormat { found: 99 })
        );
    }
}
