//! Full-text search: a tantivy index that consumes the change log and can be rebuilt from it.

mod categories;
mod constraints;
mod document_set;
mod expansion;
mod facets;
mod filters;
mod hits;
mod index;
mod interpretation;
mod matching;
mod phrase;
mod query;
mod ranking;
mod result_cache;
mod schema;
mod similar;
mod snapshot;
mod snippet;
mod syntax;
mod terms;
mod title_layout;
mod views;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, ensure};
use arc_swap::ArcSwap;
use foldhash::HashSet;
use hamcod_core::{Change, Page, PageId, format_count};
use hamcod_directory::Directory;
use tokio::sync::Mutex;
use tokio::task::block_in_place;

pub use self::constraints::LinkIssueSource;
use self::index::{Index, Indexer};
pub use self::interpretation::Interpretation;
pub use self::query::{
    MAX_RESULTS, MatchingListings, RESULTS_PER_PAGE, SearchRequest, SearchResults,
};
use self::snapshot::Snapshot;
pub use self::snippet::Highlighter;
pub use self::syntax::split_clauses;

pub struct Search {
    directory: Arc<Directory>,
    link_issues: Arc<dyn LinkIssueSource>,
    path: PathBuf,
    /// Replaced only by a rebuild.
    index: ArcSwap<Index>,
    indexer: Mutex<Indexer>,
    /// A copy of the indexer's position, readable without its lock.
    last_indexed_change: AtomicU64,
    /// The error that forced a rebuild at startup, until `verify_or_rebuild` reports it.
    open_error: parking_lot::Mutex<Option<String>>,
}

/// The maximum number of changes between commits, so that a long import becomes searchable
/// incrementally.
const CHANGES_PER_COMMIT: u64 = 50;

impl Search {
    pub fn open(
        path: &Path,
        directory: Arc<Directory>,
        link_issues: Arc<dyn LinkIssueSource>,
    ) -> Result<Self> {
        let store = directory.store().id();
        let mut open_error = None;
        let (index, indexer) = Index::open(path, store, directory.state.last_change())
            .or_else(|error| {
                tracing::warn!(
                    "the search index in {} will be built again: {error:#}",
                    path.display()
                );
                open_error = Some(format!("{error:#}"));
                Index::create(path, store)
            })
            .with_context(|| format!("cannot create a search index in {}", path.display()))?;
        let last_indexed_change = indexer.last_indexed_change().into();
        let (index, indexer) = (ArcSwap::from_pointee(index), Mutex::new(indexer));
        Ok(Self {
            directory,
            link_issues,
            path: path.into(),
            index,
            indexer,
            last_indexed_change,
            open_error: open_error.into(),
        })
    }

    fn get_snapshot(&self) -> Arc<Snapshot> {
        self.index.load().snapshot.load_full()
    }

    /// Rebuilds the index unless its files are intact and it contains exactly the pages in
    /// `expected`, as of change `as_of`. Returns the reason for the rebuild, if any.
    pub async fn verify_or_rebuild(
        &self,
        mut expected: HashSet<PageId>,
        as_of: u64,
    ) -> Result<Option<String>> {
        let caught_up = self.catch_up().await;
        let mut indexer = self.indexer.lock().await;
        // Wait for merges, which replace segment files.
        let finished = block_in_place(|| indexer.finish());
        let (store, head) = (self.directory.store().id(), self.directory.state.last_change());
        let mut recent_pages = HashSet::default();
        let mut cursor = self.directory.change_log.read_changes(as_of, head);
        while let Some(changes) = cursor.next_batch().await? {
            recent_pages.extend(changes.iter().flat_map(Change::affected_pages));
        }
        let opened = block_in_place(|| Index::open(&self.path, store, head)?.0.list_page_ids());
        let comparison = opened.and_then(|mut indexed| {
            caught_up.and(finished)?;
            for page in recent_pages {
                expected.remove(&page);
                indexed.remove(&page);
            }
            let mismatch_count = expected.symmetric_difference(&indexed).count() as u64;
            ensure!(
                mismatch_count == 0,
                "it disagreed with the store on {}",
                format_count(mismatch_count, "page", "pages")
            );
            Ok(())
        });
        let Err(error) = comparison else { return Ok(self.open_error.lock().take()) };
        let (index, new_indexer) = Index::create(&self.path, store)?;
        self.index.store(Arc::new(index));
        *indexer = new_indexer;
        drop(indexer);
        self.catch_up().await.map(|()| Some(format!("{error:#}")))
    }

    /// Indexes all committed changes.
    pub async fn catch_up(&self) -> Result<()> {
        let mut indexer = self.indexer.lock().await;
        let (store, head) = (self.directory.store(), self.directory.state.last_change());
        while indexer.last_indexed_change() < head {
            let up_to = head.min(indexer.last_indexed_change() + CHANGES_PER_COMMIT);
            let mut cursor =
                self.directory.change_log.read_changes(indexer.last_indexed_change(), up_to);
            let mut ids = BTreeSet::new();
            let mut moved = Vec::new();
            let mut merged = Vec::new();
            while let Some(changes) = cursor.next_batch().await? {
                ids.extend(changes.iter().flat_map(Change::affected_pages));
                moved.extend(changes.iter().flat_map(Change::moved_categories));
                let revisions = changes.iter().flat_map(|change| &change.updated_categories);
                merged.extend(
                    revisions
                        .filter(|revision| revision.before.tombstone != revision.after.tombstone)
                        .map(|revision| revision.after.id),
                );
            }
            // A page is indexed under all ancestors of its categories, or of its proposal.
            ids.extend(self.index.load().list_inbox_pages(&[&moved[..], &merged].concat())?);
            ids.extend(self.directory.queries.list_pages_in_branches(moved).await?);
            for ids in Vec::from_iter(ids).chunks(2000) {
                let pages = store.get_many::<Page>(ids).await?;
                block_in_place(|| {
                    indexer.replace_pages(&self.index.load(), ids, pages, &self.directory.tree())
                })?;
            }
            block_in_place(|| indexer.commit(&self.index.load(), up_to))?;
            self.last_indexed_change.store(up_to, Relaxed);
        }
        Ok(())
    }

    /// The number of the last searchable change.
    pub fn last_indexed_change(&self) -> u64 {
        self.last_indexed_change.load(Relaxed)
    }

    pub async fn close(&self) -> Result<()> {
        let mut indexer = self.indexer.lock().await;
        block_in_place(|| indexer.finish())
    }
}
