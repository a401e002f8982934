/// An error of a backend's database.
pub type BackendError = Box<dyn std::error::Error + Send + Sync>;

/// The messages include the underlying error. It is not also the `source`, which would print it twice.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open the store at {location}: {reason}")]
    Open { location: String, reason: String },
    #[error(
        "the data is of format {found}, and this HAMCOD reads formats up to {}; use a newer HAMCOD",
        crate::FORMAT_VERSION
    )]
    NewerFormat { found: u32 },
    #[error("a restore into this store was interrupted; restore again")]
    IncompleteRestore,
    #[error("the database is not empty; restore into a new one")]
    NotEmpty,
    #[error("the store is shutting down")]
    Closed,
    #[error("the database server does not answer")]
    Timeout,
    #[error("the store is damaged, so restore a backup with --replace: {0}")]
    Corrupt(BackendError),
    #[error("the store failed: {0}")]
    Database(BackendError),
    #[error("a record in the table “{table}” is damaged: {error}")]
    InvalidRecord { table: &'static str, error: serde_json::Error },
    #[error("the backup has a line that is not a valid record: {0}")]
    InvalidDumpLine(String),
}
