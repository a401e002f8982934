//! The trait that maps a type to a table and a key.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Key;

/// Other crates implement it too, with [`records!`](crate::records). `TABLE` must be in the schema of
/// `hamcod-store-surrealdb`.
pub trait Record: Serialize + DeserializeOwned {
    const TABLE: &'static str;
    type Key: Key;

    fn key(&self) -> Self::Key;
}

/// Implements [`Record`] for each type, and generates a test against the golden records of its
/// table.
#[macro_export]
#[expect(clippy::crate_in_macro_def, reason = "`golden` is a test module of the calling crate")]
macro_rules! records {
    ($($record:ty: $table:literal by $key:ty = $get_key:expr;)*) => {
        #[cfg(test)]
        #[test]
        fn golden_records_round_trip() {
            $(crate::golden::assert_table_round_trips($table, |record: &$record| {
                $crate::Key::to_json(&$crate::Record::key(record))
            });)*
        }

        $(
        impl $crate::Record for $record {
            const TABLE: &'static str = $table;
            type Key = $key;

            fn key(&self) -> $key {
                let get_key: fn(&Self) -> $key = $get_key;
                get_key(self)
            }
        }
        )*
    };
}
