use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Each message includes the underlying error, so no variant has a `source`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("“{0}” is neither a directory nor a Hugging Face model name, such as owner/model")]
    InvalidModelName(String),
    #[error("cannot download {url}: {reason}")]
    Download { url: String, reason: String },
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    #[error("{} is corrupt: {reason}", path.display())]
    Corrupt { path: PathBuf, reason: String },
    #[error("{} uses an unsupported feature: {feature}", path.display())]
    Unsupported { path: PathBuf, feature: String },
}

impl Error {
    /// Returns a closure for `map_err` that attaches `path` to an I/O error.
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        |error| Self::Io { path: path.to_owned(), error }
    }

    pub(crate) fn corrupt(path: &Path, reason: impl Display) -> Self {
        Self::Corrupt { path: path.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn unsupported(path: &Path, feature: impl Display) -> Self {
        Self::Unsupported { path: path.to_owned(), feature: feature.to_string() }
    }
}
