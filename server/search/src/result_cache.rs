//! Caches searches with many results, which are few, frequent and the slowest.

use hamcod_core::{Audience, CategoryId};
use quick_cache::sync::Cache;

use super::hits::Hit;
use super::interpretation::Interpretation;
use super::query::RankingOptions;

const MIN_RESULT_COUNT: u64 = 2000;
/// Bounds the size of an entry.
const MAX_HITS: usize = 100;
const CAPACITY: usize = 4000;

/// All inputs of a ranking, apart from the snapshot that owns the cache.
#[derive(PartialEq, Eq, Hash)]
pub struct ResultCacheKey {
    pub text: String,
    pub within: CategoryId,
    pub audience: Audience,
    pub options: RankingOptions,
}

#[derive(Clone, Default)]
pub struct Ranking {
    pub total: u64,
    pub hits: Vec<Hit>,
    pub facets: Vec<(CategoryId, u64)>,
    pub interpretation: Interpretation,
}

pub struct ResultCache(Cache<ResultCacheKey, Ranking>);

impl Default for ResultCache {
    fn default() -> Self {
        Self(Cache::new(CAPACITY))
    }
}

impl ResultCache {
    pub fn get_or_compute(
        &self,
        key: ResultCacheKey,
        rank: impl FnOnce() -> anyhow::Result<Ranking>,
    ) -> anyhow::Result<Ranking> {
        if let Some(ranking) = self.0.get(&key) {
            return Ok(ranking);
        }
        let ranking = rank()?;
        if ranking.total >= MIN_RESULT_COUNT && ranking.hits.len() <= MAX_HITS {
            self.0.insert(key, ranking.clone());
        }
        Ok(ranking)
    }
}
