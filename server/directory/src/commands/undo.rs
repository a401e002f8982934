//! Reverting a change, including its training labels. An undo is itself a change, and undoing it is
//! a redo.

use std::collections::HashMap;

use hamcod_core::{
    Action, Actor, Category, CategoryId, CategoryRevision, Change, ChangeSummary, Command,
    FeedItem, Page, PageRevision, PageState, PageStatus, Proposal, SuggestedChange, Suggestion,
    Tombstone, Tree,
};

use super::draft::{Draft, Exemption};
use super::{ChangeGroup, Commands, Receipt};
use crate::error::{Error, Result};

impl Commands {
    /// Reverts the history entry `number`, one commit for each of its parts. The write lock is
    /// released between them, and an interrupted undo continues when it is requested again.
    pub(super) async fn undo_entry(
        &self,
        actor: Actor,
        number: u64,
    ) -> Result<(Receipt, ChangeGroup)> {
        self.check_undo(&actor, number).await?;
        let undo_part =
            || self.execute_exclusively(actor.clone(), Command::Undo(number), Default::default());
        let (mut receipt, mut group) = undo_part().await?;
        while group.has_more_parts {
            (receipt, group) = undo_part().await.map_err(|error| {
                self.state.signals.notify_change_consumers();
                match error {
                    Error::Conflict(cause) => {
                        Error::Conflict(format!("the undo stopped part of the way: {cause}"))
                    }
                    error => error,
                }
            })?;
        }
        Ok((Receipt { change: group.entry.unwrap_or(receipt.change), ..receipt }, group))
    }

    /// Reverts the last part of the entry `number` that is still in effect.
    pub(super) async fn undo_last_part(&self, draft: &mut Draft, number: u64) -> Result<Action> {
        let summary = self.change_log.find_summary(number).await?;
        require_undoable(&summary, &draft.actor, &draft.tree)?;
        draft.require_moderator(summary.scope)?;
        draft.requires_admin = summary.requires_admin;
        let parts = self.change_log.list_parts(&summary).await?;
        let part = parts.iter().nth_back(summary.undone_part_count);
        let change =
            self.change_log.find_change(part.ok_or_else(create_undone_error)?.change).await?;
        let undone_part_count = summary.undone_part_count + 1;
        let is_undone = undone_part_count == parts.len();
        draft.group.entry = summary.undo_entry;
        draft.group.has_more_parts = !is_undone;
        if change.action == Action::Reclassify {
            self.revert_placements(draft, &change, &parts).await?;
        } else {
            self.revert_change(draft, &change).await?;
        }
        if !is_undone {
            let progress = format!("{undone_part_count} of {} batches so far", parts.len());
            draft.summary_clauses.push(progress);
        }

        self.set_audit_answer_undone(draft, number, true);
        let undo_entry = summary.undo_entry.or(Some(draft.number));
        let summary = ChangeSummary { is_undone, undone_part_count, undo_entry, ..summary };
        draft.transaction.put(&summary);
        let Action::Undo(original) = change.action else {
            draft.original_summary = summary.summary;
            return Ok(Action::Undo(number));
        };
        let redone = ChangeSummary {
            is_undone: false,
            undone_part_count: 0,
            undo_entry: None,
            ..self.change_log.find_summary(original).await?
        };
        if is_undone {
            draft.transaction.put(&redone);
        }
        self.set_audit_answer_undone(draft, original, false);
        draft.original_summary = redone.summary;
        Ok(Action::Redo(original))
    }

    async fn revert_change(&self, draft: &mut Draft, change: &Change) -> Result<()> {
        draft.load_pages(&self.state.store, change.affected_pages().collect()).await?;
        restore_categories(draft, change)?;
        for &(id, private) in &change.previous_privacy {
            draft.grant_exemption(Exemption::Visibility(id));
            draft.set_category_private(id, private);
        }
        restore_pages(draft, change)?;
        let recreated: Vec<_> = change.deleted_pages.iter().map(|page| page.id).collect();
        self.restore_votes(draft, &recreated).await?;
        delete_created_categories(draft, change)?;
        for id in change.affected_categories().collect::<Vec<_>>() {
            self.relocate_machine_listings(draft, id).await?;
        }
        self.restore_suggestions(draft, change).await?;
        self.restore_review_states(draft, change).await
    }

    /// If category `id` is deleted, moves its machine listings to the nearest live category, so
    /// that they do not block the undo.
    async fn relocate_machine_listings(&self, draft: &mut Draft, id: CategoryId) -> Result<()> {
        let live_category = draft.tree.find_live_category(id);
        if live_category == id {
            return Ok(());
        }
        for page in draft.load_category_pages(&self.state.store, id).await? {
            let Some(state) = draft.get_page_mut(page).map(|page| &mut page.state) else {
                continue;
            };
            match state.model_proposal().filter(|proposal| proposal.category == id) {
                Some(_) if live_category.is_root() => {
                    state.status = PageStatus::Inbox(Proposal::NONE)
                }
                Some(proposal) => {
                    state.set_machine_listing(Proposal { category: live_category, ..proposal })
                }
                None => {}
            }
        }
        Ok(())
    }

    async fn restore_review_states(&self, draft: &mut Draft, change: &Change) -> Result<()> {
        let before: HashMap<_, _> = change.reviewed_feed_items.iter().copied().collect();
        let ids: Vec<_> = before.keys().copied().collect();
        for item in self.state.store.get_many::<FeedItem>(&ids).await? {
            if item.review.change > change.number {
                return Err(create_later_change_error(
                    &format!("“{}”", item.document.display_title()),
                    item.review.change,
                ));
            }
            draft.previous_review_states.push((item.id, item.review));
            draft.transaction.put(&FeedItem { review: before[&item.id], ..item });
        }
        Ok(())
    }

    async fn restore_suggestions(&self, draft: &mut Draft, change: &Change) -> Result<()> {
        for before in &change.decided_suggestions {
            let Some(current) = self.state.store.get::<Suggestion>(&before.id).await? else {
                continue;
            };
            if current.decision_change > change.number {
                return Err(create_later_change_error("a suggestion", current.decision_change));
            }
            if let (true, SuggestedChange::Move { page, from, .. }) =
                (before.is_forwarded, &before.change)
            {
                draft.grant_exemption(Exemption::Page(*page, draft.tree.resolve_merges(*from)));
            }
            let restored =
                Suggestion { mailed_decision: current.mailed_decision, ..before.clone() };
            self.schedule_outcome_mail(draft, &restored);
            draft.suggestions.push(restored);
            draft.decided_suggestions.push(current);
        }
        Ok(())
    }
}

/// Fails unless `actor` may undo the entry, and it is still in effect.
pub(super) fn require_undoable(summary: &ChangeSummary, actor: &Actor, tree: &Tree) -> Result<()> {
    if !actor.moderates(tree, summary.scope) {
        Err(Error::outside_branch())
    } else if summary.requires_admin && !actor.is_admin() {
        Err(Error::permission_denied(actor))
    } else if !summary.can_be_undone {
        Err(Error::Invalid("that kind of change cannot be undone".into()))
    } else if summary.is_undone {
        Err(create_undone_error())
    } else {
        Ok(())
    }
}

pub(super) fn restore_categories(draft: &mut Draft, change: &Change) -> Result<()> {
    let mut revisions = change.updated_categories.iter().rev();
    revisions.try_for_each(|revision| restore_category(draft, revision))
}

pub(super) fn delete_created_categories(draft: &mut Draft, change: &Change) -> Result<()> {
    for &id in change.created_categories.iter().rev() {
        draft.update_category(id, |category| {
            category.tombstone = category.tombstone.or(Some(Tombstone::Deleted))
        })?;
    }
    Ok(())
}

fn restore_category(
    draft: &mut Draft,
    CategoryRevision { before, after }: &CategoryRevision,
) -> Result<()> {
    let Some(current) = draft.tree.get_including_deleted(after.id).cloned() else {
        return Ok(());
    };
    let with_current_derived_fields = |record: &Category| Category {
        direct_counts: current.direct_counts,
        private: current.private,
        is_placeholder: current.is_placeholder,
        last_change: current.last_change,
        ..record.clone()
    };
    if with_current_derived_fields(after) != current {
        let path = draft.tree.path(current.id);
        return Err(Error::Conflict(format!(
            "“{path}” has been changed since; undo that change first"
        )));
    }
    draft.require_moderator(current.id)?;
    Ok(draft
        .update_category(current.id, |category| *category = with_current_derived_fields(before))?)
}

fn restore_pages(draft: &mut Draft, change: &Change) -> Result<()> {
    for PageRevision { page, before, after, previous_document: document } in &change.updated_pages {
        // The page's later reclassification is a consequence of the change.
        if let Some(earlier) = after.model_proposal()
            && let Some(proposal) = draft
                .get_page_mut(*page)
                .ok_or_else(create_page_deleted_error)?
                .state
                .model_proposal()
            && (proposal.category != earlier.category || proposal.category.is_root())
        {
            draft.grant_exemption(Exemption::Page(*page, proposal.category));
        }
        let page = draft.get_page_mut(*page).ok_or_else(create_page_deleted_error)?;
        if page.state.last_manual_change != after.last_manual_change {
            return Err(create_page_changed_error(page, &page.state));
        }
        page.state = restore_page_state(before, after);
        page.document = document.clone().unwrap_or_else(|| page.document.clone());
    }
    for &id in &change.created_pages {
        if let Some(page) =
            draft.get_page_mut(id).filter(|page| page.state.last_manual_change > change.number)
        {
            return Err(create_page_changed_error(page, &page.state));
        }
        draft.delete_page(id);
    }
    for page in &change.deleted_pages {
        if let Some(recreated) = draft.get_page_mut(page.id) {
            return Err(create_page_changed_error(page, &recreated.state));
        }
        draft.get_or_insert_page(page.clone());
    }
    Ok(())
}

/// The earlier state, in which the model must not repeat the placements that are being undone.
fn restore_page_state(before: &PageState, after: &PageState) -> PageState {
    let mut restored = before.clone();
    let listed = after.listings().iter().map(|listing| listing.category);
    let excluded = after
        .excluded_categories
        .iter()
        .copied()
        .filter(|id| !before.excluded_categories.contains(id));
    listed.chain(excluded).for_each(|category| restored.veto_category(category));
    restored
}

fn create_undone_error() -> Error {
    Error::Conflict("that change has been undone already".into())
}

pub(super) fn create_page_deleted_error() -> Error {
    Error::Conflict("one of its pages is gone since".into())
}

/// Names `page`, and the last change in its `current` state.
pub(super) fn create_page_changed_error(page: &Page, current: &PageState) -> Error {
    let subject = format!("“{}”", page.document.display_title());
    create_later_change_error(&subject, current.last_manual_change)
}

fn create_later_change_error(subject: &str, later_change: u64) -> Error {
    Error::Conflict(format!(
        "{subject} has been changed since, by change {later_change}; undo that first"
    ))
}
