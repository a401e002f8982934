//! The progress of a data migration between stored formats.

use hamcod_core::PageId;
use serde::{Deserialize, Serialize};

use crate::{Error, Record, Store};

/// The cursor of a data migration. It exists from the schema migration of a store that may hold
/// records until `finish_migration`, and nothing may be served meanwhile.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DataMigration {
    pub last_change: u64,
    pub last_page: Option<PageId>,
}

impl Record for DataMigration {
    const TABLE: &'static str = "meta";
    type Key = String;

    fn key(&self) -> String {
        "migration".into()
    }
}

impl Store {
    pub async fn get_pending_migration(&self) -> Result<Option<DataMigration>, Error> {
        self.get(&DataMigration::default().key()).await
    }

    /// Deletes the cursor, and removes the previous format's data from an embedded store's files.
    pub async fn finish_migration(&self) -> Result<(), Error> {
        self.backend.finish_migration().await
    }
}
