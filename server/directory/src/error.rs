//! The error type of commands and queries. Each variant corresponds to one HTTP status.

use std::fmt::Display;
use std::time::Duration;

use hamcod_core::{
    Actor, DocumentError, EmailError, PageUrlError, PathError, PlacementError, TreeEditError,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request has an invalid value.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    /// The request conflicts with the current state, such as a concurrent change.
    #[error("{0}")]
    Conflict(String),
    #[error("that is how things stand already, so nothing was changed")]
    Unchanged,
    /// A link that has expired or has been used.
    #[error("{0}")]
    Gone(String),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("{reason}; try again in {} min", .wait.as_secs().div_ceil(60).max(1))]
    RateLimited { reason: &'static str, wait: Duration },
    /// Writes are disabled. The text is the original failure, and must not be shown to visitors.
    #[error("the directory takes no changes until it is restarted: {0}")]
    ReadOnly(String),
    /// An internal error. Its text is for the operator, and must not be shown to visitors.
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn permission_denied(actor: &Actor) -> Self {
        match (actor.role(), actor.branch()) {
            (None, _) => Self::Unauthenticated("only moderators can do that"),
            (_, None) => Self::Forbidden("only moderators can do that"),
            _ => Self::Forbidden("only admins can do that"),
        }
    }

    pub fn outside_branch() -> Self {
        Self::Forbidden("that reaches outside your branch")
    }

    pub fn editor_required() -> Self {
        Self::Forbidden("that is for moderators of the whole directory")
    }

    /// The caller's `url` cannot be used because of `error`.
    pub fn unusable_url(url: &impl Display, error: impl Display) -> Self {
        Self::Invalid(format!("cannot use {url}: {error}"))
    }

    pub fn suggestions_closed() -> Self {
        Self::Forbidden("this directory takes no suggestions")
    }

    pub fn not_found() -> Self {
        Self::NotFound("there is nothing at this address".into())
    }

    pub fn change_not_found(number: u64) -> Self {
        Self::NotFound(format!("history has no change {number}"))
    }

    pub fn page_not_found() -> Self {
        Self::NotFound("that page is not in the directory".into())
    }
}

impl From<hamcod_store::Error> for Error {
    fn from(error: hamcod_store::Error) -> Self {
        Self::Internal(error.into())
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Internal(error.into())
    }
}

impl From<PlacementError> for Error {
    fn from(error: PlacementError) -> Self {
        match error {
            PlacementError::AtRoot => Self::Invalid(error.to_string()),
            PlacementError::NotListed | PlacementError::AlreadyListed => {
                Self::Conflict(error.to_string())
            }
        }
    }
}

impl From<TreeEditError> for Error {
    fn from(error: TreeEditError) -> Self {
        match error {
            TreeEditError::Root | TreeEditError::TooDeep => Self::Invalid(error.to_string()),
            _ => Self::Conflict(error.to_string()),
        }
    }
}

impl From<DocumentError> for Error {
    fn from(error: DocumentError) -> Self {
        Self::Invalid(format!("the page cannot be taken: {error}"))
    }
}

macro_rules! invalid_input {
    ($($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self::Invalid(error.to_string())
            }
        }
    )*};
}

invalid_input!(PageUrlError, EmailError, PathError);
