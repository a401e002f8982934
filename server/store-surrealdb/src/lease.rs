//! The queries on the `lease` table. Expiry uses the database's clock.

use hamcod_store::{Error, FORMAT_VERSION, LEASE_DURATION};
use surrealdb::types::{RecordId, SurrealValue};

use crate::connection::Connection;
use crate::convert::take_rows;

const _: () = assert!(LEASE_DURATION.as_secs() == 10, "the queries contain the lease duration");

pub(crate) const ACQUIRE: &str = "UPSERT $lease \
    SET holder = $holder, until = time::now() + 10s, format = $format \
    WHERE holder = NONE OR holder = $holder OR until < time::now() RETURN VALUE holder";
pub(crate) const RENEW: &str =
    "UPDATE $lease SET until = time::now() + 10s WHERE holder = $holder RETURN VALUE holder";
pub(crate) const RELEASE: &str = "DELETE $lease WHERE holder = $holder";

impl Connection {
    /// Runs one of this module's queries, and returns whether it returned a row.
    pub(crate) async fn run_lease_query(
        &self,
        query: &str,
        name: &str,
        holder: i64,
    ) -> Result<bool, Error> {
        let bindings = vec![
            ("lease", RecordId::new("lease", name).into_value()),
            ("holder", holder.into_value()),
            ("format", i64::from(FORMAT_VERSION).into_value()),
        ];
        Ok(!take_rows(self.run_write(query, bindings).await?)?.is_empty())
    }
}
