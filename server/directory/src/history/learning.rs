//! What the model learned from a change: its answers before and after, and the pages that it moved.

use hamcod_core::{
    Actor, CategoryId, ModelAnswer, Page, PageLocation, Proposal, RecordedAnswer, Resource,
};
use hamcod_store::{JobQueue, TrainingRun};

use super::page_moves::{PageDescription, PageMove, PageRecord, list_page_records};
use super::{EntryDetails, History};
use crate::commands::compute_model_answer;
use crate::error::Result;
use crate::model::DataScope;

const MAX_MOVES: usize = 20;
/// Bounds the search for the moves in one branch.
const MAX_SCANNED_PARTS: usize = 20;
const MAX_SCANNED_JOBS: usize = 100;

#[derive(Default)]
pub struct LearningReport {
    /// Training on the change, or the reclassification after it, is not finished.
    pub is_pending: bool,
    pub answers: Vec<AnswerComparison>,
    /// The first pages in the reader's branch that the model moved after training on the change.
    pub moves: Vec<PageMove>,
    pub has_more_moves: bool,
    /// The model's entries that hold all of those moves. Empty for a branch's moderator.
    pub reclassifications: Vec<u64>,
    /// Whether the model trained on other changes at the same time.
    pub has_other_causes: bool,
}

pub struct AnswerComparison {
    pub page: PageDescription,
    /// See [`RecordedAnswer::category`].
    pub category: CategoryId,
    pub before: ModelAnswer,
    /// By the current model. `None` until it has trained on the change.
    pub after: Option<ModelAnswer>,
}

impl History {
    /// `None` if the change had no effect on the model.
    pub async fn build_learning_report(
        &self,
        actor: &Actor,
        details: &EntryDetails,
    ) -> Result<Option<LearningReport>> {
        let Some(recorded) = &details.summary.learning else { return Ok(None) };
        let number = details.entry.change;
        let last_change = details.parts.last().map_or(number, |part| part.change);
        let is_trained = self.state.model.load().run.last_seen_change >= last_change;
        // A run is stored together with its job, but only if pages changed.
        let is_pending = !is_trained
            || details.count_pages() > 0 && self.is_reclassification_pending(last_change).await?;
        let mut report = LearningReport { is_pending, ..LearningReport::default() };
        for answer in &recorded.answers {
            report.answers.extend(self.compare_answer(actor, number, answer, is_trained).await?);
        }
        // Read again, since a reclassification may have finished after `details` was read.
        let learning = self.change_log.find_summary(number).await?.learning.unwrap_or_default();
        self.add_moves(actor, &learning.reclassifications, &mut report).await?;
        if actor.is_editor() {
            report.reclassifications = learning.reclassifications;
        }
        Ok(Some(report))
    }

    async fn is_reclassification_pending(&self, change: u64) -> Result<bool> {
        let store = &self.state.store;
        let run = store.get::<TrainingRun>(&()).await?.unwrap_or_default();
        let jobs = store.list_jobs(JobQueue::Reclassification, MAX_SCANNED_JOBS).await?;
        let mut previous_changes = jobs.iter().filter_map(|job| job.task.get_previous_change());
        Ok(run.last_seen_change < change || previous_changes.any(|previous| previous < change))
    }

    /// `None` if the page no longer exists, or `actor` may not read it or its category.
    async fn compare_answer(
        &self,
        actor: &Actor,
        change: u64,
        recorded: &RecordedAnswer,
        is_trained: bool,
    ) -> Result<Option<AnswerComparison>> {
        let Some(page) = self.state.store.get::<Page>(&recorded.page).await? else {
            return Ok(None);
        };
        let revisions = self.change_log.find_change(change).await?.updated_pages;
        let revision = revisions.iter().find(|revision| revision.page == page.id);
        let previous_state = revision.map(|revision| &revision.before);
        let audience = actor.audience();
        let tree = self.state.tree();
        let category = tree.resolve_merges(recorded.category);
        let page = PageDescription::from_page(&page, category, previous_state, audience, &tree);
        let is_readable = |id| audience.can_read(&tree, Resource::Category(id));
        let Some(document) = page.document.as_ref().filter(|_| is_readable(category)) else {
            return Ok(None);
        };
        let restrict_answer = |mut answer: ModelAnswer| {
            if !is_readable(answer.most_likely.category) {
                answer.most_likely = Proposal::NONE;
            }
            answer
        };
        let scope = DataScope::from_audience(audience, &tree);
        let before = if scope == DataScope::Public { recorded.public } else { recorded.complete };
        let after = is_trained
            .then(|| compute_model_answer(&self.state.get_model(scope), document, category, &tree));
        Ok(Some(AnswerComparison {
            page,
            category,
            before: restrict_answer(before),
            after: after.map(restrict_answer),
        }))
    }

    async fn add_moves(
        &self,
        actor: &Actor,
        reclassifications: &[u64],
        report: &mut LearningReport,
    ) -> Result<()> {
        let mut parts = Vec::new();
        for &number in reclassifications {
            let summary = self.change_log.find_summary(number).await?;
            report.has_other_causes |= summary.causes.len() > 1;
            parts.extend(summary.parts);
        }
        for part in parts.iter().take(MAX_SCANNED_PARTS) {
            let change = self.change_log.find_change(part.change).await?;
            let mut records = list_page_records(&change);
            records.retain(|&record| self.is_in_branch(actor, record));
            let capacity = MAX_MOVES - report.moves.len();
            report.has_more_moves = records.len() > capacity;
            records.truncate(capacity);
            report.moves.extend(self.describe_page_moves(actor, records, &[]).await?);
            if report.has_more_moves {
                break;
            }
        }
        Ok(())
    }

    /// Whether the model moved the page into, within or out of the branch of `actor`.
    fn is_in_branch(&self, actor: &Actor, record: PageRecord<'_>) -> bool {
        let tree = self.state.tree();
        record.get_locations(actor.audience(), &tree).iter().any(|location| {
            matches!(location, PageLocation::Filed(placement) if actor.moderates(&tree, placement.category))
        })
    }
}
