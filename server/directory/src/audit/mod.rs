//! Draws the model's placements at random for moderators to judge, and reports the precision that
//! their answers measure.

mod answers;
mod filed_queue;
mod placement_index;

use std::collections::HashSet;
use std::sync::Arc;

use chrono::Utc;
use hamcod_core::{
    Actor, AuditAnswer, AuditVerdict, CategoryId, ListingKey, Page, PageSource, Tree,
};
use hamcod_learn::PrecisionEstimate;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

pub(crate) use self::answers::AuditAnswers;
use self::placement_index::{PlacementIndex, compute_keyed_hash};
use crate::change_log::ChangeLog;
use crate::error::{Error, Result};
use crate::model::DataScope;
use crate::settings::Settings;
use crate::state::DirectoryState;

/// An index that is further behind the change log is loaded again.
const MAX_REPLAYED_CHANGES: u64 = 2000;

pub struct AuditDraw {
    pub page: Page,
    /// The category in which the model placed it.
    pub category: CategoryId,
    /// Identifies the placement in an answer. Only a drawn placement has one, so that pages chosen
    /// by other means cannot bias the sample.
    pub ticket: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VerdictCounts {
    pub right: u32,
    pub wrong: u32,
    pub skipped: u32,
}

pub struct SourceReport {
    pub source: PageSource,
    pub counts: VerdictCounts,
    /// The correction in force for the source's public pages or, for a moderator of the whole tree
    /// whose recent answers are all about private pages, for its private ones.
    pub logit_offset: f32,
}

/// The recent answers about one branch.
pub struct AuditReport {
    pub target_precision: f32,
    pub counts: VerdictCounts,
    /// One for each of `PageSource::ALL`.
    pub sources: Vec<SourceReport>,
}

pub struct Audit {
    state: Arc<DirectoryState>,
    change_log: Arc<ChangeLog>,
    /// Loaded on first use.
    index: Mutex<Option<PlacementIndex>>,
}

impl VerdictCounts {
    fn from_answers<'a>(answers: impl Iterator<Item = &'a AuditAnswer>) -> Self {
        let mut counts = Self::default();
        for answer in answers {
            match answer.verdict {
                AuditVerdict::Right => counts.right += 1,
                AuditVerdict::Wrong => counts.wrong += 1,
                AuditVerdict::Skipped => counts.skipped += 1,
            }
        }
        counts
    }

    pub fn estimate_precision(self) -> Option<PrecisionEstimate> {
        PrecisionEstimate::from_counts(self.right, self.wrong, self.skipped)
    }
}

impl Audit {
    pub(crate) fn new(state: Arc<DirectoryState>, change_log: Arc<ChangeLog>) -> Self {
        Self { state, change_log, index: Mutex::default() }
    }

    /// The index, brought up to date with the change log.
    async fn lock_index(&self) -> Result<MappedMutexGuard<'_, PlacementIndex>> {
        let store = self.state.store();
        let mut guard = self.index.lock().await;
        let last_change = self.state.last_change();
        let recent =
            guard.take().filter(|index| index.last_change + MAX_REPLAYED_CHANGES >= last_change);
        let index = match recent {
            Some(index) => index,
            None => PlacementIndex::load(store, last_change).await?,
        };
        let mut index = MutexGuard::map(guard, |slot| slot.insert(index));
        index.catch_up(store, &self.change_log, last_change).await?;
        Ok(index)
    }

    /// The next placement in the branch of `actor`. It stays the same until it is answered.
    ///
    /// Each moderator sweeps the index from their own starting position. Taking the index's first
    /// entry instead would favour new placements, since the old ones there have been answered.
    pub async fn draw_placement(&self, actor: &Actor) -> Result<Option<AuditDraw>> {
        let branch = actor.branch().ok_or_else(|| Error::permission_denied(actor))?;
        let store = self.state.store();
        let mut index = self.lock_index().await?;

        let answers = self.state.get_audit_answers();
        let recent: Vec<_> =
            answers.iter_recent(Utc::now(), |answer| answer.sampled_branch == branch).collect();
        let start = match recent.iter().find(|answer| answer.author == actor.user_id()) {
            Some(previous) => index.get_position(previous.page).wrapping_add(1),
            None => compute_keyed_hash(store.id(), &[actor.user_id().map_or(0, |id| id.0)]),
        };
        let answered: HashSet<_> =
            recent.iter().map(|answer| (answer.page, answer.category)).collect();
        let is_unanswered = |key: &ListingKey| !answered.contains(&(key.page, key.category));
        loop {
            let Some(key) = index.find_next(&self.state.tree(), branch, start, is_unanswered)
            else {
                return Ok(None);
            };
            let is_placed = |page: &Page| {
                page.state
                    .listing(key.category)
                    .is_some_and(|listing| listing.placement.is_machine())
            };
            let page = store.get::<Page>(&key.page).await?.filter(is_placed);
            match page
                .and_then(|page| page.filter_for_audience(actor.audience(), &self.state.tree()))
            {
                Some(page) => {
                    let ticket = self.format_ticket(key);
                    return Ok(Some(AuditDraw { page, category: key.category, ticket }));
                }
                // A change after `last_change` has affected the page, and will index it again.
                None => index.remove(key.page),
            }
        }
    }

    fn format_ticket(&self, key: ListingKey) -> String {
        let values = [key.page.0, key.category.0.into()];
        format!("{key}-{:016x}", compute_keyed_hash(self.state.store.id(), &values))
    }

    /// The placement of an [`AuditDraw::ticket`].
    pub fn parse_ticket(&self, ticket: &str) -> Result<ListingKey> {
        let key = ticket.split('-').next().and_then(|key| key.parse().ok());
        key.filter(|&key| self.format_ticket(key) == ticket)
            .ok_or_else(|| Error::Invalid("`ticket` is not that of a drawn page".into()))
    }

    /// Counts only the answers that were drawn from all of `branch`. Those from a part of it would
    /// overrepresent that part.
    pub fn build_report(&self, actor: &Actor, branch: CategoryId) -> Result<AuditReport> {
        let tree = self.state.tree();
        if !actor.moderates(&tree, branch) {
            return Err(Error::outside_branch());
        }
        let is_selected = |answer: &AuditAnswer| {
            tree.is_within(branch, answer.sampled_branch)
                && tree.is_within(tree.find_live_category(answer.category), branch)
        };
        let answers = self.state.get_audit_answers();
        let recent: Vec<_> = answers.iter_recent(Utc::now(), is_selected).collect();
        let report_source = |source| {
            let own = || recent.iter().copied().filter(|answer| answer.source == source);
            let is_private = own().next().is_some() && !own().any(AuditAnswer::is_public);
            let scope = DataScope::from_privacy(is_private && actor.is_editor());
            SourceReport {
                source,
                counts: VerdictCounts::from_answers(own()),
                logit_offset: answers.get_logit_offset(source, scope),
            }
        };
        Ok(AuditReport {
            target_precision: get_target_precision(&tree, &self.state.settings, branch),
            counts: VerdictCounts::from_answers(recent.iter().copied()),
            sources: PageSource::ALL.map(report_source).into(),
        })
    }
}

/// The precision that is set for `category`, or that it inherits.
pub(crate) fn get_target_precision(tree: &Tree, settings: &Settings, category: CategoryId) -> f32 {
    let inherited = tree.ancestors(category).find_map(|id| tree.get(id)?.precision);
    inherited.unwrap_or(settings.precision / 100.0)
}
