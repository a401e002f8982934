//! The contents of one history entry, limited to what the reader may see.

mod learning;
mod page_moves;

use std::ops::Range;
use std::sync::Arc;

use hamcod_core::{
    Action, Actor, Change, ChangePart, ChangeSummary, HistoryEntry, Page, PageLocation,
};
use hamcod_store::AutoClassifiedPage;

pub use self::learning::{AnswerComparison, LearningReport};
use self::page_moves::list_page_records;
pub use self::page_moves::{PageDescription, PageMove};
use crate::change_log::ChangeLog;
use crate::error::{Error, Result};
use crate::state::DirectoryState;

const MAX_LISTED_CAUSES: usize = 10;

pub struct History {
    state: Arc<DirectoryState>,
    change_log: Arc<ChangeLog>,
}

/// A history entry that the reader is permitted to see.
pub struct EntryDetails {
    pub entry: HistoryEntry,
    pub is_import: bool,
    /// For the model's own entry, the latest of the entries that it had just trained on.
    pub causes: Vec<HistoryEntry>,
    /// The entry that has undone it.
    pub undo_entry: Option<u64>,
    summary: ChangeSummary,
    parts: Vec<ChangePart>,
}

/// The pages of one import that no person has placed.
#[derive(Default)]
pub struct ImportPlacements {
    pub filed_count: u64,
    pub inbox_count: u64,
}

impl EntryDetails {
    pub fn count_pages(&self) -> usize {
        self.parts.iter().map(|part| part.page_count).sum()
    }
}

impl History {
    pub(crate) fn new(state: Arc<DirectoryState>, change_log: Arc<ChangeLog>) -> Self {
        Self { state, change_log }
    }

    /// An entry outside the branch of `actor` gives the same error as a missing one.
    pub async fn find_entry(&self, actor: &Actor, number: u64) -> Result<EntryDetails> {
        let summary = self.change_log.find_summary(number).await?;
        let entry = self.change_log.build_history_entry(actor, summary.clone()).await?;
        let entry = entry.ok_or_else(|| Error::change_not_found(number))?;
        let mut causes = Vec::new();
        for &cause in summary.causes.iter().rev().take(MAX_LISTED_CAUSES) {
            causes.extend(self.change_log.get_history_entry(actor, cause).await?);
        }
        Ok(EntryDetails {
            entry,
            is_import: self.change_log.find_change(number).await?.action == Action::Import,
            causes,
            undo_entry: summary.undo_entry,
            parts: self.change_log.list_parts(&summary).await?,
            summary,
        })
    }

    /// The entry's pages at the indexes in `range`. Only the parts that hold them are read.
    pub async fn list_page_moves(
        &self,
        actor: &Actor,
        details: &EntryDetails,
        range: Range<usize>,
    ) -> Result<Vec<PageMove>> {
        let mut moves = Vec::new();
        let mut part_end = 0;
        for (index, part) in details.parts.iter().enumerate() {
            let part_start = part_end;
            part_end += part.page_count;
            let selected = range.start.max(part_start)..range.end.min(part_end);
            if selected.is_empty() {
                continue;
            }
            let change = self.change_log.find_change(part.change).await?;
            let records = list_page_records(&change).into_iter();
            let records = records.skip(selected.start - part_start).take(selected.len()).collect();
            let deleted_pages = self.load_pages_deleted_by_undo(details, index).await?;
            moves.extend(self.describe_page_moves(actor, records, &deleted_pages).await?);
        }
        Ok(moves)
    }

    /// The pages that the part at `index` created, if it has been undone.
    async fn load_pages_deleted_by_undo(
        &self,
        details: &EntryDetails,
        index: usize,
    ) -> Result<Vec<Page>> {
        let Some(undo_entry) = details.undo_entry else { return Ok(Vec::new()) };
        let undo_parts = self.change_log.find_summary(undo_entry).await?.parts;
        let Some(part) = undo_parts.get(details.parts.len() - 1 - index) else {
            return Ok(Vec::new());
        };
        Ok(self.change_log.find_change(part.change).await?.deleted_pages)
    }

    /// Counts among the pages that the import with the entry number `import` created.
    pub async fn count_import_placements(&self, import: u64) -> Result<ImportPlacements> {
        let mut counts = ImportPlacements::default();
        for part in self.change_log.find_summary(import).await?.parts {
            let Change { created_pages, created_locations, .. } =
                self.change_log.find_change(part.change).await?;
            let pages: Vec<_> = (created_pages.into_iter().zip(created_locations))
                .filter(|(_, location)| !matches!(location, PageLocation::Listed(_)))
                .map(|(page, _)| page)
                .collect();
            for record in self.state.store.get_many::<AutoClassifiedPage>(&pages).await? {
                counts.filed_count += u64::from(record.is_listed);
                counts.inbox_count += u64::from(!record.is_listed);
            }
        }
        Ok(counts)
    }
}
