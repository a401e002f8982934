//! Checks that the store is consistent, and that all derived data matches it.

use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use hamcod_core::{CategoryId, Change, ListingCounts, ListingSummary, Page, PageId, Tree};
use hamcod_directory::Directory;
use hamcod_search::Search;
use hamcod_store::{AutoClassifiedPage, Store};
use serde::{Deserialize, Serialize};

use crate::synchronizer::Synchronizer;
use crate::training::Training;

const MAX_ERRORS: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct CheckReport {
    #[serde(rename = "pages")]
    pub page_count: u64,
    #[serde(rename = "categories")]
    pub category_count: u64,
    #[serde(rename = "changes")]
    pub change_count: u64,
    /// The derived files that were rebuilt, each with the reason.
    pub rebuilt: Vec<String>,
    /// Inconsistencies in the store itself, which only a restore can repair.
    #[serde(rename = "faults")]
    pub errors: Vec<String>,
}

/// An order-independent digest of a set of listings.
#[derive(Default, PartialEq)]
struct ListingDigest {
    counts: ListingCounts,
    digest: u64,
}

impl ListingDigest {
    fn add(&mut self, summary: &ListingSummary) {
        let text_hash =
            FixedState::default().hash_one((summary.page, &summary.title, &summary.description));
        self.counts += ListingCounts::from_privacy(summary.private);
        self.digest = self.digest.wrapping_add(text_hash);
    }
}

pub struct Maintenance {
    directory: Arc<Directory>,
    search: Arc<Search>,
    training: Arc<Training>,
    synchronizer: Arc<Synchronizer>,
}

impl Maintenance {
    pub fn new(
        directory: Arc<Directory>,
        search: Arc<Search>,
        training: Arc<Training>,
        synchronizer: Arc<Synchronizer>,
    ) -> Self {
        Self { directory, search, training, synchronizer }
    }

    /// Reads a snapshot of the store, so the server keeps serving requests.
    pub async fn check_consistency(&self) -> Result<CheckReport> {
        let (mut report, searchable) =
            scan_store(&self.directory.store().snapshot().await?).await?;
        let index = self.search.verify_or_rebuild(searchable, report.change_count).await?;
        self.synchronizer.wait_until_synchronized().await?;
        let model = self.training.verify_or_save().await?;
        let listing_cache = self.directory.listing_cache.repair_file().await?;
        for (component, reason) in [
            ("the search index", index),
            ("the model", model),
            ("the shelves' file", listing_cache),
        ] {
            report.rebuilt.extend(reason.map(|reason| format!("{component}: {reason}")));
        }
        Ok(report)
    }

    /// Returns whether a purge ran. After a storage error, the request waits for a restart.
    pub(crate) async fn purge_erased_addresses(&self) -> Result<bool> {
        if self.directory.state.is_read_only() {
            return Ok(false);
        }
        let purged = self.directory.store().purge_erased_addresses().await;
        purged.context("cannot remove erased addresses from the store's files")
    }
}

/// Returns the report and the ids of the pages that are listed or in the inbox.
async fn scan_store(store: &Store) -> Result<(CheckReport, HashSet<PageId>)> {
    let mut report = CheckReport::default();
    let mut searchable = HashSet::default();
    let [mut expected, mut stored] = <[HashMap<CategoryId, ListingDigest>; 2]>::default();
    let mut auto_classified = HashSet::default();
    let pages = store.scan(|page: Page| {
        report.page_count += 1;
        let summaries = page.listing_summaries();
        summaries
            .iter()
            .for_each(|summary| expected.entry(summary.category).or_default().add(summary));
        searchable.extend((!summaries.is_empty()).then_some(page.id));
        auto_classified.extend(page.state.model_proposal().map(|_| page.id));
    });
    pages.await?;
    store
        .scan(|summary: ListingSummary| stored.entry(summary.category).or_default().add(&summary))
        .await?;

    let tree = Tree::from_categories(store.get_all().await?)?;
    let errors = &mut report.errors;
    report.category_count = tree.categories().count() as u64;
    for id in tree.ids() {
        let [expected, stored] =
            [&mut expected, &mut stored].map(|digests| digests.remove(&id).unwrap_or_default());
        if expected != stored
            || expected.counts
                != tree.get(id).map(|category| category.direct_counts).unwrap_or_default()
        {
            errors
                .push(format!("the listings of “{}” do not match its page records", tree.path(id)));
        }
    }
    errors.extend(
        expected
            .keys()
            .chain(stored.keys())
            .map(|id| format!("category {id} has listings, but no record")),
    );
    let mut orphan_count = 0;
    store
        .scan(|record: AutoClassifiedPage| {
            orphan_count += usize::from(!auto_classified.remove(&record.page))
        })
        .await?;
    if orphan_count + auto_classified.len() > 0 {
        errors.push(
            "the index of automatically classified pages does not match the page records".into(),
        );
    }
    let history = store.scan(|change: Change| {
        if change.number != report.change_count + 1 {
            errors.push(format!("history has a gap before change {}", change.number));
        }
        report.change_count = change.number;
    });
    history.await?;
    errors.truncate(MAX_ERRORS);
    Ok((report, searchable))
}
