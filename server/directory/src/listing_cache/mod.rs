//! An in-memory cache of each category's listing summaries and their sort orders.
//!
//! The default order uses the model's fit score, so the store cannot index it. A category is loaded
//! once and patched at each commit, which makes any page of any order a lookup.

mod category_listings;
mod entries;
mod file;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use hamcod_core::{
    Audience, CategoryId, ListingKey, ListingOrder, ListingSummary, PageId, Resource, Tree,
};
use rayon::prelude::*;
use tokio::task::block_in_place;

use self::category_listings::{CategoryListings, ListingSlot};
use self::entries::{CacheEntries, CacheEntry};
use self::file::CacheFile;
use crate::error::Result;
use crate::model::DataScope;
use crate::state::DirectoryState;
use crate::thread_pool::spawn_low_priority;

/// A commit that changes more of a category's listings than this evicts its entry. Private listings
/// are not counted in a category that has public ones.
const MAX_PATCHED_LISTINGS: usize = 100;
/// Scoring fewer listings than this is faster than the handover in `block_in_place`.
const MIN_BLOCKING_LISTINGS: usize = 50;
const LISTINGS_PER_BATCH: u64 = 2000;

/// The listings of each category, in memory.
pub struct ListingCache {
    state: Arc<DirectoryState>,
    entries: CacheEntries,
    file: CacheFile,
}

impl ListingCache {
    pub(crate) fn new(state: Arc<DirectoryState>, file: PathBuf) -> Self {
        Self { state, entries: CacheEntries::default(), file: CacheFile::new(file) }
    }

    /// The pages that `audience` may read in `category`. The root category is the inbox.
    pub async fn list_pages(
        &self,
        category: CategoryId,
        order: ListingOrder,
        audience: Audience,
    ) -> Result<Vec<PageId>> {
        let mut pages = Vec::new();
        self.for_each_listing(category, order, audience, |slot| pages.push(slot.page)).await?;
        Ok(pages)
    }

    /// Calls `visit` with the slot of each page that [`Self::list_pages`] returns.
    pub async fn for_each_listing(
        &self,
        category: CategoryId,
        order: ListingOrder,
        audience: Audience,
        visit: impl FnMut(&ListingSlot),
    ) -> Result<()> {
        let listings = self.get_or_load(category).await?;
        let tree = self.state.tree();
        let reads_all = audience.can_read(&tree, Resource::PrivateListing(category));
        let is_readable = |slot: &&ListingSlot| {
            reads_all
                || audience.can_read(
                    &tree,
                    Resource::from_listing(category, slot.responsible_category, slot.private),
                )
        };
        listings.iter_sorted(order).filter(is_readable).for_each(visit);
        Ok(())
    }

    /// The summaries of those `pages` that are still in `category`, in the same order.
    pub async fn get_summaries(
        &self,
        category: CategoryId,
        pages: &[PageId],
    ) -> Result<Vec<ListingSummary>> {
        let keys: Vec<_> = pages.iter().map(|&page| ListingKey { page, category }).collect();
        match self.get_cached_summaries(&keys).await?.into_iter().collect() {
            Some(all) => Ok(all),
            None => Ok(self.state.store.get_many(&keys).await?),
        }
    }

    /// The summary for each of `keys`, or `None` if it is not cached or the cache may be stale.
    pub async fn get_cached_summaries(
        &self,
        keys: &[ListingKey],
    ) -> Result<Vec<Option<ListingSummary>>> {
        // Another server may just have made one of them private.
        if self.state.is_behind().await? {
            return Ok(vec![None; keys.len()]);
        }
        let summary =
            |key: &ListingKey| self.entries.get(key.category).listings?.get_summary(key.page);
        Ok(keys.iter().map(summary).collect())
    }

    /// Invalidates every category's fit scores, after a large change to the model of `scope`.
    pub fn invalidate_all_scores(&self, scope: DataScope) {
        self.invalidate_scores(scope, self.state.tree().ids());
        self.state.signals.listing_cache.notify_one();
    }

    /// The fit scores of `categories` are recomputed on their next access. Only the public model
    /// invalidates a category with public listings, because new scores can change the order that
    /// visitors see.
    pub fn invalidate_scores(
        &self,
        scope: DataScope,
        categories: impl Iterator<Item = CategoryId>,
    ) {
        let tree = self.state.tree();
        categories
            .filter(|&category| scope == DataScope::Public || !has_public_listings(&tree, category))
            .for_each(|category| self.entries.invalidate_scores(category));
    }

    pub(crate) fn evict_categories(&self, categories: impl Iterator<Item = CategoryId>) {
        categories.for_each(|category| self.entries.patch(category, |_| None));
    }

    /// Patches the cache after a commit. A change to private listings keeps the scores of public
    /// ones.
    pub(crate) fn apply_changes(
        &self,
        changes: BTreeMap<CategoryId, BTreeMap<PageId, Option<ListingSummary>>>,
        is_import: bool,
    ) {
        let tree = self.state.tree();
        // Scoring would embed the pages under the write lock. The import's training invalidates
        // the scores.
        let defers_scores = is_import && self.state.model.load().model.embedder().is_some();
        for (category, mut summaries) in changes {
            let mut is_patched = false;
            if let Some(listings) = self.entries.get(category).listings {
                let mut changed_count = summaries.len();
                if has_public_listings(&tree, category) {
                    // A change to one of a page's summaries rewrites all of them.
                    summaries.retain(|_, summary| {
                        !summary.as_ref().is_some_and(|summary| listings.contains(summary))
                    });
                    let is_public =
                        |summary: &ListingSummary| Audience::Visitors.can_read(&tree, summary);
                    let changes_public_listing =
                        |&(&page, summary): &(&PageId, &Option<ListingSummary>)| {
                            summary.iter().chain(&listings.get_summary(page)).any(is_public)
                        };
                    changed_count = summaries.iter().filter(changes_public_listing).count();
                }
                is_patched = changed_count <= MAX_PATCHED_LISTINGS;
            }
            let new = || {
                let written: Vec<_> = summaries.values().flatten().cloned().collect();
                if defers_scores && !category.is_root() {
                    build_unscored_listings(category, &written)
                } else {
                    self.build_listings(category, &written)
                }
            };
            let new = is_patched.then(new).and_then(Result::ok);
            self.entries.patch(category, |old| {
                Some(old.with_changes(|page| summaries.contains_key(&page), &new?))
            });
        }
    }

    /// Loads the missing entries and rescores the stale ones, so that no request has to.
    async fn load_all_categories(self: &Arc<Self>, is_urgent: bool) -> Result<()> {
        let mut categories = self.state.tree().ids().peekable();
        let mut probe = self.state.load_monitor.create_probe();
        while categories.peek().is_some() {
            probe.wait_until_idle(|| is_urgent).await;
            let stale = self.next_stale_batch(&mut categories);
            let missing =
                || stale.iter().filter(|(_, entry)| entry.listings.is_none()).map(|(id, _)| *id);
            let stored = match missing().next().zip(missing().next_back()) {
                Some((first, last)) => {
                    self.state
                        .store
                        .get_listing_summaries_in_range(first..=last, usize::MAX)
                        .await?
                }
                None => Vec::new(),
            };
            let this = self.clone();
            let load_one = move |(category, CacheEntry { version, listings, .. })| {
                let start = stored.partition_point(|summary| summary.category < category);
                let end = stored.partition_point(|summary| summary.category <= category);
                let cached = listings.map(|stale: Arc<CategoryListings>| stale.to_summaries());
                let summaries = cached.as_deref().unwrap_or(&stored[start..end]);
                let listings = Some(Arc::new(this.build_listings(category, summaries)?));
                this.entries
                    .store(category, CacheEntry { version, listings, has_stale_scores: false });
                anyhow::Ok(())
            };
            spawn_low_priority(move || stale.into_par_iter().try_for_each(load_one)).await??;
        }
        Ok(())
    }

    /// Advances `categories` by about `LISTINGS_PER_BATCH` listings, and returns the entries among
    /// them that are missing or stale.
    fn next_stale_batch(
        &self,
        categories: impl Iterator<Item = CategoryId>,
    ) -> Vec<(CategoryId, CacheEntry)> {
        let tree = self.state.tree();
        let mut stale = Vec::new();
        let mut listing_count = 0;
        for category in categories.filter_map(|id| tree.get(id)) {
            let entry = self.entries.get(category.id);
            stale.extend((!entry.is_fresh()).then_some((category.id, entry)));
            listing_count += category.direct_counts.sum(true);
            if listing_count >= LISTINGS_PER_BATCH {
                break;
            }
        }
        stale
    }

    async fn get_or_load(&self, category: CategoryId) -> Result<Arc<CategoryListings>> {
        let CacheEntry { version, listings, has_stale_scores } = self.entries.get(category);
        // The inbox's order does not use the model.
        let may_score = |listing_count| {
            category.is_root()
                || (listing_count <= MAX_PATCHED_LISTINGS || !self.may_lack_embeddings(category))
                    && self.entries.try_reserve_scoring(listing_count)
        };
        let (is_scored, summaries) = match listings {
            Some(listings) if !has_stale_scores || !may_score(listings.len()) => {
                return Ok(listings);
            }
            Some(stale) => (true, stale.to_summaries()),
            None => {
                let summaries =
                    self.state.store.get_listing_summaries(category, usize::MAX).await?;
                (may_score(summaries.len()), summaries)
            }
        };
        let build = || {
            if is_scored {
                self.build_listings(category, &summaries)
            } else {
                build_unscored_listings(category, &summaries)
            }
        };
        let listings = Arc::new(if summaries.len() < MIN_BLOCKING_LISTINGS {
            build()
        } else {
            block_in_place(build)
        }?);
        let entry =
            CacheEntry { version, listings: Some(listings.clone()), has_stale_scores: !is_scored };
        self.entries.store(category, entry);
        Ok(listings)
    }

    /// Whether scoring `category` could make a request wait while imported pages are embedded.
    fn may_lack_embeddings(&self, category: CategoryId) -> bool {
        let generation = self.state.model.load();
        let last_change = self.state.tree().get(category).map_or(0, |found| found.last_change);
        generation.model.embedder().is_some() && last_change > generation.run.last_seen_change
    }

    fn build_listings(
        &self,
        category: CategoryId,
        summaries: &[ListingSummary],
    ) -> anyhow::Result<CategoryListings> {
        let fit_scores = if category.is_root() {
            summaries
                .iter()
                .map(|summary| summary.proposal.map_or(0.0, |proposal| proposal.confidence))
                .collect()
        } else {
            self.compute_fit_scores(category, summaries)
        };
        CategoryListings::new(category, summaries, &fit_scores)
    }

    /// The public model scores public listings, and the complete model private ones.
    fn compute_fit_scores(&self, category: CategoryId, summaries: &[ListingSummary]) -> Vec<f32> {
        let generation = self.state.model.load_full();
        let mut fit_scores = vec![0.0; summaries.len()];
        for private in [false, true] {
            let selected = summaries
                .iter()
                .zip(&mut fit_scores)
                .filter(|(summary, _)| summary.private == private);
            let (documents, targets): (Vec<_>, Vec<_>) =
                selected.map(|(summary, score)| (summary.to_document(), score)).unzip();
            if !documents.is_empty() {
                let model = generation.get_model(DataScope::from_privacy(private));
                for (target, score) in
                    targets.into_iter().zip(model.compute_fit_scores(&documents, category))
                {
                    *target = score;
                }
            }
        }
        fit_scores
    }
}

fn build_unscored_listings(
    category: CategoryId,
    summaries: &[ListingSummary],
) -> anyhow::Result<CategoryListings> {
    CategoryListings::new(category, summaries, &vec![0.0; summaries.len()])
}

fn has_public_listings(tree: &Tree, category: CategoryId) -> bool {
    !category.is_root()
        && tree.get(category).is_some_and(|category| category.direct_counts.public > 0)
}
