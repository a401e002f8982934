//! Reads the training examples as of one change, while later changes are being committed.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use hamcod_core::{CategoryId, Change, Document, Page, PageId, PageState, Tree};
use hamcod_directory::{DataScope, Directory, PageCursor, has_private_example};
use hamcod_learn::{Example, Update};
use tokio::task::{JoinSet, yield_now};

use super::change_digest::ChangeDigest;

/// Small, because reading a batch blocks a thread that serves requests.
const PAGES_PER_BATCH: usize = 500;
/// Page ids are 63-bit hashes, so half of them are at most this value.
const MEDIAN_PAGE_ID: PageId = PageId(1 << 62);

/// Selects the examples of one model.
#[derive(Clone)]
pub struct ExampleFilter {
    pub scope: DataScope,
    /// Includes the private categories.
    pub tree: Arc<Tree>,
    /// The number of the last change to take into account.
    pub as_of: u64,
}

impl ExampleFilter {
    fn make_example(&self, Page { id, document, state, .. }: Page) -> Option<Example> {
        Some(Example { page: id, document, label: self.scope.get_label(&state, &self.tree)? })
    }
}

/// Reads all examples in batches.
pub struct ExampleReader<'a> {
    directory: &'a Directory,
    filter: ExampleFilter,
    previous_pages: PreviousPages,
    cursor: PageCursor,
    last_page: PageId,
    /// Counts all pages read so far, whether or not `filter` selects them.
    private_example_count: u64,
}

impl<'a> ExampleReader<'a> {
    pub fn new(directory: &'a Directory, filter: ExampleFilter) -> Self {
        Self {
            directory,
            previous_pages: PreviousPages::new(filter.as_of),
            filter,
            cursor: PageCursor::new(CategoryId::ROOT),
            last_page: PageId(u64::MAX),
            private_example_count: 0,
        }
    }

    pub async fn next_batch(&mut self) -> Result<Option<Vec<Example>>> {
        if self.cursor.after >= Some(self.last_page) {
            return Ok(None);
        }
        let Some(mut pages) =
            self.cursor.next_batch(&self.directory.queries, PAGES_PER_BATCH).await?
        else {
            return Ok(None);
        };
        pages.retain(|page| page.id <= self.last_page);
        self.previous_pages.catch_up(self.directory).await?;
        let mut examples = Vec::new();
        for page in pages.into_iter().filter_map(|page| self.previous_pages.revert_page(page)) {
            self.private_example_count += u64::from(has_private_example(&page.state));
            examples.extend(self.filter.make_example(page));
        }
        Ok(Some(examples))
    }
}

/// All the examples, in no order, and the number of pages with private training data. The two
/// halves of the store are read at the same time.
pub async fn load_examples(
    directory: &Arc<Directory>,
    filter: &ExampleFilter,
) -> Result<(Vec<Example>, u64)> {
    let read_half = |directory: Arc<Directory>, filter, after, last_page| async move {
        let mut batches = ExampleReader { last_page, ..ExampleReader::new(&directory, filter) };
        batches.cursor.after = after;
        let mut half = Vec::new();
        while let Some(batch) = batches.next_batch().await? {
            half.push(batch);
            // Otherwise requests would starve while all runtime threads are busy.
            yield_now().await;
        }
        anyhow::Ok((half, batches.private_example_count))
    };
    let halves = [(None, MEDIAN_PAGE_ID), (Some(MEDIAN_PAGE_ID), PageId(u64::MAX))];
    let mut halves = JoinSet::from_iter(
        halves.map(|(after, last)| read_half(directory.clone(), filter.clone(), after, last)),
    );
    let mut examples = Vec::new();
    let mut private_example_count = 0;
    while let Some(half) = halves.join_next().await {
        let (batches, count) = half??;
        private_example_count += count;
        for batch in batches {
            examples.extend(batch);
            yield_now().await;
        }
    }
    Ok((examples, private_example_count))
}

/// The examples that `changes` added, replaced or removed. The last change is `filter.as_of`.
pub async fn load_updates(
    directory: &Directory,
    changes: &ChangeDigest,
    filter: &ExampleFilter,
) -> Result<Vec<Update>> {
    let ids = &changes.get_examples(filter.scope).pages;
    let pages = directory.store().get_many::<Page>(ids).await?;
    let mut previous_pages = PreviousPages::new(filter.as_of);
    previous_pages.catch_up(directory).await?;
    let make_example = |page| filter.make_example(previous_pages.revert_page(page)?);
    let mut examples: HashMap<_, _> =
        pages.into_iter().filter_map(make_example).map(|item| (item.page, item)).collect();
    Ok(ids
        .iter()
        .map(|&id| examples.remove(&id).map_or(Update::Remove(id), Update::Upsert))
        .collect())
}

/// The previous versions of the pages that changed after a given change.
struct PreviousPages {
    /// `None` for a page that did not exist.
    states: HashMap<PageId, Option<Box<PageState>>>,
    /// The current document of a page that was public may be private.
    documents: HashMap<PageId, Document>,
    last_read: u64,
}

impl PreviousPages {
    fn new(as_of: u64) -> Self {
        Self { states: HashMap::new(), documents: HashMap::new(), last_read: as_of }
    }

    /// Call it after reading pages, so that it covers every change that they reflect.
    async fn catch_up(&mut self, directory: &Directory) -> Result<()> {
        // Not bounded by `last_change`: a page can reflect a change that is not yet published.
        let mut cursor = directory.change_log.read_changes(self.last_read, u64::MAX);
        while let Some(changes) = cursor.next_batch().await? {
            changes.into_iter().for_each(|change| self.record_change(change));
        }
        Ok(())
    }

    fn record_change(&mut self, change: Change) {
        for page in change.created_pages {
            self.states.entry(page).or_insert(None);
        }
        let revised = change
            .updated_pages
            .into_iter()
            .map(|item| (item.page, item.before, item.previous_document));
        let erased =
            change.deleted_pages.into_iter().map(|page| (page.id, page.state, Some(page.document)));
        for (page, state, document) in revised.chain(erased) {
            self.states.entry(page).or_insert_with(|| Some(Box::new(state)));
            if let Some(document) = document {
                self.documents.entry(page).or_insert(document);
            }
        }
        self.last_read = change.number;
    }

    /// `None` if the page did not exist.
    fn revert_page(&self, mut page: Page) -> Option<Page> {
        if let Some(state) = self.states.get(&page.id) {
            page.state.clone_from(state.as_deref()?);
        }
        if let Some(document) = self.documents.get(&page.id) {
            page.document.clone_from(document);
        }
        Some(page)
    }
}
