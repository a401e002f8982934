//! The cache's entries, their versions, and the budget for scoring listings during a request.

use std::num::NonZeroU32;
use std::sync::Arc;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use hamcod_core::CategoryId;
use parking_lot::Mutex;

use super::category_listings::CategoryListings;

/// The rate at which listings may be scored during requests: about a tenth of one core.
const SCORED_LISTINGS_PER_SECOND: NonZeroU32 = NonZeroU32::new(1000).unwrap();
const MAX_SCORING_BURST: NonZeroU32 = NonZeroU32::new(5000).unwrap();

pub struct CacheEntries {
    /// Indexed by category id.
    by_category: Mutex<Vec<CacheEntry>>,
    scoring_budget: DefaultDirectRateLimiter,
}

#[derive(Clone, Default)]
pub struct CacheEntry {
    /// Incremented by each change, so that listings read before a change are not stored after it.
    pub version: u64,
    pub listings: Option<Arc<CategoryListings>>,
    /// The summaries are correct, but their fit scores are missing or from an older model.
    pub has_stale_scores: bool,
}

impl CacheEntry {
    pub fn is_fresh(&self) -> bool {
        self.listings.is_some() && !self.has_stale_scores
    }
}

impl Default for CacheEntries {
    fn default() -> Self {
        let scoring_budget = RateLimiter::direct(
            Quota::per_second(SCORED_LISTINGS_PER_SECOND).allow_burst(MAX_SCORING_BURST),
        );
        Self { by_category: Mutex::default(), scoring_budget }
    }
}

impl CacheEntries {
    pub fn get(&self, category: CategoryId) -> CacheEntry {
        let mut entries = self.by_category.lock();
        if entries.len() <= category.index() {
            entries.resize(category.index() + 1, CacheEntry::default());
        }
        entries[category.index()].clone()
    }

    pub fn store(&self, category: CategoryId, new: CacheEntry) {
        let is_replaced = |old: &&mut CacheEntry| old.version == new.version && !old.is_fresh();
        if let Some(entry) = self.by_category.lock().get_mut(category.index()).filter(is_replaced) {
            *entry = new;
        }
    }

    /// If `apply` returns `None`, the listings are reloaded on their next access.
    pub fn patch(
        &self,
        category: CategoryId,
        apply: impl FnOnce(&CategoryListings) -> Option<CategoryListings>,
    ) {
        self.update_entry(category, |entry| {
            entry.listings = entry.listings.as_deref().and_then(apply).map(Arc::new)
        });
    }

    pub fn invalidate_scores(&self, category: CategoryId) {
        self.update_entry(category, |entry| entry.has_stale_scores = true);
    }

    /// Whether a request may compute `listing_count` fit scores. Without this limit a busy server
    /// would fall behind after a start or a retraining. A full budget admits a category of any
    /// size.
    pub fn try_reserve_scoring(&self, listing_count: usize) -> bool {
        let cost = NonZeroU32::new(listing_count.min(MAX_SCORING_BURST.get() as usize) as u32);
        cost.is_none_or(|cost| matches!(self.scoring_budget.check_n(cost), Ok(Ok(()))))
    }

    /// Discards the accumulated budget, which a burst of requests would consume at once.
    pub fn drain_scoring_budget(&self) {
        let _ = self.scoring_budget.check_n(MAX_SCORING_BURST);
    }

    fn update_entry(&self, category: CategoryId, update: impl FnOnce(&mut CacheEntry)) {
        if let Some(entry) = self.by_category.lock().get_mut(category.index()) {
            entry.version += 1;
            update(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CATEGORY: CategoryId = CategoryId(1);

    fn store_and_check_fresh(entries: &CacheEntries, version: u64, has_stale_scores: bool) -> bool {
        let listings = Some(Arc::new(CategoryListings::new(CATEGORY, &[], &[]).unwrap()));
        entries.store(CATEGORY, CacheEntry { version, listings, has_stale_scores });
        entries.get(CATEGORY).is_fresh()
    }

    #[test]
    fn scoring_budget_allows_one_large_category_but_not_a_burst() {
        let entries = CacheEntries::default();
        assert!(entries.try_reserve_scoring(1 << 30));
        assert!(!(0..100).all(|_| entries.try_reserve_scoring(1 << 30)));
    }

    #[test]
    fn drained_scoring_budget_rejects_a_large_category() {
        let entries = CacheEntries::default();
        entries.drain_scoring_budget();
        assert!(!entries.try_reserve_scoring(1 << 30));
    }

    #[test]
    fn entry_with_an_old_version_is_not_stored() {
        let entries = CacheEntries::default();
        let before = entries.get(CATEGORY).version;
        entries.invalidate_scores(CATEGORY);
        assert!(!store_and_check_fresh(&entries, before, false));
        assert!(store_and_check_fresh(&entries, entries.get(CATEGORY).version, false));
    }

    #[test]
    fn stale_entry_never_replaces_a_fresh_one() {
        let entries = CacheEntries::default();
        let version = entries.get(CATEGORY).version;
        let freshness =
            [true, false, true].map(|is_stale| store_and_check_fresh(&entries, version, is_stale));
        assert_eq!(freshness, [false, true, true]);
    }
}
