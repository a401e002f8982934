//! The model's placements in memory, in a random order and by confidence.

use std::collections::{BTreeMap, BTreeSet};

use hamcod_core::{CategoryId, ListingKey, Page, PageId, Tree};
use hamcod_store::{AutoClassifiedPage, MAX_RECORDS_PER_READ, Store};
use sha2::{Digest, Sha256};

use crate::change_log::ChangeLog;
use crate::error::Result;

/// A branch that has none of this many consecutive placements is searched by category.
const MAX_PROBE_LENGTH: usize = 256;

/// A hash of `values`, keyed by the store's random id.
pub fn compute_keyed_hash(store_id: u64, values: &[u64]) -> u64 {
    let mut hash = Sha256::new_with_prefix(store_id.to_le_bytes());
    values.iter().for_each(|value| hash.update(value.to_le_bytes()));
    hash.finalize().iter().take(8).fold(0, |prefix, &byte| prefix << 8 | u64::from(byte))
}

/// The derived order is by ascending confidence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexedPlacement {
    /// The bits of a non-negative `f32` have the same order as its value.
    confidence_bits: u32,
    pub page: PageId,
    pub category: CategoryId,
    /// See [`Page::import`].
    pub import: Option<u64>,
}

impl IndexedPlacement {
    fn to_listing_key(self) -> ListingKey {
        ListingKey { page: self.page, category: self.category }
    }
}

/// Orders the placements by *position*, the keyed hash of the page id.
pub struct PlacementIndex {
    store_id: u64,
    /// The index reflects at least the changes up to this one.
    pub last_change: u64,
    by_position: BTreeMap<u64, IndexedPlacement>,
    by_confidence: BTreeSet<IndexedPlacement>,
    by_category: BTreeSet<(CategoryId, u64)>,
}

impl PlacementIndex {
    /// `last_change` must have been committed already.
    pub async fn load(store: &Store, last_change: u64) -> Result<Self> {
        let mut index = Self {
            store_id: store.id(),
            last_change,
            by_position: BTreeMap::new(),
            by_confidence: BTreeSet::new(),
            by_category: BTreeSet::new(),
        };
        // Records of format 1 have no confidence.
        let mut incomplete = Vec::new();
        let scan = store.scan(|record: AutoClassifiedPage| {
            if record.is_listed && record.confidence.is_none() {
                incomplete.push(record);
            } else {
                index.insert(&record);
            }
        });
        scan.await?;
        for records in incomplete.chunks_mut(MAX_RECORDS_PER_READ) {
            load_confidences(store, records).await?;
            records.iter().for_each(|record| index.insert(record));
        }
        Ok(index)
    }

    /// Reads the pages of the changes up to `last_change` again. Cancellation-safe.
    pub async fn catch_up(
        &mut self,
        store: &Store,
        change_log: &ChangeLog,
        last_change: u64,
    ) -> Result<()> {
        let mut cursor = change_log.read_changes(self.last_change, last_change);
        while let Some(changes) = cursor.next_batch().await? {
            let pages: Vec<_> = changes.iter().flat_map(|change| change.affected_pages()).collect();
            let records = store.get_many::<AutoClassifiedPage>(&pages).await?;
            pages.into_iter().for_each(|page| self.remove(page));
            records.iter().for_each(|record| self.insert(record));
            self.last_change = changes.last().map_or(self.last_change, |change| change.number);
        }
        Ok(())
    }

    pub fn get_position(&self, page: PageId) -> u64 {
        compute_keyed_hash(self.store_id, &[page.0])
    }

    fn insert(&mut self, record: &AutoClassifiedPage) {
        if record.is_listed {
            let AutoClassifiedPage { page, category, confidence, import, .. } = *record;
            let confidence_bits = confidence.unwrap_or(0.0).abs().to_bits();
            let placement = IndexedPlacement { confidence_bits, page, category, import };
            let position = self.get_position(page);
            self.by_position.insert(position, placement);
            self.by_confidence.insert(placement);
            self.by_category.insert((category, position));
        }
    }

    pub fn remove(&mut self, page: PageId) {
        let position = self.get_position(page);
        if let Some(placement) = self.by_position.remove(&position) {
            self.by_confidence.remove(&placement);
            self.by_category.remove(&(placement.category, position));
        }
    }

    /// The least confident first.
    pub fn iter_by_confidence(&self) -> impl Iterator<Item = &IndexedPlacement> {
        self.by_confidence.iter()
    }

    /// The first eligible placement in `branch` at or after the position `start`, wrapping around.
    pub fn find_next(
        &self,
        tree: &Tree,
        branch: CategoryId,
        start: u64,
        is_eligible: impl Fn(&ListingKey) -> bool,
    ) -> Option<ListingKey> {
        let following = self.by_position.range(start..).chain(self.by_position.range(..start));
        let mut probe =
            following.map(|(_, placement)| placement.to_listing_key()).take(MAX_PROBE_LENGTH);
        let find_in_category = |category| {
            let after = self.by_category.range((category, start)..=(category, u64::MAX));
            let before = self.by_category.range((category, 0)..(category, start));
            let mut entries = after
                .chain(before)
                .filter_map(|(_, position)| self.by_position.get_key_value(position))
                .map(|(position, placement)| (position, placement.to_listing_key()));
            entries.find(|(_, key)| is_eligible(key))
        };
        probe.find(|key| tree.is_within(key.category, branch) && is_eligible(key)).or_else(|| {
            let candidates = tree.subtree(branch).filter_map(find_in_category);
            candidates.min_by_key(|(position, _)| position.wrapping_sub(start)).map(|(_, key)| key)
        })
    }
}

async fn load_confidences(store: &Store, records: &mut [AutoClassifiedPage]) -> Result<()> {
    let ids: Vec<_> = records.iter().map(|record| record.page).collect();
    let pages = store.get_many::<Page>(&ids).await?;
    let get_confidence = |page: &Page| Some((page.id, page.state.model_proposal()?.confidence));
    let confidences: BTreeMap<_, _> = pages.iter().filter_map(get_confidence).collect();
    for record in records {
        record.confidence = confidences.get(&record.page).copied();
    }
    Ok(())
}
