//! Joins the changes of one operation into one history entry. An import, a reclassification and
//! their undos commit in batches, so that their memory is bounded.

use hamcod_core::{
    Action, Change, ChangeSummary, PageRevision, format_count, normalize_whitespace, truncate_text,
};

use super::Commands;
use super::draft::Draft;
use crate::error::{Error, Result};

/// The number of changes before a reclassification that are searched for its causes.
const MAX_SEARCHED_CAUSES: u64 = 1000;
const MAX_SOURCE_NAME_CHARS: usize = 120;

/// The progress of an operation whose commands share one history entry.
#[derive(Clone, Default)]
pub struct ChangeGroup {
    pub(super) entry: Option<u64>,
    /// Set by an undo that has further parts to revert.
    pub(super) has_more_parts: bool,
    source_name: Option<String>,
    /// The distinct pages of the parts so far.
    page_count: u64,
    /// The changes after this one that the model has trained on are causes of the entry.
    last_linked_change: Option<u64>,
}

impl ChangeGroup {
    pub fn for_import(source_name: &str) -> Self {
        let name = truncate_text(&normalize_whitespace(source_name), MAX_SOURCE_NAME_CHARS);
        Self { source_name: Some(name), ..Self::default() }
    }

    /// `previous_change` is the last change that the model had seen before the training that
    /// requests the reclassification, if one does.
    pub fn for_reclassification(previous_change: Option<u64>) -> Self {
        Self { last_linked_change: previous_change, ..Self::default() }
    }

    /// The number of the history entry. `None` until a command has changed something.
    pub fn entry(&self) -> Option<u64> {
        self.entry
    }

    pub(super) fn describe_import(&self, subject: &str) -> String {
        match &self.source_name {
            Some(name) => format!("Imported {subject} from {name}"),
            None => format!("Imported {subject}"),
        }
    }
}

pub(super) fn describe_reclassification(page_count: u64) -> String {
    format!("The model filed {}", format_count(page_count, "page", "pages"))
}

impl Commands {
    /// Adds the finished `draft` to its group's history entry, or creates that entry.
    pub(super) async fn write_history_entry(
        &self,
        draft: &mut Draft,
        change: &Change,
    ) -> Result<()> {
        let Some(own_summary) = draft.summary.take() else { return Ok(()) };
        let mut summary = match self.find_open_entry(&draft.group, &change.action).await? {
            Some(entry) => append_part(&mut draft.group, entry, own_summary, change),
            None => {
                draft.group.page_count = change.count_reported_pages() as u64;
                own_summary
            }
        };
        draft.group.entry = Some(summary.change);
        self.link_causes(draft, &mut summary).await?;
        draft.transaction.put(&summary);
        Ok(())
    }

    /// An entry takes no further part once its undo has begun.
    async fn find_open_entry(
        &self,
        group: &ChangeGroup,
        action: &Action,
    ) -> Result<Option<ChangeSummary>> {
        let Some(number) = group.entry else { return Ok(None) };
        let entry = self.change_log.find_summary(number).await?;
        match action {
            _ if entry.undone_part_count == 0 => Ok(Some(entry)),
            Action::Reclassify => Ok(None),
            _ => Err(Error::Conflict(format!(
                "change {number} was undone before it was complete, so it cannot continue"
            ))),
        }
    }

    /// Links the model's entry with the entries that it has trained on, in both directions.
    async fn link_causes(&self, draft: &mut Draft, entry: &mut ChangeSummary) -> Result<()> {
        let Some(last_linked) = draft.group.last_linked_change else { return Ok(()) };
        let last_seen = self.state.model.load().run.last_seen_change;
        let first = last_linked.max(last_seen.saturating_sub(MAX_SEARCHED_CAUSES)) + 1;
        let keys: Vec<_> = (first..=last_seen).map(ChangeSummary::descending_key).collect();
        for mut cause in self.state.store.get_many::<ChangeSummary>(&keys).await? {
            if let Some(learning) = &mut cause.learning {
                learning.reclassifications.push(entry.change);
                entry.causes.push(cause.change);
                draft.transaction.put(&cause);
            }
        }
        draft.group.last_linked_change = Some(last_linked.max(last_seen));
        Ok(())
    }
}

fn append_part(
    group: &mut ChangeGroup,
    mut entry: ChangeSummary,
    own_summary: ChangeSummary,
    change: &Change,
) -> ChangeSummary {
    let is_counted = |revision: &&PageRevision| {
        let previous_change = revision.before.last_manual_change;
        entry.parts.binary_search_by_key(&previous_change, |part| part.change).is_ok()
    };
    let repeated_count = change.iter_reported_revisions().filter(is_counted).count();
    group.page_count += (change.count_reported_pages() - repeated_count) as u64;
    entry.summary = match change.action {
        Action::Import => group.describe_import(&format_count(group.page_count, "page", "pages")),
        Action::Reclassify => describe_reclassification(group.page_count),
        _ => own_summary.summary,
    };
    entry.parts.extend(own_summary.parts);
    entry.learning = entry.learning.or(own_summary.learning);
    entry
}
