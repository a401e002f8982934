//! Fetch errors. The messages omit the URL, which the caller knows.

use std::error::Error;
use std::io;
use std::iter;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::StatusCode;

use crate::Interstitial;

/// tokio-rustls has no error type for this.
const HANDSHAKE_CLOSED: &str = "tls handshake eof";

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FetchError {
    #[error("only http and https addresses can be fetched")]
    Scheme,
    #[error("{0} is not a public address; HAMCOD_FETCH_ALLOW can allow it")]
    Refused(IpAddr),
    #[error("the host “{0}” was not found")]
    UnknownHost(String),
    #[error("the connection failed: {0}")]
    Connection(String),
    #[error("the site answers, but no secure connection was made: {0}")]
    Tls(String),
    #[error("the site did not finish answering within {0:?}")]
    TimedOut(Duration),
    #[error("the answer is larger than {0} bytes")]
    TooLarge(usize),
    #[error("the site redirects more than {0} times")]
    TooManyRedirects(usize),
    #[error("the site redirects to something that is not a web address")]
    BadRedirect,
    #[error("the answer cannot be read: {0}")]
    Unreadable(String),
    #[error("the site answered {}", format_status(*status))]
    Status { status: u16, retry_after: Option<Duration> },
    #[error("it is not a web page but {0}")]
    NotAPage(String),
    #[error(transparent)]
    Interstitial(#[from] Interstitial),
    #[error("the fetcher cannot start: {0}")]
    Setup(String),
}

impl FetchError {
    pub(crate) fn from_read_error(error: impl ToString) -> Self {
        Self::Unreadable(hamcod_core::truncate_text(&error.to_string(), 200))
    }

    /// Uses the root cause of `error`, which may be a `FetchError` from the address guard.
    pub(crate) fn from_client_error(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let root_cause = find_root_cause(&error);
        let message = root_cause.to_string();
        let is_parse_error = |cause: &(dyn Error + 'static)| {
            cause.downcast_ref().is_some_and(hyper::Error::is_parse)
        };
        match root_cause.downcast_ref::<Self>() {
            Some(error) => error.clone(),
            // A server with only obsolete ciphers may close the connection without an alert.
            None if root_cause.is::<rustls::Error>() || message == HANDSHAKE_CLOSED => {
                Self::Tls(message)
            }
            None if error.is_decode() || iter_causes(&error).any(is_parse_error) => {
                Self::from_read_error(message)
            }
            None => Self::Connection(message),
        }
    }

    pub(crate) fn from_setup_error(error: reqwest::Error) -> Self {
        Self::Setup(find_root_cause(&error).to_string())
    }
}

fn find_root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    iter_causes(error).last().unwrap_or(error)
}

/// Yields `error` and its sources, including the wrapped error that `io::Error::source` skips.
pub(crate) fn iter_causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| {
        match error.downcast_ref().and_then(io::Error::get_ref) {
            Some(inner) => Some(inner as &dyn Error),
            None => error.source(),
        }
    })
}

fn format_status(status: u16) -> String {
    let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    reason.map_or_else(|| status.to_string(), |reason| format!("{status} {reason}"))
}
