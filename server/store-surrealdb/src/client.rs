//! A common interface to the embedded and remote clients, and to their snapshots.

use std::cmp::Reverse;
use std::time::Duration;

use hamcod_store::Error;
use surrealdb::engine::local::Db;
use surrealdb::engine::remote::ws;
use surrealdb::method::Transaction;
use surrealdb::types::{QueryError, Variables};
use surrealdb::{Connection, IndexedResults, Surreal};
use tokio::runtime::Handle;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::convert::convert_error;

/// The remote client would otherwise wait indefinitely while the server is unreachable.
const QUERY_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_ATTEMPTS: u32 = 30;

pub enum Client {
    Embedded(Session<Db>),
    Remote(Session<ws::Client>),
}

pub enum Session<C: Connection> {
    Live(Surreal<C>),
    /// A transaction that is never committed, and a token that is held until it has been cancelled.
    /// `None` only during `drop`.
    Snapshot(Option<(Transaction<C>, TaskTrackerToken)>),
}

impl<C: Connection> Drop for Session<C> {
    fn drop(&mut self) {
        if let Self::Snapshot(transaction) = self
            && let (Some((transaction, token)), Ok(runtime)) =
                (transaction.take(), Handle::try_current())
        {
            runtime.spawn(async move {
                let _token = token;
                transaction.cancel().await
            });
        }
    }
}

impl Client {
    pub async fn run_query(
        &self,
        query: &str,
        variables: Variables,
    ) -> Result<IndexedResults, Error> {
        let result = match self {
            Self::Embedded(session) => session.run_query(query, variables).await,
            Self::Remote(session) => {
                let request = retry_on_conflict(|| session.run_query(query, variables.clone()));
                tokio::time::timeout(QUERY_TIMEOUT, request).await.map_err(|_| Error::Timeout)?
            }
        };
        result.map_err(convert_error)
    }

    pub async fn snapshot(&self, token: TaskTrackerToken) -> Result<Self, Error> {
        Ok(match self {
            Self::Embedded(session) => Self::Embedded(session.snapshot(token).await?),
            Self::Remote(session) => Self::Remote(session.snapshot(token).await?),
        })
    }
}

impl<C: Connection> Session<C> {
    async fn snapshot(&self, token: TaskTrackerToken) -> Result<Self, Error> {
        let Self::Live(client) = self else { return Err(Error::Closed) };
        let transaction = client.clone().begin().await.map_err(convert_error)?;
        Ok(Self::Snapshot(Some((transaction, token))))
    }

    async fn run_query(
        &self,
        query: &str,
        variables: Variables,
    ) -> surrealdb::Result<IndexedResults> {
        let query = match self {
            Self::Live(client) => client.query(query),
            Self::Snapshot(Some((transaction, _))) => transaction.query(query),
            Self::Snapshot(None) => {
                return Err(surrealdb::Error::internal("the snapshot has ended".into()));
            }
        };
        let mut results = query.bind(variables).await?;
        // In a failed transaction every statement fails, but only one, possibly the `COMMIT`, has
        // the cause.
        let is_secondary = |error: &surrealdb::Error| {
            matches!(error.query_details(), Some(QueryError::NotExecuted | QueryError::Cancelled))
        };
        let errors = results.take_errors().into_iter();
        match errors.min_by_key(|(index, error)| (is_secondary(error), Reverse(*index))) {
            Some((_, error)) => Err(error),
            None => Ok(results),
        }
    }
}

/// Whether the transaction was rolled back because of a write conflict. A failed `COMMIT` reports
/// that only in its message.
fn is_conflict(error: &surrealdb::Error) -> bool {
    matches!(error.query_details(), Some(QueryError::TransactionConflict))
        || error.to_string().contains("transaction can be retried")
}

pub async fn retry_on_conflict<T, F>(operation: impl Fn() -> F) -> surrealdb::Result<T>
where
    F: Future<Output = surrealdb::Result<T>>,
{
    for attempt_count in 1..MAX_ATTEMPTS {
        match operation().await {
            Err(error) if is_conflict(&error) => {
                let backoff_ms = fastrand::u64(..=3 * u64::from(attempt_count));
                tokio::time::sleep(Duration::from_millis(backoff_ms)).await;
            }
            result => return result,
        }
    }
    operation().await
}
