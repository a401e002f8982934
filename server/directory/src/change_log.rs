//! Reads the change log: in batches for its consumers, and as history for moderators.

use std::sync::Arc;

use hamcod_core::{
    Actor, Change, ChangePart, ChangeSummary, Document, HistoryEntry, PageState, User,
};
use hamcod_store::Store;

use crate::error::{Error, Result};
use crate::state::DirectoryState;

const HISTORY_ENTRIES_PER_PAGE: usize = 30;
/// The maximum number of summaries scanned for one page of a branch's history. The page ends early
/// at this limit.
const MAX_SCANNED_SUMMARIES: usize = 1000;
/// The target size of one batch of changes, as estimated by `estimate_change_bytes`.
const TARGET_BATCH_BYTES: usize = 4 << 20;
/// The number of changes in a cursor's first batch, when their size is still unknown.
const INITIAL_BATCH_LENGTH: usize = 4;
/// Limits how far a batch can exceed its target when large changes follow small ones.
const MAX_BATCH_LENGTH: usize = 64;
const MAX_BATCH_GROWTH_FACTOR: usize = 4;

/// Reads the ordered log of changes.
pub struct ChangeLog {
    state: Arc<DirectoryState>,
}

impl ChangeLog {
    pub(crate) fn new(state: Arc<DirectoryState>) -> Self {
        Self { state }
    }

    pub async fn find_change(&self, number: u64) -> Result<Change> {
        self.state.store.get(&number).await?.ok_or_else(|| Error::change_not_found(number))
    }

    pub(crate) async fn find_summary(&self, change: u64) -> Result<ChangeSummary> {
        self.state
            .store
            .get(&ChangeSummary::descending_key(change))
            .await?
            .ok_or_else(|| Error::change_not_found(change))
    }

    /// The changes that the entry consists of, in order of commit.
    pub(crate) async fn list_parts(&self, summary: &ChangeSummary) -> Result<Vec<ChangePart>> {
        if !summary.parts.is_empty() {
            return Ok(summary.parts.clone());
        }
        let page_count = self.find_change(summary.change).await?.count_reported_pages();
        Ok(vec![ChangePart { change: summary.change, page_count }])
    }

    /// One page of history entries before the change `before`, newest first, and the value of
    /// `before` for the next page.
    pub async fn list_history(
        &self,
        actor: &Actor,
        before: Option<u64>,
    ) -> Result<(Vec<HistoryEntry>, Option<u64>)> {
        let limit =
            if actor.is_editor() { HISTORY_ENTRIES_PER_PAGE + 1 } else { MAX_SCANNED_SUMMARIES };
        let summaries = self
            .state
            .store
            .get_after::<ChangeSummary>(before.map(ChangeSummary::descending_key).as_ref(), limit)
            .await?;
        let mut next_before = summaries.get(limit - 1).map(|last| last.change);
        let mut entries = Vec::<HistoryEntry>::new();
        for change_summary in summaries {
            if entries.len() == HISTORY_ENTRIES_PER_PAGE {
                next_before = entries.last().map(|last| last.change);
                break;
            }
            entries.extend(self.build_history_entry(actor, change_summary).await?);
        }
        Ok((entries, next_before))
    }

    /// `None` if the change is outside the actor's branch.
    pub async fn get_history_entry(
        &self,
        actor: &Actor,
        change: u64,
    ) -> Result<Option<HistoryEntry>> {
        self.build_history_entry(actor, self.find_summary(change).await?).await
    }

    pub(crate) async fn build_history_entry(
        &self,
        actor: &Actor,
        change_summary: ChangeSummary,
    ) -> Result<Option<HistoryEntry>> {
        let ChangeSummary {
            change,
            created_at: at,
            author: by,
            scope,
            summary,
            is_undo,
            is_undone,
            can_be_undone,
            requires_admin,
            undone_part_count,
            learning,
            ..
        } = change_summary;
        if !actor.moderates(&self.state.tree(), scope) {
            return Ok(None);
        }
        let by = match by {
            Some(user) => Some(
                self.state
                    .store
                    .get::<User>(&user)
                    .await?
                    .map_or("a former user".into(), |user| user.email.to_string()),
            ),
            None => None,
        };
        Ok(Some(HistoryEntry {
            change,
            created_at: at,
            author: by,
            summary,
            is_undo,
            is_undone,
            is_partly_undone: !is_undone && undone_part_count > 0,
            has_answers: learning.is_some_and(|learning| !learning.answers.is_empty()),
            can_be_undone: can_be_undone && !is_undone && (actor.is_admin() || !requires_admin),
        }))
    }

    /// A cursor over the changes after the number `after`, up to and including `up_to`.
    pub fn read_changes(&self, after: u64, up_to: u64) -> ChangeCursor<'_> {
        ChangeCursor::new(&self.state.store, after, up_to)
    }
}

/// Reads a range of the change log in order, in batches of about `TARGET_BATCH_BYTES`.
///
/// One change can hold thousands of pages, and its size is known only once it has been read. So the
/// length of each batch is derived from the size of the previous one.
pub struct ChangeCursor<'a> {
    store: &'a Store,
    /// The number of the last change read.
    position: u64,
    end: u64,
    batch_length: usize,
}

impl<'a> ChangeCursor<'a> {
    fn new(store: &'a Store, after: u64, up_to: u64) -> Self {
        Self { store, position: after, end: up_to, batch_length: INITIAL_BATCH_LENGTH }
    }

    /// Returns at least one change, or `None` at the end of the range or of the log.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<Change>>> {
        if self.position >= self.end {
            return Ok(None);
        }
        let limit = (self.end - self.position).min(self.batch_length as u64) as usize;
        let changes: Vec<Change> = self.store.get_after(Some(&self.position), limit).await?;
        let Some(last) = changes.last() else { return Ok(None) };
        self.position = last.number;
        if changes.len() < limit {
            self.end = last.number;
        }
        let byte_count: usize = changes.iter().map(estimate_change_bytes).sum();
        let max_length = MAX_BATCH_LENGTH.min(changes.len() * MAX_BATCH_GROWTH_FACTOR);
        self.batch_length = (changes.len() * TARGET_BATCH_BYTES / byte_count).clamp(1, max_length);
        Ok(Some(changes))
    }
}

/// The approximate size of `change` in memory. It is never zero.
fn estimate_change_bytes(change: &Change) -> usize {
    let revision_bytes = change.updated_pages.iter().map(|revision| {
        estimate_state_bytes(&revision.before)
            + estimate_state_bytes(&revision.after)
            + revision.previous_document.as_ref().map_or(0, count_text_bytes)
    });
    let deleted_page_bytes = change
        .deleted_pages
        .iter()
        .map(|page| estimate_state_bytes(&page.state) + count_text_bytes(&page.document));
    size_of::<Change>()
        + size_of_val(change.created_pages.as_slice())
        + size_of_val(change.created_locations.as_slice())
        + size_of_val(change.updated_pages.as_slice())
        + size_of_val(change.deleted_pages.as_slice())
        + size_of_val(change.created_categories.as_slice())
        + size_of_val(change.updated_categories.as_slice())
        + size_of_val(change.decided_suggestions.as_slice())
        + size_of_val(change.reviewed_feed_items.as_slice())
        + size_of_val(change.stale_nodes.as_slice())
        + revision_bytes.chain(deleted_page_bytes).sum::<usize>()
}

/// The approximate size of the heap allocations of `state`.
fn estimate_state_bytes(state: &PageState) -> usize {
    let listings = state.listings();
    let text_overrides = listings.iter().filter_map(|listing| listing.text_override.as_deref());
    let text_bytes = text_overrides.chain(&state.private_texts).map(count_text_bytes);
    size_of_val(listings) + state.note.len() + text_bytes.sum::<usize>()
}

fn count_text_bytes(document: &Document) -> usize {
    let Document { url, title, description, headings, text, tags } = document;
    let text_bytes = [title, description, headings, text].into_iter().chain(tags).map(String::len);
    url.as_ref().map_or(0, |url| url.as_str().len()) + text_bytes.sum::<usize>()
}

#[cfg(test)]
mod tests {
    use hamcod_core::{Action, PageId};
    use hamcod_store::Transaction;

    use super::*;

    /// A store with the changes 1 to `change_count`, each of which created `page_count` pages.
    async fn create_store(change_count: u64, page_count: usize) -> Arc<Store> {
        let store = Store::in_memory();
        let mut transaction = Transaction::default();
        for number in 1..=change_count {
            transaction.put(&Change {
                number,
                action: Action::Import,
                created_pages: vec![PageId(1); page_count],
                created_locations: Vec::new(),
                updated_pages: Vec::new(),
                deleted_pages: Vec::new(),
                created_categories: Vec::new(),
                updated_categories: Vec::new(),
                previous_privacy: Vec::new(),
                decided_suggestions: Vec::new(),
                reviewed_feed_items: Vec::new(),
                changed_label_count: 0,
                stale_nodes: Vec::new(),
                public_training: None,
            });
        }
        store.commit(transaction).await.unwrap();
        store
    }

    /// The change numbers in each batch.
    async fn read_batches(store: &Store, after: u64, up_to: u64) -> Vec<Vec<u64>> {
        let mut cursor = ChangeCursor::new(store, after, up_to);
        let mut batches = Vec::new();
        while let Some(changes) = cursor.next_batch().await.unwrap() {
            batches.push(changes.iter().map(|change| change.number).collect());
        }
        batches
    }

    #[tokio::test]
    async fn cursor_reads_each_change_in_the_range_once() {
        let store = create_store(200, 1).await;
        for (after, up_to) in [(0, 200), (7, 150), (9, 9), (9, 3), (190, u64::MAX)] {
            let expected: Vec<_> = (after + 1..=up_to.min(200)).collect();
            assert_eq!(read_batches(&store, after, up_to).await.concat(), expected);
        }
    }

    #[tokio::test]
    async fn batch_length_adapts_to_the_size_of_the_changes() {
        let large_page_count = TARGET_BATCH_BYTES / size_of::<PageId>() * 2 / 5;
        for (change_count, page_count, expected) in
            [(150, 1, vec![4, 16, 64, 64, 2]), (8, large_page_count, vec![4, 2, 2])]
        {
            let store = create_store(change_count, page_count).await;
            let batches = read_batches(&store, 0, change_count).await;
            assert_eq!(batches.iter().map(Vec::len).collect::<Vec<_>>(), expected);
        }
    }
}
