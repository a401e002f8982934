//! Counts the searches that found nothing. It records no visitor, address or time of day.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{Days, NaiveDate, Utc};
use hamcod_core::{CategoryId, normalize_whitespace};
use hamcod_directory::{Directory, Result};
use hamcod_store::{Transaction, records};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// The limit on the distinct searches in the store, and on those in memory between two saves.
const MAX_SEARCHES: usize = 1000;
const MAX_QUERY_CHARS: usize = 100;
/// A search that is not repeated for this long is deleted.
const RETENTION: Days = Days::new(90);

/// Counts by query and category.
type SearchCounts = BTreeMap<(String, CategoryId), u64>;

pub struct SearchLog {
    directory: Arc<Directory>,
    /// A search must not wait for the write lock.
    unsaved_counts: Mutex<SearchCounts>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmptySearch {
    pub query: String,
    /// The category that was searched.
    pub within: CategoryId,
    pub count: u64,
    pub last_date: NaiveDate,
}

/// By descending count.
#[derive(Default, Serialize, Deserialize)]
struct EmptySearches(Vec<EmptySearch>);

records! {
    EmptySearches: "search_log" by () = |_| ();
}

impl EmptySearches {
    /// Adds `counts`, and drops the expired searches and the rarest beyond `MAX_SEARCHES`.
    fn merge(self, mut counts: SearchCounts, today: NaiveDate) -> Self {
        let mut searches = self.0;
        searches.retain(|search| search.last_date >= today - RETENTION);
        for search in &mut searches {
            if let Some(count) = counts.remove(&(search.query.clone(), search.within)) {
                search.count += count;
                search.last_date = today;
            }
        }
        // In front, so that a new search displaces an old one with the same count and date.
        let new_searches = (counts.into_iter()).map(|((query, within), count)| EmptySearch {
            query,
            within,
            count,
            last_date: today,
        });
        let mut searches: Vec<_> = new_searches.chain(searches).collect();
        searches.sort_by_key(|search| Reverse((search.count, search.last_date)));
        searches.truncate(MAX_SEARCHES);
        Self(searches)
    }
}

impl SearchLog {
    pub fn new(directory: Arc<Directory>) -> Self {
        Self { directory, unsaved_counts: Mutex::default() }
    }

    /// Ignores a long query, and one that may contain an email address.
    pub fn record_empty_search(&self, query: &str, within: CategoryId) {
        let query = normalize_whitespace(query).to_lowercase();
        if query.is_empty() || query.contains('@') || query.chars().count() > MAX_QUERY_CHARS {
            return;
        }
        let key = (query, within);
        let mut counts = self.unsaved_counts.lock();
        if counts.len() < MAX_SEARCHES || counts.contains_key(&key) {
            *counts.entry(key).or_default() += 1;
        }
    }

    /// The commonest first, with this server's unsaved counts.
    pub async fn list_empty_searches(&self) -> Result<Vec<EmptySearch>> {
        let stored = self.load_searches().await?;
        Ok(stored.merge(self.unsaved_counts.lock().clone(), Utc::now().date_naive()).0)
    }

    /// Adds this server's counts to the stored ones. If the write fails, they are lost.
    pub async fn save(&self) -> Result<()> {
        if self.unsaved_counts.lock().is_empty() || self.directory.state.is_read_only() {
            return Ok(());
        }
        let prepare = async {
            let stored = self.load_searches().await?;
            let counts = std::mem::take(&mut *self.unsaved_counts.lock());
            let mut transaction = Transaction::default();
            transaction.put(&stored.merge(counts, Utc::now().date_naive()));
            Ok((transaction, ()))
        };
        self.directory.writer.run_write_transaction(prepare).await
    }

    async fn load_searches(&self) -> Result<EmptySearches> {
        Ok(self.directory.store().get(&()).await?.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_expires_unless_it_is_repeated() {
        let build_counts = |queries: &[&str]| {
            queries.iter().map(|&query| ((query.to_owned(), CategoryId::ROOT), 1)).collect()
        };
        let start = NaiveDate::from_ymd_opt(2027, 1, 1).unwrap();
        let searches = EmptySearches::default()
            .merge(build_counts(&["kites", "yaks"]), start)
            .merge(build_counts(&["yaks"]), start + Days::new(90))
            .merge(build_counts(&[]), start + Days::new(91));
        let counts: Vec<_> =
            searches.0.iter().map(|search| (&*search.query, search.count)).collect();
        assert_eq!(counts, [("yaks", 2)]);
    }
}
